import { BridgeError } from "../../contract/errors.ts";
import type { TurnId } from "../../contract/ids.ts";
import type { Turn } from "../../contract/turns.ts";
import type { TurnRecord } from "../../trees/conversation/turns.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";

/** What the agent said in a turn, newest first. */
export function* sayingsOf(core: Core, turn: TurnRecord): Generator<string> {
  const leaf = turn.leaf ?? core.conversations.head(turn.session);
  for (const { turn: id, kind, text = "" } of core.conversations.branches.walk(turn.session, leaf)) {
    if (id !== turn.id) return;
    if (kind === "assistant.message" || kind === "summary") yield text;
  }
}

export async function viewTurn(core: Core, turn: TurnRecord): Promise<Turn> {
  const { id, session, state, held, failure, usage, cursor } = turn;
  const { slug, worktree } = core.sessions.get(session);
  return {
    ...{ id, session, slug, state, held, failure, usage, cursor },
    provider: turn.provider ?? core.agents.get(session).provider,
    leaf: turn.leaf ?? core.conversations.head(session),
    text: [...sayingsOf(core, turn)].reverse().join("\n\n"),
    continued: turn.continued ?? null,
    divergence: turn.divergence ?? null,
    worktree: worktree && (await core.workspace.describe(worktree)),
  };
}

export async function getTurn(core: Core, input: { session: string; turn?: TurnId }, call: Call): Promise<Turn> {
  const { id, slug } = await resolveSession(core, input.session, call);
  const { turns } = core.conversations;
  const turn = input.turn ? turns.get(input.turn) : (turns.queued(id).findLast((t) => !t.held) ?? turns.latest(id));
  if (turn?.session === id) return viewTurn(core, turn);
  const message = input.turn ? "That message was taken out of the queue." : `${slug} has had no turn yet.`;
  throw new BridgeError("not_found", message, `See \`bridge status ${slug}\`.`);
}
