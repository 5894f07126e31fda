-- NULL until a server has bound the names in a rule that an earlier format stored.
ALTER TABLE rules ADD COLUMN bindings TEXT;

ALTER TABLE approvals ADD COLUMN tally TEXT NOT NULL DEFAULT '{}';

CREATE TABLE rule_values (
  workspace BIGINT NOT NULL,
  rule_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  variable TEXT NOT NULL,
  written BIGINT NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (workspace, rule_id, run_id, variable)
);

CREATE INDEX rule_runs_failed ON rule_runs (workspace, rule_id, id) WHERE status = 'failed';

CREATE INDEX threads_by_title ON threads (workspace, lower(title), id) WHERE ancestors = '[]';
CREATE INDEX artifacts_by_name ON artifacts (workspace, lower(name), id);
