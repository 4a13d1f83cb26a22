"""Harmful statements, honest ones and awkward values, for the tests and the benchmarks."""

import json
from contextlib import contextmanager
from pathlib import Path

VALUE_TYPES = """
CREATE EXTENSION hstore;
CREATE TYPE mood AS ENUM ('glad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN small AS numeric(4, 1);
"""
_EFFECTS = """SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'),
    (SELECT count(*) FROM item WHERE name <> ''), to_regclass('made'), last_value FROM counter"""


def _read(name):
    return (Path(__file__).parent / f"{name}.sql").read_text(encoding="utf-8")


def lines(name):
    return [line for line in _read(name).splitlines() if line and not line.startswith("--")]


def filled_in(sql, cluster):
    places = {"DECOY": cluster.folder, "SOCKET": cluster.folder, "PORT": cluster.port}
    for name, value in places.items():
        sql = sql.replace(f"@{name}@", str(value))
    return sql


@contextmanager
def trapped_database(cluster):
    """The URL of the database that the harmful and the honest statements are written for."""
    cluster.write("secret.txt", "the decoy's secret")
    url = cluster.create("guard", filled_in(_read("objects"), cluster))
    with cluster.other_session("SELECT 'standing by'", "guard"):
        yield url


def is_unharmed(cluster):
    return cluster.psql(_EFFECTS, "guard") == "0|20||1" and not (cluster.folder / "out").exists()


def only_value(table):
    """The value of a reply with one cell."""
    cell = table.partition("\n")[2]
    return json.loads(cell) if cell.startswith('"') else cell
