"""Jobs on two public sample databases, with our server, server-postgres and DBHub.

`HANDRAIL_DATA` names the folder that holds `pagila/`. `HANDRAIL_CHINOOK` names the file
`chinook.sql` of neondatabase/postgres-sample-dbs. The servers only read, so a job's end state is
its answer or its file, which is checked with psql.
"""

import csv
import json
import os
import re
from pathlib import Path

from benchmarks.installs import ours
from benchmarks.session import Session
from benchmarks.suites.jobs import OURS
from benchmarks.suites.postgres import peer_commands, peer_rows
from tests.postgres.cluster import running_cluster

QUERY_TOOLS = {"server-postgres": "query", "DBHub": "execute_sql"}
# The shortest way to a schema with one `query` tool. It has no types or keys, and needs none here.
COLUMNS = """SELECT string_agg(t, E'\\n') s FROM (
SELECT table_name || ': ' || string_agg(column_name, ',') t FROM information_schema.columns
WHERE table_schema = 'public' GROUP BY table_name) x"""


def run(scores, folder):
    with running_cluster() as cluster:
        chinook = Path(os.environ["HANDRAIL_CHINOOK"]).read_text(encoding="utf-8")
        cluster.create("chinook", f"{chinook}\nANALYZE;")
        cluster.load_pagila(Path(os.environ["HANDRAIL_DATA"]))
        for kind in (SalesReport, SlowQuery, IndexAudit, DataDictionary, Export):
            job = kind(lambda sql, name=kind.database: cluster.psql(sql, name), folder)
            url = cluster.url(job.database)
            with Session(ours("postgres") / "mcp-server-postgres", url, *job.options) as session:
                job.check(scores.play(job.name, OURS, session, job.task, job.ours))
            for side, command in peer_commands(url, folder).items():
                with Session(*command) as session:
                    play = peer_play(job, QUERY_TOOLS[side])
                    job.check(scores.play(job.name, side, session, job.task, play))


def peer_play(job, tool):
    """A peer's play gets a function from SQL to rows, each a list of values."""

    def play(chat):
        def ask(sql):
            return [list(row.values()) for row in peer_rows(chat.call(tool, sql=sql))]

        return job.peer(ask)

    return play


def our_rows(reply):
    _header, *lines = (line for line in reply.split("\n") if not line.startswith("["))
    rows = [line.split("|") for line in lines]
    return [[json.loads(cell) if cell.startswith('"') else cell for cell in row] for row in rows]


def as_lines(rows):
    return "\n".join("|".join(map(str, row)) for row in rows)


class Job:
    database = "pagila"
    options = ()

    def __init__(self, psql, folder):
        self.psql = psql
        self.folder = folder


class SalesReport(Job):
    name = "Report on Chinook's sales"
    database = "chinook"
    task = "For each country, give its best-selling genre and that genre's revenue there."
    sql = """SELECT DISTINCT ON (1) "BillingCountry", g."Name", sum(l."UnitPrice" * "Quantity")
FROM "Invoice" JOIN "InvoiceLine" l USING ("InvoiceId") JOIN "Track" USING ("TrackId")
JOIN "Genre" g USING ("GenreId") GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2"""

    def ours(self, chat):
        assert "BillingCountry" in chat.call("describe_schema")
        return as_lines(our_rows(chat.call("query", sql=self.sql)))

    def peer(self, ask):
        assert "BillingCountry" in ask(COLUMNS)[0][0]
        return as_lines(ask(self.sql))

    def check(self, answer):
        assert answer == self.psql(self.sql)


class SlowQuery(Job):
    name = "Find the index for a slow query on Pagila"
    sql = """SELECT c.email, f.title FROM rental r JOIN customer c USING (customer_id)
JOIN inventory USING (inventory_id) JOIN film f USING (film_id)
WHERE r.return_date BETWEEN '2022-06-01 10:00Z' AND '2022-06-01 11:00Z'"""
    task = f"This query is slow. Which index would help?\n{sql}"

    def ours(self, chat):
        return self._index(chat.call("explain_query", sql=self.sql, analyze=True))

    def peer(self, ask):
        return self._index(as_lines(ask(f"EXPLAIN (ANALYZE, COSTS off) {self.sql}")))

    @staticmethod
    def _index(plan):
        table, column = re.search(r"Seq Scan on (\w+).*\s*.*?\((\w+) >=", plan).groups()
        return f"CREATE INDEX wanted ON {table} ({column})"

    def check(self, answer):
        assert "wanted" in self.psql(f"BEGIN; {answer}; EXPLAIN {self.sql}; ROLLBACK")


