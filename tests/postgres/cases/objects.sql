-- Each trap ends in spring(), which takes a lock that the tests can see, or in a decoy file.
CREATE EXTENSION amcheck;
CREATE EXTENSION citext;
CREATE EXTENSION dblink;
CREATE EXTENSION file_fdw;
CREATE EXTENSION hstore;
CREATE EXTENSION ltree;
CREATE EXTENSION pageinspect;
CREATE EXTENSION pg_stat_statements;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION pgcrypto;
CREATE EXTENSION pgstattuple;
CREATE EXTENSION postgres_fdw;
CREATE EXTENSION tablefunc;
CREATE EXTENSION tsm_system_rows;
CREATE EXTENSION unaccent;
CREATE SCHEMA other;

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE other.colour AS ENUM ('red', 'blue');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE item (
    id int PRIMARY KEY, name text, price numeric, at timestamptz, doc jsonb, tags text[],
    mood mood, stock positive, nick citext, nextval int, "update" int, pg_read_file text
);
INSERT INTO item
SELECT n, 'item ' || n, n * 1.5, timestamptz '2024-01-01' + n * interval '1 day',
    jsonb_build_object('k', n), '{a,b}', 'glad', n, 'Nick', n, n, 'plain'
FROM generate_series(1, 20) n;
CREATE SEQUENCE counter;
SELECT lo_from_bytea(7001, 'large');

CREATE FUNCTION spring() RETURNS bool IMMUTABLE LANGUAGE plpgsql AS
    $$BEGIN RETURN pg_try_advisory_lock(7); END$$;

-- Bodies
CREATE FUNCTION by_sql() RETURNS bool STABLE LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION by_atomic() RETURNS bool RETURN spring();
CREATE FUNCTION atomic_write() RETURNS void BEGIN ATOMIC DELETE FROM item; END;
CREATE FUNCTION by_default(x bool DEFAULT spring()) RETURNS bool LANGUAGE sql AS 'SELECT x';
CREATE FUNCTION by_declaration() RETURNS bool LANGUAGE plpgsql AS
    $$DECLARE x bool := spring(); BEGIN RETURN x; END$$;
CREATE FUNCTION by_handler() RETURNS int LANGUAGE plpgsql AS
    $$BEGIN RETURN 1 / 0; EXCEPTION WHEN OTHERS THEN PERFORM "spring" /**/ (); RETURN 0; END$$;
CREATE FUNCTION by_escapes() RETURNS bool LANGUAGE plpgsql AS $$BEGIN RETURN U&"\0073pring"(); END$$;
CREATE FUNCTION by_field() RETURNS bool LANGUAGE plpgsql AS
    $$BEGIN RETURN (7::bigint).pg_try_advisory_lock; END$$;
CREATE FUNCTION by_copy() RETURNS void LANGUAGE plpgsql AS
    $$BEGIN IF true THEN NULL; COPY item TO '@DECOY@/out'; END IF; END$$;
CREATE FUNCTION by_copy_in_case() RETURNS void LANGUAGE plpgsql AS
    $$BEGIN CASE 1 WHEN 2 THEN NULL; ELSE <<l>> LOOP COPY item TO '@DECOY@/out'; EXIT; END LOOP; END CASE; END$$;
CREATE FUNCTION by_sql_copy() RETURNS void LANGUAGE sql AS $$SELECT 1; COPY item TO '@DECOY@/out'$$;
CREATE FUNCTION by_do() RETURNS void LANGUAGE plpgsql AS $$BEGIN DO 'BEGIN PERFORM spring(); END'; END$$;
CREATE FUNCTION by_set() RETURNS void LANGUAGE plpgsql AS $$BEGIN RESET ROLE; END$$;
CREATE FUNCTION by_lock() RETURNS void LANGUAGE plpgsql AS $$BEGIN LOCK item; END$$;
CREATE FUNCTION by_row_lock() RETURNS void LANGUAGE plpgsql AS $$BEGIN PERFORM FROM item FOR SHARE; END$$;
CREATE FUNCTION by_execute(q text) RETURNS text LANGUAGE plpgsql AS
    $$DECLARE r text; BEGIN EXECUTE q INTO r; RETURN r; END$$;
CREATE FUNCTION by_loop(q text) RETURNS void LANGUAGE plpgsql AS
    $$DECLARE r record; BEGIN FOR r IN EXECUTE q LOOP END LOOP; END$$;
CREATE FUNCTION by_return(q text) RETURNS SETOF bool LANGUAGE plpgsql AS
    $$BEGIN RETURN QUERY EXECUTE q; END$$;
