import { z } from "zod";
import { Permissions } from "./agents.ts";
import { Reference, SessionId, WorktreeId } from "./ids.ts";
import { procedure } from "./procedure.ts";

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

export const Delegation = z.object({
  /** Null if it was refused. */
  worker: SessionId.nullable(),
  decision: z.enum(["start", "queue", "ask", "refuse"]),
  reason: z.string(),
});
export type Delegation = z.infer<typeof Delegation>;

export const Assignment = z.object({
  prompt: z.string(),
  provider: z.string().optional(),
  model: z.string().min(1).max(200).optional(),
  permissions: Permissions.optional(),
  /** The globs that it may change. None: read-only. */
  scope: z.array(z.string().max(300)).max(100).optional(),
  title: z.string().min(1).max(200).optional(),
});
export type Assignment = z.infer<typeof Assignment>;

const ByWorker = z.object({ worker: Reference });

export const workersApi = {
  delegate: procedure("Ask policy for a worker, as an orchestrator would")
    .input(Assignment.extend({ session: Reference }))
    .output(Delegation),
  list: procedure("A session's workers, and the latest requests that policy refused")
    .input(z.object({ session: Reference }))
    .output(
      z.object({ workers: z.array(Worker), refusals: z.array(z.object({ at: z.string(), reason: z.string() })) }),
    ),
  adopt: procedure("Merge a worker's changes into its task's files, entirely or not at all")
    .input(ByWorker.extend({ dryRun: z.boolean().optional() }))
    .output(z.object({ worker: Worker, adopted: z.boolean(), paths: z.array(z.string()) })),
  cancel: procedure("Stop a worker or discard its result, freeing its lease. Its branch and checkout stay")
    .input(ByWorker)
    .output(z.object({ worker: Worker })),
};
