"""Both HTTP transports, on a real process."""

import asyncio
import signal
import socket
import subprocess
import sys
from collections import Counter
from contextlib import asynccontextmanager

import anyio
import httpx
import pytest
import uvicorn
from mcp import Client
from mcp.client.sse import sse_client
from starlette.authentication import SimpleUser
from starlette.responses import PlainTextResponse
from uvicorn.server import ServerState

from handrail_core import Options
from handrail_core.transports.framing import MAX_MESSAGE
from handrail_core.transports.http.connection import MAX_HEAD, Connection
from handrail_core.transports.http.limits import Limits
from tests.support.clients import call, over_http
from tests.support.processes import SAMPLE, listening, post_call, wait_until
from tests.support.web import Response, web_server

pytestmark = [pytest.mark.anyio, pytest.mark.slow]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
KINDS = ["auto", "legacy", "sse"]
TOKENS = "first-token-0123456789", "second-token-0123456789"


@asynccontextmanager
async def served(kind, marks):
    command = [*SAMPLE, "--marks", marks]
    env = {"MCP_AUTH_TOKEN": TOKENS[0]}
    with listening(command, env, "sse" if kind == "sse" else "http") as server:

        def connect():
            if kind == "sse":
                return Client(sse_client(server.url, {"Authorization": f"Bearer {TOKENS[0]}"}))
            return over_http(server.url, TOKENS[0], mode=kind)

        yield server, connect


async def until(path):
    await anyio.to_thread.run_sync(wait_until, path.exists, f"{path.name} is marked")


@pytest.fixture(scope="module")
def server():
    options = ["--public-url", "https://mcp.example.com/mcp", "--http-hosts", "*.internal"]
    options += ["--http-origins", "https://App.example.com:443/"]
    with listening([*SAMPLE, *options], {"MCP_AUTH_TOKEN": ", ".join(TOKENS)}) as server:
        yield server


@pytest.mark.parametrize("kind", KINDS)
async def test_calls_report_progress_and_can_be_cancelled(kind, tmp_path):
    async with served(kind, tmp_path) as (_, connect):
        async with connect() as client, anyio.create_task_group() as tasks:

            async def on_progress(*_):
                tasks.cancel_scope.cancel()

            assert (await call(client, "whoami")).startswith("caller=token:")
            await client.call_tool("wait", {"seconds": 600}, progress_callback=on_progress)
        await until(tmp_path / "stopped")
        assert not (tmp_path / "cleaned").exists()  # a client's leaving closes no backend


@pytest.mark.parametrize("kind", KINDS)
async def test_a_call_without_progress_can_be_cancelled(kind, tmp_path):
    async with served(kind, tmp_path) as (_, connect), connect() as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "wait", {"seconds": 600})
            await until(tmp_path / "waiting")
            tasks.cancel_scope.cancel()
        await until(tmp_path / "stopped")


async def test_an_older_client_cancels_its_own_call_by_id(tmp_path):
    async with served("legacy", tmp_path) as (server, _), httpx.AsyncClient() as http:

        async def post(label, **message):
            headers = {"authorization": f"Bearer {TOKENS[0]}", "mcp-session-id": label}
            return await http.post(server.url, json={"jsonrpc": "2.0", **message}, headers=headers)

        async def cancel_it():
            await until(tmp_path / "waiting")
            cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
            await post("another client", **cancel)
            await post("another client", id=2, method="ping")
            assert not (tmp_path / "stopped").exists()
            await post("this client", **cancel)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel_it)
            params = {"name": "wait", "arguments": {"seconds": 600}}
            reply = await post("this client", id=1, method="tools/call", params=params)
    assert "was cancelled" in reply.text


@posix_only
@pytest.mark.parametrize("kind", KINDS)
async def test_sigterm_lets_calls_in_flight_finish(kind, tmp_path):
    async with served(kind, tmp_path) as (server, connect):

        async def terminate():
            await until(tmp_path / "waiting")
            server.send_signal(signal.SIGTERM)

        async with connect() as client, anyio.create_task_group() as tasks:
            await client.list_tools()  # or the client would ask for the list after the call
            tasks.start_soon(terminate)
            assert await call(client, "wait", seconds=1.5) == "waited"
        assert await anyio.to_thread.run_sync(server.wait, 20) == 0
    assert (tmp_path / "cleaned").exists()


