"""Logging in, TLS, PgBouncer, restarts, timeouts and cancellation."""

import shutil
import signal
import socket
import sys

import anyio
import pytest
import trustme

from tests.postgres.cluster import PASSWORD
from tests.postgres.serving import serving
from tests.support.clients import call, executable, installed, over_http, refused, text_of
from tests.support.processes import free_port, listening, on_pipes, wait_until

pytestmark = pytest.mark.anyio

WHERE = "SELECT current_database() AS name"
SLEEPING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


async def until(cluster, sql, expected):
    await anyio.to_thread.run_sync(wait_until, lambda: cluster.psql(sql) == expected, sql)


async def test_the_environment_alone_connects(cluster):
    libpq = {"PGHOST": "127.0.0.1", "PGPORT": str(cluster.port), "PGUSER": "postgres"}
    for env in ({"DATABASE_URL": cluster.url()}, libpq | {"PGPASSWORD": PASSWORD}):
        async with installed("postgres", env=env) as client:
            assert await call(client, "query", sql=WHERE) == "name\npostgres"


async def test_a_socket_a_password_file_and_a_second_host(cluster, tmp_path):
    passfile = tmp_path / "pgpass"
    passfile.write_text(f"*:*:*:postgres:{PASSWORD}\n")
    passfile.chmod(0o600)
    for text in (
        f"host={cluster.folder} port={cluster.port} user=postgres",
        f"postgres://postgres@127.0.0.1:{free_port()},127.0.0.1:{cluster.port}?passfile={passfile}",
    ):
        async with serving(text) as client:
            assert await call(client, "query", sql=WHERE) == "name\npostgres"


async def test_only_the_named_databases_are_reachable(cluster, database):
    name = database("CREATE TABLE t (id int)")
    async with serving(cluster.url(), f"shop={cluster.url(name)}") as client:
        assert await call(client, "query", sql=WHERE) == "name\npostgres"
        assert await call(client, "query", sql=WHERE, database="shop") == f"name\n{name}"
        assert "choose from: postgres, shop" in await call(client, "describe_schema")
        assert "postgres, shop" in await refused(client, "query", sql=WHERE, database="template1")
        (resource,) = (await client.list_resources()).resources
        assert str(resource.uri).endswith("/shop/t/schema")
        assert '"id"' in (await client.read_resource(resource.uri)).contents[0].text


async def test_the_password_appears_nowhere(cluster, tmp_path, capfd):
    password = "p@ss#w/rd?[x"
    cluster.psql(f"CREATE ROLE awkward LOGIN PASSWORD '{password}'")
    address = f"{password}@127.0.0.1"
    urls = (
        f"good=postgres://awkward:{address}:{cluster.port}/postgres",
        f"wrong=postgres://postgres:{address}:{cluster.port}/postgres",
        f"down=postgres://awkward:{address}:{free_port()}/postgres",
    )
    log = tmp_path / "audit"
    async with installed("postgres", *urls, "--audit-log", log, "--log-level", "debug") as client:
        seen = [
            await call(client, "query", sql=f"SELECT '{password}'"),
            await refused(client, "query", sql=WHERE, database="wrong"),
            await refused(client, "check_health", database="down"),
            str(await client.list_resource_templates()),
            str(await client.list_resources()),
        ]
    assert "password authentication failed" in seen[1]
    assert "cannot connect to down" in seen[2]
    everything = "".join([*seen, log.read_text(), *capfd.readouterr()])
    assert "w/rd" not in everything
    assert "w%2Frd" not in everything


async def test_a_password_that_is_also_a_name_spoils_no_reply(cluster):
    cluster.psql("CREATE ROLE app_user LOGIN PASSWORD 'app_user'")
    async with installed("postgres", cluster.url(user="app_user", password="app_user")) as client:
        assert await call(client, "query", sql="SELECT user") == "user\napp_user"
        assert '"app_user" does not exist' in await refused(client, "query", sql="TABLE app_user")


