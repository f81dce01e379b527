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
    let seen = { endedAt: startedAt, ok: false };
    const commit = (sighting: Sighting) => {
      seen = { endedAt: core.clock.now(), ok: sighting.stamp !== null };
      return write(sighting);
    };
    const result = worktree
      ? await core.workspace.withSighting(worktree, { env, full }, commit)
      : core.store.transaction(() => commit({ stamp: null, reason: "the session had no worktree" }));
    core.telemetry.record({ kind: "stamp", session, turn, startedAt, ...seen });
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
