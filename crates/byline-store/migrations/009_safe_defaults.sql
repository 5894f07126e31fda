ALTER TABLE revisions ADD COLUMN restored_from BIGINT;
ALTER TABLE revisions ADD COLUMN redacted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE revisions ADD COLUMN salt BLOB;

ALTER TABLE rules ADD COLUMN withheld TEXT NOT NULL DEFAULT '[]';
ALTER TABLE models ADD COLUMN last_test TEXT;
ALTER TABLE refusals ADD COLUMN reason TEXT;

ALTER TABLE sandboxes ADD COLUMN folder_erased BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sandboxes_erased ON sandboxes (workspace, id) WHERE folder_erased = 1;

CREATE TABLE stops (
  workspace BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, thread_id)
);
