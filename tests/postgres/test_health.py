import json
import subprocess
from contextlib import ExitStack

import anyio
import pytest

from tests.postgres.cluster import running_cluster
from tests.postgres.serving import serving
from tests.support.clients import call, refused
from tests.support.processes import wait_until

pytestmark = pytest.mark.anyio

AILMENTS = """
CREATE EXTENSION pg_stat_statements;
CREATE TABLE parent (id int PRIMARY KEY, a int, b text);
CREATE INDEX same_as_key ON parent (id);
CREATE INDEX both_columns ON parent (a, b);
CREATE INDEX first_column ON parent (a);
CREATE INDEX second_column ON parent (b);
CREATE INDEX partial ON parent (a) WHERE a > 0;
CREATE INDEX lowered ON parent (lower(b));
CREATE INDEX lowered_again ON parent (lower( b ));
CREATE INDEX uppered ON parent (upper(b));
CREATE TABLE child (id serial, bare int REFERENCES parent, covered int REFERENCES parent);
CREATE INDEX ON child (covered, bare);
CREATE SEQUENCE wide;
CREATE TABLE narrow (id smallint DEFAULT nextval('wide'));
CREATE SEQUENCE falling INCREMENT -1 MINVALUE -101;
CREATE SEQUENCE round MAXVALUE 10 CYCLE;
SELECT setval('child_id_seq', 2000000000), setval('wide', 30000);
SELECT setval('falling', -91), setval('round', 9);
INSERT INTO parent SELECT generate_series(1, 3000);
DELETE FROM parent WHERE id > 100;
SELECT pg_sleep(0.2);
"""


def section(report, title):
    """The rows under a heading."""
    text = report.partition(f"## {title}")[2].partition("\n##")[0].partition("\nNone found")[0]
    return text.splitlines()[2:]


async def test_each_ailment_is_found_and_nothing_sound_is(cluster, database):
    name = database(AILMENTS)
    dead = "SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'parent'"
    wait_until(lambda: cluster.psql(dead, name) == "2900", "the statistics arrive")
    async with serving(cluster.url(name)) as client:
        report = await call(client, "check_health")
    assert sorted(section(report, "Duplicate")) == [
        "first_column|parent|both_columns",
        "lowered_again|parent|lowered",
        "same_as_key|parent|parent_pkey",
    ]
    assert [row.split("|")[:2] for row in section(report, "Foreign keys")] == [["child", "bare"]]
    assert any(row.startswith("uppered|") for row in section(report, "Unused"))
    assert section(report, "Sequences") == [
        "child_id_seq|child.id|2000000000|2147483647|93.1%",
        "wide|narrow.id|30000|32767|91.6%",
        "falling||-91|-101|90.0%",
    ]
    assert section(report, "Tables due")[0].startswith("parent|100|2900|")
    assert any("pg_sleep" in row for row in section(report, "Slowest"))
    assert section(report, "Wraparound")[0].startswith(f"database|{name}|")
    assert "not checked" not in report


async def test_a_blocker_is_named(cluster, database):
    name = database("CREATE TABLE t (id int)")
    holder = "BEGIN; LOCK t; CREATE ROLE unborn PASSWORD 'sesame'"
    with (
        cluster.other_session(holder, name, "holder"),
        cluster.other_session("TABLE t", name, "waiter"),
    ):
        async with serving(cluster.url(name)) as client:
            with anyio.fail_after(30):
                while (
                    len(
                        section(
                            report := await call(client, "check_health", check="activity"),
                            "Queries",
                        )
                    )
                    < 2
                ):
                    await anyio.sleep(0.1)
    root, waiter = section(report, "Blocked")
    assert "|1|holder|postgres|idle in transaction|" in root
    assert root.endswith("|holds AccessExclusiveLock on t|CREATE ROLE unborn PASSWORD ***;")
    assert waiter.startswith("> ")
    assert waiter.endswith("|wants AccessShareLock on t|TABLE t;")
    assert "sesame" not in report


@pytest.mark.slow
async def test_a_queue_for_one_row_is_one_tree(cluster, database):
    name = database("CREATE TABLE t AS SELECT 1 AS id")
    waiting = f"FROM pg_stat_activity WHERE datname = '{name}' AND wait_event_type = 'Lock'"
    with ExitStack() as waiters, cluster.other_session("BEGIN; UPDATE t SET id = 2", name, "cron"):
        for _ in range(25):
            command = [*cluster.psql_command(name), "-c", "UPDATE t SET id = 3"]
            waiters.enter_context(subprocess.Popen(command))
        wait_until(lambda: cluster.psql(f"SELECT count(*) {waiting}") == "25", "all of them wait")
        async with serving(cluster.url(name)) as client:
            report = await call(client, "check_health", check="activity")
    root, first, rest = section(report, "Blocked")
    assert "|25|cron|" in root
    assert "|holds RowExclusiveLock on t|" in root
    assert "|wants a row of t|" in first
    assert rest.startswith("> > 24 sessions: ")


async def test_a_forgotten_prepared_transaction_is_named(cluster, database):
    name = database("CREATE TABLE t (id int); BEGIN; LOCK t; PREPARE TRANSACTION 'lost'")
    try:
        async with serving(cluster.url(name)) as client:
            with cluster.other_session("TABLE t", name, "waiter"):
                report = await call(client, "check_health", check="activity")
    finally:
        cluster.psql("ROLLBACK PREPARED 'lost'", name)
    root, _ = section(report, "Blocked")
    assert root.startswith("prepared 'lost'|1|")
    assert "|holds AccessExclusiveLock on t|" in root
    assert section(report, "Prepared")[0].startswith(f"lost|{name}|postgres|")


