import type { Entry } from "../../contract/entries.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { EntryId } from "../../contract/ids.ts";
import type { Status } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import type { Session } from "../sessions/sessions.ts";
import { refuseDuringTurn, statusOf } from "../sessions/status.ts";

export async function fork(core: Core, input: { session: string; entry: string | null }, call: Call): Promise<Status> {
  const session = await resolveSession(core, input.session, call);
  const leaf = input.entry === null ? null : core.conversations.resolve(session.id, input.entry).id;
  refuseDuringTurn(core, session);
  core.conversations.moveHead(session.id, leaf);
  return statusOf(core, session.id, call);
}

export async function rewind(core: Core, input: { session: string; turns: number }, call: Call): Promise<Status> {
  const session = await resolveSession(core, input.session, call);
  refuseDuringTurn(core, session);
  core.conversations.moveHead(session.id, beforeTurns(core, session, input.turns));
  return statusOf(core, session.id, call);
}

/** A turn starts at a message, or, when workers or `compact` began it, at its first entry. */
function startsTurn(entry: Entry, parent: Entry | undefined): boolean {
  return entry.kind === "user.message" || (entry.turn !== null && entry.turn !== parent?.turn);
}

function beforeTurns(core: Core, { id, slug }: Session, turns: number): EntryId | null {
  let found = 0;
  let child: Entry | undefined;
  for (const entry of core.conversations.branches.walk(id, core.conversations.head(id))) {
    if (child && startsTurn(child, entry) && ++found === turns) return entry.id;
    child = entry;
  }
  if (child && startsTurn(child, undefined) && ++found === turns) return null;
  throw new BridgeError(
    "refused",
    `This branch has ${count(found, "turn")}, not ${turns}.`,
    `See \`bridge log ${slug}\`.`,
  );
}
