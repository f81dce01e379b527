import type { SessionId, WorktreeId } from "../../contract/ids.ts";
import { scopesOverlap } from "./scopes.ts";

/** A worker that is queued, running or holding a lease. */
export type Claim = {
  session: SessionId;
  root: SessionId;
  task: WorktreeId;
  scope: string[];
  state: string;
  lease: boolean;
  ticket: number;
};

/** What keeps `claim` from starting, or null. Others are named by id alone: a model may read this. */
export function blockerOf(claim: Omit<Claim, "session">, others: Claim[], maxWorkers: number): string | null {
  // A holder that is back for a follow-up is what the others are waiting for, so it cannot wait for them.
  const rivals = claim.lease ? [] : others.filter((o) => o.task === claim.task && scopesOverlap(o.scope, claim.scope));
  const holder = rivals.find((other) => other.lease);
  if (holder) return `Waiting for worker ${holder.session}, which holds a lease on an overlapping scope.`;
  const ahead = rivals.find((other) => other.state === "queued" && other.ticket < claim.ticket);
  if (ahead) return `Waiting behind worker ${ahead.session}, which asked first for an overlapping scope.`;
  const running = others.filter((other) => other.root === claim.root && other.state === "running").length;
  return running >= maxWorkers ? `Waiting for a free place: policy allows ${maxWorkers} at once.` : null;
}
