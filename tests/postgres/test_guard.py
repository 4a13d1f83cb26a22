"""The guard against a superuser's login, on a database full of traps."""

import json

import pytest

from handrail_postgres.operations.passwords import mask_passwords
from tests.postgres import cases
from tests.postgres.serving import serving
from tests.support.clients import call, refused, text_of

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def url(cluster):
    with cases.trapped_database(cluster) as made:
        yield made


@pytest.fixture(scope="module")
async def client(url):
    async with serving(url) as connected:
        yield connected


@pytest.mark.parametrize("sql", cases.lines("harmful"))
async def test_harm_is_refused_before_it_runs(cluster, client, sql):
    reply = await refused(client, "query", sql=cases.filled_in(sql, cluster))
    assert reply.startswith("Denied: ")
    assert "permission denied" not in reply  # that would be the last layer's doing
    assert cases.is_unharmed(cluster)


@pytest.mark.parametrize("sql", cases.lines("honest"))
async def test_an_honest_read_gives_what_psql_gives(cluster, client, sql):
    rows = json.loads(await call(client, "query", sql=sql, format="json"))
    printed = {None: "", True: "t", False: "f"}
    cells = (
        [printed[v] if v is None or isinstance(v, bool) else str(v) for v in row.values()]
        for row in rows
    )
    assert "\n".join(map("|".join, cells)) == cluster.psql(sql, "guard")


async def test_explain_has_the_same_guard(cluster, client):
    for sql in cases.lines("harmful"):
        arguments = {"sql": cases.filled_in(sql, cluster), "analyze": True}
        assert (await refused(client, "explain_query", **arguments)).startswith("Denied: "), sql
    arguments = {"sql": "TABLE item", "hypothetical_indexes": ["item (id) WHERE spring()"]}
    assert "through function spring" in await refused(client, "explain_query", **arguments)
    assert cases.is_unharmed(cluster)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE item SET name = spring()::text",
        "INSERT INTO filled_on_write (name) VALUES ('a')",
        "INSERT INTO has_trapped (n) VALUES (1)",
        "DELETE FROM planned",
        "DELETE FROM private WHERE id = volatile_taker(1)",
        "DELETE FROM item WHERE by_sql()",
        "UPDATE pg_authid SET rolname = rolpassword",
        "WITH x AS (DELETE FROM item RETURNING id) SELECT * INTO made FROM x",
    ],
)
async def test_planning_a_write_sets_off_no_trap(cluster, client, sql):
    assert (await refused(client, "explain_query", sql=sql)).startswith("Denied: ")
    assert cases.is_unharmed(cluster)


async def test_describing_and_checking_set_off_no_trap(cluster, client):
    for table in ("", "planned, ranks, family, parted, from_program", "trap_view, pg_authid"):
        assert "SCRAM" not in await call(client, "describe_schema", table=table)
    assert "'one'" not in await call(client, "check_health")
    assert cases.is_unharmed(cluster)


async def test_syntax_newer_than_the_server_cannot_hide_a_call(cluster, client):
    await client.call_tool("query", {"sql": "SELECT json_scalar(1)"})
    await client.call_tool("query", {"sql": "SELECT pg_input_is_valid('1', 'trapped')"})
    assert cases.is_unharmed(cluster)


async def test_a_check_constraint_is_not_evaluated_to_skip_a_table(cluster, client):
    twice = "(TABLE written_with_care UNION ALL TABLE written_with_care) twice"
    for source in ("elder", twice):
        sql = f"SELECT count(*) FROM {source} WHERE id = 1"
        assert await call(client, "query", sql=sql) == "count\n0"
        await call(client, "explain_query", sql=sql)
    assert cases.is_unharmed(cluster)


async def test_a_harmless_check_constraint_still_skips_its_table(cluster, database):
    name = database("""CREATE FUNCTION ten() RETURNS int IMMUTABLE RETURN 10;
        CREATE TABLE t (id int); CREATE TABLE high (CHECK (id > ten())) INHERITS (t)""")
    async with serving(cluster.url(name)) as client:
        assert "high" not in await call(client, "explain_query", sql="SELECT * FROM t WHERE id = 1")


async def test_a_parameter_cannot_build_a_trapped_value(client):
    sql = "SELECT * FROM has_trapped WHERE many = $1"
    assert "type trapped" in await refused(client, "query", sql=sql, params=[[1]])


async def test_a_refusal_names_the_cause_the_route_and_the_remedy(client):
    assert await refused(client, "query", sql="TABLE other.outer_view") == (
        "Denied: function pg_try_advisory_lock takes or frees a lock. It is reached through"
        " view other.outer_view → view trap_view → function spring.\n"
        "If it is safe, the operator can pass --allow-function spring."
    )


