import type { EntryId, SessionId } from "../../contract/ids.ts";
import type { WorkerResult, WorkerState } from "../../contract/workers.ts";
import type { Store } from "../../store/store.ts";
import { blockerOf, type Claim } from "./queue.ts";

export type WorkerRecord = Claim & {
  orchestrator: SessionId;
  /** `waiting` is not stored: it is a running worker with an open approval. */
  state: Exclude<WorkerState, "waiting">;
  reason: string;
  /** The `worker.requested` entry that its next result answers. */
  request: EntryId;
  result: WorkerResult | null;
};

export type OwedResult = { key: number; worker: SessionId; request: EntryId; result: WorkerResult; read: boolean };

type Row = Omit<WorkerRecord, "scope" | "lease" | "result"> & { scope: string; lease: number; result: string | null };
type OwedRow = Omit<OwedResult, "result" | "read"> & { result: string; read: number };

const select = `SELECT session, orchestrator, root, task, scope, state, lease, ticket, reason, request_entry AS request,
  result FROM workers`;

function toRecord(row: Row): WorkerRecord {
  return { ...row, scope: JSON.parse(row.scope), lease: row.lease === 1, result: JSON.parse(row.result ?? "null") };
}

/** Workers, their leases and their queue. Call what changes them inside a transaction. */
export class Workers {
  constructor(private readonly store: Store) {}

  find(session: SessionId): WorkerRecord | undefined {
    const row = this.store.get<Row>(`${select} WHERE session = ?`, session);
    return row && toRecord(row);
  }

  of(orchestrator: SessionId): WorkerRecord[] {
    return this.store.all<Row>(`${select} WHERE orchestrator = ? ORDER BY key`, orchestrator).map(toRecord);
  }

  inTree(root: SessionId): WorkerRecord[] {
    return this.store.all<Row>(`${select} WHERE root = ? ORDER BY key`, root).map(toRecord);
  }

  /** In queue order. The index holds only these, so settled workers cost nothing. */
  unsettled(): WorkerRecord[] {
    const sql = `${select} INDEXED BY workers_unsettled WHERE state IN ('queued', 'running') OR lease = 1 ORDER BY ticket`;
    return this.store.all<Row>(sql).map(toRecord);
  }

  /** What a worker that joined the queue now would wait for. */
  blockerFor(wanted: Pick<Claim, "root" | "task" | "scope"> & Partial<Claim>, maxWorkers: number): string | null {
    const others = this.unsettled().filter((other) => other.session !== wanted.session);
    return blockerOf(
      { lease: false, ...wanted, state: "queued", ticket: Number.POSITIVE_INFINITY },
      others,
      maxWorkers,
    );
  }

  /** Puts a new worker, or a settled one that has more to do, at the end of the queue. */
  enqueue(worker: Omit<WorkerRecord, "state" | "ticket" | "result">): void {
    const ticket = (this.unsettled().at(-1)?.ticket ?? 0) + 1;
    this.#save({ ...worker, state: "queued", ticket, result: null });
  }

  /** Starts, in order, every queued worker that nothing blocks, and brings the reasons of the rest up to date. */
  promote(maxWorkersOf: (worker: WorkerRecord) => number): void {
    const claims = this.unsettled();
    for (const worker of claims.filter(({ state }) => state === "queued")) {
      const others = claims.filter((other) => other !== worker);
      const blocker = blockerOf(worker, others, maxWorkersOf(worker));
      if (blocker === worker.reason) continue;
      const reason = blocker ?? worker.reason.replace(/^Waiting/, "Started after waiting");
      const started = blocker ? {} : { state: "running", lease: worker.scope.length > 0 };
      this.#save(Object.assign(worker, { reason, ...started }));
    }
  }

  /** Ends a round of work, and owes the orchestrator its result. The lease stays only if there is work to adopt. */
  finish(worker: WorkerRecord, result: WorkerResult): void {
    const lease = worker.lease && result.status === "done" && result.files?.length !== 0;
    this.store.run(
      "INSERT INTO owed_results (worker, orchestrator, request_entry, result) VALUES (?, ?, ?, ?)",
      ...[worker.session, worker.orchestrator, worker.request, JSON.stringify(result)],
    );
    this.#save({ ...worker, state: result.status, lease, result });
  }

  release(worker: WorkerRecord, state: "adopted" | "discarded"): void {
    this.#save({ ...worker, state, lease: false });
  }

  /** Results that have yet to be appended, oldest first. */
  owed(orchestrator: SessionId): OwedResult[] {
    const sql = `SELECT key, worker, request_entry AS request, result, already_read AS read FROM owed_results
      WHERE orchestrator = ? ORDER BY key`;
    const rows = this.store.all<OwedRow>(sql, orchestrator);
    return rows.map((row) => ({ ...row, result: JSON.parse(row.result), read: row.read === 1 }));
  }

  owedOrchestrators(): SessionId[] {
    return this.store
      .all<{ id: SessionId }>("SELECT DISTINCT orchestrator AS id FROM owed_results")
      .map(({ id }) => id);
  }

  markRead(worker: SessionId): void {
    this.store.run("UPDATE owed_results SET already_read = 1 WHERE worker = ?", worker);
  }

  markDelivered({ key }: OwedResult): void {
    this.store.run("DELETE FROM owed_results WHERE key = ?", key);
  }

  delegations(root: SessionId): number {
    return this.store.get<{ n: number }>("SELECT delegations AS n FROM agents WHERE session = ?", root)?.n ?? 0;
  }

  countDelegation(root: SessionId): void {
    this.store.run("UPDATE agents SET delegations = delegations + 1 WHERE session = ?", root);
  }

  noteRefusal(orchestrator: SessionId, reason: string): void {
    const sql = "INSERT INTO refusals (session, at, reason) VALUES (?, ?, ?)";
    this.store.run(sql, orchestrator, this.store.clock.now(), reason);
  }

  /** The newest few. */
  refusals(orchestrator: SessionId): { at: number; reason: string }[] {
    return this.store.all("SELECT at, reason FROM refusals WHERE session = ? ORDER BY key DESC LIMIT 5", orchestrator);
  }

  #save(worker: WorkerRecord): void {
    const { session, orchestrator, state, scope, lease, result } = worker;
    this.store.run(
      `INSERT INTO workers (session, orchestrator, root, task, scope, state, lease, ticket, reason, request_entry, result)
       VALUES (@session, @orchestrator, @root, @task, @scope, @state, @lease, @ticket, @reason, @request, @result)
       ON CONFLICT (session) DO UPDATE SET state = @state, lease = @lease, ticket = @ticket, reason = @reason,
         request_entry = @request, result = @result`,
      { ...worker, scope: JSON.stringify(scope), lease: Number(lease), result: result && JSON.stringify(result) },
    );
    this.store.outbox.announce({ type: "worker.changed", session: orchestrator, worker: session, state });
  }
}
