import type { Permissions } from "../../contract/agents.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Store } from "../../store/store.ts";
import { Approvals } from "./approvals.ts";
import { lowerPermissions } from "./permissions.ts";
import { Rules } from "./rules.ts";
import { UsageLedger } from "./usage.ts";
import { Workers } from "./workers.ts";

export type Agent = {
  session: SessionId;
  parent: SessionId | null;
  root: SessionId;
  depth: number;
  provider: string;
  model: string | null;
  permissions: Permissions;
  plan: boolean;
  /** A stopped or ended agent is not woken by its workers. */
  life: "active" | "stopped" | "ended";
  context: { used: number; size: number } | null;
};

export type NewAgent = Pick<Agent, "provider" | "permissions"> & Partial<Pick<Agent, "model" | "parent">>;
type Changes = Partial<Pick<Agent, "provider" | "model" | "permissions" | "plan" | "life" | "context">>;
type Row = Omit<Agent, "plan" | "context"> & { plan: number; used: number | null; size: number | null };

/** The agent tree: who works for whom, what each may do, and what each has used. */
export class Agents {
  readonly approvals: Approvals;
  readonly rules: Rules;
  readonly usage: UsageLedger;
  readonly workers: Workers;

  constructor(private readonly store: Store) {
    this.approvals = new Approvals(store);
    this.rules = new Rules(store);
    this.usage = new UsageLedger(store);
    this.workers = new Workers(store);
  }

  create(session: SessionId, { provider, permissions, model = null, parent = null }: NewAgent): void {
    const above = parent ? this.get(parent) : undefined;
    this.store.run(
      "INSERT INTO agents (session, parent, root, depth, provider, model, permissions) VALUES (?, ?, ?, ?, ?, ?, ?)",
      ...[session, parent, above?.root ?? session, above ? above.depth + 1 : 0, provider, model, permissions],
    );
  }

  get(session: SessionId): Agent {
    const row = this.store.get<Row>(
      `SELECT session, parent, root, depth, provider, model, permissions, plan, life, context_used AS used,
         context_size AS size FROM agents WHERE session = ?`,
      session,
    );
    if (!row) throw new Error(`session ${session} has no agent`);
    const { used, size, plan, ...rest } = row;
    return { ...rest, plan: plan === 1, context: used === null || size === null ? null : { used, size } };
  }

  update(session: SessionId, changes: Changes): void {
    const { provider, model, permissions, plan, life, context } = { ...this.get(session), ...changes };
    this.store.run(
      `UPDATE agents SET provider = ?, model = ?, permissions = ?, plan = ?, life = ?, context_used = ?,
         context_size = ? WHERE session = ?`,
      ...[provider, model, permissions, Number(plan), life, context?.used ?? null, context?.size ?? null, session],
    );
  }

  /** A worker never has more than those above it, even if theirs is lowered later. */
  effectivePermissions(session: SessionId): Permissions {
    const { permissions, parent } = this.get(session);
    return parent ? lowerPermissions(permissions, this.effectivePermissions(parent)) : permissions;
  }

  /** A person wrote: the agent is awake again, and its tree may delegate afresh. */
  attend(session: SessionId): void {
    this.update(session, { life: "active" });
    this.store.run("UPDATE agents SET delegations = 0 WHERE session = ?", session);
  }

  /** Its approvals, usage and worker record go with it. */
  forget(session: SessionId): void {
    this.store.run("DELETE FROM agents WHERE session = ?", session);
  }
}