async def test_tls(own_cluster, tmp_path, monkeypatch):
    cluster, authority = own_cluster, trustme.CA()
    ours, stranger, login = tmp_path / "ours.pem", tmp_path / "stranger.pem", tmp_path / "login.pem"
    authority.cert_pem.write_to_path(ours)
    trustme.CA().cert_pem.write_to_path(stranger)
    authority.issue_cert("x", common_name="certified").private_key_and_cert_chain_pem.write_to_path(
        login
    )
    monkeypatch.setenv("HOME", str(tmp_path))

    async def encrypted(parameters, url=None):
        sql = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
        async with serving(f"{url or cluster.url()}?{parameters}") as client:
            return text_of(await client.call_tool("query", {"sql": sql})).removeprefix("ssl\n")

    for demand in ("sslmode=require", "ssl=true", "sslmode=no-verify", "channel_binding=require"):
        assert "rejected SSL upgrade" in await encrypted(demand)

    pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes().decode()
    certificate, roots = cluster.write("server.pem", pem), cluster.write("ca.pem", ours.read_text())
    cluster.configure(f"ssl = on\nssl_cert_file = '{certificate}'\nssl_key_file = '{certificate}'")
    cluster.configure(f"ssl_ca_file = '{roots}'")
    rules = cluster.data / "pg_hba.conf"
    rules.write_text(f"hostssl all certified 127.0.0.1/32 cert\n{rules.read_text()}")
    cluster.psql("CREATE ROLE certified LOGIN")
    cluster.stop()
    cluster.start()

    assert await encrypted("sslmode=disable") == "f"
    trusted = f"sslrootcert={ours}"
    for works in ("", "ssl=true", "sslmode=no-verify", f"channel_binding=require&{trusted}"):
        assert await encrypted(works) == "t"
    assert await encrypted(f"sslcert={login}&sslmode=require", cluster.url(user="certified")) == "t"
    by_name = cluster.url().replace("127.0.0.1", "localhost")
    assert await encrypted(f"sslmode=verify-ca&{trusted}", by_name) == "t"
    assert "verify failed" in await encrypted(f"sslmode=verify-full&{trusted}", by_name)
    assert "verify failed" in await encrypted(f"sslmode=require&sslrootcert={stranger}")
    assert "verify failed" in await encrypted("sslrootcert=system")
    assert "in place of channel binding" in await encrypted("channel_binding=require")
    assert "No such file" in await encrypted(f"sslmode=require&sslrootcert={tmp_path}/none")

    env = {"SSL_CERT_FILE": str(ours)}
    async with installed("postgres", f"{cluster.url()}?sslrootcert=system", env=env) as client:
        wide = "SELECT repeat('x', 1000000) FROM generate_series(1, 100)"
        assert "there are more" in await call(client, "query", sql=wide)
        assert await call(client, "query", sql=WHERE) == "name\npostgres"


@pytest.fixture
def pgbouncer(cluster):
    """The URL of PgBouncer in transaction mode, which takes turns between two backends."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    assert program, "PgBouncer is missing: install it."
    port, users = free_port(), cluster.write("users", f'"postgres" "{PASSWORD}"')
    settings = f"""[databases]