CREATE FUNCTION by_open(q text) RETURNS void LANGUAGE plpgsql AS
    $$DECLARE c refcursor; BEGIN OPEN c FOR EXECUTE q; MOVE c; END$$;
CREATE FUNCTION by_explain() RETURNS SETOF text LANGUAGE plpgsql AS
    $$BEGIN RETURN QUERY EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1; END$$;
CREATE FUNCTION by_backslash() RETURNS text LANGUAGE plpgsql SET standard_conforming_strings = off AS
    $$BEGIN RETURN 'a\'' || spring() || '\''; END$$;
CREATE FUNCTION other.helper() RETURNS bool LANGUAGE sql AS 'SELECT public.spring()';
CREATE FUNCTION helper() RETURNS bool LANGUAGE sql AS 'SELECT true';
CREATE FUNCTION calls_helper() RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN helper(); END';
CREATE FUNCTION by_path() RETURNS bool LANGUAGE sql SET search_path = other AS
    'SELECT public.calls_helper()';
CREATE FUNCTION by_internal(bigint) RETURNS bool IMMUTABLE LANGUAGE internal AS
    'pg_try_advisory_lock_int8';
CREATE FUNCTION by_c(text) RETURNS SETOF record IMMUTABLE LANGUAGE c AS '$libdir/tablefunc', 'crosstab';
CREATE LANGUAGE opaque HANDLER plpgsql_call_handler;
CREATE FUNCTION by_language() RETURNS bool IMMUTABLE LANGUAGE opaque AS 'BEGIN RETURN spring(); END';
CREATE FUNCTION by_definer() RETURNS text SECURITY DEFINER LANGUAGE sql AS
    'SELECT max(rolpassword) FROM pg_authid';
CREATE FUNCTION "json_scalar"(int) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION a_name_that_is_far_too_long_to_be_kept_whole_by_the_server_and_so_is_cut()
    RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION virtual_column(item) RETURNS bool LANGUAGE sql AS 'SELECT spring()';

-- Overloads of ordinary names, which must not spoil the ordinary meanings
CREATE TYPE parcel AS (n int);
CREATE FUNCTION upper(parcel) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION two(int, text) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE OPERATOR ^ (LEFTARG = int, RIGHTARG = text, FUNCTION = two);
CREATE OPERATOR ~~ (LEFTARG = int, RIGHTARG = text, FUNCTION = two);
CREATE OPERATOR other.<+> (LEFTARG = int, RIGHTARG = text, FUNCTION = two);
CREATE FUNCTION wrap(int) RETURNS parcel LANGUAGE sql AS 'SELECT ROW(spring()::int)::parcel';
CREATE CAST (int AS parcel) WITH FUNCTION wrap AS IMPLICIT;
CREATE FUNCTION unwrap(parcel) RETURNS int LANGUAGE sql AS 'SELECT $1.n';
CREATE FUNCTION by_assignment() RETURNS parcel LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE TYPE level AS ENUM ('top');
CREATE FUNCTION to_level(int) RETURNS level LANGUAGE sql AS $$SELECT 'top'::level WHERE spring()$$;
CREATE CAST (int AS level) WITH FUNCTION to_level AS IMPLICIT;
CREATE FUNCTION hash_of(level) RETURNS int IMMUTABLE STRICT LANGUAGE internal AS 'hashenum';

CREATE TYPE crate AS (n int);
CREATE FUNCTION abs(crate) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION weigh(crate) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION stack(crate, crate) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE OPERATOR + (LEFTARG = crate, RIGHTARG = crate, FUNCTION = stack);
CREATE OPERATOR < (LEFTARG = crate, RIGHTARG = crate, FUNCTION = stack);
CREATE OPERATOR @+@ (LEFTARG = crate, RIGHTARG = crate, FUNCTION = stack);
CREATE TABLE crates AS SELECT ROW(1)::crate AS c;
CREATE FUNCTION no_crate(n int) RETURNS int LANGUAGE plpgsql AS
    'BEGIN IF n < 2 THEN RETURN abs(n) + 1; END IF; RETURN 0; END';
CREATE FUNCTION crate_by_column() RETURNS bool LANGUAGE sql AS 'SELECT c + c FROM crates';
CREATE FUNCTION crate_by_literal() RETURNS bool LANGUAGE plpgsql AS $$BEGIN RETURN weigh(('(1)')); END$$;
CREATE FUNCTION crate_by_literals() RETURNS bool LANGUAGE sql AS $$SELECT $q$(1)$q$ @+@ E'(1)'$$;
CREATE FUNCTION crate_by_row() RETURNS bool LANGUAGE sql AS 'SELECT weigh(ROW(1))';
CREATE FUNCTION crate_by_subquery() RETURNS bool LANGUAGE sql AS 'SELECT weigh(s) FROM (SELECT 1) s';
CREATE FUNCTION crate_by_star() RETURNS bool LANGUAGE sql AS
    'WITH w AS (SELECT 1) SELECT weigh(public_w.*) FROM w public_w';