@pytest.mark.parametrize("host", ["0.0.0.0", "0", ""])
def test_another_bind_needs_authentication(host):
    command = [*SAMPLE, "--transport", "http", "--port", "0", "--host", host]
    finished = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert finished.returncode == 2
    assert "MCP_AUTH_TOKEN" in finished.stderr


@pytest.mark.parametrize("token", [None, "wrong", TOKENS[0][:-1], ", ".join(TOKENS)])
def test_a_request_needs_a_token(server, token):
    reply = post_call(server.url, "whoami", token=token)
    assert reply.status_code == 401
    assert reply.headers["www-authenticate"].startswith("Bearer ")


def test_each_token_is_a_caller_and_is_never_shown(server):
    assert len({post_call(server.url, "whoami", token=token).text for token in TOKENS * 2}) == 2
    assert TOKENS[1] not in post_call(server.url, "echo", {"text": TOKENS[1]}, TOKENS[0]).text


def test_health_needs_no_token_and_no_name(server):
    reply = httpx.get(server.url.replace("/mcp", "/health"), headers={"host": "probe"})
    assert reply.json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("host", "localhost:1", 200),
        ("host", "[::1]", 200),
        ("host", "MCP.example.com", 200),
        ("host", "tools.internal:8000", 200),
        ("host", "other.example.com", 421),
        ("host", "localhost.example.com", 421),
        ("host", "localhost@example.com", 421),
        ("origin", "http://localhost:6274", 200),
        ("origin", "https://mcp.example.com", 200),
        ("origin", "https://app.example.com", 200),
        ("origin", "http://app.example.com", 403),
        ("origin", "http://localhost.example.com", 403),
        ("origin", "null", 403),
    ],
)
def test_host_and_origin_are_checked(server, header, value, status):
    assert post_call(server.url, "whoami", token=TOKENS[0], **{header: value}).status_code == status


def test_a_named_origin_passes_a_browsers_preflight(server):
    asks = {"origin": "https://app.example.com", "access-control-request-method": "POST"}
    reply = httpx.options(server.url, headers=asks)
    assert reply.headers["access-control-allow-origin"] == asks["origin"]


def test_a_body_past_the_cap_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as connection:
        head = f"POST /mcp HTTP/1.1\nhost: localhost\nauthorization: Bearer {TOKENS[0]}\n"
        head += f"content-length: {MAX_MESSAGE + 1}\n\n"
        connection.sendall(head.replace("\n", "\r\n").encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_one_callers_rate_does_not_limit_another():
    with listening([*SAMPLE, "--rate-limit", "1"], {"MCP_AUTH_TOKEN": ",".join(TOKENS)}) as server:

        def limited():
            reply = post_call(server.url, "whoami", token=TOKENS[0])
            return reply.status_code == 429 and reply

        assert wait_until(limited, "the rate is passed").headers["retry-after"] == "1"
        assert post_call(server.url, "whoami", token=TOKENS[1]).status_code == 200


async def test_requests_past_the_concurrency_limit_are_refused(tmp_path):
    with listening([*SAMPLE, "--marks", tmp_path, "--max-concurrent", "1"]) as server:
        async with over_http(server.url) as client, anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "wait", {"seconds": 600})
            await until(tmp_path / "waiting")
            assert post_call(server.url, "whoami").status_code == 503
            tasks.cancel_scope.cancel()
        wait_until(lambda: post_call(server.url, "whoami").is_success, "the place is free")


async def test_one_caller_cannot_take_every_place():
    inside, release = [], anyio.Event()

    async def wait(scope, _receive, _send):
        inside.append(scope["user"].username)
        await release.wait()

    async def receive():
        return {"type": "http.request"}

    async def refused(message):
        assert message.get("status", 503) == 503

    limits = Limits(wait, Options(max_concurrent=16))
    async with anyio.create_task_group() as requests:
        for caller in ["greedy"] * 20 + ["other"] * 20 + ["third"]:
            scope = {"type": "http", "headers": [], "user": SimpleUser(caller)}
            requests.start_soon(limits, scope, receive, refused)
            await anyio.wait_all_tasks_blocked()
        release.set()
    assert Counter(inside) == {"greedy": 12, "other": 2, "third": 1}


