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
    (row,) = section(report, "Blocked")
    assert "|TABLE t;|" in row
    assert row.endswith("|idle in transaction|CREATE ROLE unborn PASSWORD ***;")
    assert "sesame" not in report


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
