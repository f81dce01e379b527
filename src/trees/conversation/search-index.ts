import { setImmediate as nextTick } from "node:timers/promises";
import type { Entry } from "../../contract/entries.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Store } from "../../store/store.ts";
import { type EntryRow, entryColumns, toEntry } from "./entry-rows.ts";
import { indexedForm, searchableText } from "./search-words.ts";

/** Each of these bounds one stretch of work on the event loop. */
const maxBatchEntries = 200;
const maxBatchChars = 200_000;
const keysPerQuery = 50_000;
const candidatesPerQuery = 2000;
const pagesPerMerge = 100;

export type Found = { key: number; session: SessionId; entry: Entry };
type Candidate = { key: number; session: SessionId; createdAt: number };

export type SearchScope = {
  /** Narrows the keys to look at; `accepts` still decides. */
  session?: SessionId;
  /** Only entries with a smaller key. */
  before?: number;
  accepts(candidate: Candidate): boolean;
};

/** The full-text index. It trails the entries, so that appending never waits for it. */
export class SearchIndex {
  constructor(private readonly store: Store) {}

  /** Indexes everything that was committed before the call. */
  async catchUp(): Promise<void> {
    const target = this.#newestKey();
    while (this.store.db.open && this.#indexedThrough() < Math.min(target, this.#newestKey())) {
      this.store.transaction(() => this.#indexBatch());
      await nextTick();
    }
  }

  /** The entries that match an FTS5 expression, most recently stored first. */
  async *find(expression: string, { session, before, accepts }: SearchScope): AsyncGenerator<Found> {
    const [oldest, newest] = session ? this.#keysOf(session) : [1, this.#newestKey()];
    let upTo = Math.min(newest, (before ?? Number.POSITIVE_INFINITY) - 1);
    // The first page of a common word is in the first few candidates.
    for (let limit = 64; upTo >= oldest; limit = candidatesPerQuery) {
      const from = Math.max(oldest, upTo - keysPerQuery);
      const candidates = this.store.all<Candidate>(
        `SELECT key, session, created_at AS createdAt FROM search_index CROSS JOIN entries ON key = search_index.rowid
         WHERE search_index MATCH ? AND search_index.rowid BETWEEN ? AND ? ORDER BY search_index.rowid DESC LIMIT ?`,
        // FTS5 narrows by rowid only for integers, and a plain number is bound as a real.
        ...[expression, BigInt(from), BigInt(upTo), limit],
      );
      for (const { key, session } of candidates.filter(accepts)) {
        const sql = `SELECT ${entryColumns} FROM entries WHERE key = ? AND session = ?`;
        const row = this.store.get<EntryRow>(sql, key, session);
        if (row) yield { key, session, entry: toEntry(row) };
      }
      upTo = (candidates[limit - 1]?.key ?? from) - 1;
      await nextTick();
    }
  }

  /** Call in the transaction that deleted these entries. Their words stay in the file until `compact`. */
  remove(keys: number[]): void {
    for (const key of keys) this.store.run("DELETE FROM search_index WHERE rowid = ?", BigInt(key));
    // SQLite hands out the keys of deleted last rows again.
    this.store.run("UPDATE search_progress SET indexed_through = min(indexed_through, ?)", this.#newestKey());
  }

  /** FTS5's `optimize`, a little at a time: rewrites the index without what was removed. */
  async compact(): Promise<void> {
    const changes = () => this.store.get<{ total: number }>("SELECT total_changes() AS total")?.total ?? 0;
    const merge = (pages: number) => {
      const before = changes();
      this.store.run("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", BigInt(pages));
      return changes() - before > 1;
    };
    // A negative count puts every segment into one merge, and a positive one carries it on. The second round
    // takes in whatever a merge that was already under way had copied.
    for (let round = 0; round < 2; round++) {
      for (let pages = -pagesPerMerge; merge(pages); pages = pagesPerMerge) await nextTick();
    }
  }

  #indexBatch(): void {
    const sql = `SELECT key, ${entryColumns} FROM entries WHERE key > ? ORDER BY key LIMIT 1`;
    let through = this.#indexedThrough();
    for (let entries = 0, chars = 0; entries < maxBatchEntries && chars < maxBatchChars; entries++) {
      const row = this.store.get<EntryRow & { key: number }>(sql, through);
      if (!row) break;
      const text = searchableText(toEntry(row));
      if (text)
        this.store.run("INSERT INTO search_index (rowid, words) VALUES (?, ?)", BigInt(row.key), indexedForm(text));
      chars += text.length;
      through = row.key;
    }
    this.store.run("UPDATE search_progress SET indexed_through = ?", through);
  }

  #indexedThrough(): number {
    return this.store.get<{ key: number }>("SELECT indexed_through AS key FROM search_progress")?.key ?? 0;
  }

  #newestKey(): number {
    return this.store.get<{ key: number | null }>("SELECT max(key) AS key FROM entries")?.key ?? 0;
  }

  #keysOf(session: SessionId): [oldest: number, newest: number] {
    const end = (order: string) =>
      this.store.get<{ key: number }>(`SELECT key FROM entries WHERE session = ? ORDER BY seq ${order}`, session)?.key;
    return [end("ASC") ?? 1, end("DESC") ?? 0];
  }
}
