import { BridgeError } from "../../contract/errors.ts";
import type { DiffInput, RestoreInput } from "../../contract/files.ts";
import type { Call, Core } from "../core.ts";
import type { Session } from "../sessions/sessions.ts";
import { statusOf } from "../sessions/status.ts";
import { refreshChanges } from "./ready.ts";
import { refuseWhileInUse, resolvePlaced, resolveWorktree } from "./resolve.ts";

export function stampedEntry(core: Core, session: Session, reference: string) {
  const { id, stamp, unstamped } = core.conversations.resolve(session.id, reference);
  if (stamp) return { id, stamp };
  const message = `Bridge does not know the files at that entry: ${unstamped}.`;
  throw new BridgeError("refused", message, `Choose another from \`bridge log ${session.slug}\`.`);
}

export async function diff(core: Core, input: DiffInput, call: Call) {
  if (input.at && input.against) throw new BridgeError("usage", "Give only one of --at and --against.", "");
  const { session, worktree, env } = await resolvePlaced(core, input.session, call);
  const stamp = input.at ? stampedEntry(core, session, input.at).stamp : undefined;
  const against = input.against ? (await resolveWorktree(core, input.against, call)).worktree : undefined;
  const { patches, only } = input;
  return { files: await core.workspace.diff(worktree, { env, stamp, against, patches, only }) };
}

export async function restore(core: Core, { session: reference, entry, undo, dryRun }: RestoreInput, call: Call) {
  if (!entry === !undo) throw new BridgeError("usage", "Give an entry or --undo.", "See `bridge restore --help`.");
  const { session, worktree, env } = await resolvePlaced(core, reference, call);
  refuseWhileInUse(core, worktree);
  const restored = await (entry
    ? core.workspace.restore(worktree, stampedEntry(core, session, entry).stamp, { env, dryRun })
    : core.workspace.undoRestore(worktree, { env, dryRun }));
  const [, status] = await Promise.all([
    dryRun || refreshChanges(core, worktree, env),
    statusOf(core, session.id, call),
  ]);
  return { ...status, restored };
}

export async function findFiles(core: Core, input: { session: string; query: string; limit: number }, call: Call) {
  const { worktree, env } = await resolvePlaced(core, input.session, call);
  return { paths: await core.workspace.findFiles(worktree, { ...input, env }) };
}
