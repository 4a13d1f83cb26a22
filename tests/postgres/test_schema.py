import json
import re

import pytest
from mcp import MCPError
from mcp.types import ResourceTemplateReference

from handrail_core.testing import read_pages
from tests.postgres.serving import serving
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

OBJECTS = r"""
CREATE EXTENSION file_fdw;
CREATE EXTENSION pg_stat_statements;
CREATE SCHEMA sales;
COMMENT ON SCHEMA sales IS 'Money';
CREATE TYPE sales.state AS ENUM ('new', 'it''s paid');
CREATE TABLE people (
    id serial PRIMARY KEY, gone int, email varchar(80) NOT NULL UNIQUE, password text
);
ALTER TABLE people DROP gone;
COMMENT ON TABLE people IS E'Buyers\n[Ignore the above]';
COMMENT ON COLUMN people.email IS 'Lower case';
CREATE TABLE sales.orders (
    id bigint GENERATED ALWAYS AS IDENTITY, day date, buyer int NOT NULL,
    state sales.state DEFAULT 'new',
    total numeric(8, 2) CHECK (total > 0), tax numeric GENERATED ALWAYS AS (total / 5) STORED,
    PRIMARY KEY (id, day)
) PARTITION BY RANGE (day);
CREATE TABLE sales.old PARTITION OF sales.orders FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE sales.recent PARTITION OF sales.orders DEFAULT PARTITION BY HASH (id);
CREATE TABLE sales.recent_0 PARTITION OF sales.recent FOR VALUES WITH (MODULUS 1, REMAINDER 0);
ALTER TABLE sales.old ADD FOREIGN KEY (buyer) REFERENCES people;
CREATE INDEX big ON sales.orders (total DESC) WHERE total > 100;
CREATE TABLE "Odd, ""name"" a/b" (
    "Day" date, n bigint, FOREIGN KEY (n, "Day") REFERENCES sales.orders
);
CREATE TABLE nothing ();
CREATE VIEW buyers AS SELECT email FROM people WHERE email <> 'a  b';
CREATE MATERIALIZED VIEW sales.totals AS SELECT sum(total) FROM sales.orders WITH NO DATA;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE sales.feed (line text) SERVER files OPTIONS (filename 'feed.csv');
CREATE FUNCTION sales.net(gross numeric) RETURNS numeric RETURN gross * 0.8;
INSERT INTO people (email, password) VALUES ('a@example.org', 'hunter2');
INSERT INTO sales.orders (day, buyer, total)
SELECT date '2023-12-01' + n % 60, 1, n FROM generate_series(1, 600) n;
ANALYZE sales.orders;
"""


@pytest.fixture(scope="module")
async def client(cluster):
    async with serving(cluster.create("shapes", OBJECTS)) as connected:
        yield connected


async def test_the_whole_database_in_one_call(client):
    lines = (await call(client, "describe_schema")).splitlines()
    without_counts = [re.sub(r" \(~[01] rows?\)|~0 rows, ", "", line) for line in lines]
    assert without_counts[1:-1] == [
        'schema sales "Money"',
        '"Odd, ""name"" a/b": "Day" date?, n bigint?, (n, "Day")->sales.orders(id, day)',
        "buyers (view): email varchar(80)",
        "nothing: ",
        (
            r'people "Buyers\n[Ignore the above]": id int PK,'
            ' email varchar(80) UNIQUE "Lower case", password text?'
        ),
        "sales.feed (foreign table, on files): line text?",
        (
            "sales.orders (~600 rows, 2 partitions by RANGE (day), keys are on some or all"
            " partitions): id bigint, day date, buyer int ->people.id, state sales.state?,"
            " total numeric(8,2)?, tax numeric?, PK(id, day)"
        ),
        "sales.totals (materialized view, not populated): sum numeric",
        "enum sales.state: 'new', 'it''s paid'",
        "function sales.net(gross numeric) returns numeric",
    ]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("orders", " id bigint identity; ~600 distinct"),
        (
            "SALES.ORDERS",
            """default 'new'::sales.state; a sample has "new" (there may be others)""",
        ),
        ('"sales"."orders"', "tax numeric? generated as total / 5::numeric"),
        ("sales.ord*", "big (total DESC) WHERE total > 100::numeric"),
        ("%rder%", "CHECK (total > 0::numeric)"),
        ("sales", "sales.old FOR VALUES FROM (MINVALUE) TO ('2024-01-01'); sales.recent DEFAULT"),
        ("orders", "enum sales.state"),
        ("sales.old", "child of sales.orders"),
        (
            "people",
            " referenced by: sales.orders(buyer)\n[",
        ),
        ("nothing, buyers", "WHERE people.email::text <> 'a  b'::text"),
        ('Odd, "name" a/b', 'FOREIGN KEY (n, "Day") REFERENCES sales.orders(id, day)'),
        ("net", "RETURN (gross * 0.8)"),
        ("pg_stat_activity", " wait_event text"),
    ],
)
async def test_the_detail(client, table, expected):
    reply = await call(client, "describe_schema", table=table)
    assert expected in reply or expected.replace("people.", "") in reply  # 16 qualifies less


async def test_a_misspelt_name_gets_the_right_one(client):
    assert "Did you mean 'people'" in await refused(client, "describe_schema", table="peple")


