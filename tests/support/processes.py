"""A server as a real process: on raw pipes, or listening for HTTP."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.support.clients import REPOSITORY

SAMPLE = [sys.executable, str(REPOSITORY / "tests/shared/sample_server.py")]
HANDSHAKE_REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
MODERN_REVISION = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN_REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


def run_pytest(*arguments, python=sys.executable, env=None):
    """Run tests in a process of their own, and fail with their output if they do."""
    command = [python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *arguments]
    kept = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    run = subprocess.run(
        command, cwd=REPOSITORY, env=kept | (env or {}), capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stdout[-20_000:] + run.stderr[-2_000:]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def has_ended(process):
    """Whether a `psutil.Process` is gone. An orphan may stay a zombie where init does not reap."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Wire:
    """Lines to and from a server, with no client library to smooth anything over."""

    def __init__(self, process, revision):
        self.process = process
        self.revision = revision
        self._last_id = 0

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def read(self):
        message = json.loads(self.process.stdout.readline().decode())
        assert message["jsonrpc"] == "2.0"
        return message

    def notify(self, method, /, **params):
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode() + b"\n"
        )

    def send(self, method, /, **params):
        if self.revision == MODERN_REVISION:
            params["_meta"] = ENVELOPE | params.get("_meta", {})
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.write(json.dumps(request).encode() + b"\n")
        return self._last_id

    def ask(self, method, /, **params):
        request_id = self.send(method, **params)
        reply = self.read()
        assert reply["id"] == request_id
        return reply

    def call(self, tool, /, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["result"]

    def open(self):
        if self.revision == MODERN_REVISION:
            assert self.revision in self.ask("server/discover")["result"]["supportedVersions"]
            return
        client = {"name": "test", "version": "1"}
        reply = self.ask(
            "initialize", protocolVersion=self.revision, capabilities={}, clientInfo=client
        )
        assert reply["result"]["protocolVersion"] == self.revision
        self.notify("notifications/initialized")


@contextmanager
def on_pipes(command, revision="2025-11-25", env=None):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=os.environ | (env or {})
    ) as process:
        try:
            wire = Wire(process, revision)
            wire.open()
            yield wire
        finally:
            _stop(process)


@contextmanager
def listening(command, env=None, transport="http"):
    """Start a server on a free port. Yields its process, with `url` and the path of its `log`."""
    command = [*command, "--transport", transport]
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("wb") as log,
        subprocess.Popen(
            command, stderr=log, env=os.environ | {"MCP_PORT": "0"} | (env or {})
        ) as process,
    ):
        process.log = Path(log.name)

        def announced():
            assert process.poll() is None, process.log.read_text()
            return re.search(r"Listening on (\S+)\n", process.log.read_text())

        try:
            process.url = wait_until(announced, "the server listens")[1]
            yield process
        finally:
            _stop(process)


def call_request(tool, arguments=None, token=None):
    """The headers and the body of one call over HTTP, in the revision that has no handshake."""
    headers = {
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": MODERN_REVISION,
        "mcp-method": "tools/call",
        "mcp-name": tool,
    } | ({"authorization": f"Bearer {token}"} if token else {})
    params = {"name": tool, "arguments": arguments or {}, "_meta": ENVELOPE}
    return headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def post_call(url, tool, arguments=None, token=None, **more_headers):
    headers, body = call_request(tool, arguments, token)
    # Plain HTTP on loopback: loading certificates would be most of the time.
    return httpx.post(url, headers=headers | more_headers, json=body, timeout=60, verify=False)


def _stop(process):
    process.terminate()
    try:
        process.wait(20)
    finally:
        process.kill()
