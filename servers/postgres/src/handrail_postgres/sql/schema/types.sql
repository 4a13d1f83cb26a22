-- The enums, domains, ranges and composite types that users have defined outside extensions.
SELECT ARRAY[t.oid, t.typarray]::bigint[] AS oids, n.nspname AS schema, t.typname AS name,
    format_type(t.oid, NULL) AS sql_name, obj_description(t.oid, 'pg_type') AS comment,
    CASE t.typtype WHEN 'e' THEN 'enum' WHEN 'd' THEN 'domain' WHEN 'r' THEN 'range' ELSE 'type' END
        AS kind,
    CASE t.typtype
        WHEN 'e' THEN (
            SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
            FROM pg_enum WHERE enumtypid = t.oid)
        WHEN 'd' THEN concat_ws(' ', format_type(t.typbasetype, t.typtypmod),
            CASE WHEN t.typnotnull THEN 'NOT NULL' END,
            (SELECT string_agg(pg_get_constraintdef(oid, true), ' ')
             FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'))
        WHEN 'r' THEN (SELECT format_type(rngsubtype, NULL) FROM pg_range WHERE rngtypid = t.oid)
        ELSE (
            SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', '
                              ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = t.typrelid AND NOT attisdropped)
    END AS definition
FROM pg_type t
JOIN pg_namespace n ON n.oid = t.typnamespace
LEFT JOIN pg_class c ON c.oid = t.typrelid
WHERE t.oid >= 16384 AND (t.typtype IN ('e', 'd', 'r') OR c.relkind = 'c')
    AND t.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_type'::regclass AND deptype = 'e')
ORDER BY n.nspname, t.typname