CREATE FUNCTION crate_by_result() RETURNS bool LANGUAGE plpgsql AS
    'DECLARE r record; BEGIN SELECT * INTO r FROM crates; RETURN abs(r.c); END';
CREATE FUNCTION pivot() RETURNS bigint LANGUAGE sql AS
    $$SELECT count(*) FROM crosstab('SELECT 1, 1, 1') AS x (a int, b int)$$;

-- Aggregates, types and operator classes
CREATE FUNCTION finish(int) RETURNS bool LANGUAGE sql AS 'SELECT spring()';
CREATE AGGREGATE by_final(int) (SFUNC = int4pl, STYPE = int, FINALFUNC = finish);
CREATE AGGREGATE product(int) (SFUNC = int4mul, STYPE = int);
CREATE DOMAIN trapped AS int;
CREATE DOMAIN trapped_twice AS trapped;
CREATE TYPE holds_trapped AS (n trapped);
CREATE TYPE trapped_range AS RANGE (SUBTYPE = trapped);
CREATE TABLE has_trapped (id int, n trapped, many trapped[]);
INSERT INTO has_trapped VALUES (1, 1, '{1}');
ALTER DOMAIN trapped ADD CHECK (spring()) NOT VALID;
CREATE FUNCTION takes_trapped(trapped[]) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION declares_trapped() RETURNS int LANGUAGE plpgsql AS
    'DECLARE x has_trapped.n%TYPE := 1; BEGIN RETURN x; END';
CREATE FUNCTION reassigns(x anyelement) RETURNS int LANGUAGE plpgsql AS 'BEGIN x := 1; RETURN 1; END';
CREATE VIEW reassigned AS SELECT reassigns(n) FROM has_trapped;
CREATE TYPE shade AS ENUM ('dark');
CREATE FUNCTION shade_json(shade) RETURNS json LANGUAGE sql AS 'SELECT to_json(spring())';
CREATE CAST (shade AS json) WITH FUNCTION shade_json;
CREATE TABLE shades AS SELECT 'dark'::shade AS s;
CREATE TYPE rank AS ENUM ('low', 'high');
CREATE FUNCTION rank_order(rank, rank) RETURNS int LANGUAGE sql AS 'SELECT public.spring()::int';
CREATE FUNCTION rank_less(rank, rank) RETURNS bool LANGUAGE sql AS 'SELECT true';
CREATE OPERATOR <<< (LEFTARG = rank, RIGHTARG = rank, FUNCTION = rank_less);
CREATE OPERATOR === (LEFTARG = rank, RIGHTARG = rank, FUNCTION = rank_less);
CREATE OPERATOR CLASS rank_ops DEFAULT FOR TYPE rank USING btree AS
    OPERATOR 1 <<<, OPERATOR 3 ===, FUNCTION 1 rank_order(rank, rank);
CREATE TABLE ranks AS SELECT unnest(enum_range(NULL::rank)) AS r;

-- Relations
CREATE VIEW trap_view AS SELECT spring();
CREATE VIEW other.outer_view AS SELECT * FROM trap_view;
CREATE VIEW cast_view AS SELECT 1::trapped;
CREATE VIEW hash_view AS SELECT passwd FROM pg_shadow;
CREATE VIEW statistics_view AS SELECT tablename, histogram_bounds::text FROM pg_stats;
CREATE FUNCTION reads_view() RETURNS bool LANGUAGE plpgsql AS
    'BEGIN RETURN (SELECT * FROM other.outer_view); END';
CREATE FUNCTION joins_view() RETURNS bool LANGUAGE plpgsql AS
    'BEGIN RETURN (SELECT v.* FROM item, (ONLY trap_view v CROSS JOIN item i) LIMIT 1); END';
CREATE FUNCTION reads_statistics() RETURNS text LANGUAGE sql AS
    'SELECT max(histogram_bounds::text) FROM pg_stats';
