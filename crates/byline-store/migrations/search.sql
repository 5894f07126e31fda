-- What both databases keep beside the search index's words. All of it is derived from the log.

-- The last entry that is indexed. Its hash tells whether the index is of this log.
CREATE TABLE search_positions (
  workspace BIGINT NOT NULL PRIMARY KEY,
  seq BIGINT NOT NULL,
  hash BLOB NOT NULL
);

-- The entry under whose seq a thread's title or an artifact's content is now indexed.
CREATE TABLE search_resources (
  workspace BIGINT NOT NULL,
  resource_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (workspace, resource_id)
) WITHOUT ROWID;

-- The imported messages' own dates.
CREATE TABLE search_dates (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  ts BIGINT NOT NULL,
  PRIMARY KEY (workspace, seq)
) WITHOUT ROWID;
