-- Every key starts with the workspace. Times are milliseconds since the epoch, and flags are 0 or 1.
-- `migrate.rs` adapts BLOB, TEXT and WITHOUT ROWID for PostgreSQL.

CREATE TABLE workspaces (
  workspace BIGINT NOT NULL PRIMARY KEY,
  slug TEXT NOT NULL UNIQUE,
  seq BIGINT NOT NULL,
  hash BLOB NOT NULL,
  access_version BIGINT NOT NULL
);

CREATE TABLE entries (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  thread_id TEXT,
  resource_id TEXT,
  author_id TEXT NOT NULL,
  acting_for TEXT,
  -- What the gate allowed.
  action TEXT NOT NULL,
  kind TEXT NOT NULL,
  ts BIGINT NOT NULL,
  envelope TEXT NOT NULL,
  payload TEXT NOT NULL,
  -- The payload's salt or, once the payload is redacted, its digest.
  seal BLOB NOT NULL,
  hash BLOB NOT NULL,
  PRIMARY KEY (workspace, seq)
);
CREATE INDEX entries_by_thread ON entries (workspace, thread_id, seq);

CREATE TABLE principals (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  kind TEXT NOT NULL,
  role TEXT,
  keeper_id TEXT,
  write_policy TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  removed_at BIGINT,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, folded_name)
) WITHOUT ROWID;
CREATE INDEX principals_by_keeper ON principals (workspace, keeper_id);

CREATE TABLE likenesses (
  workspace BIGINT NOT NULL,
  likeness TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  PRIMARY KEY (workspace, likeness)
) WITHOUT ROWID;

CREATE TABLE passwords (
  workspace BIGINT NOT NULL,
  principal_id TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (workspace, principal_id)
) WITHOUT ROWID;

CREATE TABLE credentials (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  hash BLOB NOT NULL,
  kind TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  run_id TEXT,
  made_with TEXT,
  name TEXT NOT NULL,
  scope TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT,
  revoked_at BIGINT,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, hash)
) WITHOUT ROWID;
CREATE INDEX credentials_by_principal ON credentials (workspace, principal_id, kind, id);
CREATE INDEX credentials_by_maker ON credentials (workspace, made_with);

CREATE TABLE invites (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  hash BLOB NOT NULL,
  role TEXT NOT NULL,
  created_by TEXT NOT NULL,
  made_with TEXT,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, hash)
) WITHOUT ROWID;

CREATE TABLE threads (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  title TEXT NOT NULL,
  private BIGINT NOT NULL,
  ancestors TEXT NOT NULL,
  run_id TEXT,
  created_by TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;

CREATE TABLE grants (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  resource_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  level TEXT NOT NULL,
  granted_by TEXT NOT NULL,
  expires_at BIGINT,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, resource_id, principal_id)
) WITHOUT ROWID;
CREATE INDEX grants_by_principal ON grants (workspace, principal_id);

CREATE TABLE runs (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  status TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  parent_thread_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  authority TEXT NOT NULL,
  started_by TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  handover_seq BIGINT,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;
CREATE INDEX runs_unsettled ON runs (workspace, id) WHERE handover_seq IS NULL;

CREATE TABLE run_progress (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  -- NULL once the run is cancelled: nobody waits for its runner.
  heard_at BIGINT,
  report_seq BIGINT,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;

CREATE TABLE usage (
  workspace BIGINT NOT NULL,
  day BIGINT NOT NULL,
  agent_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  input_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  reported_input BIGINT NOT NULL,
  reported_output BIGINT NOT NULL,
  PRIMARY KEY (workspace, day, agent_id, principal_id, thread_id)
) WITHOUT ROWID;

CREATE TABLE replays (
  workspace BIGINT NOT NULL,
  credential_id TEXT NOT NULL,
  label TEXT NOT NULL,
  fingerprint BLOB NOT NULL,
  outcome TEXT NOT NULL,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, credential_id, label)
);
CREATE INDEX replays_by_expiry ON replays (workspace, expires_at);

CREATE TABLE producers (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  writer TEXT NOT NULL,
  label TEXT NOT NULL,
  epoch BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, thread_id, writer, label)
) WITHOUT ROWID;

CREATE TABLE stream_seqs (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  writer TEXT NOT NULL,
  latest TEXT NOT NULL,
  PRIMARY KEY (workspace, thread_id, writer)
) WITHOUT ROWID;

CREATE TABLE refusals (
  workspace BIGINT NOT NULL,
  -- Equal for repeats of one refusal within one hour.
  repeat_key TEXT NOT NULL,
  first_at BIGINT NOT NULL,
  last_at BIGINT NOT NULL,
  -- The log's head at the first of them, which places the row among the writes.
  after_seq BIGINT NOT NULL,
  number BIGINT NOT NULL,
  times BIGINT NOT NULL,
  author_id TEXT NOT NULL,
  acting_for TEXT,
  via TEXT NOT NULL,
  action TEXT NOT NULL,
  resource_id TEXT,
  policy TEXT NOT NULL,
  PRIMARY KEY (workspace, number),
  UNIQUE (workspace, repeat_key)
) WITHOUT ROWID;
