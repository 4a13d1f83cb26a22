"""Starts an entry through the launcher, which shows that it works and records its answers.

The messages are written out here because the SDK's client offers only its newest revisions.
"""

import json
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from handrail_cli.launcher.cache import INSTALLER
from handrail_cli.terminal import Exit, Failure

_MODERN_REVISION = "2026-07-28"
# The first must work. Answers in the others only make some hosts' first launch quicker.
_REVISIONS = ("2025-11-25", _MODERN_REVISION, "2025-06-18", "2024-11-05")
_FIRST_SECONDS = 180  # a runner such as npx may have to download the server
_LATER_SECONDS = 15
_CLIENT = {"name": INSTALLER, "version": "1"}
_LISTS = {
    "tools": ["tools/list"],
    "prompts": ["prompts/list"],
    "resources": ["resources/templates/list", "resources/list"],
}


class Started(NamedTuple):
    """What a server that started had to say."""

    tools: list[dict[str, Any]]
    stderr: str


def check_start(launch: list[str], environment: dict[str, str], cwd: str | None) -> Started:
    """Run a `handrail run` command as a host would, or raise a `Failure` with the reason."""
    command = [*launch[:2], "--refresh", *launch[2:]]
    started = _converse(command, environment, cwd, _REVISIONS[0], _FIRST_SECONDS)
    for revision in _REVISIONS[1:]:
        with suppress(Failure):
            _converse(command, environment, cwd, revision, _LATER_SECONDS)
    return started


def _converse(
    command: list[str], environment: dict[str, str], cwd: str | None, revision: str, seconds: float
) -> Started:
    """Make the handshake in one revision, and ask for each list."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as stderr,
        subprocess.Popen(  # noqa: S603  (the user's own command)
            command, stdin=pipe, stdout=pipe, stderr=stderr, env=environment, cwd=cwd, bufsize=0
        ) as process,
    ):
        timer = threading.Timer(seconds, process.terminate)
        timer.daemon = True
        timer.start()
        assert process.stdin and process.stdout  # noqa: S101, PT018  (both are pipes)
        try:
            tools = _Conversation(process.stdin, process.stdout, revision).ask_for_lists()
        except OSError:  # it has ended. Windows reports a broken pipe as an invalid argument
            tools = None
        timed_out = not timer.is_alive()
        timer.cancel()
        process.terminate()
        process.wait()
        stderr.seek(0)
        said = stderr.read().decode(errors="replace").strip()
    if tools is None:
        problem = f"did not answer in {seconds} s" if timed_out else "did not start"
        raise Failure(Exit.UNREACHABLE, f"The server {problem}.\n{said}".strip())
    return Started(tools, said)


class _Conversation:
    """Requests to a server, one at a time."""

    def __init__(self, stdin: IO[bytes], stdout: IO[bytes], revision: str) -> None:
        self._stdin = stdin
        self._messages = _messages_in(stdout)
        self._revision = revision

    def ask_for_lists(self) -> list[dict[str, Any]] | None:
        """Return the server's tools, or None if the handshake or that list fails."""
        if (greeting := self._shake_hands()) is None:
            return None
        results = {
            method: self._ask(method)
            for capability, methods in _LISTS.items()
            if capability in greeting.get("capabilities", {})
            for method in methods
        }
        self._ask("ping")
        listed = results.get("tools/list", {})
        return None if listed is None else list(listed.get("tools", []))

    def _shake_hands(self) -> dict[str, Any] | None:
        if self._revision == _MODERN_REVISION:
            return self._ask("server/discover")
        about = {"protocolVersion": self._revision, "capabilities": {}, "clientInfo": _CLIENT}
        greeting = self._ask("initialize", **about)
        self._send(method="notifications/initialized")
        return greeting

    def _ask(self, method: str, **params: Any) -> dict[str, Any] | None:
        """Return the result of a request, or None if there is an error or no answer."""
        if self._revision == _MODERN_REVISION:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": self._revision,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": _CLIENT,
            }
        self._send(id=method, method=method, params=params)
        for message in self._messages:
            if message.get("id") == method and "method" not in message:
                return message.get("result")
        return None

    def _send(self, **message: Any) -> None:
        self._stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def _messages_in(stdout: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that a server writes. Like most hosts, pass over any other line."""
    for line in stdout:
        with suppress(ValueError):
            if isinstance(message := json.loads(line), dict):
                yield message
