import Database from "better-sqlite3";
import type { Clock } from "../system/clock.ts";
import { Outbox } from "./outbox.ts";

const maxIdleWalBytes = 16 * 1024 * 1024;

/** The one writing connection to bridge.db. When a transaction returns, it is on disk. */
export class Store {
  readonly db: Database.Database;
  readonly outbox: Outbox;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #inTransaction: Database.Transaction<(work: () => unknown) => unknown>;
  #afterCommit: (() => void)[] = [];

  constructor(
    file: string,
    readonly clock: Clock,
  ) {
    this.db = new Database(file);
    this.db.pragma("journal_mode = WAL");
    this.db.pragma("synchronous = FULL");
    this.db.pragma("foreign_keys = ON");
    // Always, not only while forgetting: drafts and index pages that were freed earlier held the same text.
    this.db.pragma("secure_delete = ON");
    // A WAL that grew behind a long reader shrinks again.
    this.db.pragma(`journal_size_limit = ${maxIdleWalBytes}`);
    this.#inTransaction = this.db.transaction((work) => work());
    this.outbox = new Outbox(this);
  }

  run(sql: string, ...parameters: unknown[]): Database.RunResult {
    return this.#prepare(sql).run(...parameters);
  }

  get<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#prepare(sql).all(...parameters) as Row[];
  }

  /** Runs `work`, which must not await, atomically. A nested call joins the outer one. */
  transaction<T>(work: () => T): T {
    const queuedBefore = this.#afterCommit.length;
    let result: T;
    try {
      result = this.#inTransaction.immediate(work) as T;
    } catch (error) {
      this.#afterCommit.length = queuedBefore;
      throw error;
    }
    if (!this.db.inTransaction) for (const effect of this.#afterCommit.splice(0)) effect();
    return result;
  }

  /** Runs `effect`, which must not throw, once the open transaction has committed, and never if it rolls back. */
  afterCommit(effect: () => void): void {
    if (this.db.inTransaction) this.#afterCommit.push(effect);
    else effect();
  }

  close(): void {
    this.db.close();
  }

  #prepare(sql: string): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
