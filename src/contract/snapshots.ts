import { z } from "zod";
import { procedure } from "./procedure.ts";

export const Snapshot = z.object({
  file: z.string(),
  path: z.string(),
  /** Null when the manifest cannot be read. */
  createdAt: z.string().nullable(),
  bytes: z.number(),
  /** Whether the database has the checksum that its manifest records. */
  ok: z.boolean(),
  problem: z.string().optional(),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** A snapshot as the user named it, or with no `file`, the default. */
type Choice = { file?: string; cwd: string };
type Progress = (text: string) => void;

/** What the executable does with snapshots itself, with no daemon. */
export type LocalSnapshots = {
  verify(home: string, choice: Choice, progress: Progress): Snapshot[];
  /** `goesBackMs` is how much older the snapshot is than the last write to bridge.db, or than now if there is none. */
  planRestore(home: string, choice: Choice, progress: Progress): { snapshot: Snapshot; goesBackMs: number };
  /** Answers the folder that the replaced database went to, if there was one. */
  restore(home: string, snapshot: string, progress: Progress): string | null;
};

const Listing = z.object({ snapshots: z.array(Snapshot) });

export const snapshotsApi = {
  create: procedure("Take a snapshot now").input(z.object({})).output(Listing),
  list: procedure("Every snapshot, newest first, each verified").input(z.object({})).output(Listing),
};
