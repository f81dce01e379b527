import type { SessionId } from "../../contract/ids.ts";
import { count } from "../../contract/text.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "./resolve.ts";
import { statusOf } from "./status.ts";

/** Interrupts the turn and pauses the queue; "ended" also ends the processes. No file changes. Safe to repeat. */
export async function halt(core: Core, session: SessionId, life: "stopped" | "ended"): Promise<void> {
  const active = core.active.get(session);
  // First, because it needs no disk: a turn can be stopped even when nothing can be written.
  active?.interrupt();
  core.store.transaction(() => {
    core.conversations.turns.hold(session);
    if (core.agents.get(session).life === "ended") return;
    core.agents.update(session, { life });
    core.store.outbox.announce({ type: "session.changed", session, change: life });
  });
  await active?.done;
  if (life === "stopped") return;
  await core.providers.close(session);
  core.environments.release(session);
}

function haltAs(life: "stopped" | "ended") {
  return async (core: Core, input: { session: string }, call: Call) => {
    const { id, slug } = await resolveSession(core, input.session, call);
    await halt(core, id, life);
    const status = await statusOf(core, id, call);
    const notices: string[] = [];
    if (status.queued > 0) notices.push(`${count(status.queued, "message")} paused. See \`bridge queue ${slug}\`.`);
    const working = core.agents.workers.of(id).filter(({ state }) => state === "queued" || state === "running");
    if (working.length > 0) {
      const what = `Still at work: ${count(working.length, "worker")}. Results will be recorded, but will not wake ${slug}.`;
      notices.push(`${what} \`bridge cancel WORKER\` stops one; see \`bridge workers ${slug}\`.`);
    }
    return { ...status, notices };
  };
}

export const stop = haltAs("stopped");
export const end = haltAs("ended");
