-- Without statistics, SQLite supposes that `workspace = ?` leaves ten rows. It then walks a whole
-- workspace by its primary key, in place of using the index that a query was written for.
-- These are fixed, so that a small database and a large one get the same plans.
ANALYZE sqlite_schema;
DELETE FROM sqlite_stat1;

-- The rows in an index, and then how many share its first column, its first two, and so on.
INSERT INTO sqlite_stat1 (tbl, idx, stat)
SELECT tables.name, indexes.name, iif(indexes.partial, '100 10 5 1 1', '10000000 1000000 100 10 1')
FROM sqlite_schema AS tables, pragma_index_list(tables.name) AS indexes
WHERE tables.type = 'table'
  AND (SELECT name FROM pragma_index_info(indexes.name) WHERE seqno = 0) = 'workspace';
