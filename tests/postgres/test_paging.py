"""A statement runs once, and its rows come in pages or as a file."""

import csv
import re

import psutil
import pytest

from handrail_core.testing import next_arguments, read_pages
from handrail_postgres.operations import kept, rows
from tests.postgres.serving import serving
from tests.support.clients import call, executable, over_http, refused
from tests.support.processes import listening, on_pipes

pytestmark = pytest.mark.anyio

EVENTS = """
CREATE EXTENSION pg_stat_statements;
CREATE TABLE events AS SELECT n AS id, n % 5 AS kind, md5(n::text) AS hash
FROM generate_series(1, 300000) n;
ANALYZE events;
"""
SHUFFLED = "SELECT id, hash FROM events WHERE id <= 3000 ORDER BY random()"
NEW_RUN = "new run of the statement"


@pytest.fixture(scope="module")
def url(cluster):
    return cluster.create("events", EVENTS)


@pytest.fixture
async def client(url, tmp_path):
    async with serving(url, output_dir=tmp_path / "out") as connected:
        yield connected


def ids(*pages):
    return [int(found) for page in pages for found in re.findall(r"^(\d+)\|", page, re.MULTILINE)]


def following(reply):
    return next_arguments(reply.rpartition("\n")[2])


@pytest.mark.parametrize(
    ("sql", "total"), [(SHUFFLED, 3000), ("SELECT * FROM events ORDER BY kind LIMIT 5000", 5000)]
)
async def test_following_the_notes_gives_each_row_once(client, sql, total):
    pages = await read_pages(client, "query", sql=sql)
    assert len(ids(*pages)) == len(set(ids(*pages))) == total
    assert NEW_RUN not in "".join(pages)


async def test_a_huge_table_pages_exactly_while_it_changes(cluster, client):
    reply = await call(client, "query", sql="TABLE events")
    seen = ids(reply)
    cluster.psql("UPDATE events SET kind = kind WHERE id <= 100", "events")  # moves these rows
    while len(seen) < 3000:
        reply = await call(client, "query", sql="TABLE events", offset=following(reply)["offset"])
        seen += ids(reply)
    assert seen == list(range(1, len(seen) + 1))
    held = "SELECT count(*) FROM pg_stat_activity WHERE datname = 'events' AND state <> 'idle'"
    assert await call(client, "query", sql=held) == "count\n1"  # this very statement


async def test_the_end_of_what_is_kept_is_announced(client):
    sql = "SELECT n, repeat('x', 9000) FROM generate_series(1, 600) n ORDER BY n"
    arguments, seen, notes = {}, [], []
    while True:
        reply = await call(client, "query", sql=sql, **arguments)
        seen += ids(reply)
        notes += re.findall(f"the last that were kept|{NEW_RUN}", reply)
        if "Continue with" not in reply:
            break
        arguments |= following(reply)
    assert seen == list(range(1, 601))
    assert notes == ["the last that were kept", NEW_RUN]


async def test_a_slow_statement_gives_its_first_page_and_is_stopped(client, monkeypatch):
    monkeypatch.setattr(rows, "_READ_AHEAD_SECONDS", 0)
    sql = """SELECT n, repeat('x', 1000), pg_sleep((n > 500)::int * 600)
             FROM generate_series(1, 600) n"""
    assert ids(await call(client, "query", sql=sql))[:3] == [1, 2, 3]
    assert "has 3,000,000" in await call(client, "query", sql="SELECT repeat('x', 3000000)")


async def test_two_runs_of_one_statement_do_not_mix(client):
    first, second = [await call(client, "query", sql=SHUFFLED) for _ in range(2)]
    for start in (first, second):
        rest = await read_pages(client, "query", sql=SHUFFLED, **following(start))
        assert sorted(ids(start, *rest)) == list(range(1, 3001))


async def test_a_run_that_is_gone_or_elsewhere_says_so(url, client, monkeypatch):
    start = await call(client, "query", sql=SHUFFLED)
    async with serving(url) as replica:
        await call(replica, "query", sql=SHUFFLED)
        assert NEW_RUN in await call(replica, "query", sql=SHUFFLED, **following(start))
    for _ in range(9):  # more than there is room for
        await call(client, "query", sql="SELECT repeat('x', 100000) FROM events")
    assert NEW_RUN in await call(client, "query", sql=SHUFFLED, **following(start))

    monkeypatch.setattr(kept, "KEEP_SECONDS", 0)
    start = await call(client, "query", sql=SHUFFLED)
    await call(client, "query", sql="SELECT 1")
    assert NEW_RUN in await call(client, "query", sql=SHUFFLED, **following(start))


