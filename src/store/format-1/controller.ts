export const controllerTables = `
CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  slug TEXT NOT NULL,
  title TEXT NOT NULL,
  repository TEXT,
  worktree TEXT,
  -- Where the user ran from, and that folder's path inside the worktree.
  folder TEXT,
  subfolder TEXT NOT NULL,
  sibling_of TEXT,
  archived INTEGER NOT NULL DEFAULT 0,
  changes TEXT,
  created_at INTEGER NOT NULL,
  active_at INTEGER NOT NULL,
  -- When a person last ran or sent to it.
  person_at INTEGER
) STRICT;

CREATE INDEX sessions_by_slug ON sessions (slug);
CREATE INDEX sessions_by_worktree ON sessions (worktree);
CREATE INDEX sessions_by_person ON sessions (person_at);
CREATE INDEX sessions_listed ON sessions (archived, active_at);

CREATE TABLE provider_sessions (
  -- The provider's own id.
  id TEXT NOT NULL,
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  provider TEXT NOT NULL,
  -- The last entry that it knows of. Null during a turn, so that a crash leaves it unusable.
  last_seen TEXT,
  cost_usd REAL NOT NULL DEFAULT 0,
  PRIMARY KEY (session, provider, id)
) STRICT;

CREATE INDEX provider_sessions_by_id ON provider_sessions (id);

CREATE TABLE processes (mark TEXT NOT NULL, pid INTEGER NOT NULL, started TEXT NOT NULL, PRIMARY KEY (mark, pid)) STRICT;
`;
