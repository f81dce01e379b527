import { z } from "zod";
import { WorktreeId } from "./ids.ts";

/** A worktree's HEAD (null before the first commit) and the SHA-256 of its whole dirty state. */
export const Stamp = z.object({ head: z.string().nullable(), dirty: z.string() });
export type Stamp = z.infer<typeof Stamp>;

/** The version of the recipe behind `dirty`. Stamps of any other version compare as unknown. */
export const stampVersion = 1;

/** What Bridge saw of the files at one moment, or why it could not look. */
export type Sighting = { stamp: Stamp } | { stamp: null; reason: string };

export const PathChange = z.object({ path: z.string(), change: z.enum(["added", "modified", "deleted", "staged"]) });
export type PathChange = z.infer<typeof PathChange>;

export const Divergence = z.object({
  state: z.enum(["aligned", "diverged", "unknown"]),
  reason: z.string().optional(),
  headMoved: z.boolean().optional(),
  paths: z.array(PathChange).optional(),
});
export type Divergence = z.infer<typeof Divergence>;

export const Worktree = z.object({
  id: WorktreeId,
  path: z.string(),
  branch: z.string().nullable(),
  state: z.enum(["present", "reclaimed", "missing"]),
});
export type Worktree = z.infer<typeof Worktree>;
