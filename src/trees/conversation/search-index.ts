import { setImmediate as nextTick } from "node:timers/promises";
import type { Entry } from "../../contract/entries.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { BulkWriter } from "../../store/bulk-writer.ts";
import type { Store } from "../../store/store.ts";
import { type EntryRow, entryColumns, toEntry } from "./entry-rows.ts";
import { indexedForm, searchableText } from "./search-words.ts";

/** Each of these bounds one stretch of work on the event loop. */
const maxBatchEntries = 100;
const maxBatchChars = 100_000;
const candidatesPerQuery = 2000;
const pagesPerMerge = 32;
const mergesPerBatch = 4;

/**
 * The index is one FTS5 table for each so many keys. FTS5 cannot pause in the middle of a word, so in a single table
 * merging a common one would take longer and longer, and forgetting would rewrite the index of the whole history.
 */
const keysPerPart = 32_768;

const partOf = (key: number) => Math.floor(key / keysPerPart);
const tableOf = (part: number) => `search_index_${part}`;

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
  constructor(
    private readonly store: Store,
    private readonly bulk: BulkWriter,
  ) {}

  /** Indexes everything that was committed before the call. */
  async catchUp(): Promise<void> {
    const target = this.#newestKey();
    while (this.store.db.open && this.#indexedThrough() < Math.min(target, this.#newestKey())) {
      const part = partOf(await this.bulk.step(() => this.#indexBatch()));
      for (let merges = 0; merges < mergesPerBatch && (await this.#merge(part, pagesPerMerge)); merges++);
    }
  }

  /** The entries that match an FTS5 expression, most recently stored first. */
  async *find(expression: string, { session, before, accepts }: SearchScope): AsyncGenerator<Found> {
    const [oldest, newest] = session ? this.#keysOf(session) : [1, this.#newestKey()];
    let upTo = Math.min(newest, (before ?? Number.POSITIVE_INFINITY) - 1);
    // The first page of a common word is in the first few candidates.
    for (let limit = 64; upTo >= oldest; limit = candidatesPerQuery) {
      const from = partOf(upTo) * keysPerPart;
      const candidates = this.#candidates(expression, Math.max(from, oldest), upTo, limit);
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
    for (const part of new Set(keys.map(partOf))) {
      if (this.store.run("UPDATE search_parts SET has_removals = 1 WHERE number = ?", part).changes === 0) continue;
      for (const key of keys.filter((each) => partOf(each) === part)) {
        this.store.run(`DELETE FROM ${tableOf(part)} WHERE rowid = ?`, BigInt(key));
      }
    }
    // SQLite hands out the keys of deleted last rows again.
    this.store.run("UPDATE search_progress SET indexed_through = min(indexed_through, ?)", this.#newestKey());
  }

  /** Rewrites the index without what was removed. */
  async compact(): Promise<void> {
    for (const { number } of this.store.all<{ number: number }>("SELECT number FROM search_parts WHERE has_removals")) {
      await this.#optimize(number);
      this.store.run("UPDATE search_parts SET has_removals = 0 WHERE number = ?", number);
    }
  }

  #candidates(expression: string, from: number, upTo: number, limit: number): Candidate[] {
    if (!this.#hasPart(partOf(from))) return [];
    return this.store.all<Candidate>(
      `SELECT key, session, created_at AS createdAt FROM ${tableOf(partOf(from))}(?) AS part
       CROSS JOIN entries ON key = part.rowid WHERE part.rowid BETWEEN ? AND ? ORDER BY part.rowid DESC LIMIT ?`,
      // FTS5 narrows by rowid only for integers, and a plain number is bound as a real.
      ...[expression, BigInt(from), BigInt(upTo), limit],
    );
  }

  #hasPart(part: number): boolean {
    return this.store.get("SELECT 1 FROM search_parts WHERE number = ?", part) !== undefined;
  }

  #add(key: number, text: string): void {
    const table = tableOf(partOf(key));
    if (!this.#hasPart(partOf(key))) {
      this.store.run("INSERT INTO search_parts (number) VALUES (?)", partOf(key));
      // FTS5's own merging comes in bursts, so it is turned off and done in even steps.
      this.store.db.exec(`
        CREATE VIRTUAL TABLE ${table} USING fts5(words, content = '', contentless_delete = 1, tokenize = 'ascii');
        INSERT INTO ${table} (${table}, rank) VALUES ('automerge', 0), ('deletemerge', 0), ('usermerge', 8), ('crisismerge', 64)`);
    }
    this.store.run(`INSERT INTO ${table} (rowid, words) VALUES (?, ?)`, BigInt(key), indexedForm(text));
  }

  /** Answers whether there was anything to merge. */
  async #merge(part: number, pages: number): Promise<boolean> {
    if (!this.store.db.open || !this.#hasPart(part)) return false;
    const changes = () => this.store.get<{ total: number }>("SELECT total_changes() AS total")?.total ?? 0;
    return this.bulk.step(() => {
      const before = changes();
      this.store.run(`INSERT INTO ${tableOf(part)} (${tableOf(part)}, rank) VALUES ('merge', ?)`, BigInt(pages));
      return changes() - before > 1;
    });
  }

  /** FTS5's `optimize`, a little at a time: a negative count puts every segment into one merge. */
  async #optimize(part: number): Promise<void> {
    // The second round takes in whatever a merge that was already under way had copied.
    for (let round = 0; round < 2; round++) {
      for (let pages = -pagesPerMerge; await this.#merge(part, pages); pages = pagesPerMerge);
    }
  }

  /** Answers the last key that it indexed. */
  #indexBatch(): number {
    const sql = `SELECT key, ${entryColumns} FROM entries WHERE key > ? ORDER BY key LIMIT 1`;
    let through = this.#indexedThrough();
    for (let entries = 0, chars = 0; entries < maxBatchEntries && chars < maxBatchChars; entries++) {
      const row = this.store.get<EntryRow & { key: number }>(sql, through);
      if (!row) break;
      const text = searchableText(toEntry(row));
      if (text) this.#add(row.key, text);
      chars += text.length;
      through = row.key;
    }
    this.store.run("UPDATE search_progress SET indexed_through = ?", through);
    return through;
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
