-- The functions that users have defined and a query can call. Those in `with_body` get their body.
SELECT p.oid::bigint, n.nspname AS schema, p.proname AS name,
    CASE WHEN pg_function_is_visible(p.oid) THEN '' ELSE quote_ident(n.nspname) || '.' END
        || quote_ident(p.proname) AS sql_name,
    pg_get_function_arguments(p.oid) AS arguments, pg_get_function_result(p.oid) AS result,
    p.prokind = 'a' AS is_aggregate, obj_description(p.oid, 'pg_proc') AS comment,
    CASE WHEN $1 -> 'with_body' @> to_jsonb(p.oid::bigint) AND p.prokind <> 'a'
        THEN coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)
    END AS body
FROM pg_proc p
JOIN pg_namespace n ON n.oid = p.pronamespace
WHERE p.oid >= 16384 AND p.prokind <> 'p'
    AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
    AND p.oid NOT IN (
        SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype IN ('e', 'i')
    )
ORDER BY n.nspname, p.proname, p.oid
