import type { SessionId } from "../../contract/ids.ts";
import { combinePolicies, type Policy } from "../../trees/agent/policy.ts";
import type { Core } from "../core.ts";

/** The policy of a session's whole tree. Throws if the repository's bridge.toml is broken. */
export function policyOf(core: Core, session: SessionId): Policy {
  const { worktree } = core.sessions.get(core.agents.get(session).root);
  return combinePolicies(core.settings().policy, worktree ? core.workspace.repoSettings(worktree).policy : undefined);
}

/** For work that policy has already let in, which a bridge.toml that broke since must not wedge. */
export function standingPolicyOf(core: Core, session: SessionId): Policy {
  try {
    return policyOf(core, session);
  } catch {
    return combinePolicies(core.settings().policy, { max_workers: 1 });
  }
}
