import { existsSync } from "node:fs";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId, WorktreeId } from "../../contract/ids.ts";
import { KeyedMutex } from "../../system/mutex.ts";
import type { Placement } from "../../trees/workspace/workspace.ts";
import type { Core } from "../core.ts";
import { ensureCheckout, type Readying } from "../files/ready.ts";
import { placed } from "../sessions/create.ts";
import type { Session } from "../sessions/sessions.ts";

export type PlacedSession = Session & { worktree: WorktreeId };

const placing = new KeyedMutex<SessionId>();

async function makeWorktree(
  core: Core,
  session: Session,
  readying: Readying & { repo?: string },
): Promise<Placement & Pick<Session, "folder">> {
  const worker = core.agents.workers.find(session.id);
  if (worker) {
    await place(core, worker.orchestrator, readying);
    const placement = await core.workspace.createWorker({ ...readying, task: worker.task, title: session.slug });
    return { ...placement, folder: session.folder };
  }
  const dir = readying.repo ?? session.folder;
  if (!dir || !existsSync(dir)) {
    throw new BridgeError(
      "not_a_repository",
      dir ? `The folder of this session, ${dir}, is gone.` : "This session does not say which repository it was in.",
      `Name one with \`bridge send ${session.slug} --repo DIR\`.`,
    );
  }
  const placement = await core.workspace.createTask({ ...readying, dir, title: session.slug });
  return { ...placement, folder: dir };
}

/** Gives a session a checkout to work in: its own as it is, its own reopened, or its first. */
export function place(core: Core, id: SessionId, readying: Readying & { repo?: string }): Promise<PlacedSession> {
  return placing.run(id, async () => {
    const session = core.sessions.get(id);
    if (session.worktree) {
      const known = { ...session, worktree: session.worktree };
      await ensureCheckout(core, known, readying);
      return known;
    }
    const { folder, notices, laterNotices = [], ...placement } = await makeWorktree(core, session, readying);
    const binding = { ...placed(placement), folder };
    const updated = { ...core.sessions.update(id, binding, "placed"), ...binding };
    for (const text of [...(await laterNotices), ...notices]) {
      core.store.outbox.announce({ type: "notice", session: id, text });
    }
    return updated;
  });
}
