import type { Retention } from "../../../contract/repo-settings.ts";

/** One repository's checkout, as retention sees it. */
export type Candidate = { kind: string; usedAt: number; bytes: number; merged: boolean };

const hourMs = 3_600_000;
const dayMs = 24 * hourMs;

/** A person who asks for a sweep need not wait for a merged task to go idle. */
export function policyOf(settings: Retention, unasked: boolean): Required<Retention> {
  const budgets = { max_checkouts: 20, max_bytes: 10 * 1024 ** 3, spare: true };
  return { idle_days: 7, worker_idle_days: 1, merged_idle_hours: unasked ? 1 : 0, ...budgets, ...settings };
}

/** Which budget these checkouts are over, if any. */
export function breachOf(checkouts: Candidate[], policy: Required<Retention>): string | null {
  if (checkouts.length > policy.max_checkouts) return `over the limit of ${policy.max_checkouts} checkouts`;
  const bytes = checkouts.reduce((sum, checkout) => sum + checkout.bytes, 0);
  return bytes > policy.max_bytes ? `over the limit of ${policy.max_bytes} bytes` : null;
}

function whyStale({ kind, usedAt, merged }: Candidate, policy: Required<Retention>, now: number): string | null {
  if (kind === "spare" && !policy.spare) return "spares are turned off";
  if (merged && now - usedAt >= policy.merged_idle_hours * hourMs) return "already merged";
  const days = kind === "worker" ? policy.worker_idle_days : policy.idle_days;
  return now - usedAt >= days * dayMs ? `idle for ${Math.floor((now - usedAt) / dayMs)} days` : null;
}

/**
 * The next checkout to offer for reclaiming, among those that are still there and were not `refused`: any that is
 * stale, and then, while a budget is exceeded, the spare and the least recently used.
 */
export function nominate<C extends Candidate>(
  checkouts: C[],
  refused: Set<C>,
  policy: Required<Retention>,
  now: number,
) {
  const open = checkouts
    .filter((checkout) => !refused.has(checkout))
    .sort((a, b) => Number(b.kind === "spare") - Number(a.kind === "spare") || a.usedAt - b.usedAt);
  const breach = breachOf(checkouts, policy);
  const stale = open.find((checkout) => whyStale(checkout, policy, now));
  const checkout = breach && (open[0]?.kind === "spare" || !stale) ? open[0] : stale;
  return checkout ? { checkout, why: whyStale(checkout, policy, now) ?? `${breach}` } : null;
}
