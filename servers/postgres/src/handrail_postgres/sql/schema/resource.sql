-- One relation's columns, with types named as in information_schema.columns. Unlike that view,
-- it also works for materialized views.
SELECT attname AS column_name,
    CASE
        WHEN base.typelem <> 0 AND base.typlen = -1 THEN 'ARRAY'
        WHEN base.typnamespace = 'pg_catalog'::regnamespace THEN format_type(base.oid, NULL)
        ELSE 'USER-DEFINED'
    END AS data_type
FROM pg_attribute
JOIN pg_type t ON t.oid = atttypid
JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
WHERE attrelid = ($1 ->> 'oid')::oid AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