def test_spans_reach_a_collector():
    exported = []
    with web_server(lambda request: exported.append(request) or Response()) as collector:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector, "OTEL_BSP_SCHEDULE_DELAY": "10"}
        with listening(SAMPLE, env) as server:
            post_call(server.url, "whoami")
            wait_until(lambda: exported, "a span is exported")
    assert exported[0].path == "/v1/traces"
    assert b"tools/call whoami" in exported[0].body


def test_a_client_that_takes_only_json_gets_json_whatever_it_sends(server):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": {"progressToken": 1}}}
    headers = {"accept": "application/json", "authorization": f"Bearer {TOKENS[0]}"}
    assert httpx.post(server.url, json=ping, headers=headers).json()["result"] == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--http-origins", "app.example.com"], "is not an origin"),
        (["--oauth-issuer", "https://id.example.com"], "needs --public-url"),
        (["--oauth-issuer", "http://id.example.com", "--public-url", "https://a.example"], "https"),
    ],
)
def test_options_that_cannot_work_stop_the_start_with_no_traceback(options, message):
    command = [*SAMPLE, "--transport", "http", "--port", "0", *options]
    finished = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert (finished.returncode, message in finished.stderr) == (2, True)


def post_batch(server, members, **headers):
    body = [member and {"jsonrpc": "2.0", **member} for member in members]
    headers |= {"authorization": f"Bearer {TOKENS[0]}"}
    return httpx.post(server.url, json=body, headers=headers, timeout=60)


def test_a_batch_is_served_in_its_one_revision(server):
    params = {"name": "whoami", "_meta": {"progressToken": 1}}
    notice = {"method": "notifications/initialized"}
    members = [{"id": "a", "method": "tools/call", "params": params}, notice, []]
    refused, answered = post_batch(server, members).json()
    assert (refused["id"], refused["error"]["code"], answered["id"]) == (None, -32600, "a")
    assert answered["result"]["content"][0]["text"].startswith("caller=token:")

    assert post_batch(server, [notice]).status_code == 202
    assert [post_batch(server, [notice] * n).status_code for n in (0, 101)] == [400, 400]
    assert post_batch(server, members, **{"mcp-protocol-version": "2025-06-18"}).status_code == 400


def test_each_member_of_a_batch_counts_against_the_rate():
    with listening([*SAMPLE, "--rate-limit", "3"]) as server:
        replies = post_batch(server, [{"id": n, "method": "ping"} for n in range(50)]).json()
    assert [reply["id"] for reply in replies] == list(range(50))
    assert replies[0]["result"] == {}
    assert "Too Many Requests" in [reply.get("error", {}).get("message") for reply in replies]


GET = b"GET / HTTP/1.1\r\nhost: a\r\n"


@pytest.mark.parametrize(
    ("sent", "keep_alive", "statuses"),
    [
        (b"", 0.1, []),
        (GET, 0.1, []),
        (GET + b"\r\n" + GET, 2, [b"200"]),
        (GET + b"x: ".ljust(MAX_HEAD + 1 - len(GET), b"y"), 600, [b"400"]),
    ],
    ids=["silent", "stalled", "stalled later", "too long"],
)
async def test_a_head_that_does_not_end_closes_its_connection(sent, keep_alive, statuses):
    config = uvicorn.Config(PlainTextResponse(), timeout_keep_alive=keep_alive, log_config=None)
    ours, theirs = socket.socketpair()
    await asyncio.get_running_loop().connect_accepted_socket(
        lambda: Connection(config, ServerState(), {}), theirs
    )
    reader, writer = await asyncio.open_connection(sock=ours)
    writer.write(sent)
    lines = (await reader.read()).splitlines()
    writer.close()
    assert [line.split()[1] for line in lines if line.startswith(b"HTTP")] == statuses


def test_a_large_body_is_not_taken_for_a_head(server):
    reply = post_call(server.url, "echo", {"text": "x" * 20 * MAX_HEAD}, TOKENS[0])
    assert reply.status_code == 200
