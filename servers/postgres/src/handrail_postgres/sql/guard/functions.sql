-- All that the guard needs to judge the functions with the OIDs $1: their language, volatility,
-- body and settings, and the other functions, operators and types that they use.
SELECT p.oid, l.lanname AS language,
    p.provolatile = 'v' AS volatile,
    p.provolatile = 'i' AS immutable,
    p.pronargdefaults > 0 AS has_defaults,
    p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1 AS takes_one,
    EXISTS (SELECT FROM pg_type WHERE oid = ANY (p.proargtypes) AND typtype = 'p') AS takes_any_type,
    -- A support function serves an index, an aggregate or a type, and is not meant to be called.
    CASE WHEN l.lanname = 'c' AND p.provolatile = 'v' THEN
        'internal'::regtype = ANY (p.proargtypes::oid[] || p.prorettype) OR EXISTS (
            SELECT FROM pg_depend d
            LEFT JOIN pg_type t ON classid = 'pg_type'::regclass AND t.oid = objid
            WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid AND (
                classid = 'pg_amproc'::regclass
                OR p.oid IN (t.typinput, t.typoutput, t.typmodin, t.typmodout)
            )
        )
    END AS is_support,
    (p.proargtypes::oid[])[:p.pronargs - p.pronargdefaults - 1] AS arguments,
    CASE WHEN p.prosecdef THEN p.proowner::bigint END AS acts_as,
    (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = p.proowner) AS owner_bypasses,
    p.prorettype = 'fdw_handler'::regtype AS is_wrapper,
    p.proacl IS NOT NULL AND NOT has_function_privilege('pg_read_all_data', p.oid, 'EXECUTE')
        AS restricted,
    CASE
        WHEN p.prosecdef THEN pg_get_userbyid(p.proowner)
        WHEN p.proconfig IS NOT NULL THEN current_user
    END AS runs_as,
    p.prosrc AS source, p.probin AS library, p.proconfig AS settings,
    concat(p.proargdefaults, p.prosqlbody) AS trees,
    coalesce(p.proallargtypes, p.proargtypes::oid[]) || p.prorettype AS types,
    CASE WHEN p.oid >= 16384 THEN (
        SELECT extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
        WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
    ) END AS extension,
    p.prosupport::oid || CASE
        WHEN p.oid < 16384 THEN '{}'
        WHEN p.prokind = 'a' THEN (
            SELECT ARRAY[
                aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn, aggmtransfn,
                aggminvtransfn, aggmfinalfn
            ]::oid[]
            FROM pg_aggregate WHERE aggfnoid = p.oid
        )
        WHEN l.lanname = 'internal' THEN ARRAY(
            SELECT oid FROM pg_proc WHERE oid < 16384 AND prosrc = p.prosrc
        )
    END AS functions,
    (SELECT aggsortop FROM pg_aggregate WHERE aggfnoid = p.oid) AS sort_operator
FROM pg_proc p
JOIN pg_language l ON l.oid = p.prolang
WHERE p.oid = ANY ($1::oid[])
