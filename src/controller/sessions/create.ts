import type { SessionId } from "../../contract/ids.ts";
import { newId } from "../../store/ids.ts";
import { firstFree, slugOf } from "../../system/slug.ts";
import type { NewAgent } from "../../trees/agent/agents.ts";
import type { Placement } from "../../trees/workspace/workspace.ts";
import type { Core } from "../core.ts";
import type { Session } from "./sessions.ts";

/** The fields that bind a session to a worktree. */
export function placed({ worktree, subfolder }: Pick<Placement, "worktree" | "subfolder">) {
  return { worktree: worktree.id, repository: worktree.repository, subfolder };
}

type Fields = Pick<Session, "title"> & Partial<Session>;

/** A session that is not stored yet. `slug` gets a number if its repository has it already. */
export function newSession(core: Core, fields: Fields): Session {
  const now = core.clock.now();
  const repository = fields.repository ?? null;
  const isTaken = (slug: string) => core.sessions.withSlug(slug).some((other) => other.repository === repository);
  return {
    id: newId<SessionId>(),
    worktree: null,
    folder: null,
    subfolder: "",
    siblingOf: null,
    archived: false,
    changes: null,
    createdAt: now,
    activeAt: now,
    personAt: null,
    ...fields,
    repository,
    slug: firstFree(fields.slug ?? slugOf(fields.title), isTaken),
  };
}

/** Makes a session with its agent and its empty conversation. */
export function createSession(core: Core, fields: Fields, agent: NewAgent): Session {
  const session = newSession(core, fields);
  core.store.transaction(() => {
    core.conversations.create(session.id);
    core.agents.create(session.id, agent);
    core.sessions.save(session, "created");
  });
  return session;
}
