-- The principal of its authority, whose JSON begins {"principal":"prn_…".
ALTER TABLE turns ADD COLUMN asker_id TEXT NOT NULL DEFAULT '';
UPDATE turns SET asker_id = substr(authority, 15, 36);
CREATE INDEX turns_by_asker ON turns (workspace, asker_id, id);

CREATE TABLE work_usage (
    workspace BIGINT NOT NULL,
    -- A turn's, or a run's.
    id TEXT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);

-- The versions whose changes it takes back.
ALTER TABLE revisions ADD COLUMN reverts TEXT NOT NULL DEFAULT '[]';
