CREATE TABLE environments (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  revision BIGINT NOT NULL,
  settings TEXT NOT NULL,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, name)
);

CREATE TABLE secret_approvals (
  workspace BIGINT NOT NULL,
  secret_id TEXT NOT NULL,
  environment_id TEXT NOT NULL,
  revision BIGINT NOT NULL,
  PRIMARY KEY (workspace, secret_id, environment_id)
) WITHOUT ROWID;

CREATE TABLE sandboxes (
  workspace BIGINT NOT NULL,
  -- Its run's.
  id TEXT NOT NULL,
  environment TEXT NOT NULL,
  job TEXT NOT NULL,
  folder TEXT NOT NULL,
  root_id TEXT NOT NULL,
  wakes BIGINT NOT NULL,
  turn_id TEXT,
  call_number BIGINT,
  private_output TEXT,
  patch_bytes BIGINT,
  branch TEXT,
  PRIMARY KEY (workspace, id)
);
CREATE INDEX sandboxes_by_turn ON sandboxes (workspace, turn_id) WHERE turn_id IS NOT NULL;

CREATE TABLE patches (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (workspace, id)
);