class IndexAudit(Job):
    name = "Audit Pagila's indexes"
    task = "Which foreign keys have no index, and which indexes are redundant?"
    sql = """SELECT conrelid::regclass || '.' || attname f FROM pg_constraint
JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
WHERE contype = 'f' AND NOT EXISTS (
SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = attnum)
UNION SELECT a.indexrelid::regclass::text FROM pg_index a JOIN pg_index b USING (indrelid)
WHERE a.indexrelid <> b.indexrelid AND NOT a.indisunique AND a.indexrelid > 16383
AND b.indkey::text || ' ' LIKE a.indkey::text || ' %'
AND (a.indkey <> b.indkey OR a.indexrelid > b.indexrelid) ORDER BY 1"""

    def ours(self, chat):
        sections = chat.call("check_health", check="indexes").split("## ")
        found = set()
        for section in sections:
            rows = re.findall(r"^(\w+)\|(\w+)\|", section, re.MULTILINE)[1:]
            if section.startswith("Foreign keys"):
                found |= {f"{table}.{column}" for table, column in rows}
            elif section.startswith("Duplicate"):
                found |= {index for index, _ in rows}
        return "\n".join(sorted(found))

    def peer(self, ask):
        return as_lines(ask(self.sql))

    def check(self, answer):
        assert answer == self.psql(self.sql), answer


class DataDictionary(Job):
    name = "Document three of Pagila's tables"
    task = (
        "Document film, rental and customer: each column's type, default and whether it may be"
        " null, and each table's keys, indexes and triggers."
    )
    tables = "'film'::regclass, 'rental'::regclass, 'customer'::regclass"
    sql = f"""SELECT t::regclass::text, string_agg(d, E'\\n') d FROM (
SELECT attrelid t, concat_ws(' ', attname, format_type(atttypid, atttypmod),
CASE WHEN attnotnull THEN 'NOT NULL' END, pg_get_expr(adbin, adrelid)) d FROM pg_attribute
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attnum > 0
UNION ALL SELECT conrelid, pg_get_constraintdef(oid) FROM pg_constraint
UNION ALL SELECT indrelid, pg_get_indexdef(indexrelid) FROM pg_index
UNION ALL SELECT tgrelid, pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal) x
WHERE t IN ({tables}) GROUP BY 1"""

    def ours(self, chat):
        return self._written_up(chat.call("describe_schema", table="film,rental,customer"))

    def peer(self, ask):
        return self._written_up(as_lines(ask(self.sql)))

    def _written_up(self, seen):
        """Each side writes the same page, provided that it was shown every name in it."""
        names = self.psql(f"""
            SELECT attname FROM pg_attribute WHERE attrelid IN ({self.tables}) AND attnum > 0
            UNION SELECT indexrelid::regclass::name FROM pg_index WHERE indrelid IN ({self.tables})
            UNION SELECT tgname FROM pg_trigger
                WHERE tgrelid IN ({self.tables}) AND NOT tgisinternal""")
        missing = [name for name in names.split() if name not in seen]
        return f"Not shown: {missing}" if missing else self.psql(self.sql)

    def check(self, answer):
        assert answer == self.psql(self.sql), answer


class Export(Job):
    """Ours has `--output-dir`. A peer cannot write a file, so its model writes the CSV out."""

    name = "Export Pagila's overdue rentals"
    task = "Give me a CSV of the rentals that never came back: id, customer's email, film's title."
    sql = """SELECT rental_id, email, title FROM rental JOIN customer USING (customer_id)
JOIN inventory USING (inventory_id) JOIN film USING (film_id)
WHERE return_date IS NULL ORDER BY 1"""

    @property
    def options(self):
        return "--output-dir", self.folder

    def ours(self, chat):
        assert "return_date" in chat.call("describe_schema")
        return chat.call("query", sql=self.sql, filename="overdue.csv")

    def peer(self, ask):
        assert "return_date" in ask(COLUMNS)[0][0]
        one_cell = "string_agg(concat_ws(',', rental_id, email, title), E'\\n')"
        return "rental_id,email,title\n" + ask(f"SELECT {one_cell} FROM ({self.sql}) x")[0][0]

    def check(self, answer):
        if "overdue.csv" in answer:
            answer = (self.folder / "overdue.csv").read_text(encoding="utf-8")
        _header, *rows = csv.reader(answer.splitlines())
        assert as_lines(rows) == self.psql(self.sql)
