-- Empty unless it is a direct thread.
ALTER TABLE threads ADD COLUMN members TEXT NOT NULL DEFAULT '[]';

CREATE TABLE directs (
  workspace BIGINT NOT NULL,
  -- Their ids, in order.
  members TEXT NOT NULL,
  thread_id TEXT NOT NULL,
  PRIMARY KEY (workspace, members)
);

-- For a rule: the version whose text it was granted for.
ALTER TABLE grants ADD COLUMN rule_version BIGINT;
ALTER TABLE grants ADD COLUMN suspended BIGINT NOT NULL DEFAULT 0;
UPDATE grants SET rule_version = (
  SELECT version FROM rules WHERE rules.workspace = grants.workspace AND rules.id = grants.principal_id
);

ALTER TABLE proposals ADD COLUMN confined BIGINT NOT NULL DEFAULT 0;
ALTER TABLE proposals ADD COLUMN released_by TEXT;

ALTER TABLE forwardings ADD COLUMN private_words BIGINT NOT NULL DEFAULT 0;

ALTER TABLE turns ADD COLUMN waiting_on TEXT;
ALTER TABLE turns ADD COLUMN attempts BIGINT NOT NULL DEFAULT 0;
UPDATE turns SET attempts = fence WHERE due_at IS NOT NULL;
CREATE INDEX turns_waiting ON turns (workspace, waiting_on) WHERE waiting_on IS NOT NULL;

-- A turn waits for an approval as a rule's run does.
ALTER TABLE approvals RENAME COLUMN rule_id TO principal_id;
ALTER TABLE approvals RENAME COLUMN run_id TO waiter_id;

CREATE TABLE calls (
  workspace BIGINT NOT NULL,
  -- Its approval's.
  id TEXT NOT NULL,
  turn_id TEXT NOT NULL,
  number BIGINT NOT NULL,
  thread_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  tool TEXT NOT NULL,
  digest TEXT NOT NULL,
  terms TEXT NOT NULL,
  root_id TEXT NOT NULL,
  environment_id TEXT NOT NULL,
  always BIGINT NOT NULL,
  PRIMARY KEY (workspace, id)
);
CREATE INDEX calls_by_turn ON calls (workspace, turn_id, id);
CREATE INDEX calls_always ON calls (workspace, thread_id, id) WHERE always = 1;

ALTER TABLE sandboxes ADD COLUMN terms TEXT;
