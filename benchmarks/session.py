"""Bare clients, so that what is timed is the server."""

import json
import os
import statistics
import subprocess
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from tests.support.processes import call_request, listening


class Session:
    """One server process, spoken to in the 2025-11-25 revision, which every peer knows."""

    def __init__(self, *command, env=None, cwd=None):
        self._process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        self._last_id = 0
        client = {"name": "benchmark", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.instructions = self.request("initialize", **hello).get("instructions", "")
        self._send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.stdin.close()
        self._process.terminate()
        self._process.wait()
        self._process.stdout.close()

    def kill(self):
        """End it at once, where its exit is not part of what is timed."""
        self._process.kill()

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def requests(self, method, many_params):
        """Send several requests at once, and return their results in order."""
        ids = range(self._last_id + 1, self._last_id + 1 + len(many_params))
        self._last_id = ids[-1]
        for request_id, params in zip(ids, many_params, strict=True):
            self._send(id=request_id, method=method, params=params)
        results = {}
        while len(results) < len(ids):
            message = json.loads(self._process.stdout.readline())
            if "method" not in message:
                assert "error" not in message, message
                results[message["id"]] = message["result"]
        return [results[request_id] for request_id in ids]

    def request(self, method, /, **params):
        return self.requests(method, [params])[0]

    def call(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")

    def tool_list(self):
        """The tool list as compact JSON, for counting its tokens."""
        tools = self.request("tools/list")["tools"]
        return json.dumps(tools, separators=(",", ":"), ensure_ascii=False)

    def peak_megabytes(self, *, children=True):
        """The peak resident memory of the server and its live children, added up. Linux only."""
        server = psutil.Process(self._process.pid)
        kilobytes = 0
        for process in (server, *(server.children(recursive=True) if children else ())):
            with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
                kilobytes += sum(int(row.split()[1]) for row in status if row.startswith("VmHWM"))
        return kilobytes / 1024


class HttpSession(Session):
    """The same over Streamable HTTP, with a token, in the 2026-07-28 revision."""

    def __init__(self, *command, env=None):
        self._token, self._open = "a-token-for-the-benchmark", ExitStack()
        served = listening(list(map(str, command)), {"MCP_AUTH_TOKEN": self._token} | (env or {}))
        self._process = self._open.enter_context(served)
        self._connection = HTTPConnection(urlsplit(self._process.url).netloc)
        self._open.callback(self._connection.close)

    def __exit__(self, *_):
        self._open.close()

    def request(self, method, /, **params):
        headers, message = call_request(
            params.get("name", ""), params.get("arguments"), self._token
        )
        headers |= {"mcp-method": method, "content-type": "application/json"}
        body = json.dumps(message | {"method": method}).encode()
        self._connection.request("POST", "/mcp", body, headers)
        return json.load(self._connection.getresponse())["result"]


def median_ms(*contenders, rounds=20, repeat=1):
    """Time functions in turn, so that a busy moment slows them alike. One median for each.

    Each function checks its own answer. A first round warms up, and is not counted.
    """
    times = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            started = time.perf_counter()
            for _ in range(repeat):
                contender()
            taken.append((time.perf_counter() - started) * 1000 / repeat)
    return [statistics.median(taken[1:]) for taken in times]
