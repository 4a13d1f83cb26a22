"""Both HTTP transports, on a real process."""

import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import httpx
import pytest
from mcp import Client
from mcp.client.sse import sse_client

from handrail_core.transports.framing import MAX_MESSAGE
from tests.support.clients import call, over_http
from tests.support.processes import SAMPLE, listening, post_call, wait_until
from tests.support.web import Response, web_server

pytestmark = pytest.mark.anyio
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
    options += ["--http-origins", "https://app.example.com"]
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
