export const workspaceTables = `
CREATE TABLE worktrees (
  id TEXT PRIMARY KEY,
  repository TEXT,
  slug TEXT NOT NULL,
  path TEXT NOT NULL,
  kind TEXT NOT NULL,
  phase TEXT NOT NULL,
  port INTEGER NOT NULL,
  used_at INTEGER NOT NULL,
  -- JSON: the fields of the record that nothing is looked up by.
  details TEXT NOT NULL
) STRICT;

CREATE INDEX worktrees_by_slug ON worktrees (slug);
CREATE INDEX worktrees_by_path ON worktrees (path);
CREATE INDEX worktrees_by_phase ON worktrees (phase, repository);
CREATE INDEX worktrees_by_port ON worktrees (port);

-- The path lists behind stamps, as hash tries that share every node which did not change.
CREATE TABLE stamp_nodes (key INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, body TEXT NOT NULL) STRICT;

CREATE TABLE trusted_commands (
  repository TEXT NOT NULL,
  name TEXT NOT NULL,
  command TEXT NOT NULL,
  PRIMARY KEY (repository, name, command)
) STRICT;
`;
