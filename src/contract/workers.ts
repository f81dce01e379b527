import { z } from "zod";
import { SessionId, WorktreeId } from "./ids.ts";

export const WorkerState = z.enum([
  "queued",
  "running",
  "waiting",
  "done",
  "failed",
  "cancelled",
  "adopted",
  "discarded",
]);
export type WorkerState = z.infer<typeof WorkerState>;

/** The summary is the worker's own word; the files and the check are as Bridge measured them. */
export const WorkerResult = z.object({
  status: z.enum(["done", "failed", "cancelled"]),
  summary: z.string(),
  /** Null if they could not be measured. */
  files: z.array(z.string()).nullable(),
  check: z.enum(["passed", "failed", "not run"]),
});
export type WorkerResult = z.infer<typeof WorkerResult>;

export const Worker = z.object({
  id: SessionId,
  slug: z.string(),
  title: z.string(),
  orchestrator: SessionId,
  state: WorkerState,
  provider: z.string(),
  /** Empty for a read-only worker. */
  scope: z.array(z.string()),
  holdsLease: z.boolean(),
  /** Why policy decided as it did, or what a queued worker waits for. */
  reason: z.string(),
  worktree: WorktreeId.nullable(),
  result: WorkerResult.nullable(),
});
export type Worker = z.infer<typeof Worker>;
