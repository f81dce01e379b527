import Database from "better-sqlite3";

const tables = `
-- Steps that have their place in the tree. A strand is one reply with its tool results, or one prompt.
CREATE TABLE placed (line INTEGER PRIMARY KEY, id TEXT NOT NULL, digest TEXT NOT NULL, strand INTEGER NOT NULL);
CREATE INDEX placed_by_id ON placed (id);

CREATE TABLE strands (
  key INTEGER PRIMARY KEY,
  follows INTEGER,
  reply TEXT,
  turn TEXT,
  tip TEXT,
  state TEXT NOT NULL,
  at INTEGER NOT NULL
);
CREATE INDEX strands_by_follows ON strands (follows, reply);

-- Usage that no turn.ended entry has counted yet.
CREATE TABLE uncounted (
  turn TEXT NOT NULL,
  strand INTEGER NOT NULL,
  input INTEGER,
  cached INTEGER,
  output INTEGER,
  PRIMARY KEY (turn, strand)
) WITHOUT ROWID;

-- Steps whose parent has not been seen yet.
CREATE TABLE waiting (line INTEGER PRIMARY KEY, id TEXT NOT NULL, parent TEXT NOT NULL, step TEXT NOT NULL);
CREATE INDEX waiting_by_id ON waiting (id);
CREATE INDEX waiting_by_parent ON waiting (parent);
`;

/** A nameless database that spills to a temporary file, so that a transcript of any length takes the same memory. */
export class Scratch {
  readonly #db = new Database("");
  readonly #statements = new Map<string, Database.Statement>();

  constructor() {
    this.#db.exec(`PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; ${tables} BEGIN`);
  }

  run(sql: string, ...parameters: unknown[]): void {
    this.#prepare(sql).run(...parameters);
  }

  get<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  close(): void {
    this.#db.close();
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
