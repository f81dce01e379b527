import type { Announcement, DurableEvent, LiveEvent } from "../contract/events.ts";
import type { SessionId } from "../contract/ids.ts";
import type { Store } from "./store.ts";

/** How many announcements stay readable. A client further behind is told to reload. */
const retainedEvents = 100_000;
const pruneEvery = 1000;

type Row = { seq: number; at: number; body: string };
type Listener = (event: DurableEvent | LiveEvent) => void;

function toEvent(seq: number, at: number, announcement: Announcement): DurableEvent {
  return { seq, at: new Date(at).toISOString(), ...announcement };
}

/** Announces changes in the transaction that makes them, so followers see each exactly once and in order. */
export class Outbox {
  readonly #listeners = new Set<Listener>();

  constructor(private readonly store: Pick<Store, "run" | "get" | "all" | "afterCommit" | "clock">) {}

  announce(announcement: Announcement): void {
    const at = this.store.clock.now();
    const seq = Number(
      this.store.run(
        "INSERT INTO outbox (session, at, body) VALUES (?, ?, ?)",
        announcement.session ?? null,
        at,
        JSON.stringify(announcement),
      ).lastInsertRowid,
    );
    if (seq % pruneEvery === 0) this.store.run("DELETE FROM outbox WHERE seq <= ?", seq - retainedEvents);
    this.store.afterCommit(() => this.broadcast(toEvent(seq, at, announcement)));
  }

  /** Tells those who are listening now, and stores nothing. */
  broadcast(event: DurableEvent | LiveEvent): void {
    for (const listener of this.#listeners) listener(event);
  }

  /** `listener` runs just after each commit and must not throw. Returns the function that stops it. */
  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  read(after: number, limit: number): DurableEvent[] {
    return this.store
      .all<Row>("SELECT seq, at, body FROM outbox WHERE seq > ? ORDER BY seq LIMIT ?", after, limit)
      .map((row) => toEvent(row.seq, row.at, JSON.parse(row.body)));
  }

  newest(): number {
    return this.store.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'")?.seq ?? 0;
  }

  /** Whether everything after `cursor` can still be read. */
  reaches(cursor: number): boolean {
    const newest = this.newest();
    const oldest = this.store.get<{ seq: number | null }>("SELECT min(seq) AS seq FROM outbox")?.seq ?? newest + 1;
    return cursor >= oldest - 1 && cursor <= newest;
  }

  /** Blanks a session's announcements. The rows stay, so that cursors keep counting without a gap. */
  forget(session: SessionId): void {
    const blank: Announcement = { type: "session.forgotten", session };
    this.store.run("UPDATE outbox SET body = ? WHERE session = ?", JSON.stringify(blank), session);
  }

  /**
   * After a restore. Numbers leap past any that the replaced history gave out, so that every client, whatever its
   * cursor, next reads a `reload`. Consumers start again at the present.
   */
  restart(): void {
    const at = this.store.clock.now();
    const reload: Announcement = { type: "reload" };
    const sql = "INSERT INTO outbox (seq, at, body) VALUES (?, ?, ?)";
    this.store.run(sql, Math.max(at, this.newest() + 1), at, JSON.stringify(reload));
    this.store.run("DELETE FROM outbox_cursors");
  }

  /** Where a consumer of owed effects has got to. A new consumer starts at the present. */
  cursor(consumer: string): number {
    this.store.run("INSERT OR IGNORE INTO outbox_cursors (consumer, seq) VALUES (?, ?)", consumer, this.newest());
    return this.store.get<{ seq: number }>("SELECT seq FROM outbox_cursors WHERE consumer = ?", consumer)?.seq ?? 0;
  }

  advance(consumer: string, seq: number): void {
    this.store.run("UPDATE outbox_cursors SET seq = ? WHERE consumer = ?", seq, consumer);
  }
}
