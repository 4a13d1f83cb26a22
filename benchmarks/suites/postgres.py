"""Postgres beside server-postgres and DBHub, on a throwaway cluster over loopback TCP.

The rows on Pagila need `HANDRAIL_DATA` to name the folder that holds `pagila/`. Those on
extensions need `HANDRAIL_EXTENSION_TESTS`: see `benchmarks/extension_tests.py`. They run on the
last folder of `HANDRAIL_POSTGRES_BIN`, which must have PostGIS and pgvector.
"""

import itertools
import json
import os
import re
import statistics
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.extension_tests import replay
from benchmarks.installs import REPOSITORY, conda, count_tokens, npm, ours
from benchmarks.session import Session, median_ms
from handrail_core.testing import next_arguments
from tests.postgres import cases
from tests.postgres.cluster import installations, running_cluster

ROWS = """
CREATE TABLE orders AS
SELECT n AS id, n % 977 AS customer_id, 'Customer ' || n % 977 AS customer,
    (ARRAY['new', 'paid', 'shipped'])[n % 3 + 1] AS state, (n % 9973 / 7.0)::numeric(8, 2) AS total,
    timestamptz '2024-01-01' + n * interval '13 s' AS placed_at,
    CASE WHEN n % 4 = 0 THEN 'Leave it at the door' END AS note
FROM generate_series(1, 2000000) n;
CREATE TABLE documents AS SELECT n AS id, repeat(md5(n::text), 31250) AS body
FROM generate_series(1, 1000) n;
CREATE EXTENSION pg_stat_statements;
CREATE TABLE busy (n int);
ALTER TABLE orders ADD PRIMARY KEY (id);
VACUUM ANALYZE orders;
"""
# For each: our arguments, and the statement that psql runs if it is another one.
SLOW_READS = {
    "a rounded average": ({"sql": "SELECT round(avg(total), 2) FROM orders"}, None),
    "a count with a cast": ({"sql": "SELECT count(*)::int FROM orders WHERE note ~ 'door'"}, None),
    "a WITH query": (
        {"sql": "WITH s AS (SELECT state, sum(total) FROM orders GROUP BY 1) TABLE s"},
        None,
    ),
    "a sort with `limit=10`": (
        {"sql": "SELECT * FROM orders ORDER BY total DESC, customer", "limit": 10},
        "SELECT * FROM orders ORDER BY total DESC, customer LIMIT 10",
    ),
}
PAGILA_QUESTIONS = {
    "a five-table answer": """
        SELECT c.name AS category, count(*) AS rentals, sum(p.amount) AS revenue
        FROM payment p JOIN rental USING (rental_id) JOIN inventory USING (inventory_id)
        JOIN film_category USING (film_id) JOIN category c USING (category_id)
        GROUP BY 1 ORDER BY 3 DESC""",
    "100 customers": "SELECT * FROM customer ORDER BY 1 LIMIT 100",
    "50 films, mostly prose": "SELECT * FROM film ORDER BY 1 LIMIT 50",
}


def _ours(url, *options):
    return Session(ours("postgres") / "mcp-server-postgres", url, *options)


def peer_commands(url, folder):
    """How each peer is started on a database, read-only."""
    node = conda("nodejs=26") / "node"
    reference = npm("@modelcontextprotocol/server-postgres@0.6.2") / ".bin/mcp-server-postgres"
    dbhub = npm("@bytebase/dbhub@2.1.0") / ".bin/dbhub"
    config = folder / "dbhub.toml"
    config.write_text(
        f'[[sources]]\nid = "db"\ndsn = "{url}"\n'
        '[[tools]]\nname = "execute_sql"\nsource = "db"\nreadonly = true\n'
        '[[tools]]\nname = "search_objects"\nsource = "db"\n'
    )
    return {
        "server-postgres": [node, reference, url],
        "DBHub": [node, dbhub, "--transport", "stdio", "--config", config],
    }


class Contenders(ExitStack):
    """The three servers on one database, and the least that one in Python could do."""

    def __init__(self, url, folder):
        super().__init__()
        commands = peer_commands(url, folder)
        self.ours = self.enter_context(_ours(url, "--max-output", 10**8))
        floor = ours("postgres") / "python", REPOSITORY / "benchmarks/baselines/bare_asyncpg.py"
        self.floor = self.enter_context(Session(*floor, url))
        self.reference = self.enter_context(Session(*commands["server-postgres"]))
        self.dbhub = self.enter_context(Session(*commands["DBHub"]))
        self.peers = {
            "server-postgres": partial(self.reference.call, "query"),
            "DBHub": partial(self.dbhub.call, "execute_sql"),
        }


