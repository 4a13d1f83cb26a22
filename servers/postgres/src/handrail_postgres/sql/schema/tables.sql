-- The columns of the given tables and views, and the facts that follow each one's name.
SELECT c.oid::bigint, obj_description(c.oid, 'pg_class') AS comment,
    c.relrowsecurity AS row_security, c.relispopulated AS populated,
    has_schema_privilege(c.relnamespace, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
        AS readable,
    CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END AS partition_key,
    ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = c.oid) AS parents,
    (SELECT srvname FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver
     WHERE ftrelid = c.oid) AS server,
    ARRAY(
        SELECT json_build_object(
            'name', quote_ident(attname),
            'type', format_type(atttypid, atttypmod),
            'type_oid', atttypid::bigint,
            'is_enum', (SELECT typtype = 'e' FROM pg_type WHERE oid = atttypid),
            'required', attnotnull,
            'comment', description
        )
        FROM pg_attribute
        LEFT JOIN pg_description
            ON objoid = attrelid AND classoid = 'pg_class'::regclass AND objsubid = attnum
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum
    ) AS columns
FROM pg_class c
WHERE c.oid IN (SELECT jsonb_array_elements($1 -> 'oids')::bigint::oid)
