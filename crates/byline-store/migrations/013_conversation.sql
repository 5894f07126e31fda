ALTER TABLE threads ADD COLUMN description TEXT NOT NULL DEFAULT '';
ALTER TABLE threads ADD COLUMN archived BIGINT NOT NULL DEFAULT 0;
ALTER TABLE threads ADD COLUMN is_default BIGINT NOT NULL DEFAULT 0;
ALTER TABLE threads ADD COLUMN root_entry_id TEXT;
ALTER TABLE threads ADD COLUMN quotes_root BIGINT NOT NULL DEFAULT 0;
CREATE INDEX threads_at_top ON threads (workspace, id) WHERE ancestors = '[]';
CREATE INDEX threads_by_maker ON threads (workspace, created_by) WHERE ancestors = '[]';

-- Only a message that has been edited, or has a side thread, has a row.
CREATE TABLE messages (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  edit_seq BIGINT,
  edits BIGINT NOT NULL,
  side_thread_id TEXT,
  PRIMARY KEY (workspace, seq)
) WITHOUT ROWID;

CREATE TABLE reactions (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  emoji TEXT NOT NULL,
  author_id TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  added_seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, seq, emoji, author_id)
) WITHOUT ROWID;

CREATE TABLE deletions (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  deleted_by TEXT NOT NULL,
  traces TEXT NOT NULL,
  PRIMARY KEY (workspace, seq)
) WITHOUT ROWID;

-- Up to `seq`, all of a thread's messages are imports.
CREATE TABLE imported_spans (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, thread_id)
) WITHOUT ROWID;
INSERT INTO imported_spans (workspace, thread_id, seq)
SELECT workspace, thread_id, COALESCE(MIN(CASE WHEN is_import = 0 THEN seq END) - 1, MAX(seq))
FROM (
  SELECT workspace, thread_id, seq,
    CASE WHEN payload LIKE '%"attribution":{%' THEN 1 ELSE 0 END AS is_import
  FROM entries WHERE kind = 'chat'
) AS chats
GROUP BY workspace, thread_id HAVING MAX(is_import) = 1;

-- Whoever has opened a thread has joined it.
ALTER TABLE marks ADD COLUMN joined BIGINT;
ALTER TABLE marks ADD COLUMN notify TEXT NOT NULL DEFAULT 'mentions';
UPDATE marks SET joined = 1;
CREATE INDEX marks_of_listeners ON marks (workspace, thread_id) WHERE notify = 'all';

ALTER TABLE notices ADD COLUMN kind TEXT NOT NULL DEFAULT 'mention';
UPDATE notices SET kind = 'failed_run' WHERE thread_id IS NULL;

ALTER TABLE principals ADD COLUMN display_name TEXT;
ALTER TABLE principals ADD COLUMN picture TEXT;
ALTER TABLE principals ADD COLUMN suspended_at BIGINT;
ALTER TABLE principals ADD COLUMN joined_seq BIGINT NOT NULL DEFAULT 0;

CREATE TABLE pictures (
  workspace BIGINT NOT NULL,
  principal_id TEXT NOT NULL,
  media_type TEXT NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (workspace, principal_id)
);

CREATE TABLE group_places (
  workspace BIGINT NOT NULL,
  group_id TEXT NOT NULL,
  person_id TEXT NOT NULL,
  is_member BIGINT NOT NULL,
  is_manager BIGINT NOT NULL,
  PRIMARY KEY (workspace, group_id, person_id)
) WITHOUT ROWID;
CREATE INDEX group_places_by_person ON group_places (workspace, person_id);

ALTER TABLE invites ADD COLUMN uses_left BIGINT NOT NULL DEFAULT 1;

CREATE TABLE push_keys (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (workspace, person_id)
) WITHOUT ROWID;

CREATE TABLE push_devices (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  person_id TEXT NOT NULL,
  credential_id TEXT NOT NULL,
  origin TEXT NOT NULL,
  sealed BLOB NOT NULL,
  created_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;
CREATE INDEX push_devices_by_person ON push_devices (workspace, person_id);

CREATE TABLE forwards (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  device TEXT NOT NULL,
  attempts BIGINT NOT NULL,
  due_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, person_id, seq, device)
) WITHOUT ROWID;
INSERT INTO forwards (workspace, person_id, seq, device, attempts, due_at)
SELECT workspace, person_id, seq, '', attempts, due_at FROM letters;
DROP TABLE letters;
CREATE INDEX forwards_due ON forwards (workspace, due_at, seq);
