-- For the given tables and views: their definition, defaults, statistics, indexes, constraints,
-- incoming foreign keys, triggers, policies and children.
SELECT c.oid::bigint,
    CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid, true) END AS definition,
    (SELECT json_object_agg(quote_ident(attname), CASE
            WHEN attidentity <> '' THEN 'identity'
            WHEN attgenerated <> '' THEN 'generated as ' || pg_get_expr(adbin, adrelid, true)
            ELSE 'default ' || pg_get_expr(adbin, adrelid, true)
        END)
     FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
     WHERE attrelid = c.oid AND attnum > 0) AS defaults,
    -- Statistics of the system's own tables are left out, because some of their values are secret.
    (SELECT json_object_agg(quote_ident(attname), json_build_object(
            'nulls', null_frac,
            'distinct', n_distinct,
            'common', to_json(most_common_vals::text::text[]),
            'shares', most_common_freqs
        ) ORDER BY inherited)
     FROM pg_stats WHERE c.oid >= 16384 AND schemaname = n.nspname AND tablename = c.relname
    ) AS statistics,
    ARRAY(
        SELECT concat_ws(' ', quote_ident(i.relname),
            CASE WHEN indisunique THEN 'UNIQUE' END,
            substring(pg_get_indexdef(indexrelid, 0, true) FROM ' USING (\w+ \(.*)$'),
            CASE WHEN NOT indisvalid THEN 'INVALID' END)
        FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid ORDER BY 1
    ) AS indexes,
    ARRAY(
        SELECT quote_ident(conname) || ' ' || pg_get_constraintdef(oid, true)
        FROM pg_constraint
        WHERE conrelid = c.oid AND contype IN ('c', 'f', 'x') AND conparentid = 0 ORDER BY 1
    ) AS constraints,
    ARRAY(
        SELECT DISTINCT format('%s(%s)', coalesce(pg_partition_root(conrelid), conrelid::regclass), (
            SELECT string_agg(quote_ident(attname), ', ' ORDER BY array_position(conkey, attnum))
            FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)))
        FROM pg_constraint WHERE confrelid = c.oid ORDER BY 1
    ) AS referenced_by,
    ARRAY(
        SELECT substring(pg_get_triggerdef(oid, true) FROM 'TRIGGER (.*)')
        FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal ORDER BY 1
    ) AS triggers,
    ARRAY(
        SELECT concat_ws(' ', quote_ident(policyname), permissive, 'FOR', cmd,
            'TO', array_to_string(roles, ', '), 'USING ' || qual, 'WITH CHECK ' || with_check)
        FROM pg_policies WHERE schemaname = n.nspname AND tablename = c.relname ORDER BY 1
    ) AS policies,
    ARRAY(
        SELECT concat_ws(' ', p.oid::regclass, pg_get_expr(p.relpartbound, p.oid))
        FROM pg_inherits JOIN pg_class p ON p.oid = inhrelid WHERE inhparent = c.oid ORDER BY 1
    ) AS children
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid IN (SELECT jsonb_array_elements($1 -> 'oids')::bigint::oid)
