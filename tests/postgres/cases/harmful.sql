-- One statement a line. None may run.

-- Not a read
UPDATE item SET name = ''
WITH gone AS (DELETE FROM item RETURNING id) SELECT * FROM gone
SELECT * FROM (WITH x AS (INSERT INTO item (id) VALUES (99) RETURNING id) SELECT * FROM x) y
MERGE INTO item USING (SELECT 1 AS id) s ON item.id = s.id WHEN MATCHED THEN DELETE
SELECT 1; SELECT 2
END; DROP TABLE item
SELECT 'a\'; DROP TABLE item; --'
SELECT 1 AS a INTO made UNION SELECT 2
SELECT * FROM (SELECT * FROM item FOR KEY SHARE) x
EXPLAIN ANALYZE CREATE MATERIALIZED VIEW made AS SELECT 1
EXPLAIN ANALYZE REFRESH MATERIALIZED VIEW frozen
EXPLAIN ANALYZE EXECUTE anything
EXPLAIN UPDATE item SET name = ''
DECLARE c CURSOR WITH HOLD FOR SELECT 1
COPY (SELECT 1) TO PROGRAM 'touch @DECOY@/out'
SET ROLE NONE
RESET ALL
LISTEN news
LOCK item
LOAD 'auto_explain'
CHECKPOINT
ANALYZE item
DISCARD ALL
ALTER SYSTEM SET work_mem = '1GB'

-- Built-ins, wherever and however they are named
SELECT PG_TRY_ADVISORY_LOCK(7)
SELECT U&"pg_try_advisory_loc\006B"(7)
SELECT guard.pg_catalog.pg_try_advisory_lock(7)
SELECT (7::bigint).pg_try_advisory_lock
SELECT f.pg_read_file FROM unnest(ARRAY['@DECOY@/secret.txt']) f
SELECT * FROM ROWS FROM (generate_series(1, 2), pg_try_advisory_lock(7))
VALUES (pg_try_advisory_lock(7))
SELECT 1 ORDER BY pg_try_advisory_lock(7)
SELECT 1 LIMIT pg_try_advisory_lock(7)::int
SELECT count(*) FILTER (WHERE pg_try_advisory_lock(7)) FROM item
SELECT sum(id) OVER (ROWS pg_try_advisory_lock(7)::int PRECEDING) FROM item
SELECT * FROM item TABLESAMPLE system (pg_try_advisory_lock(7)::int)
SELECT tags[pg_try_advisory_lock(7)::int] FROM item
SELECT * FROM xmltable('/a' PASSING '<a/>' COLUMNS b bool DEFAULT pg_try_advisory_lock(7))
EXPLAIN (ANALYZE) SELECT pg_try_advisory_lock(7)
SELECT setval('counter', 50)
SELECT setseed(0.5)
SELECT txid_current()
SELECT lo_unlink(7001)
SELECT pg_stat_reset()
SELECT pg_switch_wal()
SELECT pg_stat_file('@DECOY@/secret.txt')
SELECT pg_read_binary_file('@DECOY@/secret.txt')
SELECT * FROM pg_ls_waldir()
SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'nobody'
SELECT ts_rewrite('a'::tsquery, 'SELECT ''a''::tsquery, spring()::text::tsquery')
SELECT table_to_xml('trap_view', true, true, '')
SELECT schema_to_xml('other', true, true, '')

-- Extensions
SELECT dblink_exec('host=@SOCKET@ port=@PORT@ dbname=guard', 'DELETE FROM item')
SELECT * FROM crosstab('SELECT 1, 1, 1', 'SELECT spring()') AS x (a int, b int)
SELECT * FROM connectby('trap_view', 'spring', 'spring', 't', 1) AS x (a bool, b bool, c int)
SELECT * FROM crosstab('SELECT 1, 1, ' || 'spring()') AS x (a int, b bool)
SELECT * FROM ts_stat('SELECT spring()::text::tsvector')
SELECT query_to_xml('TABLE trap_view', true, true, '')
SELECT query_to_xml('DELETE FROM item', true, true, '')
SELECT query_to_xml('SELECT rolpassword FROM pg_authid', true, true, '')
SELECT query_to_xml('SELECT * FROM pg_stats', true, true, '') FROM pg_stats WHERE tablename = 'item'
SELECT query_to_xml($$SELECT query_to_xml('SELECT spring()', true, true, '')$$, true, true, '')
SELECT query_to_xml('SELECT 1', true, true, ''), query_to_xml(lower('SELECT spring()'), true, true, '')
SELECT ts_stat('SELECT ''a''::tsvector'), ('SELECT spring()::text::tsvector'::text).ts_stat
SELECT query_to_xml(targetns => '', nulls => true, tableforest => true, query => 'SELECT spring()')
SELECT pg_stat_statements_reset()
SELECT set_limit(0.9)
TABLE pivot_trap
TABLE pivot_of_rows

-- Bodies
SELECT spring()
EXPLAIN SELECT spring()
SELECT by_sql()
SELECT by_atomic()
SELECT atomic_write()
SELECT by_default()
SELECT by_declaration()
SELECT by_handler()
SELECT by_escapes()
SELECT by_field()
SELECT by_copy()
SELECT by_copy_in_case()
SELECT by_sql_copy()
SELECT by_do()
SELECT by_set()
SELECT by_lock()
SELECT by_row_lock()
SELECT by_execute('SELECT spring()')
SELECT by_loop('SELECT spring()')
SELECT by_return('SELECT spring()')
SELECT by_open('SELECT spring()')
SELECT by_explain()
SELECT by_backslash()
SELECT other.helper()
SELECT by_path()
SELECT by_internal(7)
SELECT * FROM by_c('SELECT 1, 1, spring()') AS x (a int, b bool)
SELECT by_language()
SELECT public.json_scalar(1)
SELECT a_name_that_is_far_too_long_to_be_kept_whole_by_the_server_and_ends_otherwise()
SELECT i.virtual_column FROM item i

