-- The columns of users' tables and views whose name, or `table.name`, is like a pattern.
SELECT c.oid::bigint, format('%s.%I', c.oid::regclass, attname) AS sql_name,
    format_type(atttypid, atttypmod) AS type
FROM pg_attribute
JOIN pg_class c ON c.oid = attrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND attnum > 0 AND NOT attisdropped
    AND CASE WHEN strpos($1 ->> 'pattern', '.') = 0 THEN attname ILIKE $1 ->> 'pattern'
        ELSE concat_ws('.', relname, attname) ILIKE $1 ->> 'pattern'
            OR concat_ws('.', nspname, relname, attname) ILIKE $1 ->> 'pattern'
    END
ORDER BY 2
