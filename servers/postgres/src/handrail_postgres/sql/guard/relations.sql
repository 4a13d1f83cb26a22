SELECT c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind,
    CASE WHEN c.oid < 16384 THEN ARRAY(
        SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum
    ) END AS columns,
    c.relrowsecurity AS row_security,
    c.relrowsecurity AND row_security_active(c.oid) AS policies_apply,
    CASE WHEN c.relrowsecurity THEN (
        SELECT string_agg(polqual::text, ' ') FROM pg_policy
        WHERE polrelid = c.oid AND polcmd IN ('r', '*')
    ) END AS policies,
    CASE WHEN c.relkind = 'v' AND c.oid >= 16384 THEN (
        SELECT ev_action::text FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1'
    ) END AS definition,
    ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid) AS children,
    (SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = c.oid) AS options,
    CASE WHEN c.relkind = 'f' THEN ARRAY(
        SELECT w.fdwhandler
        FROM pg_foreign_table t
        JOIN pg_foreign_server s ON s.oid = t.ftserver
        JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
        WHERE t.ftrelid = c.oid
    ) END || ARRAY(
        -- Planning a read evaluates the constant calls in a table's own expressions. A call on a
        -- column is none, but may bring some: in its defaults, or in a body that is inlined.
        SELECT p.oid
        FROM (
            SELECT concat(indexprs, indpred) FROM pg_index WHERE indrelid = c.oid
            UNION ALL SELECT conbin::text FROM pg_constraint WHERE conrelid = c.oid
            UNION ALL SELECT partexprs::text FROM pg_partitioned_table WHERE partrelid = c.oid
            UNION ALL SELECT stxexprs::text FROM pg_statistic_ext WHERE stxrelid = c.oid
        ) own (tree)
        CROSS JOIN regexp_matches(tree, ':(?:op)?funcid (\d+) [^{}]*:args (\(\{VAR)?', 'g') call
        CROSS JOIN LATERAL (SELECT * FROM pg_proc WHERE oid = call[1]::oid LIMIT 1) p
        WHERE p.oid >= 16384 AND provolatile = 'i'
            AND (call[2] IS NULL OR pronargdefaults > 0 OR prolang = 14 /* SQL */)
    ) AS functions
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE (c.oid = ANY (($1 ->> 'oids')::oid[]) OR c.relname = ANY (($1 ->> 'names')::name[]))
    AND (c.oid = ANY (($1 ->> 'oids')::oid[]) OR n.nspname = ANY (($1 ->> 'schemas')::name[]))
