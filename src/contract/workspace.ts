import { z } from "zod";
import { Worktree } from "./stamps.ts";

export const FileDiff = z.object({
  path: z.string(),
  /** Where a renamed file was. */
  oldPath: z.string().optional(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  /** Lines added and deleted. Null for a binary file, or one whose content is not kept. */
  added: z.int().nullable(),
  deleted: z.int().nullable(),
  /** This file's part of a git patch. Null if none was asked for, or if `omitted` says why there is none. */
  patch: z.string().nullable(),
  omitted: z.string().optional(),
});
export type FileDiff = z.infer<typeof FileDiff>;

/** What a restore does, or would do, to the files. */
export const RestorePlan = z.object({
  paths: z.array(z.object({ path: z.string(), action: z.enum(["create", "overwrite", "delete", "index"]) })),
  /** Paths that differ and stay as they are. */
  leftAlone: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** After an undo: the folder that holds the edits which were made since, and which it replaced. */
  savedIn: z.string().optional(),
});
export type RestorePlan = z.infer<typeof RestorePlan>;

export const Commit = z.object({ id: z.string(), subject: z.string() });
export type Commit = z.infer<typeof Commit>;

export const Committed = z.object({ commit: z.string(), branch: z.string().nullable(), notices: z.array(z.string()) });
export type Committed = z.infer<typeof Committed>;

export const Synced = z.object({
  base: z.string(),
  outcome: z.enum(["up-to-date", "fast-forwarded", "rebased", "merged", "conflicted", "aborted", "nothing-to-abort"]),
  conflicts: z.array(z.string()),
  notices: z.array(z.string()),
});
export type Synced = z.infer<typeof Synced>;

export const Landing = z.object({
  /** False for a dry run, and when the base already holds the work. */
  landed: z.boolean(),
  how: z.enum(["already-landed", "fast-forward", "merge", "squash", "pull-request"]),
  branch: z.string(),
  base: z.string(),
  commits: z.array(Commit),
  /** The base's new tip. */
  commit: z.string().optional(),
  remote: z.string().optional(),
  url: z.string().optional(),
});
export type Landing = z.infer<typeof Landing>;

export const CommandName = z.enum(["setup", "check", "teardown"]);
export type CommandName = z.infer<typeof CommandName>;

export const RepoCommand = z.object({ name: CommandName, command: z.string(), trusted: z.boolean() });
export type RepoCommand = z.infer<typeof RepoCommand>;

/** `output` is the end of what it printed. */
export const CommandRun = z.object({ command: z.string(), exitCode: z.int(), output: z.string() });
export type CommandRun = z.infer<typeof CommandRun>;

/** `stale` means that the files have changed since the check began. */
export const CheckResult = CommandRun.extend({ passed: z.boolean(), stale: z.boolean(), at: z.string() });
export type CheckResult = z.infer<typeof CheckResult>;

export const Reclamation = z.object({
  reclaimed: z.boolean(),
  /** Every reason why the checkout was kept. */
  reasons: z.array(z.string()),
  /** The files that come back on reopening. */
  setAside: z.array(z.string()),
  notices: z.array(z.string()),
});
export type Reclamation = z.infer<typeof Reclamation>;

export const Discarded = Reclamation.extend({
  /** The uncommitted paths, which the rescue ref holds. */
  paths: z.array(z.string()),
  rescueRef: z.string().optional(),
  /** The commands that bring the work back. */
  recover: z.array(z.string()),
});
export type Discarded = z.infer<typeof Discarded>;

export const ListedWorktree = Worktree.extend({
  slug: z.string(),
  /** `here` is the user's own folder; `foreign` is a worktree that git lists and this history does not. */
  kind: z.enum(["task", "worker", "here", "spare", "foreign"]),
  repository: z.string().nullable(),
  usedAt: z.string().nullable(),
  bytes: z.int().nullable(),
  /** Why it cannot be reclaimed now. Null if that was not looked into. */
  reasons: z.array(z.string()).nullable(),
});
export type ListedWorktree = z.infer<typeof ListedWorktree>;

export const Sweep = z.object({
  /** What retention nominated, and why. In a dry run, `reclaimed` says what would happen. */
  worktrees: z.array(
    Worktree.extend({ slug: z.string(), nominated: z.string(), reclaimed: z.boolean(), reasons: z.array(z.string()) }),
  ),
  /** Budgets that cannot be met without losing something. */
  breaches: z.array(z.string()),
});
export type Sweep = z.infer<typeof Sweep>;
