import type { Entry } from "../../contract/entries.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { SessionState, SetInput, Status } from "../../contract/sessions.ts";
import type { TurnState } from "../../contract/turns.ts";
import type { Agent } from "../../trees/agent/agents.ts";
import type { Call, Core } from "../core.ts";
import { divergenceAt } from "../history/divergence.ts";
import { reconsider } from "../turns/approvals.ts";
import { resolveSession } from "./resolve.ts";
import type { Session } from "./sessions.ts";

export function stateOf(life: Agent["life"], latest: TurnState | undefined, hasRunnable: boolean): SessionState {
  if (latest === "running" || latest === "waiting") return latest;
  if (hasRunnable) return "running";
  return life === "ended" ? "ended" : "idle";
}

/** Whether a turn is running or about to. */
export function isInTurn(core: Core, session: SessionId): boolean {
  return core.active.has(session) || core.conversations.turns.next(session) !== undefined;
}

export function refuseDuringTurn(core: Core, { id, slug }: Session): void {
  if (!isInTurn(core, id)) return;
  throw new BridgeError(
    "busy",
    `${slug} is in a turn.`,
    `Run \`bridge wait ${slug}\` or \`bridge stop ${slug}\` first.`,
  );
}

export async function statusOf(core: Core, id: SessionId, call: Call, at?: Entry): Promise<Status> {
  const session = core.sessions.get(id);
  const { life, provider, model, permissions, plan, context } = core.agents.get(id);
  const { turns } = core.conversations;
  const [latest, queued, leaf] = [turns.latest(id), turns.queued(id), core.conversations.leaf(id)];
  const entry = at ?? leaf;
  const env = await core.environments.of(call, id);
  return {
    session: id,
    slug: session.slug,
    title: session.title,
    state: stateOf(life, latest?.state, turns.next(id) !== undefined),
    leaf: leaf?.id ?? null,
    at: entry?.id ?? null,
    ...{ provider, model, permissions, plan, context },
    environment: core.environments.held(id) ? "last caller" : "login shell",
    queued: queued.length,
    failure: latest?.failure,
    worktree: session.worktree && (await core.workspace.describe(session.worktree)),
    divergence: await divergenceAt(core, id, entry, env),
    check: session.worktree && (await core.workspace.lastCheck(session.worktree, env)),
  };
}

export async function status(core: Core, input: { session: string; at?: string }, call: Call): Promise<Status> {
  const { id } = await resolveSession(core, input.session, call);
  return statusOf(core, id, call, input.at ? core.conversations.resolve(id, input.at) : undefined);
}

export async function set(core: Core, { session: reference, title, ...wanted }: SetInput, call: Call): Promise<Status> {
  const session = await resolveSession(core, reference, call);
  const changes = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== undefined));
  core.store.transaction(() => {
    core.agents.update(session.id, changes);
    core.sessions.update(session.id, { title: title ?? session.title }, "set");
  });
  await reconsider(core);
  return statusOf(core, session.id, call);
}
