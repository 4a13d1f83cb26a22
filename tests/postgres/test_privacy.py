"""Columns that --deny closes, and rows that row security hides."""

import pytest

from handrail_core import InvalidInputError
from tests.postgres.serving import serving
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

OBJECTS = """
CREATE EXTENSION tablefunc;
CREATE TABLE people (
    gone int, id int, status text, tail text GENERATED ALWAYS AS (right(status, 4)) STORED
) PARTITION BY LIST (id);
ALTER TABLE people DROP gone;
CREATE TABLE people_rest PARTITION OF people DEFAULT;
INSERT INTO people SELECT n, 'classified' FROM generate_series(1, 50) n;
CREATE TABLE elder ("Pay Rate" int, id int);
CREATE TABLE younger () INHERITS (elder);
CREATE VIEW renamed AS SELECT status AS s FROM people;
CREATE VIEW only_ids AS SELECT id FROM people;
CREATE MATERIALIZED VIEW copied AS SELECT s AS kind FROM renamed;
CREATE FUNCTION peek() RETURNS text LANGUAGE plpgsql AS
    'BEGIN RETURN (SELECT max(status) FROM people); END';
CREATE FUNCTION peek_row(people) RETURNS text LANGUAGE sql AS 'SELECT $1.status';
CREATE STATISTICS both_columns ON id, status FROM people_rest;

CREATE ROLE tenant; CREATE ROLE landlord;
CREATE TABLE flats AS SELECT generate_series(1, 50) AS id;
ALTER TABLE flats OWNER TO landlord, ENABLE ROW LEVEL SECURITY;
CREATE VIEW as_superuser AS TABLE flats;
CREATE VIEW as_invoker WITH (security_invoker) AS TABLE flats;
CREATE VIEW as_tenant AS TABLE flats;
ALTER VIEW as_tenant OWNER TO tenant;
CREATE FUNCTION count_flats() RETURNS bigint RETURN (SELECT count(*) FROM flats);
GRANT SELECT ON flats, as_superuser, as_invoker TO tenant;
ANALYZE;
"""


@pytest.fixture(scope="module")
def url(cluster):
    return cluster.create("privacy", OBJECTS)


@pytest.fixture(scope="module")
async def client(url):
    async with serving(url, deny=["public.People.status", '*.young*."Pay Rate"']) as connected:
        yield connected


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT status FROM people",
        "TABLE people",
        "SELECT to_json(p) FROM people p",
        "SELECT p.peek_row FROM people p",
        "SELECT id FROM people WHERE status LIKE 'c%'",
        "SELECT id FROM people ORDER BY status",
        "SELECT b FROM people p (a, b)",
        "SELECT 1 FROM people NATURAL JOIN (SELECT 'guess' AS status) g",
        "SELECT tail FROM people",
        "SELECT status FROM people_rest",
        'SELECT "Pay Rate" FROM elder',
        "TABLE renamed",
        "TABLE copied",
        "SELECT peek()",
        "SELECT query_to_xml('SELECT status FROM people', true, true, '')",
        "SELECT * FROM crosstab('SELECT 1, 1, status FROM people') AS x (a int, b text)",
        "SELECT most_common_vals FROM pg_stats WHERE tablename = 'people'",
        "SELECT most_common_vals FROM pg_stats_ext",
        "SELECT stxdmcv FROM pg_statistic_ext_data",
    ],
)
async def test_a_closed_column_is_closed_by_every_route(client, sql):
    assert "--deny" in await refused(client, "query", sql=sql)
    assert "--deny" in await refused(client, "explain_query", sql=sql)
    assert "--deny" in await refused(client, "query", sql=sql, filename="a.csv")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM people ORDER BY id",
        "SELECT count(*) FROM people_rest",
        "SELECT max(id) FROM only_ids JOIN elder USING (id)",
        "SELECT query_to_xml('SELECT max(id) FROM people', true, true, '')",
        "SELECT n_distinct FROM pg_stats WHERE tablename = 'people'",
    ],
)
async def test_the_other_columns_stay_open(client, sql):
    await call(client, "query", sql=sql)


async def test_a_description_marks_a_closed_column_and_shows_no_value(client):
    reply = await call(client, "describe_schema", table="people, people_rest, copied")
    assert " status text? (closed by --deny)\n" in reply
    assert "classified" not in reply


async def test_a_column_that_is_added_later_is_closed_too(cluster, client):
    await call(client, "query", sql="SELECT id FROM people")
    cluster.psql('CREATE TABLE youngest AS SELECT 1 AS "pay rate"', "privacy")
    assert "--deny" in await refused(client, "query", sql="TABLE youngest")


def test_a_pattern_must_name_a_column(url):
    with pytest.raises(InvalidInputError, match="does not name a column"):
        serving(url, deny=["people.status"])


@pytest.mark.parametrize(
    ("role", "sql", "count"),
    [
        ("tenant", "SELECT count(*) FROM flats", 0),
        ("tenant", "SELECT count(*) FROM as_invoker", 0),
        ("tenant", "SELECT count_flats() AS count", 0),
        ("tenant", "SELECT count(*) FROM as_superuser", 50),
        ("landlord", "SELECT count(*) FROM flats", 50),
        (None, "SELECT count(*) FROM flats", 50),
        (None, "SELECT count(*) FROM as_tenant", 0),
    ],
)
async def test_a_result_says_so_exactly_when_row_security_filters_it(url, role, sql, count):
    async with serving(url, role=role) as client:
        _, value, *notes = (await call(client, "query", sql=sql)).splitlines()
    assert int(value) == count
    assert [note.partition(":")[0] for note in notes] == (
        [] if count else ["[Row security filters flats"]
    )
