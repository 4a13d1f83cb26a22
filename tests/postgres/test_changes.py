"""A verdict does not outlive the definitions that it rests on, and does outlive other commits."""

import anyio
import pytest

from tests.postgres.cluster import running_cluster
from tests.postgres.serving import serving
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

TRAP = "IMMUTABLE LANGUAGE sql AS 'SELECT spring()'"
OBJECTS = """
CREATE FUNCTION spring() RETURNS int IMMUTABLE LANGUAGE plpgsql AS
    'BEGIN RETURN pg_try_advisory_xact_lock(1)::int; END';
CREATE FUNCTION f() RETURNS int IMMUTABLE RETURN 1;
CREATE FUNCTION step(int, int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION bad_step(int, int) RETURNS int IMMUTABLE RETURN spring();
CREATE FUNCTION calls() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN abs(1); END';
CREATE AGGREGATE total(int) (SFUNC = step, STYPE = int);
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = step);
CREATE VIEW v AS SELECT f();
CREATE VIEW trap AS SELECT spring();
CREATE DOMAIN d AS int;
CREATE DOMAIN trapped AS int CHECK (spring() > 0);
CREATE TYPE pair AS (a int);
CREATE TYPE shade AS ENUM ('dark');
CREATE TABLE t (id int);
CREATE INDEX ON t (step(id, 1));
CREATE TABLE armed (id int);
CREATE INDEX ON armed (id) WHERE spring() > 0;
CREATE TABLE parted (id int) PARTITION BY LIST (id);
CREATE TABLE leaf PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE keyed (id int) PARTITION BY LIST ((id + spring()));
CREATE TABLE policed (id int);
CREATE POLICY p ON policed USING (true);
ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
CREATE TABLE unpoliced (id int);
CREATE POLICY p ON unpoliced USING (spring() > 0);
CREATE TABLE own (id int);
CREATE POLICY p ON own USING (spring() > 0);
ALTER TABLE own ENABLE ROW LEVEL SECURITY;
CREATE SCHEMA first; CREATE SCHEMA spare;
CREATE VIEW spare.t AS SELECT spring();
CREATE ROLE {name}; CREATE ROLE {name}_owners ROLE {name};
ALTER TABLE own OWNER TO {name}_owners;
GRANT pg_read_all_data TO {name};
"""
CHANGES = [
    ("TABLE v", f"CREATE OR REPLACE FUNCTION f() RETURNS int {TRAP}"),
    ("TABLE v", "CREATE OR REPLACE VIEW v AS SELECT spring() AS f"),
    ("TABLE v", 'CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO v DO INSTEAD SELECT spring() f'),
    ("SELECT sqrt(1)", f"CREATE FUNCTION sqrt(int) RETURNS int {TRAP}"),
    ("SELECT calls()", f"CREATE FUNCTION first.abs(int) RETURNS int {TRAP}"),
    ("SELECT total(1)", "CREATE OR REPLACE AGGREGATE total(int) (SFUNC = bad_step, STYPE = int)"),
    ("SELECT 1 ### 2", f"CREATE OR REPLACE FUNCTION step(int, int) RETURNS int {TRAP}"),
    (
        "SELECT 1 + 2",
        "CREATE OPERATOR first.+ (LEFTARG = int, RIGHTARG = int, FUNCTION = bad_step)",
    ),
    ("SELECT 1::d", "ALTER DOMAIN d ADD CHECK (spring() > 0)"),
    ("SELECT NULL::pair", "ALTER TYPE pair ADD ATTRIBUTE b trapped"),
    ("SELECT NULL::pair", "ALTER TYPE pair ALTER ATTRIBUTE a TYPE trapped"),
    (
        "SELECT to_json('dark'::shade)",
        """CREATE FUNCTION j(shade) RETURNS json RETURN to_json(spring());
           CREATE CAST (shade AS json) WITH FUNCTION j""",
    ),
    (
        "SELECT point(1, 1)",
        f"""CREATE FUNCTION cmp(point, point) RETURNS int {TRAP};
            CREATE OPERATOR CLASS c DEFAULT FOR TYPE point USING btree AS
                FUNCTION 1 cmp(point, point)""",
    ),
    ("TABLE t", "CREATE INDEX ON t (id) WHERE spring() > 0"),
    ("TABLE t", "CREATE INDEX ON t ((spring()))"),
    ("TABLE t", "ALTER TABLE t ADD EXCLUDE (id WITH =) WHERE (spring() > 0)"),
    ("TABLE t", "CREATE STATISTICS s ON (spring()) FROM t"),
    ("TABLE t", f"CREATE OR REPLACE FUNCTION step(int, int) RETURNS int {TRAP}"),
    ("TABLE t", "ALTER TABLE armed INHERIT t"),
    ("TABLE t", "ALTER TABLE t RENAME TO old; ALTER VIEW trap RENAME TO t"),
    ("TABLE t", "ALTER VIEW spare.t SET SCHEMA first"),
    ("TABLE t", "DROP SCHEMA first; ALTER SCHEMA spare RENAME TO first"),
    ("TABLE parted", "ALTER TABLE parted ATTACH PARTITION armed DEFAULT"),
    ("TABLE leaf", "ALTER TABLE keyed ATTACH PARTITION parted DEFAULT"),
    ("TABLE policed", "ALTER POLICY p ON policed USING (spring() > 0)"),
    ("TABLE policed", "CREATE POLICY q ON policed AS RESTRICTIVE USING (spring() > 0)"),
    ("TABLE unpoliced", "ALTER TABLE unpoliced ENABLE ROW LEVEL SECURITY"),
    ("TABLE own", "REVOKE {name}_owners FROM {name}"),
]


