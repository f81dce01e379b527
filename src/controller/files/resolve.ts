import { BridgeError } from "../../contract/errors.ts";
import type { WorktreeId } from "../../contract/ids.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import type { Session } from "../sessions/sessions.ts";
import { refuseDuringTurn } from "../sessions/status.ts";

function worktreeOf({ worktree, slug }: Session): WorktreeId {
  if (worktree) return worktree;
  throw new BridgeError("refused", `${slug} has no worktree yet.`, "It gets one with its first turn.");
}

/** A session that has a worktree, and what an operation on its files needs from the caller. */
export async function resolvePlaced(core: Core, reference: string, call: Call) {
  const session = await resolveSession(core, reference, call);
  const env = await core.environments.of(call, session.id);
  return { session, worktree: worktreeOf(session), env, onProgress: progressTo(core, call) };
}

/** The worktree that a user means by its own id or slug, or by a session's. */
export async function resolveWorktree(core: Core, reference: string, call: Call) {
  const session = await resolveSession(core, reference, call).catch((error) => {
    if (error instanceof BridgeError && error.code === "not_found" && reference.toLowerCase() !== "last")
      return undefined;
    throw error;
  });
  const worktree = session ? worktreeOf(session) : core.workspace.resolve(reference.toLowerCase()).id;
  return { session, worktree, env: await core.environments.of(call, session?.id), onProgress: progressTo(core, call) };
}

/**
 * Call just before an operation that changes a worktree, with nothing awaited in between: a turn that starts later
 * waits for the operation.
 */
export function refuseWhileInUse(core: Core, worktree: WorktreeId): void {
  for (const session of core.sessions.inWorktree(worktree)) refuseDuringTurn(core, session);
}
