import type { SessionId } from "../../contract/ids.ts";
import type { WorkerResult } from "../../contract/workers.ts";
import { shellProvider } from "../../providers/catalog.ts";
import { clip } from "../../system/clipped-text.ts";
import { KeyedMutex } from "../../system/mutex.ts";
import type { Core } from "../core.ts";
import { withSighting } from "../history/append.ts";
import { tellOfDivergence } from "../history/divergence.ts";
import { sayingsOf } from "../turns/view.ts";
import { changeWorkers, isAtWork } from "./queue.ts";
import { describeResult } from "./view.ts";

const maxSummaryBytes = 32 * 1024;

/** Held while a worker's result is measured, adopted or discarded. */
export const settling = new KeyedMutex<SessionId>();

/** Stopping an agent changes no file and no ref, so only work that ran to its end is committed. */
async function changedFiles(core: Core, session: SessionId, ranToItsEnd: boolean): Promise<string[]> {
  const { worktree } = core.sessions.get(session);
  if (!worktree) return [];
  const env = await core.environments.of({}, session);
  if (ranToItsEnd) return core.workspace.commitWorkerResult(worktree, env);
  return (await core.workspace.diff(worktree, { env, patches: false })).map(({ path }) => path);
}

async function measure(core: Core, session: SessionId, hasRun: boolean): Promise<WorkerResult> {
  const turn = hasRun ? core.conversations.turns.latest(session) : undefined;
  const [said = ""] = turn ? sayingsOf(core, turn) : [];
  const isCancelled = core.agents.get(session).life === "ended";
  const problem = turn?.state === "completed" ? "" : (turn?.failure?.message ?? "It was interrupted.");
  const files = await changedFiles(core, session, !isCancelled && turn?.state !== "interrupted").catch((err) => {
    core.log.warn({ err, session }, "bridge: a worker's changes could not be measured");
    return null;
  });
  return {
    status: isCancelled ? "cancelled" : problem ? "failed" : "done",
    summary: clip([said.trim(), problem].filter(Boolean).join("\n"), maxSummaryBytes),
    files,
    check: turn?.check ?? "not run",
  };
}

/** Gives a worker that has nothing left to run its one result. Returns whether it did. */
export function settleWorker(core: Core, session: SessionId): Promise<boolean> {
  const { workers } = core.agents;
  const isDue = () => {
    const worker = workers.find(session);
    return worker && isAtWork(worker) && !core.active.has(session) && !core.conversations.turns.next(session) && worker;
  };
  return settling.run(session, async () => {
    const due = isDue();
    if (!due) return false;
    // Nothing may still be writing when its files are committed; and a settled worker should cost no memory.
    await core.providers.close(session);
    const result = await measure(core, session, due.state === "running");
    const worker = isDue();
    if (worker) changeWorkers(core, () => workers.finish(worker, result));
    core.environments.release(session);
    return true;
  });
}

/** Appends the results that an orchestrator is owed, each exactly once. Call between its turns. */
export async function deliverResults(core: Core, session: SessionId): Promise<void> {
  const { conversations, agents } = core;
  const { branches, turns } = conversations;
  const owed = agents.workers.owed(session);
  if (owed.length === 0) return;
  const isOnBranch = ({ request }: (typeof owed)[number]) =>
    branches.contains(session, conversations.head(session), request);
  const env = await core.environments.of({}, session);
  if (owed.some(isOnBranch)) await tellOfDivergence(core, session, env);
  await withSighting(core, { session, turn: null, env }, (sighting) => {
    let wakes = false;
    for (const due of agents.workers.owed(session)) {
      const { worker, result, read } = due;
      const text = describeResult(worker, result, agents.workers.find(worker)?.scope.length === 0);
      const data = { worker, status: result.status, files: result.files, read: read || undefined };
      const entry = { body: { kind: "worker.result", text, data } as const, sighting, turn: null };
      agents.workers.markDelivered(due);
      if (isOnBranch(due)) {
        conversations.append(session, entry);
        wakes ||= !read;
      } else {
        const id = conversations.appendUnder(session, branches.newestBelow(session, due.request), entry);
        const notice = `Worker ${worker} has reported, on a branch that you left (entry ${id}). The agent is not told.`;
        core.store.outbox.announce({ type: "notice", session, text: notice });
      }
    }
    const { life, provider } = agents.get(session);
    // A queued message brings the results with it.
    const next = turns.next(session);
    if (!wakes || life !== "active" || provider === shellProvider || (next && next.provider !== shellProvider)) return;
    turns.enqueue(session, { origin: "wake", prompt: null, unattended: turns.latest(session)?.unattended });
  });
}
