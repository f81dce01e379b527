export const historyTables = `
-- One row for each FTS5 table search_index_N. They are made as the entries come.
CREATE TABLE search_parts (number INTEGER PRIMARY KEY, has_removals INTEGER NOT NULL DEFAULT 0) STRICT;

-- Entries are indexed after they commit, in the order of their keys.
CREATE TABLE search_progress (indexed_through INTEGER NOT NULL) STRICT;
INSERT INTO search_progress VALUES (0);

CREATE TABLE imports (
  session TEXT PRIMARY KEY,
  -- Where the last import left the head. If it is elsewhere now, the user has taken over.
  head TEXT
) STRICT;

CREATE TABLE imported_files (
  path TEXT PRIMARY KEY,
  session TEXT NOT NULL REFERENCES imports ON DELETE CASCADE,
  bytes INTEGER NOT NULL,
  modified_at INTEGER NOT NULL
) STRICT;

CREATE INDEX imported_files_by_session ON imported_files (session);

-- Ids of forgotten sessions, Bridge's and their providers', so that importing a folder does not bring them back.
CREATE TABLE forgotten (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
`;
