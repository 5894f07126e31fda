CREATE TABLE models (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  api TEXT NOT NULL,
  base_url TEXT NOT NULL,
  model TEXT NOT NULL,
  sealed_key BLOB,
  context_tokens BIGINT NOT NULL,
  -- Millionths of the currency, for a million tokens.
  input_price BIGINT,
  output_price BIGINT,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, name)
);

CREATE TABLE secrets (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  -- NULL for a shared one.
  holder_id TEXT,
  sealed BLOB NOT NULL,
  updated_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
);

CREATE TABLE bots (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  -- NULL for an outside bot.
  model_id TEXT,
  instructions TEXT NOT NULL,
  speaks TEXT NOT NULL,
  thread_ids TEXT NOT NULL,
  ambient_model_id TEXT,
  pause_seconds BIGINT NOT NULL,
  -- NULL for all of them.
  tools TEXT,
  born_seq BIGINT NOT NULL,
  changed_seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
);

INSERT INTO bots (workspace, id, instructions, speaks, thread_ids, pause_seconds, born_seq, changed_seq)
SELECT p.workspace, p.id, '', 'mention', '[]', 10, w.seq, w.seq
FROM principals p JOIN workspaces w ON w.workspace = p.workspace
WHERE p.kind = 'bot' AND p.removed_at IS NULL;

CREATE TABLE turns (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  status TEXT NOT NULL,
  bot_id TEXT NOT NULL,
  hosted BIGINT NOT NULL,
  ambient BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  entry_id TEXT NOT NULL,
  root_id TEXT NOT NULL,
  authority TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  -- NULL once it is settled.
  due_at BIGINT,
  fence BIGINT NOT NULL,
  PRIMARY KEY (workspace, id),
  UNIQUE (workspace, entry_id, bot_id)
);
CREATE INDEX turns_unsettled ON turns (workspace, hosted, id) WHERE due_at IS NOT NULL;
CREATE INDEX turns_by_thread ON turns (workspace, thread_id, id) WHERE due_at IS NOT NULL;
CREATE INDEX turns_by_bot ON turns (workspace, bot_id, id);
CREATE INDEX turns_by_root ON turns (workspace, root_id);

CREATE TABLE turn_steps (
  workspace BIGINT NOT NULL,
  turn_id TEXT NOT NULL,
  number BIGINT NOT NULL,
  said TEXT NOT NULL,
  calls TEXT NOT NULL,
  PRIMARY KEY (workspace, turn_id, number)
);

CREATE TABLE follows (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  person_id TEXT NOT NULL,
  bots TEXT NOT NULL,
  PRIMARY KEY (workspace, thread_id, person_id)
) WITHOUT ROWID;

CREATE TABLE summaries (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  through BIGINT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (workspace, thread_id)
);

CREATE TABLE budgets (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  principal_id TEXT,
  period TEXT NOT NULL,
  tokens BIGINT,
  cost BIGINT,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;

ALTER TABLE usage ADD COLUMN estimated_input BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN estimated_output BIGINT NOT NULL DEFAULT 0;
-- Billionths of the currency, as in budgets.
ALTER TABLE usage ADD COLUMN cost BIGINT NOT NULL DEFAULT 0;

CREATE TABLE thread_keys (
  workspace BIGINT NOT NULL,
  principal_id TEXT NOT NULL,
  label TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  PRIMARY KEY (workspace, principal_id, label)
) WITHOUT ROWID;
