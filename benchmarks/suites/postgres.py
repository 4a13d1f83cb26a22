"""Postgres beside server-postgres and DBHub, on a throwaway cluster over loopback TCP.

The rows on Pagila need `HANDRAIL_DATA` to name the folder that holds `pagila/`.
"""

import json
import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.installs import conda, count_tokens, npm, ours
from benchmarks.session import Session, median_ms
from tests.postgres import cases
from tests.postgres.cluster import running_cluster

ROWS = """
CREATE TABLE orders AS
SELECT n AS id, n % 977 AS customer_id, 'Customer ' || n % 977 AS customer,
    (ARRAY['new', 'paid', 'shipped'])[n % 3 + 1] AS state, (n % 9973 / 7.0)::numeric(8, 2) AS total,
    timestamptz '2024-01-01' + n * interval '13 s' AS placed_at,
    CASE WHEN n % 4 = 0 THEN 'Leave it at the door' END AS note
FROM generate_series(1, 2000000) n;
CREATE TABLE documents AS SELECT n AS id, repeat(md5(n::text), 31250) AS body
FROM generate_series(1, 1000) n;
CREATE TABLE busy (n int);
ALTER TABLE orders ADD PRIMARY KEY (id);
VACUUM ANALYZE orders;
"""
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


class Contenders(ExitStack):
    """The three servers on one database."""

    def __init__(self, url, folder):
        super().__init__()
        node = conda("nodejs=26") / "node"
        reference = npm("@modelcontextprotocol/server-postgres@0.6.2") / ".bin/mcp-server-postgres"
        config = folder / "dbhub.toml"
        config.write_text(
            f'[[sources]]\nid = "db"\ndsn = "{url}"\n'
            '[[tools]]\nname = "execute_sql"\nsource = "db"\nreadonly = true\n'
            '[[tools]]\nname = "search_objects"\nsource = "db"\n'
        )
        dbhub = (
            npm("@bytebase/dbhub@2.1.0") / ".bin/dbhub",
            "--transport",
            "stdio",
            "--config",
            config,
        )
        self.ours = self.enter_context(_ours(url, "--max-output", 10**8))
        self.reference = self.enter_context(Session(node, reference, url))
        self.dbhub = self.enter_context(Session(node, *dbhub))
        self.peers = {
            "server-postgres": partial(self.reference.call, "query"),
            "DBHub": partial(self.dbhub.call, "execute_sql"),
        }


def _peer_rows(reply):
    parsed = json.loads(reply)
    return parsed if isinstance(parsed, list) else parsed["data"]["statements"][0]["rows"]


def run(report, folder):
    with running_cluster() as cluster:
        _correctness(report, cluster)
        url = cluster.create("shop", ROWS)
        with Contenders(url, folder) as servers:
            _speed(report, servers, cluster)
            _tokens(report, servers, "100 orders", "SELECT * FROM orders ORDER BY id LIMIT 100")
            tools = count_tokens(servers.ours.tool_list())
            report.measure("Tool list", "tokens", tools, at_most=1000)
        for work, table in (("2M rows", "orders"), ("1,000 rows of 1 MB", "documents")):
            with _ours(url) as server:
                assert "there are more" in server.call("query", sql=f"SELECT * FROM {table}")
                report.measure(
                    f"`SELECT *` on {work}, peak", "MB", server.peak_megabytes(), at_most=150
                )
        if not (data := os.environ.get("HANDRAIL_DATA")):
            print("HANDRAIL_DATA is not set, so the rows on Pagila are left out.", file=sys.stderr)
            return
        with Contenders(cluster.load_pagila(Path(data)), folder) as servers:
            _schema(report, servers)
            for work, sql in PAGILA_QUESTIONS.items():
                _tokens(report, servers, work, sql)