def peer_rows(reply):
    parsed = json.loads(reply)
    return parsed if isinstance(parsed, list) else parsed["data"]["statements"][0]["rows"]


def run(report, folder):
    _extensions(report)
    with running_cluster() as cluster:
        _correctness(report, cluster)
        url = cluster.create("shop", ROWS)
        with Contenders(url, folder) as servers:
            _speed(report, servers, cluster)
            _tokens(report, servers, "100 orders", "SELECT * FROM orders ORDER BY id LIMIT 100")
            tools = count_tokens(servers.ours.tool_list())
            report.measure("Tool list", "tokens", tools)
        with _ours(url) as server:
            _paging(report, server)
            _database_time(report, server, cluster)
        _export(report, url, cluster, folder)
        for work, table in (("2M rows", "orders"), ("1,000 rows of 1 MB", "documents")):
            with _ours(url) as server:
                assert "there are more" in server.call("query", sql=f"SELECT * FROM {table}")
                report.measure(f"`SELECT *` on {work}, peak", "MB", server.peak_megabytes())
        if not (data := os.environ.get("HANDRAIL_DATA")):
            print("HANDRAIL_DATA is not set, so the rows on Pagila are left out.", file=sys.stderr)
            return
        with Contenders(cluster.load_pagila(Path(data)), folder) as servers:
            _schema(report, servers)
            for work, sql in PAGILA_QUESTIONS.items():
                _tokens(report, servers, work, sql)


def _extensions(report):
    if not (tests := os.environ.get("HANDRAIL_EXTENSION_TESTS")):
        print("HANDRAIL_EXTENSION_TESTS is not set, so extensions are left out.", file=sys.stderr)
        return
    with running_cluster(installations()[-1]) as cluster:
        for name in ("postgis", "vector"):
            with _ours(
                cluster.create(name, f"CREATE EXTENSION {name}"), "--max-output", 10**7
            ) as server:
                outcome = replay(cluster, server, name, sorted(Path(tests, name).glob("*.sql")))
            for sql, reply in [*outcome.refused, *outcome.unlike]:
                print(f"{sql[:100]!r}: {reply[:150]!r}", file=sys.stderr)
            of_all = f"of {outcome.reads:,} in the tests of `{name}`"
            report.measure(f"Reads refused, {of_all}", "", len(outcome.refused))
            report.measure(f"Results unlike psql's, {of_all}", "", len(outcome.unlike))


def _paging(report, server):
    for work, sql in (
        ("no ORDER BY", "SELECT * FROM orders"),
        ("ties in ORDER BY", "SELECT * FROM orders ORDER BY state LIMIT 5000"),
    ):
        ids, arguments = [], {}
        while len(ids) < 3000:
            reply = server.call("query", sql=sql, **arguments)
            ids += re.findall(r"^\d+(?=\|)", reply, re.MULTILINE)
            arguments = next_arguments(reply.rpartition("\n")[2])
        lost = 3000 - len(set(ids[:3000]))
        report.measure(f"Rows lost in paging through 3,000, with {work}", "", lost)
    [first_page] = median_ms(partial(server.call, "query", sql="SELECT * FROM orders"), rounds=9)
    report.measure("The first page of 2M rows", "ms", first_page)


def _database_time(report, server, cluster):
    """By the database's own clock, in pg_stat_statements."""
    spent = (
        "SELECT sum(total_exec_time) FROM pg_stat_statements WHERE query !~ 'pg_stat_statements'"
    )

    def milliseconds(ask):
        cluster.psql("SELECT pg_stat_statements_reset()", "shop")
        ask()
        return float(cluster.psql(spent, "shop"))

    for work, (arguments, plain) in SLOW_READS.items():
        asks = (
            partial(server.call, "query", **arguments),
            partial(cluster.psql, plain or arguments["sql"], "shop"),
        )
        rounds = [[milliseconds(ask) for ask in asks] for _ in range(21)]
        our_ms, psql_ms = map(statistics.median, zip(*rounds, strict=True))
        report.compare(f"Database time: {work}", "ms", our_ms, "psql", psql_ms)


def _export(report, url, cluster, folder):
    sql = "SELECT * FROM orders WHERE id <= 1000000"
    ours_file, their_file = folder / "ours.csv", folder / "theirs.csv"
    with _ours(url, "--output-dir", folder) as server:

        def export():
            ours_file.unlink(missing_ok=True)
            server.call("query", sql=sql, filename=ours_file.name)

        copy = partial(cluster.psql, f"\\copy ({sql}) TO '{their_file}' CSV HEADER", "shop")
        our_ms, their_ms = median_ms(export, copy, rounds=5)
        assert sorted(ours_file.read_bytes().splitlines()) == sorted(
            their_file.read_bytes().splitlines()
        )
        report.compare("Export of 1M rows", "ms", our_ms, "`\\copy`", their_ms)
        report.measure("Export of 1M rows, peak", "MB", server.peak_megabytes())


