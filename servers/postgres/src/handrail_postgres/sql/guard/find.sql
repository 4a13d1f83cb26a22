-- Finds the objects that have the OIDs $1, or the names $2 in the schemas $3.
-- `query` names the file that reads an object's definition. `version` changes whenever the
-- definition does, because every changed catalog row gets a new xmin. An object with no version
-- is read again after each commit. OIDs from 16384 on belong to users and extensions.
-- `hooks` is one version for all the casts and operator class functions that users have added.
WITH hooks (version) AS MATERIALIZED (
    SELECT hashtextextended(concat(
        ARRAY(SELECT xmin FROM pg_cast WHERE oid >= 16384),
        ARRAY(
            SELECT (SELECT xmin FROM pg_proc WHERE oid = amproc) || ARRAY[xmin]
            FROM pg_amproc WHERE oid >= 16384
        )
    ), 0)::text
)
SELECT query, oid::bigint, name, version,
    (SELECT nspname FROM pg_namespace WHERE oid = namespace) AS schema
FROM (
    SELECT 'functions', oid, pronamespace, proname, concat_ws(' ', xmin,
        CASE WHEN prosecdef THEN pg_get_userbyid(proowner) END,
        proacl IS NULL OR has_function_privilege('pg_read_all_data', oid, 'EXECUTE'))
    FROM pg_proc
    WHERE (oid = ANY ($1::oid[]) OR proname = ANY ($2::name[])) AND prokind <> 'p'
    UNION ALL
    SELECT 'operators', oid, oprnamespace, oprname, xmin::text
    FROM (SELECT xmin, * FROM pg_operator WHERE oid >= 16384 OFFSET 0) users_own
    WHERE oid = ANY ($1) OR oprname = ANY ($2)
    UNION ALL
    -- A table's rule, policies, indexes, constraints, statistics and children each have a row in
    -- pg_depend, which is replaced when they are altered.
    SELECT 'relations', oid, relnamespace, relname,
        CASE WHEN relkind <> 'f' AND relname NOT IN ('pg_stats', 'pg_statistic') THEN concat(
            xmin, relrowsecurity AND row_security_active(oid),
            CASE WHEN relispartition THEN ARRAY(SELECT pg_partition_ancestors(oid)::oid) END,
            ARRAY(SELECT xmin FROM pg_depend WHERE refclassid = c.tableoid AND refobjid = c.oid)
        ) END
    FROM pg_class c
    WHERE oid = ANY ($1) OR relname = ANY ($2)
    UNION ALL
    SELECT 'types', oid, typnamespace, typname, concat(
        xmin, (TABLE hooks),
        ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0),
        ARRAY(SELECT xmin FROM pg_constraint WHERE contypid = t.oid))
    FROM pg_type t
    WHERE (oid = ANY ($1) OR typname = ANY ($2)) AND oid::bigint >= 16384
    UNION ALL
    -- OID 0 stands for a whole group of objects. Namespace 11 is pg_catalog.
    VALUES ('built_in_types', 0::oid, 11::oid, ''::name, (TABLE hooks)),
        ('domains', 0, 11, '', NULL), ('expressions', 0, 11, '', NULL)
) objects (query, oid, namespace, name, version)
WHERE oid = ANY ($1)
    OR namespace = ANY (ARRAY(SELECT oid FROM pg_namespace WHERE nspname = ANY ($3::name[])))