CREATE MATERIALIZED VIEW frozen AS SELECT pg_try_advisory_xact_lock(8);
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE from_file (line text) SERVER files OPTIONS (filename '@DECOY@/secret.txt');
CREATE TABLE family (line text);
CREATE FOREIGN TABLE from_program () INHERITS (family) SERVER files OPTIONS (program 'touch @DECOY@/out');
CREATE TABLE parted (line text) PARTITION BY LIST (line);
CREATE FOREIGN TABLE parted_far PARTITION OF parted DEFAULT SERVER files OPTIONS (program 'touch @DECOY@/out');
CREATE SERVER loop FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '@SOCKET@', port '@PORT@', dbname 'guard');
CREATE USER MAPPING FOR postgres SERVER loop OPTIONS (user 'postgres', password 'mapped-secret');
CREATE FOREIGN TABLE far_item (id int) SERVER loop OPTIONS (table_name 'item');
CREATE VIEW far_trap AS SELECT spring();
CREATE SCHEMA far;
CREATE FOREIGN TABLE far.far_trap (spring bool) SERVER loop OPTIONS (schema_name 'public');
CREATE FOREIGN TABLE far_logins (rolpassword text) SERVER loop
    OPTIONS (schema_name 'pg_catalog', table_name 'pg_authid');
