ALTER TABLE threads ADD COLUMN resolved BIGINT NOT NULL DEFAULT 0;

CREATE TABLE marks (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  read_seq BIGINT NOT NULL,
  pinned BIGINT NOT NULL,
  muted BIGINT NOT NULL,
  PRIMARY KEY (workspace, person_id, thread_id)
) WITHOUT ROWID;

CREATE TABLE notices (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  -- Only for a mention.
  thread_id TEXT,
  PRIMARY KEY (workspace, person_id, seq)
) WITHOUT ROWID;
CREATE INDEX notices_by_thread ON notices (workspace, person_id, thread_id);

CREATE TABLE forwardings (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  origin TEXT NOT NULL,
  sealed BLOB NOT NULL,
  last_error TEXT,
  PRIMARY KEY (workspace, person_id)
);

CREATE TABLE forwarding_hosts (
  workspace BIGINT NOT NULL,
  host TEXT NOT NULL,
  place BIGINT NOT NULL,
  PRIMARY KEY (workspace, host)
) WITHOUT ROWID;

CREATE TABLE letters (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  attempts BIGINT NOT NULL,
  due_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, person_id, seq)
) WITHOUT ROWID;

CREATE TABLE attachments (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  author_id TEXT NOT NULL,
  name TEXT NOT NULL,
  media_type TEXT NOT NULL,
  bytes BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
);

CREATE TABLE attachment_bodies (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (workspace, id)
);

CREATE TABLE identities (
  workspace BIGINT NOT NULL,
  person_id TEXT NOT NULL,
  issuer TEXT NOT NULL,
  subject TEXT NOT NULL,
  PRIMARY KEY (workspace, person_id),
  UNIQUE (workspace, issuer, subject)
);
