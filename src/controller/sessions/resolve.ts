import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import { onlyMatch } from "../../store/ids.ts";
import type { Call, Core } from "../core.ts";
import type { Session } from "./sessions.ts";

/** The session that a user means by an id, a prefix of one, a slug or `last`. */
export async function resolveSession(core: Core, reference: string, call: Call): Promise<Session> {
  const name = reference.toLowerCase();
  const exact = core.sessions.find(name as SessionId);
  if (exact) return exact;
  const repositoryHere = async () =>
    call.cwd ? core.workspace.repositoryAt(call.cwd, await core.environments.of(call)) : null;

  if (name === "last") {
    const repository = await repositoryHere();
    const last = core.sessions.last(repository);
    if (last) return last;
    const message = `There is no session ${repository ? "in this repository " : ""}yet.`;
    throw new BridgeError("not_found", message, "Start one with `bridge run`, or see `bridge ls`.");
  }
  let matches = core.sessions.withSlug(name);
  if (matches.length > 1) {
    const repository = await repositoryHere();
    const here = matches.filter((session) => session.repository === repository);
    if (here.length > 0) matches = here;
  }
  if (matches.length === 0) matches = core.sessions.withPrefix(name);
  return onlyMatch(matches, { noun: "session", reference, listCommand: "bridge ls --all" });
}
