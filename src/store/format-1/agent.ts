export const agentTables = `
CREATE TABLE agents (
  session TEXT PRIMARY KEY,
  parent TEXT,
  root TEXT NOT NULL,
  depth INTEGER NOT NULL,
  provider TEXT NOT NULL,
  model TEXT,
  permissions TEXT NOT NULL,
  plan INTEGER NOT NULL DEFAULT 0,
  -- 'active', or 'stopped' or 'ended' until a person next writes.
  life TEXT NOT NULL DEFAULT 'active',
  context_used INTEGER,
  context_size INTEGER,
  -- On a root, for its whole tree: delegations since a person wrote, and spending since the budget was last granted.
  delegations INTEGER NOT NULL DEFAULT 0,
  spent_tokens INTEGER NOT NULL DEFAULT 0,
  spent_usd REAL NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE approvals (
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  turn TEXT NOT NULL,
  state TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  request TEXT NOT NULL
) STRICT;

CREATE INDEX approvals_pending ON approvals (session, key) WHERE state = 'pending';
CREATE INDEX approvals_by_session ON approvals (session);

CREATE TABLE rules (id TEXT PRIMARY KEY, repository TEXT NOT NULL, path TEXT NOT NULL, words TEXT NOT NULL,
  UNIQUE (repository, words)) STRICT;

CREATE TABLE usage (
  key INTEGER PRIMARY KEY,
  session TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  root TEXT NOT NULL,
  at INTEGER NOT NULL,
  provider TEXT NOT NULL,
  model TEXT,
  input_tokens INTEGER,
  cached_tokens INTEGER,
  output_tokens INTEGER,
  cost_usd REAL,
  partial INTEGER NOT NULL
) STRICT;

CREATE INDEX usage_by_session ON usage (session);

CREATE TABLE workers (
  key INTEGER PRIMARY KEY,
  session TEXT NOT NULL UNIQUE REFERENCES agents ON DELETE CASCADE,
  orchestrator TEXT NOT NULL,
  root TEXT NOT NULL,
  -- The worktree that its scope is leased in.
  task TEXT NOT NULL,
  scope TEXT NOT NULL,
  state TEXT NOT NULL,
  lease INTEGER NOT NULL DEFAULT 0,
  -- Its place in the queue.
  ticket INTEGER NOT NULL,
  reason TEXT NOT NULL,
  request_entry TEXT NOT NULL,
  result TEXT
) STRICT;

CREATE INDEX workers_unsettled ON workers (ticket) WHERE state IN ('queued', 'running') OR lease = 1;
CREATE INDEX workers_by_orchestrator ON workers (orchestrator, key);
CREATE INDEX workers_by_root ON workers (root, key);

-- Results that have yet to be appended to their orchestrator's conversation.
CREATE TABLE owed_results (
  key INTEGER PRIMARY KEY,
  worker TEXT NOT NULL REFERENCES workers (session) ON DELETE CASCADE,
  orchestrator TEXT NOT NULL,
  request_entry TEXT NOT NULL,
  result TEXT NOT NULL,
  already_read INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE refusals (
  key INTEGER PRIMARY KEY,
  session TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  at INTEGER NOT NULL,
  reason TEXT NOT NULL
) STRICT;

CREATE INDEX refusals_by_session ON refusals (session);
`;
