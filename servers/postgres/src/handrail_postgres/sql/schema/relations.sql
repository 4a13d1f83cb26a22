-- Every table and view, with its estimated rows. `parent` is set for a partition, and for a child
-- table that adds no column, which is how TimescaleDB and older schemas partition.
-- Nothing here takes a lock on a table, so a migration in progress cannot hold it up.
SELECT c.oid::bigint, n.nspname AS schema, c.relname AS name, c.oid::regclass AS sql_name,
    c.relkind AS kind, c.relnatts AS width,
    CASE
        WHEN c.relkind IN ('v', 'p') THEN NULL
        WHEN c.reltuples > 0 THEN c.reltuples::bigint
        ELSE coalesce(nullif(pg_stat_get_live_tuples(c.oid), 0), nullif(c.reltuples, -1)::bigint)
    END AS rows,
    (SELECT inhparent::bigint FROM pg_inherits
     WHERE inhrelid = c.oid AND inhseqno = 1 AND NOT EXISTS (
         SELECT FROM pg_attribute
         WHERE attrelid = c.oid AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped
     )) AS parent,
    c.oid < 16384 OR c.oid IN (
        SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'
    ) AS is_system
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
ORDER BY n.nspname <> 'public', n.nspname, c.relname
