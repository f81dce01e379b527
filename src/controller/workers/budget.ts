import type { SessionId } from "../../contract/ids.ts";
import { ProviderFailure } from "../../providers/provider.ts";
import { budgetReached } from "../../trees/agent/policy.ts";
import type { Core } from "../core.ts";
import type { ActiveTurn } from "../turns/active-turn.ts";
import { ask } from "../turns/approvals.ts";
import { policyOf, standingPolicyOf } from "./policy.ts";

/** Once a tree has used its budget, no turn in it reaches a model until a person grants the same again. */
export async function ensureBudget(core: Core, active: ActiveTurn): Promise<void> {
  const { root } = core.agents.get(active.session);
  const reached = budgetReached(policyOf(core, active.session), core.agents.usage.spent(root));
  if (!reached) return;
  const request = { kind: "permission", title: `${reached} Allow as much again?` } as const;
  const { decision } = await ask(core, active, request, { personOnly: true });
  if (decision === "allowed") return core.agents.usage.renewBudget(root);
  const hint = "Send again and approve, or raise the budget under [policy] in config.toml.";
  throw new ProviderFailure({ kind: "rate_limit", message: reached, hint });
}

export function noteUnpriced(core: Core, session: SessionId, provider: string): void {
  if (standingPolicyOf(core, session).max_usd === undefined) return;
  const text = `${provider} reported no cost, so the USD budget cannot see this turn. A budget in max_tokens can.`;
  core.store.outbox.announce({ type: "notice", session, text });
}
