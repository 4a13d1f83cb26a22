"""200 clients on loopback: ours with authentication and every guard on, beside the stock SDK."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import httptools
import psutil
import uvloop

from benchmarks.installs import REPOSITORY, ours
from tests.support.processes import accepts, call_request, free_port, wait_until

CLIENTS = 200
SOAK_SECONDS = int(os.environ.get("HANDRAIL_SOAK_SECONDS", "300"))
TOKEN = "a-token-for-the-benchmark"
BASELINES = REPOSITORY / "benchmarks" / "baselines"


class Client:
    """One kept-alive connection. Bare, so that most of the machine is left to the server."""

    def __init__(self, port):
        self.port, self.headers, self.body, self.done = port, {}, b"", False

    def on_header(self, name, value):
        self.headers[name.lower().decode()] = value.decode()

    def on_body(self, chunk):
        self.body += chunk

    def on_message_complete(self):
        self.done = True

    def encode(self, headers, message):
        body = json.dumps(message)
        headers = headers | {"host": f"127.0.0.1:{self.port}", "content-type": "application/json"}
        lines = [
            f"{name}: {value}" for name, value in {**headers, "content-length": len(body)}.items()
        ]
        return "\r\n".join(["POST /mcp HTTP/1.1", *lines, "", body]).encode()

    async def post(self, request):
        self.body, self.done = b"", False
        parser = httptools.HttpResponseParser(self)
        self.writer.write(request)
        while not self.done:
            chunk = await self.reader.read(65536)
            assert chunk, "the connection was dropped"
            parser.feed_data(chunk)
        return self.body

    async def open(self, legacy):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        headers, message = call_request("add", {"a": 2, "b": 3}, TOKEN)
        if legacy:
            del message["params"]["_meta"]
            headers = {
                name: value for name, value in headers.items() if not name.startswith("mcp-")
            }
            client = {"name": "benchmark", "version": "1"}
            opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
            await self.post(
                self.encode(headers, message | {"method": "initialize", "params": opening})
            )
            headers |= {
                "mcp-protocol-version": "2025-11-25",
                "mcp-session-id": self.headers["mcp-session-id"],
            }
            await self.post(
                self.encode(headers, {"jsonrpc": "2.0", "method": "notifications/initialized"})
            )
        self.call = self.encode(headers, message)


async def load(port, seconds, legacy):
    """Calls answered rightly each second, and the number that were not."""
    clients = [Client(port) for _ in range(CLIENTS)]
    for client in clients:
        await client.open(legacy)
    outcomes, started = {True: 0, False: 0}, time.perf_counter()

    async def keep_calling(client):
        while time.perf_counter() < started + seconds:
            outcome = b'"text":"5"' in await client.post(client.call)
            outcomes[outcome] += 1
            if not outcome:
                print(client.body, file=sys.stderr)
        client.writer.close()

    await asyncio.gather(*map(keep_calling, clients))
    return outcomes[True] / (time.perf_counter() - started), outcomes[False]


@contextmanager
def serving(*command):
    port = free_port()
    env = os.environ | {"MCP_AUTH_TOKEN": TOKEN}
    with subprocess.Popen([*command, str(port)], env=env, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: accepts(port), "the server listens")
            yield port, psutil.Process(process.pid)
        finally:
            process.kill()


def run(report, _folder):
    python = ours("core") / "python"
    with (
        serving(python, BASELINES / "railed.py", "--transport", "http", "--port") as (port, server),
        serving(python, BASELINES / "stock.py", "http") as (peer_port, _),
    ):
        for revision, legacy in (("2026-07-28", False), ("2025-11-25", True)):
            rounds = [[uvloop.run(load(p, 4, legacy)) for p in (port, peer_port)] for _ in range(3)]
            assert not any(errors for pair in rounds for _, errors in pair)
            our, peer = (
                1000 / statistics.median(pair[side][0] for pair in rounds) for side in (0, 1)
            )
            report.compare(f"A call under load, {revision}", "ms", our, "stock SDK", peer)

        before = server.memory_info().rss
        halves = [uvloop.run(load(port, SOAK_SECONDS / 2, legacy)) for legacy in (False, True)]
        work = f"{CLIENTS} clients for {SOAK_SECONDS} s, half in each revision"
        report.measure(work, "calls a second", statistics.mean(rate for rate, _ in halves))
        report.measure("Errors in that time", "", sum(errors for _, errors in halves))
        growth = (server.memory_info().rss - before) / 2**20
        report.measure("Memory gained in that time", "MB", growth)