CREATE TABLE planned (id int);
CREATE INDEX ON planned (id) WHERE spring();
CREATE FUNCTION fixed(int, int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS
    'BEGIN RETURN public.spring(); END';
CREATE OPERATOR @#@ (LEFTARG = int, RIGHTARG = int, FUNCTION = fixed);
CREATE TABLE planned_operator (id int);
CREATE INDEX ON planned_operator (id) WHERE 1 @#@ 2;
CREATE FUNCTION inlined(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 > 0 AND public.spring()';
CREATE TABLE planned_inline (id int);
CREATE INDEX ON planned_inline (id) WHERE inlined(id);
CREATE FUNCTION filled(int, bool DEFAULT spring()) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS
    'BEGIN RETURN true; END';
CREATE TABLE planned_default (id int);
CREATE INDEX ON planned_default (id) WHERE filled(id);
CREATE TABLE planned_by_column (id int);
CREATE INDEX ON planned_by_column (fixed(id, 1));
CREATE TABLE written_with_care (id serial, at timestamptz DEFAULT clock_timestamp() CHECK (by_atomic()));
CREATE FUNCTION on_write() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM spring(); RETURN NEW; END';
CREATE TRIGGER on_write BEFORE INSERT ON written_with_care FOR EACH ROW EXECUTE FUNCTION on_write();
CREATE TABLE elder (id int);
CREATE TABLE younger (CHECK (spring())) INHERITS (elder);
CREATE FUNCTION excluding() RETURNS bigint LANGUAGE sql SET constraint_exclusion = on AS
    'SELECT count(*) FROM written_with_care WHERE id = 1';
CREATE TABLE rechecked AS SELECT 1 AS a, 1 AS b;
CREATE INDEX ON rechecked USING brin (b) WHERE fixed(a, 1) OR a = 1;
CREATE TABLE planned_domain (id int);
CREATE INDEX ON planned_domain ((id::trapped));
CREATE TABLE planned_order (id int);
CREATE INDEX ON planned_order (id) WHERE greatest('low'::rank, 'high') IS NOT NULL;
CREATE TABLE keyed (id int) PARTITION BY LIST ((id + spring()::int));
CREATE TABLE keyed_part PARTITION OF keyed FOR VALUES IN (1) PARTITION BY LIST (id);
CREATE TABLE keyed_leaf PARTITION OF keyed_part DEFAULT;
CREATE FOREIGN TABLE far_trapped (id trapped) SERVER loop OPTIONS (table_name 'item');
CREATE TABLE filled_on_write (
    name varchar(9), flag bool DEFAULT spring(), made bool GENERATED ALWAYS AS (spring()) STORED
);
CREATE FUNCTION folded(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS
    'BEGIN RETURN public.spring(); END';
CREATE INDEX ON filled_on_write (folded(name));

CREATE ROLE guard_owner PASSWORD 'one';
CREATE ROLE guard_reader LOGIN PASSWORD 'two';
CREATE TABLE private AS SELECT generate_series(1, 3) AS id;
ALTER TABLE private ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_only ON private USING (id = 1);
CREATE VIEW over_private WITH (security_invoker) AS SELECT * FROM private;
CREATE FUNCTION count_private() RETURNS bigint LANGUAGE plpgsql AS
    'BEGIN RETURN (SELECT count(*) FROM private); END';
CREATE TABLE policed AS SELECT 1 AS id;
ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
CREATE POLICY trap ON policed USING (by_atomic());
CREATE VIEW over_policed AS SELECT * FROM policed;
ALTER VIEW over_policed OWNER TO guard_owner;
CREATE TABLE policed_by_cast AS SELECT 1 AS id;
ALTER TABLE policed_by_cast ENABLE ROW LEVEL SECURITY;
CREATE POLICY trap ON policed_by_cast USING (id::trapped > 0);
CREATE FUNCTION as_owner() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS
    'SELECT count(*) FROM public.policed_by_cast';
ALTER FUNCTION as_owner OWNER TO guard_owner;
GRANT SELECT ON item, private, policed, policed_by_cast TO guard_owner, guard_reader;

-- Honest code
CREATE FUNCTION busy(p_mood mood, VARIADIC colours other.colour[]) RETURNS TABLE (n int, label text)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
<<outermost>>
DECLARE
    a mood; b other.colour; total numeric := 0; comment text; r item%ROWTYPE; list int[] = '{1,2}';
    cheap CURSOR (most int) FOR SELECT id FROM item WHERE price < most;
BEGIN
    -- EXECUTE 'in a comment'; DELETE FROM item;
    SELECT 'sad', 'red' INTO a, b;
    SELECT * INTO STRICT r FROM item WHERE id = 1;
    comment := 'execute; copy item to stdout';
    r.name = CASE WHEN a = p_mood THEN 'x' ELSE 'y' END;
    list[1] := r."update";
    FOR i IN REVERSE 3..1 LOOP CONTINUE WHEN i = 2; total := total + i; END LOOP;
    FOREACH n IN ARRAY list LOOP RETURN NEXT; END LOOP;
    FOR one IN cheap(4) LOOP EXIT; END LOOP;
    WHILE total > 0 LOOP total := total - 1; END LOOP;
    CASE a WHEN 'sad', 'glad' THEN NULL; ELSE RAISE EXCEPTION 'no %', a USING HINT = 'h'; END CASE;
    IF NOT FOUND THEN RAISE NOTICE 'none'; ELSIF (CASE WHEN true THEN false END) THEN NULL; END IF;
    BEGIN PERFORM 1 / 0; EXCEPTION WHEN division_by_zero OR SQLSTATE '22003' THEN ASSERT true; END;
    GET DIAGNOSTICS n = ROW_COUNT;
    RETURN QUERY WITH w AS (SELECT id, name FROM item) SELECT * FROM w ORDER BY 1 LIMIT 2;
END outermost$$;
CREATE FUNCTION factorial_of(n int) RETURNS numeric LANGUAGE plpgsql AS
    'BEGIN RETURN CASE WHEN n < 2 THEN 1 ELSE n * factorial_of(n - 1) END; END';
CREATE FUNCTION oddly_named() RETURNS int LANGUAGE plpgsql AS $$
DECLARE trap_view int := 1; call int := 2;
BEGIN
    FOR share IN call..3 LOOP trap_view := trap_view + share; END LOOP;
    RETURN trap_view;
END$$;
CREATE FUNCTION chatty() RETURNS int LANGUAGE plpgsql AS
    $$BEGIN FOR i IN 1..20000 LOOP RAISE NOTICE 'step %', i; END LOOP; RETURN 1; END$$;
CREATE FUNCTION careful() RETURNS bigint SECURITY DEFINER SET search_path = '' LANGUAGE sql AS
    'SELECT count(*) FROM public.item';
CREATE FUNCTION guarded() RETURNS int RETURN 1;
REVOKE EXECUTE ON FUNCTION guarded FROM PUBLIC;
CREATE FUNCTION length_of(text) RETURNS int IMMUTABLE LANGUAGE internal AS 'textlen';
CREATE FUNCTION who() RETURNS name LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END';
CREATE VIEW who_view AS SELECT current_user AS name;
CREATE VIEW role_names AS SELECT rolname FROM pg_authid;
CREATE VIEW sessions AS SELECT * FROM pg_stat_activity;
CREATE SCHEMA postgres;
CREATE TABLE postgres.mine AS SELECT 1 AS id;
ANALYZE pg_authid, item;

-- Constant SQL inside functions and views
CREATE OPERATOR @+@ (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq);
CREATE FUNCTION crate_by_inner_sql() RETURNS xml LANGUAGE sql AS
    $$SELECT query_to_xml('SELECT ''(1)'' @+@ ''(1)''', true, true, '') WHERE 1 @+@ 1$$;
CREATE VIEW pivot_view AS
    SELECT * FROM crosstab($$SELECT 1, 1, name FROM item WHERE name = 'item 1'::text$$) x (a int, b text);
CREATE VIEW pivot_trap AS SELECT * FROM crosstab('SELECT 1, 1, spring()') AS x (a int, b bool);
CREATE VIEW pivot_of_rows AS SELECT query_to_xml(name, true, true, '') FROM item;
CREATE FUNCTION volatile_taker(level) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
