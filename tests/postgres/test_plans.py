import pytest

from tests.postgres.serving import serving
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

OBJECTS = r"""
CREATE SCHEMA logs;
CREATE TABLE logs.events AS SELECT n AS id, n % 100 AS a, n % 100 AS b
FROM generate_series(1, 20000) n;
CREATE TABLE parted (id int) PARTITION BY LIST (id);
SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES IN (%1$s)', n)
FROM generate_series(1, 30) n \gexec
ANALYZE;
"""
BY_ID = "SELECT * FROM logs.events WHERE id = $1"


@pytest.fixture(scope="module")
async def client(cluster):
    async with serving(cluster.create("plans", OBJECTS)) as connected:
        yield connected


async def test_a_plan_runs_nothing_unless_asked(client):
    reply = await call(client, "explain_query", sql="EXPLAIN ANALYZE SELECT pg_sleep(600)")
    assert reply.startswith("Estimated cost 0; not run")


async def test_the_costly_node_and_the_bad_estimate_are_named(client):
    slow = "(a > 1 OR pg_sleep(0.001) IS NOT NULL)"
    sql = f"SELECT count(*) FROM logs.events WHERE a = 1 AND b = 1 AND {slow}"
    reply = await call(client, "explain_query", sql=sql, analyze=True)
    assert "Costliest: #2 Seq Scan on events" in reply
    assert "#2 Seq Scan on events expected 2 rows, got 200" in reply
    assert "Rows Removed by Filter: 19800" in reply


async def test_a_node_that_runs_for_each_row_bears_its_cost(client):
    sql = "SELECT (SELECT count(*) FROM logs.events i WHERE i.a = o.id) FROM logs.events o"
    assert "Costliest: #3 Seq Scan on events i 100%" in await call(client, "explain_query", sql=sql)
    sql = """SELECT * FROM logs.events o,
             LATERAL (SELECT id FROM logs.events i WHERE i.id = o.id OFFSET 0) found WHERE a = 1"""
    reply = await call(client, "explain_query", sql=sql)
    assert "Costliest: #3 Seq Scan on events i" in reply


async def test_a_scan_that_a_limit_stops_is_no_bad_estimate(client):
    reply = await call(client, "explain_query", sql="TABLE logs.events LIMIT 1", analyze=True)
    assert "rows=20000 actual=1" in reply
    assert "Bad estimates" not in reply


async def test_many_partitions_are_folded(client):
    assert "[18 cheaper nodes" in await call(client, "explain_query", sql="TABLE parted")


async def test_an_error_points_into_the_callers_text(client):
    assert "position 8, line 1: SELECT ▶x" in await refused(client, "explain_query", sql="SELECT x")
    assert "no plan" in await refused(client, "explain_query", sql="SHOW ALL")


async def test_hypothetical_indexes(cluster, client):
    indexes = ["CREATE INDEX ON logs.events (id)", "logs.events (b)"]
    arguments = {"sql": BY_ID, "params": [7], "hypothetical_indexes": indexes}
    assert "CREATE EXTENSION hypopg" in await refused(client, "explain_query", **arguments)
    assert "Leave out analyze" in await refused(client, "explain_query", **arguments, analyze=True)
    if not cluster.psql("SELECT 1 FROM pg_available_extensions WHERE name = 'hypopg'"):
        assert not cluster.binaries.is_relative_to("/usr/lib/postgresql"), "Install HypoPG."
        return  # only Debian packages it

    cluster.psql("CREATE EXTENSION hypopg SCHEMA logs", "plans")
    reply = await call(client, "explain_query", **arguments)
    assert "index used (~" in reply
    assert "not used" in reply
    assert "Index Scan" in reply
    for wrong in ("logs.events (none)", "logs.events (id); DROP TABLE parted"):
        await refused(
            client, "explain_query", **arguments | {"hypothetical_indexes": [indexes[0], wrong]}
        )
    assert "Seq Scan" in await call(client, "explain_query", sql=BY_ID, params=[7])


