import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Worker, WorkerResult } from "../../contract/workers.ts";
import type { WorkerRecord } from "../../trees/agent/workers.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";

const maxNamedFiles = 100;

export function viewWorker(core: Core, worker: WorkerRecord): Worker {
  const { session: id, orchestrator, scope, lease, reason, result } = worker;
  const { slug, title, worktree } = core.sessions.get(id);
  const isWaiting = worker.state === "running" && core.agents.approvals.pending(id).length > 0;
  return {
    ...{ id, slug, title, orchestrator, scope, reason, worktree, result },
    state: isWaiting ? "waiting" : worker.state,
    provider: core.agents.get(id).provider,
    holdsLease: lease,
  };
}

/** A result in the words that the orchestrator reads. It holds no stamp, commit or path outside the repository. */
export function describeResult(worker: SessionId, { status, summary, files, check }: WorkerResult, readOnly: boolean) {
  const more = files && files.length > maxNamedFiles ? `, and ${files.length - maxNamedFiles} more` : "";
  const changed = files ? files.slice(0, maxNamedFiles).join(", ") + more || "none" : "unknown";
  const hasChanges = files?.length !== 0;
  const adoptable = readOnly ? "It is read-only, so they cannot be adopted." : "They reach the task only when adopted.";
  return [
    `Worker ${worker}: ${status}.`,
    `Files changed, as Bridge measured: ${changed}.${hasChanges && status === "done" ? ` ${adoptable}` : ""}`,
    `Check: ${check}.`,
    `Its own report:\n${summary || "(none)"}`,
  ].join("\n");
}

export async function resolveWorker(core: Core, reference: string, call: Call): Promise<WorkerRecord> {
  const { id, slug } = await resolveSession(core, reference, call);
  const worker = core.agents.workers.find(id);
  if (worker) return worker;
  throw new BridgeError("usage", `${slug} is not a worker.`, `See \`bridge workers ${slug}\`.`);
}

export async function listWorkers(core: Core, input: { session: string }, call: Call) {
  const { id } = await resolveSession(core, input.session, call);
  const { workers } = core.agents;
  return {
    workers: workers.of(id).map((worker) => viewWorker(core, worker)),
    refusals: workers.refusals(id).map(({ at, reason }) => ({ at: new Date(at).toISOString(), reason })),
  };
}
