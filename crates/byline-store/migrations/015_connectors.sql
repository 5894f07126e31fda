CREATE TABLE connectors (
    workspace BIGINT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    origin TEXT NOT NULL,
    credential TEXT NOT NULL,
    sealed BLOB,
    timeout_seconds BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);
CREATE UNIQUE INDEX connectors_by_name ON connectors (workspace, name);

CREATE TABLE connector_tools (
    workspace BIGINT NOT NULL,
    full_name TEXT NOT NULL,
    connector_id TEXT NOT NULL,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    digest TEXT NOT NULL,
    policy TEXT NOT NULL,
    change TEXT,
    reviewed TEXT,
    is_offered BIGINT NOT NULL,
    PRIMARY KEY (workspace, full_name)
);
CREATE INDEX connector_tools_by_connector ON connector_tools (workspace, connector_id, full_name);

CREATE TABLE connections (
    workspace BIGINT NOT NULL,
    person_id TEXT NOT NULL,
    connector_id TEXT NOT NULL,
    sealed BLOB NOT NULL,
    connected_at BIGINT,
    renewing_until BIGINT,
    error TEXT,
    PRIMARY KEY (workspace, person_id, connector_id)
);

CREATE TABLE outside_calls (
    workspace BIGINT NOT NULL,
    turn_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    tool TEXT NOT NULL,
    sent_at BIGINT NOT NULL,
    outcome TEXT,
    PRIMARY KEY (workspace, turn_id, number)
);

ALTER TABLE bots ADD COLUMN connectors TEXT NOT NULL DEFAULT '[]';

-- An environment or a connector.
ALTER TABLE calls RENAME COLUMN environment_id TO target_id;

CREATE INDEX turns_in_line ON turns (workspace, id) WHERE due_at IS NOT NULL AND waiting_on IS NULL;
CREATE INDEX turns_by_expiry ON turns (workspace, due_at) WHERE waiting_on IS NOT NULL;
