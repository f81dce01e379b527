import type { Environment } from "../../contract/caller.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { WorktreeId } from "../../contract/ids.ts";
import type { Core } from "../core.ts";
import type { Session } from "../sessions/sessions.ts";

export type Readying = { env: Environment; onProgress(text: string): void };

/** Called before a message is appended. Throws if the session's checkout cannot be worked in. */
export async function ensureCheckout(core: Core, session: Session & { worktree: WorktreeId }, _: Readying) {
  const { state, path } = await core.workspace.describe(session.worktree);
  if (state !== "present") throw new BridgeError("refused", `${path} is ${state}.`, "See `bridge worktree list`.");
}

export type TurnCommands = Readying & {
  signal: AbortSignal;
  /** Whether a person started this turn. */
  byPerson: boolean;
  /** Asks for a command as if the agent had, within the turn. */
  approve(command: string): Promise<boolean>;
};

/** Called after the message is appended and before the provider gets it. Throwing fails the turn. */
export async function ensureSetup(_core: Core, _session: Session & { worktree: WorktreeId }, _: TurnCommands) {}

/** Measures the size of a worktree's change for the session list. Call after anything that changes it. */
export async function refreshChanges(core: Core, worktree: WorktreeId, env: Environment): Promise<void> {
  const changes = await core.workspace.changeSize(worktree, env).catch(() => null);
  for (const session of core.sessions.inWorktree(worktree)) {
    if (JSON.stringify(session.changes) !== JSON.stringify(changes)) {
      core.sessions.update(session.id, { changes }, "changes");
    }
  }
}
