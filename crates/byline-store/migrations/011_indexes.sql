-- The log's index is written in batches. It covers the entries up to `filed`.
ALTER TABLE workspaces ADD COLUMN filed BIGINT NOT NULL DEFAULT 0;
DROP INDEX entries_by_thread;

CREATE TABLE postings (
  workspace BIGINT NOT NULL,
  term TEXT NOT NULL,
  first_seq BIGINT NOT NULL,
  seqs TEXT NOT NULL,
  PRIMARY KEY (workspace, term, first_seq)
) WITHOUT ROWID;

CREATE TABLE time_spans (
  workspace BIGINT NOT NULL,
  first_seq BIGINT NOT NULL,
  last_seq BIGINT NOT NULL,
  earliest BIGINT NOT NULL,
  latest BIGINT NOT NULL,
  PRIMARY KEY (workspace, first_seq)
) WITHOUT ROWID;

CREATE TABLE thread_activity (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, thread_id)
) WITHOUT ROWID;
CREATE INDEX thread_activity_by_seq ON thread_activity (workspace, seq);

CREATE TABLE troubles (
  workspace BIGINT NOT NULL,
  worker TEXT NOT NULL,
  item TEXT NOT NULL,
  failures BIGINT NOT NULL,
  due_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, worker, item)
) WITHOUT ROWID;
CREATE INDEX troubles_due ON troubles (workspace, worker, due_at);

CREATE TABLE access_parts (
  workspace BIGINT NOT NULL PRIMARY KEY,
  access_version BIGINT NOT NULL,
  parts BLOB NOT NULL
);

-- Keys that sort by time are then added side by side, whoever sends them.
CREATE TABLE outcomes (
  workspace BIGINT NOT NULL,
  label TEXT NOT NULL,
  credential_id TEXT NOT NULL,
  fingerprint BLOB NOT NULL,
  expires_at BIGINT NOT NULL,
  written BIGINT,
  outcome TEXT NOT NULL,
  PRIMARY KEY (workspace, label, credential_id)
) WITHOUT ROWID;
INSERT INTO outcomes (workspace, label, credential_id, fingerprint, expires_at, written, outcome)
SELECT workspace, label, credential_id, fingerprint, expires_at, 0, outcome FROM replays;
DROP TABLE replays;
ALTER TABLE outcomes RENAME TO replays;

-- The log's head when a row that may quote someone was last written.
ALTER TABLE turn_steps ADD COLUMN written BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sandboxes ADD COLUMN written BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rule_runs ADD COLUMN written BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rule_drops ADD COLUMN written BIGINT NOT NULL DEFAULT 0;
ALTER TABLE thread_summaries ADD COLUMN written BIGINT NOT NULL DEFAULT 0;
CREATE INDEX turn_steps_written ON turn_steps (workspace, written) WHERE written > 0;
CREATE INDEX sandboxes_written ON sandboxes (workspace, written) WHERE written > 0;
CREATE INDEX rule_runs_written ON rule_runs (workspace, written) WHERE written > 0;
CREATE INDEX rule_drops_written ON rule_drops (workspace, written) WHERE written > 0;
CREATE INDEX thread_summaries_written ON thread_summaries (workspace, written) WHERE written > 0;
CREATE INDEX replays_written ON replays (workspace, written) WHERE written > 0;

CREATE INDEX refusals_by_place ON refusals (workspace, after_seq, number);
CREATE INDEX refusals_by_author ON refusals (workspace, author_id, number);
CREATE INDEX refusals_by_asker ON refusals (workspace, acting_for, number);
CREATE INDEX refusals_by_resource ON refusals (workspace, resource_id, number);
CREATE INDEX refusals_by_action ON refusals (workspace, action, number);
DROP INDEX proposals_by_status;
CREATE INDEX proposals_by_status ON proposals (workspace, status, id, opened_by, released_by);
CREATE INDEX marks_by_thread ON marks (workspace, thread_id, read_seq);
CREATE INDEX notices_by_entry ON notices (workspace, seq);
CREATE INDEX letters_due ON letters (workspace, due_at, seq);
CREATE INDEX runs_by_thread ON runs (workspace, thread_id, id);
CREATE INDEX runs_by_parent ON runs (workspace, parent_thread_id, id);

-- Whose limit a file counts toward: its author's, or the keeper's if that is an outside bot.
ALTER TABLE attachments ADD COLUMN payer_id TEXT NOT NULL DEFAULT '';
UPDATE attachments SET payer_id = (
  SELECT COALESCE(keeper_id, id) FROM principals
  WHERE principals.workspace = attachments.workspace AND principals.id = attachments.author_id
);
CREATE TABLE file_totals (
  workspace BIGINT NOT NULL,
  payer_id TEXT NOT NULL,
  bytes BIGINT NOT NULL,
  PRIMARY KEY (workspace, payer_id)
) WITHOUT ROWID;
INSERT INTO file_totals (workspace, payer_id, bytes)
SELECT workspace, payer_id, SUM(bytes) FROM attachments GROUP BY workspace, payer_id;

-- The search index is built afresh, by the next migration or in a file of its own.
DROP TABLE search;
DROP TABLE search_dates;
DROP TABLE indexed;
DELETE FROM cursors WHERE worker = 'search';
