-- The primary keys, unique constraints and foreign keys of the given tables.
SELECT conrelid::bigint AS table, contype AS kind, nullif(confrelid, 0)::regclass AS target,
    ARRAY(
        SELECT quote_ident(attname) FROM pg_attribute
        WHERE attrelid = conrelid AND attnum = ANY (conkey) ORDER BY array_position(conkey, attnum)
    ) AS columns,
    ARRAY(
        SELECT quote_ident(attname) FROM pg_attribute
        WHERE attrelid = confrelid AND attnum = ANY (confkey) ORDER BY array_position(confkey, attnum)
    ) AS target_columns
FROM pg_constraint
WHERE conrelid IN (SELECT jsonb_array_elements($1 -> 'oids')::bigint::oid)
    AND contype IN ('p', 'u', 'f') AND conparentid = 0
ORDER BY contype DESC, conname
