import type { Environment } from "../../contract/caller.ts";
import type { Entry } from "../../contract/entries.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Divergence } from "../../contract/stamps.ts";
import type { Core } from "../core.ts";

/** Compares an entry's stamp with the session's files now, by a full scan. */
export async function divergenceAt(
  core: Core,
  session: SessionId,
  entry: Entry | undefined,
  env: Environment,
): Promise<Divergence> {
  const { worktree } = core.sessions.get(session);
  if (!entry) return { state: "unknown", reason: "the conversation is at its start, where there is no stamp" };
  if (!entry.stamp) return { state: "unknown", reason: entry.unstamped };
  if (!worktree) return { state: "unknown", reason: "the session has no worktree" };
  return core.workspace.divergence(worktree, entry.stamp, { env, full: true });
}

/** Call before appending between turns: the new entry's stamp will cover any divergence, so the user hears of it first. */
export async function tellOfDivergence(core: Core, session: SessionId, env: Environment): Promise<void> {
  const divergence = await divergenceAt(core, session, core.conversations.leaf(session), env);
  if (divergence.state === "diverged")
    core.store.outbox.announce({ type: "turn.diverged", session, turn: null, divergence });
}
