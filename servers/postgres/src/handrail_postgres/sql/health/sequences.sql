-- Sequences that have used more than 75% of their range.
-- A sequence ends at its own limit, or sooner at that of a narrower column that it feeds.
WITH fed (sequence, relation, number) AS (
    SELECT objid, refobjid, refobjsubid FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype IN ('a', 'i')
    UNION
    SELECT refobjid, adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid
    WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
), narrowest AS (
    SELECT DISTINCT ON (sequence) sequence,
        relation::regclass || '.' || quote_ident(attname) AS feeds,
        2::numeric ^ (8 * attlen - 1) - 1 AS most
    FROM fed
    JOIN pg_attribute ON attrelid = relation AND attnum = number
    JOIN pg_type t ON t.oid = atttypid
    WHERE coalesce(nullif(typbasetype, 0), t.oid) IN ('int2'::regtype, 'int4'::regtype)
    ORDER BY sequence, attlen
), ranges AS (
    SELECT seqrelid, feeds, readable,
        CASE WHEN readable THEN pg_sequence_last_value(seqrelid) END AS last_value,
        CASE WHEN seqincrement > 0 THEN greatest(seqmin, -most - 1) ELSE least(seqmax, most) END
            AS first,
        CASE WHEN seqincrement > 0 THEN least(seqmax, most) ELSE greatest(seqmin, -most - 1) END
            AS last
    FROM pg_sequence
    JOIN pg_class c ON c.oid = seqrelid
    LEFT JOIN narrowest ON sequence = seqrelid
    CROSS JOIN has_sequence_privilege(seqrelid, 'SELECT, USAGE') readable
    WHERE NOT seqcycle
        AND (relpersistence = 'p' OR relpersistence = 'u' AND NOT pg_is_in_recovery())
)
SELECT sequence, feeds, last_value, ends_at, used FROM (
    SELECT seqrelid::regclass::text AS sequence, feeds, last_value, round(last) AS ends_at,
        round(100 * share, 1) || '%' AS used, share
    FROM ranges, LATERAL (SELECT (last_value - first) / nullif(last - first, 0)) _ (share)
    WHERE share > 0.75
    UNION ALL
    SELECT count(*) || ' not checked: this role lacks SELECT on them', NULL, NULL, NULL, NULL, NULL
    FROM ranges WHERE NOT readable HAVING count(*) > 0
) listed
ORDER BY share DESC
