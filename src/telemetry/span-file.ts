import { renameSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { isCorruption } from "../contract/errors.ts";
import type { SessionId } from "../contract/ids.ts";
import type { Span, TraceSpan } from "../contract/spans.ts";
import type { Progress } from "../system/thread-jobs.ts";
import { normalize } from "./normalize.ts";

const tables = `
CREATE TABLE IF NOT EXISTS spans (
  key INTEGER PRIMARY KEY,
  session TEXT NOT NULL,
  turn TEXT,
  name TEXT NOT NULL,
  started_at TEXT NOT NULL,
  duration_ms REAL NOT NULL,
  status TEXT NOT NULL,
  attributes TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS spans_by_session ON spans (session);
`;

const lockWaitMs = 250;
/** Old spans go once this share of the budget is used, which leaves room for the next batch and the WAL. */
const pruneAtShare = 0.9;

function withConnection<T>(file: string, work: (db: Database.Database) => T): T {
  const db = new Database(file, { timeout: lockWaitMs });
  try {
    db.pragma("journal_mode = WAL");
    // Spans are expendable, and an fsync of theirs would queue ahead of one for bridge.db.
    db.pragma("synchronous = OFF");
    db.exec(tables);
    return work(db);
  } finally {
    db.close();
  }
}

/** Opens the file for one job, so one that was deleted or replaced is noticed. A corrupt one is set aside. */
function withSpanFile<T>(file: string, report: Progress, work: (db: Database.Database) => T): T {
  try {
    return withConnection(file, work);
  } catch (error) {
    if (!isCorruption(error)) throw error;
    renameSync(file, `${file}.corrupt`);
    for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
    report(`${file} was corrupt; it is now ${file}.corrupt`);
    return withConnection(file, work);
  }
}

function prune(db: Database.Database, maxBytes: number): void {
  const pragma = (name: string) => db.pragma(name, { simple: true }) as number;
  const usedBytes = () => (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
  const dropOldestTenth = db.prepare(
    "DELETE FROM spans WHERE key <= (SELECT min(key) + (max(key) - min(key)) / 10 FROM spans)",
  );
  while (usedBytes() > maxBytes * pruneAtShare && dropOldestTenth.run().changes > 0);
}

export const spanJobs = {
  write({ file, maxBytes, spans }: { file: string; maxBytes: number; spans: Span[] }, report: Progress): void {
    withSpanFile(file, report, (db) => {
      const insert = db.prepare(
        `INSERT INTO spans (session, turn, name, started_at, duration_ms, status, attributes)
         VALUES (@session, @turn, @name, @startedAt, @durationMs, @status, @attributes)`,
      );
      db.transaction(() => {
        prune(db, maxBytes);
        for (const span of spans) {
          const normalized = normalize(span);
          insert.run({ ...normalized, session: span.session, attributes: JSON.stringify(normalized.attributes) });
        }
      }).immediate();
    });
  },

  /** The session's newest `limit` spans, in the order they started. */
  read({ file, session, limit }: { file: string; session: SessionId; limit: number }, report: Progress): TraceSpan[] {
    return withSpanFile(file, report, (db) =>
      db
        .prepare<[SessionId, number], Omit<TraceSpan, "attributes"> & { attributes: string }>(
          `SELECT name, turn, started_at AS startedAt, duration_ms AS durationMs, status, attributes
           FROM (SELECT * FROM spans WHERE session = ? ORDER BY key DESC LIMIT ?)
           ORDER BY started_at, duration_ms DESC`,
        )
        .all(session, limit)
        .map((row) => ({ ...row, attributes: JSON.parse(row.attributes) })),
    );
  },

  forget({ file, session }: { file: string; session: SessionId }, report: Progress): void {
    withSpanFile(file, report, (db) => db.prepare("DELETE FROM spans WHERE session = ?").run(session));
  },
};