@pytest.mark.parametrize(("sql", "change"), CHANGES)
async def test_a_verdict_does_not_outlive_a_definition(cluster, database, sql, change):
    name = database()
    cluster.psql(OBJECTS.format(name=name), name)
    url = f"{cluster.url(name)}?search_path=first,pg_catalog,public"
    async with serving(url, role=name) as quiet, serving(url, role=name) as busy:
        for client in (quiet, quiet, busy):  # one has a warm cache, and the other a new one
            await call(client, "query", sql=sql)
        # In a thread: it may wait for a lock, which a server on this loop has yet to give up.
        await anyio.to_thread.run_sync(cluster.psql, change.format(name=name), name)
        for client in (quiet, busy):
            assert "takes or frees a lock" in await refused(client, "query", sql=sql)


async def test_a_commit_that_changes_no_definition_has_none_read_again(cluster, database):
    name = database("""CREATE TABLE t (id int); CREATE VIEW v AS SELECT abs(id) AS id FROM t""")
    cluster.psql(f"ALTER DATABASE {name} SET log_statement = 'all'")
    async with serving(cluster.url(name)) as client:
        await call(client, "query", sql="TABLE v")
        logged = len(cluster.log())
        cluster.psql("INSERT INTO t VALUES (-7); ANALYZE t", name)
        assert await call(client, "query", sql="SELECT id AS n FROM v") == "n\n7"
    log = cluster.log()[logged:]
    assert log.count("WITH hooks") == 1
    assert "AS definition" not in log


async def test_another_server_at_the_same_address_is_judged_afresh(binaries, own_cluster):
    """Two servers that were set up alike have the same OIDs and transaction IDs."""
    function = "CREATE FUNCTION f() RETURNS bool LANGUAGE sql AS 'SELECT {}'"
    own_cluster.psql(function.format("true"))
    with running_cluster(binaries) as twin:
        twin.psql(function.format("pg_try_advisory_lock(1)"))
        twin.stop()
        async with serving(own_cluster.url()) as client:
            await call(client, "query", sql="SELECT f()")
            own_cluster.stop()
            twin.port = own_cluster.port
            twin.start()
            assert "takes or frees a lock" in await refused(client, "query", sql="SELECT f()")


async def test_allowed_code_cannot_replace_the_guards_prepared_statements(cluster, database):
    name = database("""CREATE FUNCTION run(sql text) RETURNS void LANGUAGE plpgsql AS
                           'BEGIN EXECUTE sql; END'""")
    async with serving(cluster.url(name), allow=["run"]) as client:
        for _ in range(2):
            await call(client, "query", sql="SELECT run('DEALLOCATE ALL')")
        assert await call(client, "query", sql="SELECT abs(-1)") == "abs\n1"
