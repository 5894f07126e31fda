CREATE TABLE rules (
  workspace BIGINT NOT NULL,
  -- Its principal's.
  id TEXT NOT NULL,
  folded_name TEXT NOT NULL,
  version BIGINT NOT NULL,
  allow TEXT NOT NULL,
  -- NULL for a configured rule.
  granted TEXT,
  paused BIGINT NOT NULL,
  since_seq BIGINT NOT NULL,
  sealed_secret BLOB,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, folded_name)
);

CREATE TABLE rule_versions (
  workspace BIGINT NOT NULL,
  rule_id TEXT NOT NULL,
  version BIGINT NOT NULL,
  source TEXT NOT NULL,
  installed_by TEXT NOT NULL,
  installed_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, rule_id, version)
);

CREATE TABLE rule_watches (
  workspace BIGINT NOT NULL,
  rule_id TEXT NOT NULL,
  purpose TEXT NOT NULL,
  label TEXT NOT NULL,
  state TEXT NOT NULL,
  due_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, rule_id, purpose, label)
);
CREATE INDEX rule_watches_due ON rule_watches (workspace, due_at);

CREATE TABLE rule_drops (
  workspace BIGINT NOT NULL,
  -- The minute, then a digest of the rule, the reason and the detail.
  id TEXT NOT NULL,
  rule_id TEXT NOT NULL,
  reason TEXT NOT NULL,
  detail TEXT NOT NULL,
  times BIGINT NOT NULL,
  entry_id TEXT,
  last_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
);
CREATE INDEX rule_drops_by_rule ON rule_drops (workspace, rule_id, id);

CREATE TABLE rule_runs (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  rule_id TEXT NOT NULL,
  version BIGINT NOT NULL,
  status TEXT NOT NULL,
  firing TEXT NOT NULL,
  authority TEXT NOT NULL,
  cause_id TEXT NOT NULL,
  root_id TEXT NOT NULL,
  private_sources TEXT NOT NULL,
  steps TEXT NOT NULL,
  waiting_on TEXT,
  due_at BIGINT,
  error TEXT,
  created_at BIGINT NOT NULL,
  ended_at BIGINT,
  PRIMARY KEY (workspace, id)
);
CREATE INDEX rule_runs_by_rule ON rule_runs (workspace, rule_id, id);
CREATE INDEX rule_runs_unfinished ON rule_runs (workspace, rule_id) WHERE ended_at IS NULL;
CREATE INDEX rule_runs_due ON rule_runs (workspace, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX rule_runs_waiting ON rule_runs (workspace, waiting_on) WHERE waiting_on IS NOT NULL;

CREATE TABLE approvals (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  status TEXT NOT NULL,
  rule_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  entry_id TEXT NOT NULL,
  approvers TEXT NOT NULL,
  role TEXT,
  expires_at BIGINT NOT NULL,
  decided_by TEXT,
  comment TEXT,
  PRIMARY KEY (workspace, id)
);
CREATE INDEX approvals_by_status ON approvals (workspace, status, id);

CREATE TABLE destinations (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  origin TEXT NOT NULL,
  has_secret BIGINT NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, name)
);

CREATE TABLE spent_chains (
  workspace BIGINT NOT NULL,
  root_id TEXT NOT NULL,
  PRIMARY KEY (workspace, root_id)
) WITHOUT ROWID;
DROP INDEX turns_by_root;

ALTER TABLE turn_steps ADD COLUMN private_sources TEXT NOT NULL DEFAULT '[]';
