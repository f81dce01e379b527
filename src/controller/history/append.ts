import type { Environment } from "../../contract/caller.ts";
import type { EntryBody } from "../../contract/entries.ts";
import type { EntryId, SessionId, TurnId } from "../../contract/ids.ts";
import type { Sighting } from "../../contract/stamps.ts";
import type { Core } from "../core.ts";

export type Stamping = { session: SessionId; turn: TurnId | null; env: Environment; full?: boolean };

/** Looks at the session's files, and then, with nothing appended in between, commits `write`. */
export function withSighting<T>(core: Core, stamping: Stamping, write: (sighting: Sighting) => T): Promise<T> {
  const { session, turn, env, full } = stamping;
  return core.appending.run(session, async () => {
    const { worktree } = core.sessions.get(session);
    const startedAt = core.clock.now();
    const sighting: Sighting = worktree
      ? await core.workspace.sight(worktree, { env, full })
      : { stamp: null, reason: "the session had no worktree" };
    const endedAt = core.clock.now();
    const result = core.store.transaction(() => write(sighting));
    core.telemetry.record({ kind: "stamp", session, turn, startedAt, endedAt, ok: sighting.stamp !== null });
    return result;
  });
}

/** Appends a stamped entry at the head. `alongside` commits with it or not at all. */
export function append(core: Core, stamping: Stamping, body: EntryBody, alongside?: () => void): Promise<EntryId> {
  return withSighting(core, stamping, (sighting) => {
    alongside?.();
    return core.conversations.append(stamping.session, { body, sighting, turn: stamping.turn });
  });
}
