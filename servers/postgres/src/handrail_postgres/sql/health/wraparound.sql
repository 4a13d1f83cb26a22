-- How close transaction IDs are to wrapping around. This database is always listed. Other
-- databases and tables are listed once autovacuum should have frozen them.
WITH ages (kind, name, age, always) AS (
    SELECT 'database', datname::text, greatest(age(datfrozenxid), mxid_age(datminmxid)),
        datname = current_database()
    FROM pg_database
    UNION ALL
    SELECT 'table', oid::regclass::text, greatest(age(relfrozenxid), mxid_age(relminmxid)), false
    FROM pg_class
    WHERE relkind IN ('r', 'm', 't')
)
SELECT kind, name, age, round(100.0 * age / 2147483647, 1) || '%' AS used
FROM ages
WHERE always OR age > current_setting('autovacuum_freeze_max_age')::int
ORDER BY age DESC, kind
