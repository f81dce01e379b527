import type { SessionId } from "../../contract/ids.ts";
import type { WorkerRecord } from "../../trees/agent/workers.ts";
import type { Core } from "../core.ts";
import { standingPolicyOf } from "./policy.ts";

export function isAtWork({ state }: WorkerRecord): boolean {
  return state === "queued" || state === "running";
}

/** Commits `change`, together with starting every queued worker that it lets through. */
export function changeWorkers(core: Core, change: () => void): void {
  core.store.transaction(() => {
    change();
    core.agents.workers.promote(({ session }) => standingPolicyOf(core, session).max_workers);
  });
}

/** Whether a session may take a turn. A worker needs its place and its lease for every turn, whoever asks for it. */
export function mayWork(core: Core, session: SessionId): boolean {
  const { workers } = core.agents;
  const worker = workers.find(session);
  if (!worker || worker.state === "running") return true;
  changeWorkers(core, () => worker.state !== "queued" && workers.enqueue({ ...worker, reason: "Sent more to do." }));
  return workers.find(session)?.state === "running";
}

export function isBlockedWorker(core: Core, session: SessionId): boolean {
  const worker = core.agents.workers.find(session);
  if (!worker || worker.state === "running") return false;
  return core.agents.workers.blockerFor(worker, standingPolicyOf(core, session).max_workers) !== null;
}