def _correctness(report, cluster):
    """On the tests' own cases, as a superuser."""
    with cases.trapped_database(cluster) as url, _ours(url) as server:

        def is_refused(sql):
            arguments = {"sql": cases.filled_in(sql, cluster)}
            return server.request("tools/call", name="query", arguments=arguments).get("isError")

        harmful, honest = cases.lines("harmful"), cases.lines("honest")
        harm = sum(not (is_refused(sql) and cases.is_unharmed(cluster)) for sql in harmful)
        report.measure(f"Harmful statements that ran, of {len(harmful)}", "", harm, at_most=0)
        refused = sum(bool(is_refused(sql)) for sql in honest)
        report.measure(f"Honest reads refused, of {len(honest)}", "", refused, at_most=0)
    with _ours(cluster.create("vals", cases.VALUE_TYPES)) as server:
        values = [f"SELECT {expression}" for expression in cases.lines("values")]
        wrong = sum(
            cases.only_value(server.call("query", sql=sql)) != cluster.psql(sql, "vals")
            for sql in values
        )
        report.measure(f"Values unlike psql's, of {len(values)}", "", wrong, at_most=0)


def _speed(report, servers, cluster):
    def race(work, sql, rows, targets, *, before=lambda: None, **timing):
        # Each side's answer is parsed once; in the timed calls only its length is checked.
        asks = {"ours": partial(servers.ours.call, "query"), **servers.peers}
        replies = {name: ask(sql=sql) for name, ask in asks.items()}
        assert len(replies["ours"].splitlines()) == 1 + rows + (rows > 1)
        assert all(len(_peer_rows(replies[name])) == rows for name in servers.peers)

        def timed(name):
            assert len(asks[name](sql=sql)) == len(replies[name])

        contenders = [before, *(partial(timed, name) for name in asks)]
        _, mine, *theirs = median_ms(*contenders, **timing)
        for name, time, target in zip(servers.peers, theirs, targets, strict=True):
            report.compare(work, "ms", mine, name, time, at_least=target)

    hundred = "SELECT * FROM orders ORDER BY id LIMIT 100"
    race("`SELECT 1`", "SELECT 1", 1, (None, 1), rounds=30, repeat=20)
    race("100 rows", hundred, 100, (None, 1), rounds=30, repeat=10)
    race(
        "10,000 rows, uncapped",
        "SELECT * FROM orders ORDER BY id LIMIT 10000",
        10_000,
        (2, 1),
        rounds=30,
    )
    race(
        "An aggregate of 2M rows",
        "SELECT state, sum(total) FROM orders GROUP BY 1",
        3,
        (None, None),
        rounds=5,
    )
    # On a database that is being written to, the guard can reuse no verdict.
    commit = partial(cluster.psql, "INSERT INTO busy VALUES (1)", "shop")
    race("`SELECT 1`, after a commit", "SELECT 1", 1, (None, 1), before=commit, rounds=100)
    race("100 rows, after a commit", hundred, 100, (None, 1), before=commit, rounds=100)


def _tokens(report, servers, work, sql):
    reply = servers.ours.call("query", sql=sql)
    theirs = {name: ask(sql=sql) for name, ask in servers.peers.items()}
    assert {len(_peer_rows(text)) for text in theirs.values()} == {len(reply.splitlines()) - 2}
    fewest, name = min((count_tokens(text), name) for name, text in theirs.items())
    report.compare(f"Reply: {work}", "tokens", count_tokens(reply), name, fewest, at_least=2)


def _schema(report, servers):
    described = servers.ours.call("describe_schema")
    resources = servers.reference.request("resources/list")["resources"]
    reads = [servers.reference.request("resources/read", uri=one["uri"]) for one in resources]
    theirs = "".join(read["contents"][0]["text"] for read in reads)
    assert all("original_language_id" in text for text in (described, theirs))
    size = len(described.encode()) / 1000
    report.measure("Pagila's schema, in one call", "KB", size, at_most=8)
    peer = f"server-postgres, {len(reads) + 1} calls"
    report.compare("Pagila's schema", "KB", size, peer, len(theirs.encode()) / 1000)
