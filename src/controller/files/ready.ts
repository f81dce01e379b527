import type { Environment } from "../../contract/caller.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { WorktreeId } from "../../contract/ids.ts";
import type { CommandRun } from "../../contract/workspace.ts";
import type { Core } from "../core.ts";
import type { Session } from "../sessions/sessions.ts";

const storedChunks = 10;

export type Readying = { env: Environment; onProgress(text: string): void };

/** Reopens a checkout that was reclaimed, and says what to tell the user. A damaged one is theirs to mend. */
export async function openCheckout(core: Core, id: WorktreeId, readying: Readying) {
  const { state, path, slug } = core.workspace.get(id);
  if (state === "present" && (await core.workspace.describe(id)).state === "missing") {
    const hint = `\`bridge worktree list\` says why, and \`bridge worktree reopen ${slug}\` mends it if it can.`;
    throw new BridgeError("refused", `The checkout at ${path} is missing.`, hint);
  }
  const reopening = await core.workspace.reopen(id, readying);
  core.workspace.touch(id);
  return reopening;
}

/** Called before a message is appended. Throws if the session's checkout cannot be worked in. */
export async function ensureCheckout(core: Core, session: Session & { worktree: WorktreeId }, readying: Readying) {
  const { notices } = await openCheckout(core, session.worktree, readying);
  for (const text of notices) readying.onProgress(`${text}\n`);
}

export type TurnCommands = Readying & {
  signal: AbortSignal;
  /** Whether a person started this turn. */
  byPerson: boolean;
  /** Asks for a command as if the agent had, within the turn. */
  approve(command: string): Promise<boolean>;
};

/** Called after the message is appended and before the provider gets it. Throwing fails the turn. */
export async function ensureSetup(core: Core, session: Session & { worktree: WorktreeId }, commands: TurnCommands) {
  const { workspace, store } = core;
  const { needsSetup, setupFailed, id } = workspace.get(session.worktree);
  const setup = needsSetup && workspace.command(id, "setup");
  if (!setup) return;
  const tell = (text: string) => store.outbox.announce({ type: "notice", session: session.id, text });
  if (!setup.trusted) return tell(untrustedSetup(setup.command));
  if (!commands.byPerson && !workspace.isAsItsBase(id) && !(await commands.approve(setup.command))) {
    return tell("Setup was not allowed, so the turn goes on without it.");
  }
  let stored = 0;
  // The caller starts to follow only once the turn has begun, so the first of the output is stored for it.
  const onProgress = (text: string) => (stored++ < storedChunks ? tell(text.trimEnd()) : commands.onProgress(text));
  const run = await workspace.runSetup(id, { ...commands, onProgress });
  commands.signal.throwIfAborted();
  if (!run || run.exitCode === 0) return;
  // An agent may be able to mend it, but only if its turn is allowed to begin.
  if (setupFailed) return tell(`Setup failed again with exit code ${run.exitCode}. The turn goes on without it.`);
  const hint = `The checkout is kept. The next \`bridge send ${session.slug}\` tries setup again, and goes on either way.`;
  throw new BridgeError("failed", describeFailure(run), hint);
}

function untrustedSetup(command: string): string {
  return `The setup in bridge.toml is not trusted, so it did not run: ${command}\nRun \`bridge trust\` to allow it.`;
}

function describeFailure({ command, exitCode, output }: CommandRun): string {
  return `Setup (${command}) failed with exit code ${exitCode}.\n${output.slice(-2000)}`.trimEnd();
}

/** Runs `setup` if it is due, for a person who is waiting. Returns what to tell them. */
export async function setUpNow(core: Core, id: WorktreeId, o: Readying & { signal?: AbortSignal }): Promise<string[]> {
  const setup = core.workspace.get(id).needsSetup && core.workspace.command(id, "setup");
  if (setup && !setup.trusted) return [untrustedSetup(setup.command)];
  const run = await core.workspace.runSetup(id, o);
  return run && run.exitCode !== 0 ? [describeFailure(run)] : [];
}

/** Measures the size of a worktree's change for the session list. Call after anything that changes it. */
export async function refreshChanges(core: Core, worktree: WorktreeId, env: Environment): Promise<void> {
  const changes = await core.workspace.changeSize(worktree, env).catch(() => null);
  for (const session of core.sessions.inWorktree(worktree)) {
    if (JSON.stringify(session.changes) !== JSON.stringify(changes)) {
      core.sessions.update(session.id, { changes }, "changes");
    }
  }
}
