import type { Environment } from "../../contract/caller.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import { scopeMatcher } from "../../trees/agent/scopes.ts";
import type { WorkerRecord } from "../../trees/agent/workers.ts";
import { requireAdoptable } from "../../trees/workspace/workers.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { refreshChanges } from "../files/ready.ts";
import { halt } from "../sessions/halt.ts";
import { isInTurn } from "../sessions/status.ts";
import { place } from "../turns/place.ts";
import { changeWorkers, isAtWork } from "./queue.ts";
import { settleWorker, settling } from "./results.ts";
import { resolveWorker, viewWorker } from "./view.ts";

function current(core: Core, session: SessionId): WorkerRecord {
  const worker = core.agents.workers.find(session);
  if (!worker) throw new BridgeError("not_found", `Worker ${session} has been forgotten.`, "Delegate the work again.");
  return worker;
}

type Adopting = {
  env: Environment;
  dryRun?: boolean;
  /** The paths that were shown or approved. Any other refuses the adoption. */
  only?: string[];
};

/** Returns the paths that change in the task. Throws, with nothing changed, unless all of the work can be applied. */
export function adopt(core: Core, session: SessionId, { env, dryRun, only }: Adopting): Promise<string[]> {
  return settling.run(session, async () => {
    const { state, scope, task } = current(core, session);
    const { worktree } = core.sessions.get(session);
    const refuse = (why: string, hint: string) => new BridgeError("refused", `Worker ${session} ${why}.`, hint);
    if (scope.length === 0)
      throw refuse("is read-only, so its changes are never adopted", "Delegate again with a scope.");
    if (state !== "done" || !worktree || isInTurn(core, session)) {
      const hint =
        state === "failed" ? "Send it a follow-up to finish its work." : "Only a worker that is done can be adopted.";
      throw refuse(`is ${state === "done" ? "running" : state}`, hint);
    }
    const request = { worker: worktree, allowed: scopeMatcher(scope), env };
    if (dryRun || only) {
      const preview = await core.workspace.adopt({ ...request, dryRun: true });
      requireAdoptable(preview);
      if (dryRun) return preview.paths;
      const approved = new Set(only);
      if (!preview.paths.every((path) => approved.has(path)))
        throw refuse("has changed since it was approved", "Adopt again.");
    }
    const { paths } = await core.workspace.adopt(request);
    const worker = current(core, session);
    if (worker.state === "done") changeWorkers(core, () => core.agents.workers.release(worker, "adopted"));
    await refreshChanges(core, task, env);
    return paths;
  });
}

/** Stops a worker and those below it, or discards its result. Its branch and its checkout stay. Safe to repeat. */
export async function cancel(core: Core, session: SessionId): Promise<WorkerRecord> {
  const { workers } = core.agents;
  if (isAtWork(current(core, session))) {
    await halt(core, session, "ended");
    await settleWorker(core, session);
  }
  await settling.run(session, () => {
    const worker = current(core, session);
    if (worker.state !== "done" && worker.state !== "failed") return;
    changeWorkers(core, () => {
      core.agents.update(session, { life: "ended" });
      workers.release(worker, "discarded");
    });
  });
  for (const below of workers.of(session)) await cancel(core, below.session);
  return current(core, session);
}

export async function adoptForPerson(core: Core, input: { worker: string; dryRun?: boolean }, call: Call) {
  const { session, orchestrator } = await resolveWorker(core, input.worker, call);
  const env = await core.environments.of(call, orchestrator);
  await place(core, orchestrator, { env, onProgress: progressTo(core, call) });
  const paths = await adopt(core, session, { env, dryRun: input.dryRun });
  return { worker: viewWorker(core, current(core, session)), adopted: !input.dryRun, paths };
}

export async function cancelForPerson(core: Core, input: { worker: string }, call: Call) {
  const { session } = await resolveWorker(core, input.worker, call);
  return { worker: viewWorker(core, await cancel(core, session)) };
}
