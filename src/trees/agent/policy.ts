import type { Permissions, PolicySettings } from "../../contract/agents.ts";
import type { Delegation } from "../../contract/workers.ts";
import { lowerPermissions } from "./permissions.ts";
import type { Spending } from "./usage.ts";

export const defaultPolicy = { max_depth: 1, max_workers: 4, max_delegations: 12, max_permissions: "all" } as const;

export type Policy = PolicySettings & Required<Pick<PolicySettings, keyof typeof defaultPolicy>>;

/** The user's policy, tightened but never loosened by the repository's. */
export function combinePolicies(user: PolicySettings, repository: PolicySettings = {}): Policy {
  const own = { ...defaultPolicy, ...user };
  const least = (a?: number, b?: number) => (a === undefined || b === undefined ? (a ?? b) : Math.min(a, b));
  const shared = (a?: string[], b?: string[]) => (a && b ? a.filter((name) => b.includes(name)) : (a ?? b));
  const capped = (key: "max_depth" | "max_workers" | "max_delegations") =>
    Math.min(own[key], repository[key] ?? own[key]);
  return {
    max_depth: capped("max_depth"),
    max_workers: capped("max_workers"),
    max_delegations: capped("max_delegations"),
    max_permissions: lowerPermissions(own.max_permissions, repository.max_permissions ?? "all"),
    providers: shared(user.providers, repository.providers),
    models: shared(user.models, repository.models),
    max_tokens: least(user.max_tokens, repository.max_tokens),
    max_usd: least(user.max_usd, repository.max_usd),
  };
}

/** Says which budget a tree has used up, if any. */
export function budgetReached({ max_tokens, max_usd }: Policy, { tokens, usd }: Spending): string | null {
  if (max_tokens && tokens >= max_tokens) return `This task has used ${tokens} tokens of its budget of ${max_tokens}.`;
  if (max_usd && usd >= max_usd) return `This task has used $${usd.toFixed(2)} of its budget of $${max_usd}.`;
  return null;
}

export type PolicyFacts = {
  policy: Policy;
  wanted: { provider: string; model: string | null; hasModels: boolean; permissions: Permissions; writes: boolean };
  orchestrator: { depth: number; permissions: Permissions; readOnly: boolean };
  /** Of the whole tree, since a person last wrote to it. */
  delegations: number;
  spent: Spending;
  /** What it would have to wait for in the queue. */
  blocker: string | null;
};

function refusal({ policy, wanted, orchestrator, delegations }: PolicyFacts): string | undefined {
  const listed = (names: string[]) => names.join(", ") || "none";
  const ceiling = lowerPermissions(orchestrator.permissions, policy.max_permissions);
  if (orchestrator.readOnly && wanted.writes) {
    return "An agent that may not write cannot ask for a worker that does. Leave out the scope.";
  }
  if (orchestrator.depth >= policy.max_depth || policy.max_workers === 0) {
    return `Policy allows no workers at this level (max_depth ${policy.max_depth}, max_workers ${policy.max_workers}). Do the work yourself.`;
  }
  if (policy.providers && !policy.providers.includes(wanted.provider)) {
    return `Policy does not allow ${wanted.provider} as a worker. Allowed providers: ${listed(policy.providers)}.`;
  }
  if (policy.models && wanted.hasModels && !policy.models.includes(wanted.model ?? "")) {
    return `Policy requires one of these models to be named: ${listed(policy.models)}.`;
  }
  if (lowerPermissions(wanted.permissions, ceiling) !== wanted.permissions) {
    return `A worker cannot have "${wanted.permissions}" permissions: the most that can be granted is "${ceiling}".`;
  }
  if (delegations >= policy.max_delegations) {
    return `Policy allows ${policy.max_delegations} delegations between messages from a person. Report to the user first.`;
  }
  return undefined;
}

/** The agent asks; this decides. */
export function decide(facts: PolicyFacts): Pick<Delegation, "decision" | "reason"> {
  const refused = refusal(facts);
  if (refused) return { decision: "refuse", reason: refused };
  const overBudget = facts.wanted.hasModels && budgetReached(facts.policy, facts.spent);
  if (overBudget)
    return { decision: "ask", reason: `${overBudget} The user is asked before the worker does anything.` };
  if (facts.blocker) return { decision: "queue", reason: facts.blocker };
  return { decision: "start", reason: "Within policy." };
}