async def test_each_slow_statement_can_be_explained_as_it_is_shown(cluster, database):
    padding = ", ".join(f"id AS a_long_name_{number}" for number in range(40))
    name = database(f"""
        CREATE TABLE t (id int, at timestamptz); CREATE EXTENSION pg_stat_statements;
        SELECT pg_stat_statements_reset();
        SELECT {padding} -- every column
        FROM t WHERE at > now() - interval '1 day' AND id IN (1, 2);
        SELECT count(1), extract(year FROM at) FROM t WHERE at > date '2020-01-01' GROUP BY 2;
        UPDATE t SET id = 1 WHERE id = 2;
    """)
    async with serving(cluster.url(name)) as client:
        await call(client, "query", sql="SELECT id AS ours FROM t")
        await call(client, "query", sql="SELECT 1")  # the last transaction has ended by now
        cluster.psql("SELECT pg_stat_statements_reset(0, 0, queryid) FROM pg_stat_statements"
                     " WHERE query ~ 'pg_'", name)  # fmt: skip
        rows = section(await call(client, "check_health", check="statements"), "Slowest")
        cells = [row.split("|", 4)[4] for row in rows if "FROM t" in row or "UPDATE t" in row]
        assert len(cells) == 4
        assert "SELECT id AS ours FROM t" in cells
        for cell in cells:
            sql = json.loads(cell) if cell.startswith('"') else cell
            assert "Scan on t" in await call(client, "explain_query", sql=sql)


async def test_a_check_that_cannot_run_says_why(cluster, database):
    name = database("CREATE SEQUENCE s; CREATE ROLE blind; REVOKE SELECT ON pg_index FROM PUBLIC")
    async with serving(cluster.url(name), role="blind") as client:
        report = await call(client, "check_health")
    assert "[Blocked queries: not checked: this role sees only its own sessions; GRANT" in report
    assert "CREATE EXTENSION pg_stat_statements" in report
    assert "[Duplicate indexes: not checked: permission denied for table pg_index]" in report
    assert "1 not checked: this role lacks SELECT" in report


async def test_a_replica(own_cluster):
    primary = own_cluster
    primary.psql("CREATE FUNCTION f() RETURNS int RETURN 1")
    primary.psql("SELECT pg_create_physical_replication_slot('forgotten', true)")
    with running_cluster(primary.binaries, standby_of=primary) as standby:
        async with serving(standby.url()) as reader, serving(primary.url()) as client:
            assert await call(reader, "query", sql="SELECT f()") == "f\n1"
            primary.psql(
                "CREATE OR REPLACE FUNCTION f() RETURNS int RETURN pg_try_advisory_lock(1)::int"
            )
            wait_until(lambda: "lock" in standby.psql(r"\sf f"), "the change is replayed")
            assert "lock" in await refused(reader, "query", sql="SELECT f()")

            standby.psql("SELECT pg_wal_replay_pause()")
            report = await call(reader, "check_health")
            assert "this standby||replay paused" in report
            assert report.count("not checked") == 1  # for want of pg_stat_statements
            replica, slot = section(await call(client, "check_health", check="replication"), "Rep")
            assert replica.startswith("replica|walreceiver|streaming|")
            assert slot.startswith("slot|forgotten|inactive")


async def test_a_managed_service_that_withholds_its_wal_and_its_catalogs(own_cluster):
    """No superuser, as on every managed service, and no WAL functions, as on Aurora."""
    primary = own_cluster
    primary.psql(r"""
        CREATE ROLE app LOGIN PASSWORD 'x';
        CREATE TABLE t AS SELECT 1 AS id; GRANT SELECT ON t TO app;
        CREATE FUNCTION f() RETURNS int RETURN 1;
        SELECT format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', oid::regprocedure) FROM pg_proc
        WHERE proname ~ '^pg_(last|current)_(wal|xact_replay)|wal_replay|^pg_control_' \gexec
        REVOKE SELECT ON pg_user_mappings, pg_replication_slots, pg_stat_wal_receiver FROM PUBLIC;
    """)
    with running_cluster(primary.binaries, standby_of=primary) as standby:
        for server in (primary, standby):
            async with serving(server.url(user="app", password="x")) as client:
                assert await call(client, "query", sql="SELECT f() FROM t") == "f\n1"
                assert " id int?" in await call(client, "describe_schema", table="t")
                assert "Seq Scan" in await call(client, "explain_query", sql="TABLE t")
                assert "Replication lag and slots: not checked" in await call(
                    client, "check_health"
                )
                if server is standby:
                    trap = "RETURN pg_try_advisory_lock(1)::int"
                    primary.psql(f"CREATE OR REPLACE FUNCTION f() RETURNS int {trap}")
                    wait_until(lambda: "lock" in standby.psql(r"\sf f"), "the change is replayed")
                    assert "lock" in await refused(client, "query", sql="SELECT f()")


async def test_a_subject_gives_every_row_of_a_long_list(cluster, database):
    indexes = "".join(f"CREATE INDEX spare_{n} ON t ((a + {n}));" for n in range(150))
    name = database(f"CREATE TABLE t (a int); {indexes}")
    async with serving(cluster.url(name)) as client:
        assert '140 more rows. Continue with check="indexes"' in await call(client, "check_health")
        assert len(section(await call(client, "check_health", check="indexes"), "Unused")) == 150