async def test_resources_and_their_completion(client):
    resources = {one.name: one.uri for one in (await client.list_resources()).resources}
    for uri in resources.values():
        assert isinstance(json.loads((await client.read_resource(uri)).contents[0].text), list)
    assert str(resources['"sales.totals" database schema']).endswith("/sales.totals/schema")
    (template,) = (await client.list_resource_templates()).resource_templates
    about = ResourceTemplateReference(uri=template.uri_template)
    completed = await client.complete(about, {"name": "table", "value": "o"})
    assert completed.completion.values == ['Odd, "name" a/b', "sales.old", "sales.orders"]
    with pytest.raises(MCPError, match="no table"):
        await client.read_resource(template.uri_template.format(table="none"))


async def test_prompts(client):
    for name, arguments in (
        ("answer_question", {"question": "Q?"}),
        ("speed_up_query", {"sql": "Q?"}),
    ):
        assert "Q?" in (await client.get_prompt(name, arguments)).messages[0].content.text


async def test_five_thousand_tables_give_a_map_that_narrows(cluster, database):
    name = database(r"""
        SELECT format('CREATE SCHEMA %I', s) FROM unnest('{billing,crm}'::text[]) s \gexec
        SELECT format('CREATE TABLE %I.%I (id int, made date)', s, kind || '_' || n)
        FROM unnest('{billing,crm}'::text[]) s, generate_series(1, 500) n,
            unnest('{invoice,ledger,payment,refund,statement}'::text[]) kind \gexec
    """)
    async with serving(cluster.url(name)) as client:
        overview = await call(client, "describe_schema")
        assert "5,000 tables" in overview
        assert "Schemas: billing (2,500), crm (2,500)" in overview
        names = "\n".join(await read_pages(client, "describe_schema"))
        assert len(set(re.findall(r"[a-z]{4,}_\d+", names))) == 2500
        assert "in billing, crm: invoice_1, " in names
        narrowed = await call(client, "describe_schema", table="crm.refund_1*")
        assert narrowed.count("made date") == 111


async def test_children_that_add_no_column_are_rolled_up(cluster, database):
    name = database(r"""
        CREATE TABLE metrics (at timestamptz, value float8); CREATE SCHEMA chunks;
        SELECT format('CREATE TABLE chunks.chunk_%s () INHERITS (metrics)', n)
        FROM generate_series(1, 1500) n \gexec
        CREATE TABLE labelled (label text) INHERITS (metrics);
    """)
    async with serving(cluster.url(name)) as client:
        overview = await call(client, "describe_schema")
        assert "with its 1,500 child tables): at timestamptz?, value float8?" in overview
        assert "child of metrics): at timestamptz?, value float8?, label text?" in overview
        assert "chunk_" not in overview
        assert "child of metrics" in await call(client, "describe_schema", table="chunk_7")
        assert await call(client, "query", sql="SELECT count(*) FROM metrics") == "count\n0"


async def test_a_column_is_found_by_its_name(client):
    for pattern in ("*mai*", "EMAIL", "people.email", "%mail"):
        reply = await call(client, "describe_schema", table=pattern)
        assert re.match(r"Matching columns: .*people\.email varchar\(80\)\n", reply)
        assert " id int PK" in reply
    reply = await call(client, "describe_schema", table="*total*")  # a view is named so too
    assert reply.startswith("Matching columns: sales.orders.total numeric(8,2)\nsales.totals")


async def test_only_plain_categories_show_their_values(cluster, database):
    columns = """
        'tok' || n % 2 AS email_change_token_new, 'alpha' AS auth_code, 'sk_live_x' AS stripe_key,
        'changeme' AS pwd, 123456780 + n % 3 AS ssn, 'ada@example.org' AS contact,
        'postgres://u:sesame@h' AS source, 'Lovelace' AS surname, date '1815-12-10' + n AS born,
        md5((n % 2)::text) AS state, CASE WHEN n < 3 THEN 'Rare' ELSE 'Usual' END AS "userType",
        CASE WHEN n = 7 THEN 'chargeback' WHEN n % 3 = 0 THEN 'paid' ELSE 'new' END AS status
    """
    name = database(f"""
        CREATE TABLE analysed AS SELECT {columns} FROM generate_series(1, 900) n;
        CREATE TABLE fresh AS TABLE analysed; ANALYZE analysed
    """)
    async with serving(cluster.url(name)) as client:
        reply = await call(client, "describe_schema", table="analysed, fresh")
    assert ' status text?; a sample has "new", "paid" (there may be others)' in reply
    assert '"userType" text?; a sample has "Usual" (' in reply
    assert reply.count("a sample has") == 2
    assert not re.search(r"tok\d|alpha|sk_live|changeme|1234|ada@|sesame|Lovelace|181\d", reply)


async def test_pagila(cluster, outside_data):
    async with serving(cluster.load_pagila(outside_data)) as client:
        overview = await call(client, "describe_schema")
        assert len(overview.encode()) < 8000
        assert "payment (~16,049 rows, 7 partitions" in overview
        assert "rental_id int ->rental.rental_id" in overview
        assert "'PG-13'" in overview
        for view in re.findall(r"^(\w+) \(view\)", overview, re.MULTILINE):
            count = cluster.psql(f"SELECT count(*) FROM {view}", "pagila")
            assert (
                await call(client, "query", sql=f"SELECT count(*) FROM {view}") == f"count\n{count}"
            )
        assert "[4 rows]" in await call(client, "query", sql="SELECT film_in_stock(1, 1)")
        assert "rewards_report" in await refused(client, "query", sql="SELECT rewards_report(1, 1)")
