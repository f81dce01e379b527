import type { SessionId } from "../../contract/ids.ts";
import type { CheckResult } from "../../contract/workspace.ts";
import type { Call, Core } from "../core.ts";
import { resolvePlaced } from "./resolve.ts";

export async function glance(core: Core, input: { session: string }, call: Call) {
  const { worktree, env } = await resolvePlaced(core, input.session, call);
  return { stamp: (await core.workspace.sight(worktree, { env })).stamp };
}

export async function lastChecks(core: Core, { sessions }: { sessions: SessionId[] }, call: Call) {
  const checks: Record<string, CheckResult> = {};
  for (const id of sessions) {
    const worktree = core.sessions.find(id)?.worktree;
    const check = worktree && (await core.workspace.lastCheck(worktree, await core.environments.of(call, id)));
    if (check) checks[id] = check;
  }
  return { checks };
}