* = host=127.0.0.1 port={cluster.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with cluster.spawn(program, cluster.write("pgbouncer.ini", settings)) as process:
        try:
            wait_until(listens, "PgBouncer listens")
            yield lambda name: cluster.url(name).replace(f":{cluster.port}/", f":{port}/")
        finally:
            process.kill()


async def test_pgbouncer_in_transaction_mode(database, pgbouncer):
    name = database("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT generate_series(1, 900) AS id")
    url = f"{pgbouncer(name)}?pgbouncer=true&schema=s&options=-c%20TimeZone%3DAsia/Tokyo"

    async def ask(client, number):
        sql = "SELECT id + $1, current_setting('TimeZone') FROM t ORDER BY id"
        reply = await call(client, "query", sql=sql, params=[number], offset=1)
        assert f"\n{900 + number}|Asia/Tokyo\n[" in reply
        assert reply.endswith("[899 rows]")

    async with serving(url) as client:
        async with anyio.create_task_group() as tasks:
            for number in range(30):
                tasks.start_soon(ask, client, number)
        prepared = "SELECT count(*) FROM pg_prepared_statements"
        assert await call(client, "query", sql=prepared) == "count\n0"
        assert ": id int?" in await call(client, "describe_schema")
        assert "Seq Scan" in await call(client, "explain_query", sql="TABLE t")
        assert "generic" in await call(client, "explain_query", sql="SELECT FROM t WHERE id = $1")
        assert "not checked" not in await call(client, "check_health", check="indexes")
    async with serving(pgbouncer(name)) as client:  # nothing was left on the backends
        for _ in range(2):
            assert await call(client, "query", sql="SHOW TimeZone") == "TimeZone\nUTC"


async def test_a_restart_costs_no_call(own_cluster):
    cluster = own_cluster

    async def ask(sql=WHERE):
        assert await call(client, "query", sql=sql) == "name\npostgres"

    async with serving(cluster.url()) as client:
        await ask()
        cluster.stop(signal.SIGQUIT)  # the loop is held, so the pool has not noticed
        cluster.start()
        await ask()

        started = cluster.psql("SELECT pg_postmaster_start_time()")
        async with anyio.create_task_group() as tasks:
            slow_once = f"(pg_postmaster_start_time() = '{started}')::int * 60"
            tasks.start_soon(ask, f"{WHERE} FROM pg_sleep({slow_once})")
            await until(cluster, SLEEPING, "1")
            await anyio.to_thread.run_sync(cluster.stop)
            tasks.start_soon(ask)
            await anyio.to_thread.run_sync(cluster.start)


async def test_a_query_that_an_administrator_ends_is_not_run_again(cluster):
    async def end_it():
        await until(cluster, SLEEPING, "1")
        cluster.psql(SLEEPING.replace("count(*)", "pg_terminate_backend(pid)"))

    async with serving(cluster.url()) as client, anyio.create_task_group() as tasks:
        tasks.start_soon(end_it)
        assert "administrator" in await refused(client, "query", sql="SELECT pg_sleep(100)")


async def test_a_statement_that_is_ended_while_it_waits_for_a_lock_is_not_run_again(
    cluster, database
):
    name = database("CREATE TABLE t (id int)")
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"

    async def end_it():
        await until(cluster, waiting, "1")
        cluster.psql(waiting.replace("count(*)", "pg_terminate_backend(pid)"))

    logged = len(cluster.log())
    with cluster.other_session("BEGIN; LOCK t", name):
        async with (
            serving(cluster.url(name), lock_timeout=30) as client,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(end_it)
            assert "administrator" in await refused(client, "query", sql="TABLE t")
    assert "lock timeout" not in cluster.log()[logged:]


async def test_each_call_has_a_transaction_of_its_own_and_leaves_none_open(cluster, database):
    name = database("CREATE VIEW v AS SELECT now()")
    async with serving(cluster.url(name)) as client:
        assert len({await call(client, "query", sql="TABLE v") for _ in range(5)}) == 5
        assert await call(client, "query", sql="SELECT user") == "user\npostgres"
        states = f"SELECT state FROM pg_stat_activity WHERE datname = '{name}'"
        await until(cluster, states, "idle")


def test_cancelling_or_leaving_stops_the_backend(cluster):
    with on_pipes([executable("mcp-server-postgres"), cluster.url(), "--timeout", "600"]) as wire:
        sleep = {"name": "query", "arguments": {"sql": "SELECT pg_sleep(600)"}}
        request = wire.send("tools/call", **sleep)
        wait_until(lambda: cluster.psql(SLEEPING) == "1", "the query runs")
        wire.notify("notifications/cancelled", requestId=request)
        wait_until(lambda: cluster.psql(SLEEPING) == "0", "the query stops")
        assert wire.call("query", sql=WHERE)["content"][0]["text"] == "name\npostgres"

        wire.send("tools/call", **sleep)
        wait_until(lambda: cluster.psql(SLEEPING) == "1", "the query runs")
    wait_until(lambda: cluster.psql(SLEEPING) == "0", "the query stops")


async def test_timeouts(cluster, database):
    name = database("CREATE TABLE t (id int PRIMARY KEY)")
    async with serving(cluster.url(name), lock_timeout=0.1) as client:
        assert await call(client, "query", sql="SHOW statement_timeout") != "statement_timeout\n0"
        with cluster.other_session("BEGIN; LOCK t", name):
            assert "check_health names it" in await refused(client, "query", sql="TABLE t")
            assert "id int PK" in await call(client, "describe_schema")
            assert "not checked" not in await call(client, "check_health", check="activity")
    cluster.psql(f"ALTER DATABASE {name} SET statement_timeout = '1s'")
    async with serving(cluster.url(name)) as client:  # the stricter of the two holds
        assert "statement timeout" in await refused(client, "query", sql="SELECT pg_sleep(30)")


async def test_a_login_with_one_connection_serves_calls_in_turn(cluster):
    cluster.psql("CREATE ROLE frugal LOGIN PASSWORD 'x' CONNECTION LIMIT 1")

    async def ask():
        assert await call(client, "query", sql=f"{WHERE} FROM pg_sleep(0.05)") == "name\npostgres"

    url = cluster.url(user="frugal", password="x")
    async with serving(url) as client, anyio.create_task_group() as tasks:
        for _ in range(4):
            tasks.start_soon(ask)


async def test_a_role_that_cannot_be_taken_runs_nothing(cluster):
    async with serving(cluster.url(), role="nobody at all") as client:
        assert 'role "nobody at all" does not exist' in await refused(client, "query", sql=WHERE)


async def test_callers_over_http_share_the_pool_and_no_state(cluster):
    command = [executable("mcp-server-postgres"), cluster.url()]

    async def ask(url, token):
        async with over_http(url, token) as client:
            for number in range(10):
                sql, params = "SELECT $1::text AS who, $2::int AS n", [token[0], number]
                reply = await call(client, "query", sql=sql, params=params)
                assert reply == f"who|n\n{token[0]}|{number}"
                await refused(client, "query", sql="SELECT set_config('a.b', 'c', false)")

    tokens = ["a" * 40, "b" * 40]
    with listening(command, {"MCP_AUTH_TOKEN": ",".join(tokens)}) as server:
        async with anyio.create_task_group() as callers:
            for token in tokens * 2:
                callers.start_soon(ask, server.url, token)
        assert PASSWORD not in server.log.read_text()


async def test_one_busy_caller_leaves_connections_for_the_others(cluster):
    command = [executable("mcp-server-postgres"), cluster.url(), "--timeout", "600"]
    busy_token, other_token = "a" * 40, "b" * 40
    with listening(command, {"MCP_AUTH_TOKEN": f"{busy_token},{other_token}"}) as server:
        async with (
            over_http(server.url, busy_token) as busy,
            over_http(server.url, other_token) as other,
            anyio.create_task_group() as tasks,
        ):
            for _ in range(8):
                tasks.start_soon(busy.call_tool, "query", {"sql": "SELECT pg_sleep(600)"})
            await until(cluster, SLEEPING, "4")
            assert await call(other, "query", sql=SLEEPING) == "count\n4"
            tasks.cancel_scope.cancel()
    await until(cluster, SLEEPING, "0")


@pytest.mark.slow
def test_a_killed_server_leaves_no_statement_running(cluster):
    with on_pipes([executable("mcp-server-postgres"), cluster.url(), "--timeout", "600"]) as wire:
        wire.send("tools/call", name="query", arguments={"sql": "SELECT pg_sleep(600)"})
        wait_until(lambda: cluster.psql(SLEEPING) == "1", "the query runs")
        wire.process.kill()
        wait_until(lambda: cluster.psql(SLEEPING) == "0", "the query stops")


async def test_a_password_that_rotates(cluster, tmp_path):
    cluster.psql("CREATE ROLE rotating LOGIN PASSWORD 'first-t0ken-value'")
    vault, script = tmp_path / "rotating", tmp_path / "token.py"
    vault.write_text("first-t0ken-value\r\n")
    script.write_text(
        "import os, pathlib\n"
        "print(pathlib.Path(__file__).with_name(os.environ['PGUSER']).read_text())"
    )
    url = f"postgresql://rotating@127.0.0.1:{cluster.port}/postgres"
    disconnect = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = "
    command = f'"{sys.executable}" "{script}"'
    async with installed("postgres", url, "--password-command", command) as client:
        assert await call(client, "query", sql="SELECT 'first-t0ken-value' AS t") == "t\n***"

        cluster.psql(f"ALTER ROLE rotating PASSWORD 'second-t0ken'; {disconnect} 'rotating'")
        assert "password authentication failed" in await refused(client, "query", sql=WHERE)
        vault.unlink()
        assert "ended with status 1" in await refused(client, "query", sql=WHERE)
        vault.write_text("second-t0ken")
        assert await call(client, "query", sql=WHERE) == "name\npostgres"

        vault.write_text("third-t0ken")
        cluster.psql(f"ALTER ROLE rotating PASSWORD 'third-t0ken'; {disconnect} 'rotating'")
        assert await call(client, "query", sql=WHERE) == "name\npostgres"
