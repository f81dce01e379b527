import { BridgeError } from "../../contract/errors.ts";
import type { SessionId, TurnId } from "../../contract/ids.ts";
import type { QueuedMessage } from "../../contract/turns.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";

/** A turn that is being started is still queued on disk, but can no longer be taken out. */
function waiting(core: Core, session: SessionId) {
  const starting = core.active.get(session)?.turn;
  return core.conversations.turns.queued(session).filter((turn) => turn.origin !== "wake" && turn.id !== starting);
}

function view(core: Core, session: SessionId): { queue: QueuedMessage[] } {
  const queue = waiting(core, session).map(({ id, prompt, held }, index) => ({
    position: index + 1,
    turn: id,
    text: prompt ?? "(compact)",
    held,
  }));
  return { queue };
}

export async function listQueue(core: Core, input: { session: string }, call: Call) {
  return view(core, (await resolveSession(core, input.session, call)).id);
}

export async function removeQueued(core: Core, input: { session: string; message: number | TurnId }, call: Call) {
  const { id, slug } = await resolveSession(core, input.session, call);
  const turn = waiting(core, id).find((queued, index) => queued.id === input.message || index + 1 === input.message);
  if (!turn)
    throw new BridgeError("not_found", `No message ${input.message} is waiting.`, `See \`bridge queue ${slug}\`.`);
  core.conversations.turns.drop(turn);
  core.environments.release(turn.id);
  return view(core, id);
}

export async function resumeQueue(core: Core, input: { session: string }, call: Call) {
  const { id } = await resolveSession(core, input.session, call);
  core.store.transaction(() => {
    for (const turn of waiting(core, id)) {
      core.agents.attend(id);
      core.conversations.turns.update(turn.id, { held: false });
      if (!core.environments.held(turn.id)) core.environments.hold(turn.id, call.env);
    }
  });
  return view(core, id);
}
