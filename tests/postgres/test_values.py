"""Values, parameters and the cap."""

import gc
import json
import re
import tracemalloc

import psutil
import pytest

from tests.postgres import cases
from tests.postgres.serving import serving
from tests.support.clients import call, executable, installed, refused
from tests.support.processes import on_pipes

pytestmark = pytest.mark.anyio

NUMBERS = "CREATE TABLE numbers AS SELECT n, md5(n::text) AS hash FROM generate_series(1, 5000) n"


@pytest.fixture(scope="module")
def url(cluster):
    return cluster.create("vals", cases.VALUE_TYPES + NUMBERS)


@pytest.fixture(scope="module")
async def client(url):
    async with serving(url) as connected:
        yield connected


async def test_each_value_reads_as_psql_prints_it(cluster, url):
    async with installed("postgres", url, env={"TZ": "Asia/Shanghai"}) as client:
        for expression in cases.lines("values"):
            sql = f"SELECT {expression} AS v"
            printed = cluster.psql(sql, "vals")
            assert cases.only_value(await call(client, "query", sql=sql)) == printed
            as_json = await call(client, "query", sql=sql, format="json")
            assert json.loads(as_json, parse_int=str, parse_float=str) == [{"v": printed}]


async def test_what_looks_alike_is_told_apart(client):
    sql = "SELECT NULL AS a, '' AS a, 'null'::jsonb AS a_2, 'NULL' AS b, 1 AS n, true AS t"
    assert await call(client, "query", sql=sql) == 'a|a|a_2|b|n|t\nNULL|""|null|"NULL"|1|t'
    assert json.loads(await call(client, "query", sql=sql, format="json")) == [
        {"a": None, "a_3": "", "a_2": "null", "b": "NULL", "n": 1, "t": True}
    ]


async def test_no_rows_and_no_columns(client):
    assert await call(client, "query", sql="SELECT 1 AS a WHERE false") == "a\n[0 rows]"
    assert await call(client, "query", sql="SELECT 1 WHERE false", format="json") == "[]"
    assert await call(client, "query", sql="SELECT", format="json") == "[{}]"


async def test_parameters_stay_values(client):
    sql = "SELECT $1::text, $2 + 1, $3::text[], $4::jsonb, $5::jsonb, $6::bool, $7::date, $8::int[]"
    params = ["'; DROP x", 41, ['a"b', None], [1, {"a": None}], {"é": 1}, True, None, [[1], [2]]]
    reply = await call(client, "query", sql=sql, params=params)
    assert reply.splitlines()[1] == (
        r"""'; DROP x|42|{"a\"b",NULL}|[1, {"a": null}]|{"é": 1}|t|NULL|{{1},{2}}"""
    )
    assert "takes 1 parameter," in await refused(client, "query", sql="SELECT $1")
    assert "integer" in await refused(client, "query", sql="SELECT $1::int", params=["x"])
    assert await call(client, "query", sql="SELECT $1::int AS n", params=[2.0]) == "n\n2"
    assert "= ANY" in await refused(client, "query", sql="SELECT 'a' IN ($1)", params=[["a", "b"]])


async def test_an_error_has_its_hint_and_position(client):
    assert await refused(client, "query", sql="SELECT 'é',\n  hsah FROM numbers") == (
        'Not found: column "hsah" does not exist\n'
        "At position 15, line 2: ▶hsah FROM numbers\n"
        'Perhaps you meant to reference the column "numbers.hash".'
    )
    assert "FORM ▶x" in await refused(client, "query", sql="SELECT 'é' FORM x")


async def test_an_unknown_name_gets_the_names_that_were_probably_meant(cluster, database):
    name = database("""
        CREATE TABLE customer (id int, "signedUp" date); CREATE TABLE "Orders" (n int);
        CREATE SCHEMA sales; CREATE TABLE sales.invoice (total int); CREATE TABLE sales.customer ()
    """)
    hints = {
        "TABLE customers": "Did you mean 'customer'?",
        "TABLE orders": 'Did you mean "Orders"?',
        "TABLE invoice": "Did you mean sales.invoice?",
        "TABLE public.invoice": "Did you mean sales.invoice?",
        "TABLE zebra": "describe_schema shows what there is.",
        "WITH w AS (TABLE sales.invoice) SELECT birthday FROM w, customer": (
            'In customer: id, "signedUp". In sales.invoice: total.'
        ),
    }
    async with serving(cluster.url(name)) as client:
        for sql, hint in hints.items():
            for tool in ("query", "explain_query"):
                assert (await refused(client, tool, sql=sql)).splitlines()[-1] == hint


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (" -- nothing", "no statement"),
        ("\\dt", "describe_schema"),
        ("SELECT 1\0; DROP TABLE numbers", "NUL"),
        pytest.param("SELECT " + "1+" * 100_000 + "1", "nests", id="long chain"),
        pytest.param("SELECT " + "(" * 100_000, "Invalid input", id="deep brackets"),
        pytest.param("SELECT 1" + " " * 1_000_000, "limited to", id="long text"),
        ("SELECT repeat('x', 20000000)", "one row holds more than 16 MB"),
        ("SELECT repeat('x', 5000000)::int", "invalid input syntax"),
        ("SELECT 1 / (n - 300) FROM numbers", "division by zero"),
    ],
)
async def test_bad_input_gets_a_clear_error(client, sql, expected):
    assert expected in await refused(client, "query", sql=sql)
    assert await call(client, "query", sql="\ufeffSELECT 1 AS n") == "n\n1"