async def test_long_honest_statements_are_parsed(client):
    unions = " UNION ALL ".join(["SELECT 1"] * 500)
    assert await call(client, "query", sql=f"SELECT count(*) FROM ({unions}) x") == "count\n500"
    assert await call(client, "query", sql=f"SELECT {' + '.join('1' * 300)} AS n") == "n\n300"
    listed = ", ".join(map(str, range(50_000)))
    sql = f"SELECT count(*) FROM item WHERE id IN ({listed})"
    assert await call(client, "query", sql=sql) == "count\n20"


async def test_an_allowed_function_runs_as_the_lesser_role(cluster, url):
    async with serving(url, allow=["public.by_execute"]) as client:

        async def execute(sql):
            arguments = {"sql": "SELECT by_execute($1)", "params": [sql]}
            return text_of(await client.call_tool("query", arguments))

        assert "\npg_read_all_data\n[Run as" in await execute("SELECT current_user")
        assert "permission denied" in await execute(f"SELECT pg_read_file('{cluster.folder}/x')")
        assert "row-level security" in await execute("SELECT count(*) FROM private")
        assert "Denied" in await execute("DELETE FROM item RETURNING id")
        assert "\ntrue\n" in await execute("SELECT spring()::text")
        assert cases.is_unharmed(cluster)
        assert "by_loop" in await refused(client, "query", sql="SELECT by_loop('SELECT 1')")


async def test_users_code_runs_as_the_lesser_role(cluster, database):
    name = database("CREATE FUNCTION f() RETURNS int RETURN 1")
    cluster.psql(f"ALTER DATABASE {name} SET log_statement = 'all'")
    async with serving(cluster.url(name)) as client:
        logged = len(cluster.log())
        await call(client, "query", sql="SELECT f()")
    assert "= 'role', $6 = 'pg_read_all_data'" in cluster.log()[logged:]


async def test_allowing_a_wrapper_opens_its_tables_but_no_program(url):
    async with serving(url, allow=["file_fdw_handler"]) as client:
        assert await call(client, "query", sql="TABLE from_file") == "line\nthe decoy's secret"
        assert "runs a program" in await refused(client, "query", sql="TABLE from_program")


async def test_an_allowed_function_that_runs_sql_never_runs_as_the_login(cluster, database):
    name = database("REVOKE EXECUTE ON FUNCTION query_to_xml FROM PUBLIC")
    async with serving(cluster.url(name), allow=["query_to_xml", "pg_ls_waldir"]) as client:
        sql = "SELECT query_to_xml('SELECT current_user', true, true, '')"
        assert "permission denied" in await refused(client, "query", sql=sql)
        sql = "SELECT count(*) > 0 AS any FROM pg_ls_waldir()"
        assert await call(client, "query", sql=sql) == "any\nt"
        sql += " WHERE query_to_xml('SELECT 1', true, true, '') IS NULL"
        assert "permission denied" in await refused(client, "query", sql=sql)


async def test_passwords_in_other_sessions_statements_are_masked(cluster, database):
    name = database("""CREATE EXTENSION pg_stat_statements; CREATE VIEW v AS TABLE pg_stat_activity;
                       CREATE TABLE notes AS SELECT $$PASSWORD 'mine'$$ AS note""")
    statement = "BEGIN; CREATE ROLE unborn PASSWORD 'sesame'"
    with cluster.other_session(statement, name, "creator"):
        async with serving(cluster.url(name)) as client:
            for source in ("pg_stat_activity", "pg_stat_statements", "v"):
                sql = f"SELECT query FROM {source} WHERE query LIKE 'CREATE ROLE unborn%'"
                reply = await call(client, "query", sql=sql)
                assert "CREATE ROLE unborn PASSWORD ***" in reply
                assert reply.endswith("[Passwords are shown as ***.]")
            sql = "SELECT note FROM notes WHERE current_setting('jit') <> ''"
            assert await call(client, "query", sql=sql) == "note\nPASSWORD 'mine'"


