export const conversationTables = `
CREATE TABLE conversations (
  session TEXT PRIMARY KEY,
  head TEXT,
  last_seq INTEGER NOT NULL DEFAULT 0,
  -- The turn that started most recently.
  last_turn TEXT,
  -- Set while the whole conversation is bound to be erased: it was forgotten, or its import has not finished.
  forgetting INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX conversations_forgetting ON conversations (session) WHERE forgetting;

CREATE TABLE entries (
  -- An explicit key, because VACUUM may renumber implicit rowids and the search index refers to it.
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL REFERENCES conversations,
  parent TEXT,
  seq INTEGER NOT NULL,
  turn TEXT,
  kind TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  stamp_version INTEGER,
  stamp_head TEXT,
  stamp_dirty TEXT,
  unstamped TEXT,
  payload_version INTEGER NOT NULL,
  payload TEXT NOT NULL,
  text TEXT,
  UNIQUE (session, seq)
) STRICT;

-- Most entries follow the one before them. Indexing only the others finds every fork at almost no cost.
CREATE TABLE branch_starts (
  session TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  seq INTEGER NOT NULL,
  parent TEXT,
  PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;

CREATE INDEX entries_landmarks ON entries (session, kind, seq) WHERE kind IN ('user.message', 'summary');

CREATE TRIGGER entries_never_change BEFORE UPDATE ON entries
BEGIN SELECT RAISE(ABORT, 'entries are immutable'); END;

CREATE TRIGGER entries_go_only_when_forgotten BEFORE DELETE ON entries
WHEN NOT (SELECT forgetting FROM conversations WHERE session = OLD.session)
BEGIN SELECT RAISE(ABORT, 'only forget deletes entries'); END;

CREATE TABLE drafts (
  session TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  kind TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;

CREATE TABLE turns (
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  state TEXT NOT NULL,
  held INTEGER NOT NULL DEFAULT 0,
  -- The message, until it becomes an entry.
  prompt TEXT,
  -- JSON: the fields of the record that nothing is looked up by.
  details TEXT NOT NULL
) STRICT;

CREATE INDEX turns_open ON turns (session, key) WHERE state IN ('queued', 'running', 'waiting');
CREATE INDEX turns_by_session ON turns (session, key);

CREATE TABLE attachments (
  session TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  sha256 TEXT NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (session, sha256)
) STRICT;
`;
