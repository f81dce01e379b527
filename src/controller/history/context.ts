import type { Entry, EntryBody } from "../../contract/entries.ts";
import type { EntryId, SessionId } from "../../contract/ids.ts";
import { type Projectable, project } from "../../trees/conversation/projection.ts";
import type { Core } from "../core.ts";

/** Copies the allowed fields one by one, so that the stamp is absent from the value as well as from its type. */
function* projectable(entries: Iterable<Entry>): Generator<Projectable> {
  for (const { seq, kind, text, data } of entries) yield { seq, body: { kind, text, data } as EntryBody };
}

/** The branch that ends at `leaf`, as context for a provider that has not seen it. */
export function projectBranch(core: Core, session: SessionId, leaf: EntryId | null): string {
  const { branches } = core.conversations;
  const [summary] = projectable(branches.landmarks(session, leaf, "summary"));
  return project({
    summary,
    userMessages: projectable(branches.landmarks(session, leaf, "user.message")),
    entries: projectable(branches.walk(session, leaf)),
  });
}
