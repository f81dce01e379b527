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

/** Makes a session with its agent and its empty conversation. `slug` gets a number if its repository has it already. */
export function createSession(core: Core, fields: Pick<Session, "title"> & Partial<Session>, agent: NewAgent): Session {
  const now = core.clock.now();
  const repository = fields.repository ?? null;
  const isTaken = (slug: string) => core.sessions.withSlug(slug).some((other) => other.repository === repository);
  const session: Session = {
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
  core.store.transaction(() => {
    core.conversations.create(session.id);
    core.agents.create(session.id, agent);
    core.sessions.save(session, "created");
  });
  return session;
}
