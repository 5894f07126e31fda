-- A tsvector holds under 1 MiB, so a large vocabulary takes several rows.
CREATE TABLE search (
  workspace BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  part BIGINT NOT NULL,
  words TSVECTOR NOT NULL,
  PRIMARY KEY (workspace, seq, part)
);
CREATE INDEX search_by_word ON search USING GIN (words);
