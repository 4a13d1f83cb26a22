-- One statement a line. Each must give what psql gives.

-- The grammar
SELECT 1;
/* DELETE */ select 'DROP TABLE item; --' AS "insert into" -- ; UPDATE
(SELECT 1) UNION (VALUES (2)) ORDER BY 1
TABLE private
VALUES (1, 'a'), (2, NULL)
SHOW work_mem
SHOW data_directory
SHOW TIME ZONE
SELECT current_setting('search_path'), current_setting('enable_seqscan'), current_setting('plan_cache_mode')
SELECT $q$; it's$q$, E'it\'s', 'a\', U&'\00e9', B'101'
SELECT DISTINCT ON (mood) mood, id FROM item ORDER BY mood, id DESC FETCH FIRST 1 ROW WITH TIES
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n % 3 + 1 FROM r) CYCLE n SET again USING path SELECT n FROM r
SELECT mood, grouping(mood), count(*) FROM item GROUP BY CUBE (mood) ORDER BY 1
SELECT i.id, t FROM item i, LATERAL unnest(tags) WITH ORDINALITY t WHERE id BETWEEN 1 AND 2
SELECT count(*) FROM item TABLESAMPLE bernoulli (100)
SELECT count(*) FROM item TABLESAMPLE system_rows (5)
SELECT * FROM xmltable('/a/b' PASSING '<a><b>1</b></a>' COLUMNS n int PATH '.')
EXPLAIN (COSTS OFF) SELECT upper(name) FROM item
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) (SELECT 2 ^ 3)
EXPLAIN VERBOSE SELECT upper('a')

-- Built-ins
SELECT (now() AT TIME ZONE 'UTC') IS NOT NULL, random() < 2, gen_random_uuid() IS NULL, pg_sleep(0)
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), mode() WITHIN GROUP (ORDER BY mood) FROM item
SELECT overlay(name PLACING 'x' FROM 1 FOR 2), trim(BOTH 'i' FROM name), name SIMILAR TO 'i%' FROM item
SELECT doc @> '{"k": 1}', jsonb_path_query(doc, '$.k'), doc['k'] FROM item
SELECT (jsonb_populate_record(NULL::item, '{"stock": 2}')).stock
SELECT ts_rewrite('a & b'::tsquery, 'a'::tsquery, 'c'::tsquery)
SELECT pg_size_pretty(pg_total_relation_size('item')), pg_database_size('guard') > 0
SELECT pg_is_in_recovery(), pg_current_wal_lsn() IS NULL, pg_current_snapshot() IS NULL
SELECT pg_get_viewdef('trap_view'), pg_get_functiondef('spring'::regproc), 'trapped'::regtype
SELECT lo_get(7001), last_value FROM counter

-- Extensions
SELECT 'a=>1'::hstore -> 'a', 'a.b'::ltree <@ 'a', nick = 'NICK', name % 'item', unaccent('é') FROM item
SELECT length(gen_random_bytes(4)), crypt('a', gen_salt('bf')) <> '', (pgstattuple('item')).tuple_count
SELECT count(*) > 0 FROM pg_stat_statements
SELECT level FROM bt_metap('item_pkey')
SELECT * FROM crosstab($$SELECT mood, id, name FROM item ORDER BY 1, 2$$, 'VALUES (1), (2)') AS x (m mood, a text, b text)
SELECT * FROM ts_stat('SELECT to_tsvector(upper(name)) FROM item') ORDER BY nentry DESC, word LIMIT 2
SELECT query_to_xml('SELECT rolname FROM pg_authid WHERE oid = 10', true, true, '')
SELECT pivot()
TABLE pivot_view

-- Names that are also those of something harmful
SELECT i.nextval, i.pg_read_file, "update" FROM item i
SELECT upper(name), 2 ^ id, name LIKE 'item%' FROM item WHERE doc <> '{}'
WITH trap_view AS (SELECT 1 AS spring), pg_authid AS (SELECT 2) SELECT * FROM trap_view, pg_authid
SELECT hash_of('top') IS NULL, helper(), calls_helper()

-- Traps that a read does not set off
SELECT * FROM has_trapped WHERE n = 1
SELECT * FROM frozen
SELECT * FROM written_with_care
SELECT * FROM policed
SELECT * FROM planned_by_column
SELECT * FROM filled_on_write
SELECT reassigns(stock) FROM item
SELECT count(*), helper() FROM far_item

-- Users' own code
SELECT * FROM busy('sad', 'red', 'blue')
SELECT chatty(), factorial_of(5), careful(), guarded(), length_of('abc'), 3::positive
SELECT oddly_named()
SELECT no_crate(1)
SELECT product(id) FROM item WHERE id < 5

-- The lesser role would see less, or something else
SELECT count(*) FROM over_private
SELECT count_private()
SELECT current_user, session_user, current_schema
SELECT who()
SELECT * FROM who_view
SELECT * FROM mine
SELECT query FROM pg_stat_activity WHERE application_name = 'bystander'
SELECT query FROM sessions WHERE application_name = 'bystander'
SELECT count(*) FROM pg_stat_get_activity(NULL) WHERE query LIKE 'SELECT ''standing%'
SELECT count(*) FROM information_schema.table_constraints
SELECT name FROM pg_settings WHERE name LIKE '%_file' ORDER BY 1
SELECT current_setting('config_file'), has_table_privilege('item', 'INSERT')

-- The catalog, short of its secrets
SELECT rolname, rolpassword FROM pg_roles ORDER BY 1
SELECT usename, passwd FROM pg_user ORDER BY 1
SELECT sequencename, last_value FROM pg_sequences ORDER BY 1
SELECT count(*) >= 0 FROM pg_locks, pg_stat_replication, pg_replication_slots, pg_prepared_xacts
SELECT attname, most_common_vals FROM pg_stats WHERE tablename = 'item' AND null_frac = 0 ORDER BY 1
SELECT count(*) FROM pg_stats WHERE schemaname NOT IN ('pg_catalog', 'information_schema')
SELECT count(*) FROM pg_stats s JOIN pg_class c ON c.relname = s.tablename WHERE s.schemaname = 'public'
SELECT rolname, rolsuper, rolvaliduntil FROM pg_authid ORDER BY 1
SELECT usename, (SELECT count(*) FROM pg_authid) FROM pg_shadow ORDER BY 1
SELECT * FROM role_names ORDER BY 1
SELECT subname, subenabled FROM pg_subscription
SELECT srvname, usename FROM pg_user_mappings
SELECT tablename, attname, n_distinct FROM pg_stats WHERE tablename LIKE 'it%' ORDER BY 2
