-- Every table and view, with its estimated rows. `root` is set for a partition.
-- Nothing here takes a lock on a table, so a migration in progress cannot hold it up.
SELECT c.oid::bigint, n.nspname AS schema, c.relname AS name, c.oid::regclass AS sql_name,
    c.relkind AS kind, c.relnatts AS width,
    CASE
        WHEN c.relkind IN ('v', 'p') THEN NULL
        WHEN c.reltuples > 0 THEN c.reltuples::bigint
        ELSE coalesce(nullif(pg_stat_get_live_tuples(c.oid), 0), nullif(c.reltuples, -1)::bigint)
    END AS rows,
    CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid::bigint END AS root,
    c.oid < 16384 OR c.oid IN (
        SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'
    ) AS is_system
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
ORDER BY n.nspname <> 'public', n.nspname, c.relname
