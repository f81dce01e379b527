import { BridgeError } from "../../contract/errors.ts";
import type { LandInput, TrustInput } from "../../contract/files.ts";
import type { Call, Core } from "../core.ts";
import { statusOf } from "../sessions/status.ts";
import { callerFolder } from "../turns/send.ts";
import { openCheckout, refreshChanges, setUpNow } from "./ready.ts";
import { refuseWhileInUse, resolvePlaced } from "./resolve.ts";

export async function commit(core: Core, input: { session: string; message: string }, call: Call) {
  const { worktree, env } = await resolvePlaced(core, input.session, call);
  refuseWhileInUse(core, worktree);
  const committed = await core.workspace.commit(worktree, { env, message: input.message, signal: call.signal });
  core.workspace.touch(worktree);
  await refreshChanges(core, worktree, env);
  return committed;
}

export async function sync(core: Core, input: { session: string; merge?: boolean; abort?: boolean }, call: Call) {
  if (input.merge && input.abort) throw new BridgeError("usage", "Give only one of --merge and --abort.", "");
  const { session, worktree, ...readying } = await resolvePlaced(core, input.session, call);
  const reopening = await openCheckout(core, worktree, readying);
  refuseWhileInUse(core, worktree);
  const synced = await core.workspace.sync(worktree, { ...input, env: readying.env, signal: call.signal });
  await refreshChanges(core, worktree, readying.env);
  return { ...(await statusOf(core, session.id, call)), ...synced, notices: reopening.notices.concat(synced.notices) };
}

export async function land(core: Core, input: LandInput, call: Call) {
  if (input.squash && input.pr) {
    throw new BridgeError(
      "usage",
      "Give only one of --squash and --pr.",
      "A pull request is squashed when it is merged.",
    );
  }
  const { session, worktree, env } = await resolvePlaced(core, input.session, call);
  refuseWhileInUse(core, worktree);
  const landing = await core.workspace.land(worktree, { ...input, env, title: session.title, signal: call.signal });
  if (landing.landed) await refreshChanges(core, worktree, env);
  return landing;
}

export async function check(core: Core, input: { session: string }, call: Call) {
  const { worktree, env, onProgress } = await resolvePlaced(core, input.session, call);
  const signal = AbortSignal.any([core.closing.signal, ...(call.signal ? [call.signal] : [])]);
  const options = { env, onProgress, signal };
  if (core.workspace.command(worktree, "check")?.trusted) {
    const { notices } = await openCheckout(core, worktree, options);
    notices.push(...(await setUpNow(core, worktree, options)));
    for (const text of notices) onProgress(`${text}\n`);
  }
  return core.workspace.runCheck(worktree, options);
}

export async function trust(core: Core, { repo, accept }: TrustInput, call: Call) {
  return core.workspace.trust(callerFolder(call, repo), await core.environments.of(call), accept);
}
