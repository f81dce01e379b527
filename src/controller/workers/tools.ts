import { join } from "node:path";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { ToolInput, ToolName } from "../../contract/tools.ts";
import type { Delegation } from "../../contract/workers.ts";
import { clip } from "../../system/clipped-text.ts";
import type { WorkerRecord } from "../../trees/agent/workers.ts";
import type { Core } from "../core.ts";
import { until } from "../history/follow.ts";
import type { ActiveTurn } from "../turns/active-turn.ts";
import { ask } from "../turns/approvals.ts";
import { adopt, cancel } from "./adopt.ts";
import { type Delegator, delegate, followUp } from "./delegate.ts";
import { isAtWork } from "./queue.ts";
import { describeResult, viewWorker } from "./view.ts";

type Caller = Delegator & { core: Core; active: ActiveTurn; signal: AbortSignal };

const maxDiffBytes = 60_000;
const shortestId = 4;

/** A worker that was asked for on a branch which the user has left does not exist for the model. */
function visibleWorkers({ core, session }: Caller): WorkerRecord[] {
  const head = core.conversations.head(session);
  return core.agents.workers
    .of(session)
    .filter(({ request }) => core.conversations.branches.contains(session, head, request));
}

function ownWorker(caller: Caller, id: string): WorkerRecord {
  const [worker, other] = visibleWorkers(caller).filter(
    ({ session }) => id.length >= shortestId && session.startsWith(id),
  );
  if (worker && !other) return worker;
  throw new BridgeError("not_found", `You have no worker "${id}".`, "Call list_workers for the ids of yours.");
}

function statusLine({ core }: Caller, record: WorkerRecord): string {
  const { id, title, provider, state, scope, reason } = viewWorker(core, record);
  const why = state === "queued" ? ` ${reason}` : state === "waiting" ? " It is waiting for the user." : "";
  return `${id} (${provider}; ${scope.join(", ") || "read-only"}; "${title}"): ${state}.${why}`;
}

function report({ worker, decision, reason }: Delegation): string {
  if (decision === "refuse") throw new BridgeError("refused", `Refused: ${reason}`, "Nothing was started.");
  const outcome = decision === "start" ? "has started." : `is not working yet. ${reason}`;
  return `Worker ${worker} ${outcome} End your turn to be woken by its result, or call wait.`;
}

const tools: { [Name in ToolName]: (caller: Caller, input: ToolInput<Name>) => Promise<string> | string } = {
  delegate: async (caller, input) => report(await delegate(caller.core, caller, input)),

  follow_up: async (caller, { worker, prompt }) =>
    report(await followUp(caller.core, caller, ownWorker(caller, worker), prompt)),

  list_workers: (caller) =>
    visibleWorkers(caller)
      .map((worker) => statusLine(caller, worker))
      .join("\n") || "You have no workers.",

  async wait(caller, { worker, seconds }) {
    const { core, session } = caller;
    const only = worker && ownWorker(caller, worker).session;
    const watched = () => visibleWorkers(caller).filter((record) => !only || record.session === only);
    const unread = () => {
      const records = watched();
      return core.agents.workers.owed(session).flatMap((owed) => {
        const record = records.find((candidate) => candidate.session === owed.worker);
        return record && !owed.read ? [{ ...owed, readOnly: record.scope.length === 0 }] : [];
      });
    };
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), seconds * 1000);
    const hasNews = () => unread().length > 0 || !watched().some(isAtWork);
    await until(core, session, hasNews, AbortSignal.any([caller.signal, deadline.signal]));
    clearTimeout(timer);
    // A result that nobody is left to hear stays unread, and wakes the orchestrator later.
    caller.signal.throwIfAborted();
    const results = unread();
    for (const result of results) core.agents.workers.markRead(result.worker);
    const working = watched().filter(isAtWork);
    const rest = working.length > 0 ? working.map((record) => statusLine(caller, record)) : ["No worker is at work."];
    return [...results.map((r) => describeResult(r.worker, r.result, r.readOnly)), ...rest].join("\n\n");
  },

  async read_result(caller, { worker: id }) {
    const { core, env } = caller;
    const worker = ownWorker(caller, id);
    if (!worker.result) return statusLine(caller, worker);
    const { worktree } = core.sessions.get(worker.session);
    core.agents.workers.markRead(worker.session);
    const diff = worktree && (await core.workspace.workerDiff(worktree, env).catch(() => "(It could not be read.)"));
    const result = describeResult(worker.session, worker.result, worker.scope.length === 0);
    return diff ? `${result}\n\nDiff:\n${clip(diff, maxDiffBytes)}` : result;
  },

  async adopt(caller, { worker: id }) {
    const { core, env, active, signal } = caller;
    const { session, task } = ownWorker(caller, id);
    if (core.agents.get(caller.session).plan) {
      throw new BridgeError("refused", "Nothing is adopted in plan mode.", "Get the plan accepted first.");
    }
    const only = await adopt(core, session, { env, dryRun: true });
    const writes = only.map((path) => join(core.workspace.get(task).path, path));
    const title = `Adopt the changes of worker ${core.sessions.get(session).slug}`;
    const reply = only.length > 0 && (await ask(core, active, { kind: "permission", title, writes }, { signal }));
    if (reply && reply.decision !== "allowed") {
      throw new BridgeError("refused", "The user did not allow the adoption.", "Nothing was changed.");
    }
    const paths = await adopt(core, session, { env, only });
    core.agents.workers.markRead(session);
    return `Adopted. Changed in your files: ${clip(paths.join(", "), maxDiffBytes) || "nothing"}.`;
  },

  async cancel(caller, { worker: id }) {
    const { session, state } = await cancel(caller.core, ownWorker(caller, id).session);
    caller.core.agents.workers.markRead(session);
    return `Worker ${session} is ${state}, and holds no lease.`;
  },
};

/** Runs one of the tools that an orchestrator has, as the session whose credential was shown. */
export async function callTool<Name extends ToolName>(
  core: Core,
  { session, name, input, signal }: { session: SessionId; name: Name; input: ToolInput<Name>; signal: AbortSignal },
): Promise<string> {
  const active = core.active.get(session);
  if (!active || active.signal.aborted || core.conversations.turns.get(active.turn)?.compact) {
    throw new BridgeError("refused", "These tools work only during a turn.", "Nothing was done.");
  }
  const caller = { core, session, active, env: active.env, signal: AbortSignal.any([signal, active.signal]) };
  return tools[name]({ ...caller, origin: "agent" }, input);
}
