import type { UsageGrouping, UsageRow } from "../../contract/agents.ts";
import type { Usage } from "../../contract/entries.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Store } from "../../store/store.ts";

export type Spending = { tokens: number; usd: number };

type Charge = Usage & { provider: string; model: string | null; at?: number };

const groupKeys: Record<UsageGrouping, string> = {
  day: "date(at / 1000, 'unixepoch')",
  session: "root",
  provider: "provider",
  model: "model",
};

/** What each turn used. It is only ever added to, so a fork cannot lessen it. */
export class UsageLedger {
  constructor(private readonly store: Store) {}

  /** `at` marks usage from the past, which no budget is charged for. */
  record(session: SessionId, charge: Charge): void {
    const { provider, model, inputTokens, cachedTokens, outputTokens, costUsd } = charge;
    const partial = charge.partial || inputTokens === null;
    this.store.run(
      `INSERT INTO usage (session, root, at, provider, model, input_tokens, cached_tokens, output_tokens, cost_usd, partial)
       SELECT session, root, ?, ?, ?, ?, ?, ?, ?, ? FROM agents WHERE session = ?`,
      ...[charge.at ?? this.store.clock.now(), provider, model, inputTokens, cachedTokens, outputTokens, costUsd],
      ...[Number(partial), session],
    );
    if (charge.at !== undefined) return;
    this.store.run(
      `UPDATE agents SET spent_tokens = spent_tokens + ?, spent_usd = spent_usd + ?
       WHERE session = (SELECT root FROM agents WHERE session = ?)`,
      ...[(inputTokens ?? 0) + (cachedTokens ?? 0) + (outputTokens ?? 0), costUsd ?? 0, session],
    );
  }

  /** What a tree has used of its present budget. */
  spent(root: SessionId): Spending {
    const sql = "SELECT spent_tokens AS tokens, spent_usd AS usd FROM agents WHERE session = ?";
    return this.store.get<Spending>(sql, root) ?? { tokens: 0, usd: 0 };
  }

  renewBudget(root: SessionId): void {
    this.store.run("UPDATE agents SET spent_tokens = 0, spent_usd = 0 WHERE session = ?", root);
  }

  /** SQL's sum of nothing but nulls is null, which is what "unreported" must stay. */
  totals(by: UsageGrouping): UsageRow[] {
    return this.store.all<UsageRow>(
      `SELECT ${groupKeys[by]} AS key, count(*) AS turns, sum(input_tokens) AS inputTokens,
         sum(cached_tokens) AS cachedTokens, sum(output_tokens) AS outputTokens, sum(cost_usd) AS costUsd,
         sum(partial) AS partialTurns, sum(cost_usd IS NULL) AS unpricedTurns
       FROM usage GROUP BY 1 ORDER BY ${by === "day" ? "1" : "max(at)"}`,
    );
  }
}