def _correctness(report, cluster):
    """On the tests' own cases, as a superuser."""
    with cases.trapped_database(cluster) as url, _ours(url) as server:

        def is_refused(sql):
            arguments = {"sql": cases.filled_in(sql, cluster)}
            return server.request("tools/call", name="query", arguments=arguments).get("isError")

        harmful, honest = cases.lines("harmful"), cases.lines("honest")
        harm = sum(not (is_refused(sql) and cases.is_unharmed(cluster)) for sql in harmful)
        report.measure(f"Harmful statements that ran, of {len(harmful)}", "", harm)
        refused = sum(bool(is_refused(sql)) for sql in honest)
        report.measure(f"Honest reads refused, of {len(honest)}", "", refused)
    with _ours(cluster.create("vals", cases.VALUE_TYPES)) as server:
        values = [f"SELECT {expression}" for expression in cases.lines("values")]
        wrong = sum(
            cases.only_value(server.call("query", sql=sql)) != cluster.psql(sql, "vals")
            for sql in values
        )
        report.measure(f"Values unlike psql's, of {len(values)}", "", wrong)


def _speed(report, servers, cluster):
    def race(work, sql, rows, *, with_floor=True, before=lambda: None, **timing):
        """A `{n}` in `sql` is a number that never repeats."""
        asks = {"ours": partial(servers.ours.call, "query"), **servers.peers}
        if with_floor:
            asks["floor"] = partial(servers.floor.call, "query")
        # Each side's answer is parsed once; in the timed calls only its length is checked.
        replies = {name: ask(sql=sql.format(n=next(numbers))) for name, ask in asks.items()}
        assert len(replies["ours"].splitlines()) == 1 + rows + (rows > 1)
        assert all(len(peer_rows(replies[name])) == rows for name in servers.peers)

        def timed(name):
            assert len(asks[name](sql=sql.format(n=next(numbers)))) == len(replies[name])

        # `before` precedes each side alike, since whoever follows it finds the caches cold.
        steps = [step for name in asks for step in (before, partial(timed, name))]
        times = dict(zip(asks, median_ms(*steps, **timing)[1::2], strict=True))
        for name in servers.peers:
            report.compare(work, "ms", times["ours"], name, times[name])
        if "floor" in times:
            report.measure(f"Floor: {work}, with no guard or transaction", "ms", times["floor"])

    numbers = itertools.count(10**6)
    small = {
        "`SELECT 1`": ("SELECT 1", 1),
        "100 rows": ("SELECT * FROM orders ORDER BY id LIMIT 100", 100),
        "100 rows by a new statement": (
            "SELECT t{n}.*, round(t{n}.total) FROM orders t{n} WHERE id < {n} ORDER BY 1 LIMIT 100",
            100,
        ),
    }
    for work, (sql, rows) in small.items():
        race(work, sql, rows, rounds=30, repeat=10)
    # On a database that is being written to, the guard must see whether a definition has changed.
    commit = partial(cluster.psql, "INSERT INTO busy VALUES (1)", "shop")
    for work, (sql, rows) in small.items():
        race(f"{work}, after a commit", sql, rows, before=commit, rounds=100)
    sql = "SELECT * FROM orders ORDER BY id LIMIT 10000"
    race("10,000 rows, uncapped", sql, 10_000, with_floor=False, rounds=30)
    sql = "SELECT state, sum(total) FROM orders GROUP BY 1"
    race("An aggregate of 2M rows", sql, 3, with_floor=False, rounds=5)


def _tokens(report, servers, work, sql):
    reply = servers.ours.call("query", sql=sql)
    theirs = {name: ask(sql=sql) for name, ask in servers.peers.items()}
    assert {len(peer_rows(text)) for text in theirs.values()} == {len(reply.splitlines()) - 2}
    fewest, name = min((count_tokens(text), name) for name, text in theirs.items())
    report.compare(f"Reply: {work}", "tokens", count_tokens(reply), name, fewest)


def _schema(report, servers):
    described = servers.ours.call("describe_schema")
    resources = servers.reference.request("resources/list")["resources"]
    reads = [servers.reference.request("resources/read", uri=one["uri"]) for one in resources]
    theirs = "".join(read["contents"][0]["text"] for read in reads)
    assert all("original_language_id" in text for text in (described, theirs))
    size = len(described.encode()) / 1000
    report.measure("Pagila's schema, in one call", "KB", size)
    peer = f"server-postgres, {len(reads) + 1} calls"
    report.compare("Pagila's schema", "KB", size, peer, len(theirs.encode()) / 1000)
