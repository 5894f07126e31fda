ALTER TABLE models ADD COLUMN provider TEXT;
ALTER TABLE models ADD COLUMN max_output_tokens BIGINT;
ALTER TABLE models ADD COLUMN reasoning_effort TEXT;
ALTER TABLE models ADD COLUMN images BIGINT;
ALTER TABLE models ADD COLUMN silence_seconds BIGINT;
ALTER TABLE models ADD COLUMN cached_input_price BIGINT;
ALTER TABLE models ADD COLUMN cache_write_price BIGINT;
ALTER TABLE models ADD COLUMN served_tokens BIGINT;
ALTER TABLE models ADD COLUMN saw_image BIGINT;

-- A window that nobody set was stored as 32000.
ALTER TABLE models ADD COLUMN chosen_tokens BIGINT;
UPDATE models SET chosen_tokens = context_tokens WHERE context_tokens <> 32000;
ALTER TABLE models DROP COLUMN context_tokens;

ALTER TABLE bots ADD COLUMN artifact_ids TEXT NOT NULL DEFAULT '[]';
ALTER TABLE bots ADD COLUMN max_steps BIGINT NOT NULL DEFAULT 16;

ALTER TABLE usage ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;

ALTER TABLE turns ADD COLUMN has_queued BIGINT NOT NULL DEFAULT 0;
ALTER TABLE turn_steps ADD COLUMN opaque TEXT;

CREATE TABLE turn_openings (
  workspace BIGINT NOT NULL,
  turn_id TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (workspace, turn_id)
);

-- A summary that was made before windows were told apart serves all of them.
CREATE TABLE thread_summaries (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  scale BIGINT NOT NULL,
  through BIGINT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (workspace, thread_id, scale)
);
INSERT INTO thread_summaries (workspace, thread_id, scale, through, body)
SELECT workspace, thread_id, 32, through, body FROM summaries;
DROP TABLE summaries;

-- A part of the search index: the imported messages' own dates.
CREATE TABLE search_dates (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  ts BIGINT NOT NULL,
  PRIMARY KEY (workspace, seq)
) WITHOUT ROWID;

-- The index needs those dates, and more bits for a seq, so the server builds it afresh.
DELETE FROM search;
DELETE FROM indexed;
DELETE FROM cursors WHERE worker = 'search';