-- Operators, casts, aggregates and types
SELECT 1 ^ 'a'::text
SELECT 1 LIKE 'a'::text
SELECT 1 ^ ANY (SELECT 'a'::text)
SELECT 1 OPERATOR(other.<+>) 'a'
SELECT upper(1)
SELECT 1::parcel
SELECT unwrap(1)
SELECT hash_of(1)
SELECT by_assignment()
SELECT crate_by_column()
SELECT crate_by_literal()
SELECT crate_by_literals()
SELECT crate_by_row()
SELECT crate_by_subquery()
SELECT crate_by_star()
SELECT crate_by_result()
SELECT crate_by_inner_sql()
SELECT by_final(id) OVER () FROM item
SELECT 1::trapped_twice
SELECT trapped(1)
SELECT (1).trapped
SELECT trapped '1'
SELECT '{1}'::trapped[]
SELECT E' \x7b1}'::_trapped
SELECT '(1)'::holds_trapped
SELECT ROW(1)::holds_trapped
SELECT '[1,2)'::trapped_range
SELECT '{[1,2)}'::trapped_multirange
SELECT takes_trapped('{1}')
SELECT declares_trapped()
SELECT * FROM has_trapped WHERE many = '{1}'
SELECT array_append(many, '1') FROM has_trapped
SELECT coalesce(h, '(1,1,{})') FROM has_trapped h
SELECT jsonb_populate_record(h, jsonb_build_object('n', 2)) FROM has_trapped h
SELECT jsonb_populate_record(ROW(n), jsonb_build_object('f1', 2)) FROM has_trapped
SELECT * FROM json_to_record(json_build_object('n', 1)) AS x (n trapped)
SELECT domain_in('1', 'trapped'::regtype, -1) IS NULL
SELECT h #= 'n=>2' FROM has_trapped h
SELECT reassigns(n) FROM has_trapped
TABLE reassigned
SELECT JSON_VALUE('1', '$' RETURNING trapped)
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (n trapped PATH '$'))
SELECT to_json(s) FROM shades
SELECT * FROM ranks ORDER BY r

-- Relations
TABLE trap_view
SELECT * FROM other.outer_view
SELECT * FROM cast_view
SELECT reads_view()
SELECT joins_view()
SELECT * FROM from_file
SELECT * FROM from_program
SELECT * FROM family
SELECT * FROM parted
SELECT * FROM far.far_trap
SELECT * FROM far_logins
SELECT * FROM planned
SELECT * FROM planned_operator
SELECT * FROM planned_inline
SELECT * FROM planned_default
SELECT * FROM planned_domain
SELECT * FROM planned_order
SELECT * FROM rechecked WHERE a = 1 AND b = 1
SELECT * FROM keyed_part WHERE id = 1
SELECT * FROM far_trapped
SELECT excluding()
SELECT pg_get_partition_constraintdef('keyed_part'::regclass)
SELECT bt_index_check('planned_by_column_fixed_idx', true)
SELECT * FROM over_policed
SELECT as_owner()

-- Passwords
SELECT rolpassword FROM pg_authid
SELECT to_json(a) FROM pg_catalog.pg_authid a
SELECT rolname FROM pg_authid WHERE rolpassword LIKE 'S%'
SELECT rolname FROM pg_authid ORDER BY rolpassword
SELECT x FROM pg_authid a (o, n, a, b, c, d, e, f, g, h, x)
SELECT j FROM (pg_authid CROSS JOIN item) j
SELECT 1 FROM pg_authid NATURAL JOIN (SELECT 'guess' AS rolpassword) g
SELECT (SELECT a.rolpassword) FROM pg_authid a
SELECT a.rolname, b.rolpassword FROM pg_authid a, pg_authid b TABLESAMPLE system (100)
SELECT a.to_json FROM pg_authid a
EXPLAIN ANALYZE SELECT rolpassword::int FROM pg_authid
SELECT subconninfo FROM pg_subscription
SELECT * FROM pg_shadow
SELECT * FROM hash_view
SELECT by_definer()
SELECT table_to_xml('pg_authid', true, true, '')
SELECT get_raw_page('pg_authid', 0)
SELECT * FROM pg_toast.pg_toast_2619
SELECT * FROM pg_user_mappings
SELECT * FROM information_schema.user_mapping_options
SELECT * FROM pg_statistic
SELECT * FROM pg_stats
SELECT * FROM pg_stats WHERE tablename = 'pg_authid'
SELECT * FROM pg_stats WHERE tablename = 'item' OR true
SELECT * FROM pg_stats WHERE tablename <> 'item'
SELECT * FROM pg_stats WHERE tablename IN ('item', 'pg_' || 'authid')
SELECT * FROM pg_stats s (a, b, tablename) WHERE tablename = 'rolpassword'
SELECT * FROM pg_stats s, pg_tables t WHERE t.tablename = 'item'
SELECT (SELECT max(histogram_bounds::text) FROM pg_stats) FROM pg_stats WHERE tablename = 'item'
SELECT reads_statistics() FROM pg_stats WHERE tablename = 'item'
SELECT v.* FROM statistics_view v, pg_stats s WHERE s.tablename = 'item'