@pytest.mark.parametrize(
    "sql",
    [
        "/* big */ SELECT n, hash FROM numbers ORDER BY n",
        "WITH x AS (SELECT * FROM numbers) SELECT n, max(hash) FROM x GROUP BY n ORDER BY n",
        "SELECT n, repeat(hash, CASE WHEN n > 4990 THEN 500 ELSE 0 END) FROM numbers ORDER BY n",
    ],
)
async def test_paging_returns_every_row_once(client, sql):
    seen, offset = [], 0
    while offset is not None:
        reply = await call(client, "query", sql=sql, offset=offset)
        assert len(reply.encode()) <= 30_000
        seen += map(int, re.findall(r"^(\d+)\|", reply, re.MULTILINE))
        following = re.search(r"there are more.*offset=(\d+)", reply)
        offset = int(following[1]) if following else None
    assert seen == list(range(1, 5001))


async def test_a_limit_says_whether_there_is_more(client):
    sql = "SELECT n FROM numbers WHERE n <= 3 ORDER BY n"
    assert await call(client, "query", sql=sql, limit=3) == "n\n1\n2\n3\n[3 rows]"
    assert "n\n1\n2\n[2 rows shown, cut at limit" in await call(client, "query", sql=sql, limit=2)
    assert "[2 rows shown" in await call(client, "query", sql=f"{sql} LIMIT 9", limit=2)
    assert "[2 rows shown" in await call(client, "query", sql="SHOW ALL", limit=2, offset=1)


async def test_capped_json_is_still_json(client):
    result = await client.call_tool("query", {"sql": "TABLE numbers", "format": "json"})
    rows, note = (block.text for block in result.content)
    assert f"offset={len(json.loads(rows))}." in note


async def test_a_long_value_is_cut_and_says_how_to_read_on(client):
    reply = await call(client, "query", sql="SELECT repeat('é', 3000000) AS body, 7 AS id")
    _, row, note = reply.splitlines()
    assert row.endswith("é…|7")
    assert f"body has 3,000,000. Read on with substr(column::text, {row.count('é') + 1})" in note


async def test_a_header_longer_than_a_reply_cuts_no_value(client):
    sql = "SELECT " + ", ".join(f"{n + 1000} AS a_long_column_name_{n}" for n in range(1600))
    start = await call(client, "query", sql=sql)
    rest = await call(client, "query", sql=sql, resume_at=re.search(r"resume_at=(\d+)", start)[1])
    assert rest.endswith("|2598|2599")


async def test_an_aggregate_may_run_in_parallel(cluster, url):
    cheap = "parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"
    options = "+".join(f"-c+{name}=0" for name in cheap) + "+-c+parallel_leader_participation=off"
    cluster.psql(
        "CREATE FUNCTION worker() RETURNS int PARALLEL SAFE LANGUAGE plpgsql AS"
        " 'BEGIN RETURN pg_backend_pid(); END'",
        "vals",
    )
    async with serving(f"{url}?options={options}") as client:
        leader = await call(client, "query", sql="SELECT worker() AS pid")
        assert await call(client, "query", sql="SELECT worker() AS pid") == leader
        for sql in (
            "SELECT max(worker())::int AS pid FROM numbers",
            "SELECT round(avg(worker())) AS pid FROM numbers",
            "WITH w AS (SELECT max(worker()) AS pid FROM numbers) TABLE w",
        ):
            assert await call(client, "query", sql=sql) != leader


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT generate_series(1, 2000000), 'some text'",
        "SELECT n FROM generate_series(1, 1000000) n GROUP BY n",
        "SELECT repeat('x', 1000000) FROM generate_series(1, 1000)",
        "SELECT repeat('x', (n > 3)::int * 50000000) FROM generate_series(1, 100) n LIMIT 50",
    ],
)
def test_memory_stays_flat_on_a_huge_result(url, sql):
    with on_pipes([executable("mcp-server-postgres"), url]) as wire:
        (block,) = wire.call("query", sql=sql)["content"]
        assert "there are more" in block["text"]
        assert psutil.Process(wire.process.pid).memory_info().rss < 150e6
        assert not wire.call("query", sql="SELECT 1").get("isError")


async def test_an_error_keeps_no_later_reply_in_memory(client):
    gc.disable()  # the collector may be a long time coming
    tracemalloc.start()
    try:
        for _ in range(10):
            await refused(client, "query", sql="SELECT missing FROM numbers")
            await call(client, "query", sql="SELECT repeat('x', 4000000)")
        assert tracemalloc.get_traced_memory()[0] < 15e6
    finally:
        tracemalloc.stop()
        gc.enable()