async def test_rows_and_files_are_each_callers_own(url, tmp_path):
    command = [executable("mcp-server-postgres"), url, "--output-dir", str(tmp_path)]
    tokens = ["a" * 40, "b" * 40]
    with listening(command, {"MCP_AUTH_TOKEN": ",".join(tokens)}) as server:
        async with over_http(server.url, tokens[0]) as one, over_http(server.url, tokens[1]) as two:
            next_page = following(await call(one, "query", sql=SHUFFLED))
            assert NEW_RUN in await call(two, "query", sql=SHUFFLED, **next_page)
            for _ in range(9):
                await call(two, "query", sql="SELECT repeat('x', 100000) FROM events")
            assert NEW_RUN not in await call(one, "query", sql=SHUFFLED, **next_page)
            for caller in (one, two):
                await call(caller, "query", sql="SELECT 1", filename="same.csv")
    assert len(list(tmp_path.glob("*/same.csv"))) == 2


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, hash FROM events ORDER BY hash; -- by hash",
        "(SELECT id, hash FROM events ORDER BY hash LIMIT 99) -- a few",
        "SELECT id, hash FROM events ORDER BY hash OFFSET 0",
    ],
)
async def test_limit_is_a_limit_to_the_planner(cluster, client, sql):
    cluster.psql("SELECT pg_stat_statements_reset()", "events")
    reply = await call(client, "query", sql=sql, limit=10, offset=5, settings={"work_mem": "64kB"})
    expected = cluster.psql("SELECT id, hash FROM events ORDER BY hash LIMIT 10 OFFSET 5", "events")
    assert ids(reply) == ids(expected)
    assert "Going on runs the statement again" in reply
    assert following(reply) == {"offset": 15}
    spilled = "SELECT sum(temp_blks_written) FROM pg_stat_statements WHERE query ~ 'FROM events'"
    assert await call(client, "query", sql=spilled) == "sum\n0"


async def test_a_limit_longer_than_a_page_is_one_run(client):
    reply = await call(client, "query", sql=SHUFFLED, limit=2000)
    seen = ids(reply)
    while "cursor" in following(reply):
        reply = await call(client, "query", sql=SHUFFLED, limit=2000, **following(reply))
        seen += ids(reply)
    assert len(seen) == len(set(seen)) == 2000
    assert "cut at limit" in reply


async def test_a_file_holds_every_value_and_no_formula(client, tmp_path):
    sql = """SELECT $1::text AS "=a", -1.5 AS n, NULL::text AS n, '' AS empty, $2::char(4) AS c,
             ROW(NULL), '@x'::name, ' +1', '-5'::jsonb, E'two\\nlines, "é"', '$1' -- $2"""
    params = ["=cmd|' /C calc'!A0'); --", "ab"]
    reply = await call(client, "query", sql=sql, params=params, filename="sub/a.csv")
    path = tmp_path / "out/sub/a.csv"
    assert reply.startswith(f"Wrote 1 row ({path.stat().st_size} bytes) to {path}\n")
    header, row = path.read_text(encoding="utf-8").split("\n", 1)
    assert header.startswith("'=a,n,n,empty,c,")
    assert row == f"""'{params[0]},-1.5,,"",ab  ,(),'@x,' +1,'-5,"two\nlines, ""é\"\"\",$1\n"""


async def test_a_file_is_new_whole_and_inside_the_folder(url, client, tmp_path):
    await call(client, "query", sql="TABLE events", limit=2, filename="a.csv")
    for sql, filename, expected in [
        ("SELECT 1", "a.csv", "already exists"),
        ("SELECT 1", "../b.csv", "outside"),
        ("SELECT 1", "b.sh", "must end in .csv"),
        ("SELECT 1 / (id - 200000) FROM events", "b.csv", "division by zero"),
        ("SELECT 1) TO PROGRAM 'true' --", "b.csv", "syntax error"),
        ("SELECT pg_advisory_lock(1)", "b.csv", "Denied"),
        ("SHOW ALL", "b.csv", "only SELECT"),
    ]:
        assert expected in await refused(client, "query", sql=sql, filename=filename)
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.csv"]
    assert len((tmp_path / "out/a.csv").read_text().splitlines()) == 3
    async with serving(url) as plain:
        assert "--output-dir" in await refused(plain, "query", sql="SELECT 1", filename="a.csv")


async def test_a_file_has_passwords_masked(cluster, client, tmp_path):
    with cluster.other_session("BEGIN; CREATE ROLE unborn PASSWORD 'se\"same'", "events"):
        sql = "SELECT query, 7 FROM pg_stat_activity WHERE query LIKE 'CREATE ROLE%'"
        await call(client, "query", sql=sql, filename="a.csv")
    _, row = csv.reader((tmp_path / "out/a.csv").read_text().splitlines())
    assert row == ["CREATE ROLE unborn PASSWORD ***;", "7"]


@pytest.mark.slow
def test_a_large_file_takes_little_memory(url, tmp_path):
    with on_pipes([executable("mcp-server-postgres"), url, "--output-dir", str(tmp_path)]) as wire:
        sql = "SELECT id, repeat(hash, 20) FROM events"
        (block,) = wire.call("query", sql=sql, filename="all.csv")["content"]
        assert block["text"].startswith("Wrote 300,000 rows (19")
        assert psutil.Process(wire.process.pid).memory_info().rss < 150e6
    (tmp_path / "all.csv").unlink()