async def test_a_generic_plan(client):
    reply = await call(client, "explain_query", sql=BY_ID)
    assert "Filter: (id = $1)" in reply
    assert "generic plan" in reply
    assert "Give params" in await refused(client, "explain_query", sql=BY_ID, analyze=True)
    reply = await call(client, "explain_query", sql="SELECT * FROM parted WHERE id = $1;")
    assert "Seq Scan on part_" in reply
    assert "All partitions are shown" in reply
    left = "SELECT count(*) FROM pg_prepared_statements WHERE name ~ 'handrail_plan'"
    assert await call(client, "query", sql=left) == "count\n0"


@pytest.mark.parametrize(
    ("columns", "guessed"),
    [
        ("sum(CASE WHEN a > $1 THEN $2 ELSE $3 END)", "$2::int"),
        ("count($1), sum($2)", "$2::int, $1::text"),
        ("$1 + $2, generate_series($3, $4)", "$2::int, $3::int"),
        ("jsonb_build_object($1, a, $2, b)", "$1::text, $2::text"),
    ],
)
async def test_a_parameter_with_no_type_gets_a_guess_that_is_named(client, columns, guessed):
    reply = await call(client, "explain_query", sql=f"SELECT {columns} FROM logs.events")
    assert reply.endswith(f"These types were guessed: {guessed}.]")


@pytest.mark.parametrize(
    ("sql", "node"),
    [
        ("UPDATE t SET n = n + 1 WHERE id = $1", "Update on t"),
        ("EXPLAIN ANALYZE DELETE FROM t", "Delete on t"),
        ("INSERT INTO t (n) VALUES (nextval('t_id_seq')) ON CONFLICT DO NOTHING", "Insert on t"),
        ("WITH gone AS (DELETE FROM t RETURNING id) TABLE gone", "Delete on t"),
        ("MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE", "Merge"),
        ("SELECT * FROM t FOR UPDATE SKIP LOCKED", "LockRows"),
    ],
)
async def test_a_write_is_planned_and_never_run(cluster, database, sql, node):
    name = database("CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (1)")
    async with serving(cluster.url(name)) as client:
        assert node in await call(client, "explain_query", sql=sql)
        assert "Denied" in await refused(client, "explain_query", sql=sql, analyze=True)
    async with serving(cluster.url(name), role="pg_read_all_data") as client:
        assert "A SELECT with the same" in await refused(client, "explain_query", sql=sql)
    assert cluster.psql("SELECT *, (SELECT last_value FROM t_id_seq) FROM t", name) == "1|1|1"


async def test_settings_hold_for_one_call(client):
    sql = "SELECT * FROM logs.events a JOIN logs.events b USING (id)"
    settings = {"enable_hashjoin": False, "work_mem": "64MB"}
    assert "Hash Join" not in await call(client, "explain_query", sql=sql, settings=settings)
    assert "Hash Join" in await call(client, "explain_query", sql=sql)
    sql = "SELECT timestamptz '2025-01-01' AS t"
    tokyo = await call(client, "query", sql=sql, settings={"TimeZone": "Asia/Tokyo"})
    assert tokyo == "t\n2025-01-01 00:00:00+09"
    assert await call(client, "query", sql=sql) == "t\n2025-01-01 00:00:00+00"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"role": "postgres"}, "cannot be changed"),
        ({"search_path": "logs"}, "cannot be changed"),
        ({"statement_timeout": 0}, "cannot be changed"),
        ({"constraint_exclusion": "on"}, "cannot be changed"),
        ({"work_mem": "9GB"}, "at most 1GB"),
        ({"timezone": "Mars"}, "invalid value"),
        ({"enable_typo": "off"}, "unrecognized"),
    ],
)
async def test_a_setting_that_is_unsafe_or_wrong(client, settings, expected):
    assert expected in await refused(client, "query", sql="SELECT 1", settings=settings)