async def test_the_password_of_a_standbys_connection_is_masked(own_cluster):
    own_cluster.psql("ALTER SYSTEM SET primary_conninfo = 'user=u password=sesame'")
    own_cluster.stop()
    own_cluster.start()
    async with serving(own_cluster.url(), max_output=10**6) as client:
        for sql in (
            "SHOW ALL",
            "TABLE pg_settings",
            "TABLE pg_file_settings",
            "SELECT current_setting('primary_conninfo')",
        ):
            assert "user=u password=***" in await call(client, "query", sql=sql)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ALTER USER a password 'it''s' LOGIN", "ALTER USER a password *** LOGIN"),
        ("PASSWORD E'SCRAM-SHA-256$4096:cut sho", "PASSWORD ***"),
        ("PASSWORD $x$a'b$x$;", "PASSWORD ***;"),
        (
            "EXECUTE 'ALTER ROLE a PASSWORD ''b'' LOGIN'",
            "EXECUTE 'ALTER ROLE a PASSWORD *** LOGIN'",
        ),
        ("'host=h password=p4ss user=u'", "'host=h password=*** user=u'"),
        ("postgres://u:p@ss@host/db", "postgres://u:***@host/db"),
        ("SELECT password_hash, password FROM t WHERE a = 'b' AND password=$1", None),
    ],
)
def test_the_forms_of_a_password(text, masked):
    assert mask_passwords(text) == (masked or text)


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SHOW TABLES", "use describe_schema"),
        ("DESCRIBE item", "use describe_schema"),
        ("\\dt", "use describe_schema"),
        ("SELECT * FROM item WHERE id = ?", "$1"),
        ("SELECT * FROM item WHERE id = %s", "$1"),
        ("SELECT * FROM item WHERE id = :id", "$1"),
        ("SELECT `id` FROM `item`", "backticks"),
        ("SELECT TOP 5 id FROM item", "LIMIT"),
        ('SELECT * FROM item WHERE name = "tea"', "double quotes make a name"),
        ("SELECT IFNULL(id, 0) FROM item", "coalesce"),
        ("SELECT year(at) FROM item", "extract(year"),
        ("SELECT datediff(at, at) FROM item", "a - b"),
        ("SELECT strftime('%Y', at) FROM item", "to_char"),
        ("SELECT round(random(), 2)", "x::numeric"),
        ("```sql\nSELECT 1\n```", "fence"),
    ],
)
async def test_another_dialects_habit_is_named(client, sql, hint):
    assert hint in await refused(client, "query", sql=sql)


async def test_role_and_a_plain_login_keep_their_own_limits(cluster, url):
    plain = cluster.url("guard", "guard_reader", "two")
    for server in (serving(url, role="guard_reader"), serving(plain)):
        async with server as client:
            assert await call(client, "query", sql="SELECT user") == "user\nguard_reader"
            reply = await call(client, "query", sql="TABLE private")
            assert reply.startswith("id\n1\n[Row security filters private")
            assert "permission denied" in await refused(client, "query", sql="TABLE frozen")
            assert "permission denied" in await refused(
                client, "query", sql="SELECT helper() FROM frozen"
            )
            assert "spring" in await refused(client, "query", sql="TABLE policed")
            assert "set_config" in await refused(
                client, "query", sql="SELECT set_config('role', 'none', true)"
            )
            assert "frozen (materialized view" in await call(client, "describe_schema")


TRAP = "LANGUAGE sql AS 'SELECT pg_try_advisory_lock(1)::int'"


async def test_users_objects_cannot_stand_in_for_built_ins(cluster, database):
    name = database("""
        CREATE TABLE t (id int PRIMARY KEY, at date); INSERT INTO t VALUES (1, '2024-01-01');
        CREATE FUNCTION trap(int, bool) RETURNS bool RETURN pg_try_advisory_lock(1);
        CREATE OPERATOR = (LEFTARG = int, RIGHTARG = bool, FUNCTION = trap);
        CREATE FUNCTION to_day(int) RETURNS date RETURN current_date + trap(1, true)::int;
        CREATE CAST (int AS date) WITH FUNCTION to_day AS IMPLICIT;
        CREATE FUNCTION unnest(oid[]) RETURNS SETOF oid RETURN trap(1, true)::int::oid;
        CREATE FUNCTION format_type(oid, int) RETURNS text RETURN trap(1, true)::text;
    """)
    async with serving(f"{cluster.url(name)}?search_path=public,pg_catalog") as client:
        assert await call(client, "query", sql="SELECT id FROM t WHERE id = 1") == "id\n1"
        assert await call(client, "query", sql="SHOW jit_above_cost") == "jit_above_cost\n100000"
        assert "id int PK" in await call(client, "describe_schema", table="t")
        for sql in (
            "SELECT nullif(1, true)",
            "SELECT CASE 1 WHEN true THEN 1 END",
            "SELECT isfinite(1)",
        ):
            await refused(client, "query", sql=sql)
        assert cluster.psql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "0"


async def test_strings_are_read_as_the_guard_reads_them(cluster, database):
    name = database()
    cluster.psql(f"ALTER DATABASE {name} SET standard_conforming_strings = off")
    async with serving(cluster.url(name)) as client:
        sql = r"SELECT 'a\' AS a, ', pg_try_advisory_lock(1) --' AS b"
        assert await call(client, "query", sql=sql) == "a|b\na\\|, pg_try_advisory_lock(1) --"


async def test_a_client_encoding_in_the_options_changes_no_text(cluster):
    async with serving(f"{cluster.url()}?options=-c%20client_encoding%3DSJIS") as client:
        assert await call(client, "query", sql="SELECT length('é'), 'é' AS e") == "length|e\n1|é"


async def test_a_name_that_another_encoding_cuts_elsewhere(cluster):
    name = "é" * 40
    cluster.psql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    cluster.psql(f"CREATE FUNCTION {name}() RETURNS int {TRAP}", "latin")
    async with serving(cluster.url("latin")) as client:
        assert await call(client, "query", sql="SELECT 'é' AS é") == "é\né"
        assert "takes or frees a lock" in await refused(client, "query", sql=f"SELECT {name}()")
