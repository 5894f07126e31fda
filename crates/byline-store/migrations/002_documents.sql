CREATE INDEX entries_by_resource ON entries (workspace, resource_id, seq)
  WHERE resource_id IS NOT NULL;

ALTER TABLE threads ADD COLUMN suggest BIGINT NOT NULL DEFAULT 0;

CREATE TABLE guardrails (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  policy TEXT NOT NULL,
  created_by TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
);

CREATE TABLE kinds (
  workspace BIGINT NOT NULL,
  name TEXT NOT NULL,
  json_schema TEXT,
  proposals_only BIGINT NOT NULL,
  PRIMARY KEY (workspace, name)
);

CREATE TABLE artifacts (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  private BIGINT NOT NULL,
  archived BIGINT NOT NULL,
  reviewers TEXT NOT NULL,
  created_by TEXT NOT NULL,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;

CREATE TABLE revisions (
  workspace BIGINT NOT NULL,
  artifact_id TEXT NOT NULL,
  version BIGINT NOT NULL,
  ts BIGINT NOT NULL,
  author_id TEXT NOT NULL,
  acting_for TEXT,
  accepted_by TEXT,
  proposal_id TEXT,
  amended BIGINT NOT NULL,
  -- The latest version, up to this one, whose text is stored whole, and the bytes stored since.
  snapshot BIGINT NOT NULL,
  since_snapshot BIGINT NOT NULL,
  PRIMARY KEY (workspace, artifact_id, version)
) WITHOUT ROWID;

CREATE TABLE revision_texts (
  workspace BIGINT NOT NULL,
  artifact_id TEXT NOT NULL,
  version BIGINT NOT NULL,
  pieces TEXT NOT NULL,
  -- For a snapshot, the whole text. Otherwise only what is new.
  body TEXT NOT NULL,
  PRIMARY KEY (workspace, artifact_id, version)
);

CREATE TABLE proposals (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  status TEXT NOT NULL,
  artifact_id TEXT,
  -- 0 for a proposal to create.
  base_version BIGINT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  author_id TEXT NOT NULL,
  acting_for TEXT,
  thread_id TEXT,
  rationale TEXT,
  opened_by TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  decided_by TEXT,
  reason TEXT,
  version BIGINT,
  PRIMARY KEY (workspace, id)
);
CREATE INDEX proposals_by_artifact ON proposals (workspace, artifact_id, id);
CREATE INDEX proposals_by_status ON proposals (workspace, status, id);

CREATE TABLE proposal_texts (
  workspace BIGINT NOT NULL,
  id TEXT NOT NULL,
  pieces TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (workspace, id)
);

-- How far each worker has followed the log.
CREATE TABLE cursors (
  workspace BIGINT NOT NULL,
  worker TEXT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, worker)
) WITHOUT ROWID;

-- The entry under whose seq a thread's title or an artifact's content is now indexed.
CREATE TABLE indexed (
  workspace BIGINT NOT NULL,
  resource_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, resource_id)
) WITHOUT ROWID;
