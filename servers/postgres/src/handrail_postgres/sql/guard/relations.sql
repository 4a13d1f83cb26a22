-- All that reading the tables or views with the OIDs $1 can run: view definitions, row security
-- policies, child tables, foreign data wrappers, CHECK constraints and index expressions.
-- $2 names the functions whose constant SQL the guard can judge.
SELECT c.oid, c.relkind AS kind, c.reltype AS row_type,
    CASE WHEN c.oid < 16384 THEN ARRAY(
        SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum
    ) END AS columns,
    c.relrowsecurity AS row_security,
    c.relrowsecurity AND row_security_active(c.oid) AS policies_apply,
    CASE WHEN NOT c.relforcerowsecurity THEN c.relowner::bigint END AS exempt_owner,
    CASE WHEN c.relkind = 'v' AND NOT EXISTS (
        SELECT FROM pg_options_to_table(c.reloptions)
        WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::bool END
    ) THEN c.relowner::bigint END AS acts_as,
    (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = c.relowner) AS owner_bypasses,
    CASE WHEN c.oid >= 16384 THEN (SELECT string_agg(tree, ' ') FROM (
        SELECT adbin::text FROM pg_attrdef WHERE adrelid = c.oid
        UNION ALL SELECT concat(ev_qual, ev_action) FROM pg_rewrite WHERE ev_class = c.oid
        UNION ALL SELECT concat(polqual, polwithcheck) FROM pg_policy WHERE polrelid = c.oid
        UNION ALL SELECT typdefaultbin::text FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            WHERE attrelid = c.oid
    ) own (tree)) END AS on_write,
    CASE WHEN c.relrowsecurity THEN (
        SELECT string_agg(polqual::text, ' ') FROM pg_policy
        WHERE polrelid = c.oid AND polcmd IN ('r', '*')
    ) END AS policies,
    CASE WHEN c.relkind IN ('v', 'm') AND c.oid >= 16384 THEN (
        SELECT ev_action::text FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1'
    ) END AS definition,
    -- The text of a view that calls a function such as crosstab(), whose SQL must be judged too.
    CASE WHEN sql_runners.oids IS NOT NULL THEN pg_get_viewdef(c.oid) END AS source,
    sql_runners.oids AS sql_runners,
    ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid) AS children,
    (SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = c.oid) AS options,
    ARRAY(
        SELECT w.fdwhandler
        FROM pg_foreign_table t
        JOIN pg_foreign_server s ON s.oid = t.ftserver
        JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
        WHERE t.ftrelid = c.oid
    ) AS functions,
    (SELECT string_agg(conbin::text, ' ') FROM pg_constraint WHERE conrelid = c.oid) AS checks,
    (SELECT string_agg(tree, ' ') FROM (
        SELECT concat(indexprs, indpred) FROM pg_index WHERE indrelid = c.oid
        UNION ALL SELECT stxexprs::text FROM pg_statistic_ext WHERE stxrelid = c.oid
        UNION ALL SELECT partexprs::text FROM pg_partitioned_table
            WHERE partrelid = ANY (ARRAY(SELECT pg_partition_ancestors(c.oid)::oid))
    ) own (tree)) AS planned,
    -- A scan may test rows against a partial index's whole predicate, even if the query implies
    -- only one side of an OR in it.
    (SELECT string_agg(indpred::text, ' ') FROM pg_index
     WHERE indrelid = c.oid AND indpred::text ~ ':boolop (or|not) ') AS rechecked
FROM pg_class c, LATERAL (
    SELECT array_agg(p.oid::bigint)
    FROM pg_rewrite r, pg_proc p
    WHERE ev_class = c.oid AND ev_type = '1' AND c.oid >= 16384 AND proname = ANY ($2::name[])
        AND strpos(ev_action::text, format(':funcid %s ', p.oid)) > 0
) sql_runners (oids)
WHERE c.oid = ANY ($1::oid[])
