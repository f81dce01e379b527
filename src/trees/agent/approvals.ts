import type { Approval, Request } from "../../contract/agents.ts";
import type { Decision } from "../../contract/entries.ts";
import type { ApprovalId, SessionId, TurnId } from "../../contract/ids.ts";
import { onlyMatch, prefixRange } from "../../store/ids.ts";
import type { Store } from "../../store/store.ts";

type Row = Pick<Approval, "id" | "session" | "turn" | "state"> & { created_at: number; request: string };

const select = "SELECT id, session, turn, state, created_at, request FROM approvals";

function toApproval({ created_at, request, ...columns }: Row): Approval {
  return { ...JSON.parse(request), ...columns, createdAt: new Date(created_at).toISOString() };
}

/** The requests that went to the user. Those decided automatically are in the conversation only. */
export class Approvals {
  constructor(private readonly store: Store) {}

  open(id: ApprovalId, session: SessionId, turn: TurnId, request: Request & Pick<Approval, "suggestedRules">): void {
    this.store.run(
      "INSERT INTO approvals (id, session, turn, state, created_at, request) VALUES (?, ?, ?, 'pending', ?, ?)",
      ...[id, session, turn, this.store.clock.now(), JSON.stringify(request)],
    );
    this.store.outbox.announce({ type: "approval.changed", session, approval: id, state: "pending" });
  }

  /** Returns false if it had been decided already. */
  decide({ id, session }: Pick<Approval, "id" | "session">, decision: Decision): boolean {
    const sql = "UPDATE approvals SET state = ? WHERE id = ? AND state = 'pending'";
    if (this.store.run(sql, decision, id).changes === 0) return false;
    this.store.outbox.announce({ type: "approval.changed", session, approval: id, state: decision });
    return true;
  }

  pending(session?: SessionId): Approval[] {
    const sql = `${select} INDEXED BY approvals_pending WHERE state = 'pending'`;
    const rows = session
      ? this.store.all<Row>(`${sql} AND session = ? ORDER BY key`, session)
      : this.store.all<Row>(`${sql} ORDER BY key`);
    return rows.map(toApproval);
  }

  /** A short prefix means a pending approval, even if a decided one shares it. */
  resolve(reference: string): Approval {
    const sql = `${select} WHERE id >= ? AND id < ? ORDER BY state = 'pending' DESC LIMIT 3`;
    const rows = this.store.all<Row>(sql, ...prefixRange(reference));
    const pending = rows.filter((row) => row.state === "pending");
    const naming = { noun: "approval", reference, listCommand: "bridge approvals" };
    return toApproval(onlyMatch(pending.length > 0 ? pending : rows, naming));
  }
}
