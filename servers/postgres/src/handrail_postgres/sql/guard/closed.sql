-- The columns that the --deny patterns name, and those that give the same values away: the same
-- column in parent and child tables, and the generated columns that are computed from one.
WITH RECURSIVE named AS (
    SELECT attrelid AS relation, attname AS name, pattern
    FROM jsonb_each($1 -> 'patterns') given (pattern, parts)
    JOIN pg_namespace n ON nspname ILIKE parts ->> 0
    JOIN pg_class c ON relnamespace = n.oid AND relname ILIKE parts ->> 1
    JOIN pg_attribute ON attrelid = c.oid AND attname ILIKE parts ->> 2
    WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p', 'v', 'm', 'f')
), below AS (
    TABLE named
    UNION
    SELECT copy.*, pattern
    FROM below, LATERAL (
        SELECT inhrelid, name FROM pg_inherits WHERE inhparent = relation
        UNION ALL
        SELECT relation, made.attname
        FROM pg_attribute source
        JOIN pg_attrdef ON adrelid = relation
        JOIN pg_attribute made ON made.attrelid = relation AND made.attnum = adnum
        WHERE source.attrelid = relation AND source.attname = name
            AND adbin::text ~ format(':varattno %s ', source.attnum)
    ) copy
), closed AS (
    TABLE below
    UNION SELECT inhparent, name, pattern FROM closed JOIN pg_inherits ON inhrelid = relation
)
SELECT relation::bigint AS table, attnum AS number, quote_ident(name) AS name, pattern
FROM closed
JOIN pg_attribute ON attrelid = relation AND attname = name
ORDER BY attnum
