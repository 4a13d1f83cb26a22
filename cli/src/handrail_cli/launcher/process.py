"""Starts the server when the replayer wants it, and says why if that fails."""

import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from handrail_cli import relay
from handrail_cli.launcher import keychain
from handrail_cli.launcher.replay import Outgoing, Replayer

_MAX_STDERR_BYTES = 2_000
_NOT_STARTED = 3  # the exit code of every command for a server that could not be reached


def serve(replayer: Replayer, command: list[str], account: str, secrets: list[str]) -> NoReturn:
    """Serve the host until it leaves, or until a server that was working ends."""
    relay.use_blocking_streams()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":  # Windows gives an orphan no new parent
        threading.Thread(target=_stop_with_parent, args=[os.getppid()], daemon=True).start()
    _read_host(replayer)
    while True:
        replayer.wanted.wait()
        if replayer.host_has_left and not replayer.host_is_waiting:
            relay.exit_as(0)
        variables: dict[str, str] = {}
        try:
            variables = {name: keychain.read(account, name) for name in secrets}
            status, last_words = _run_server(replayer, command, variables)
        except keychain.KeychainError as error:
            status, last_words = _NOT_STARTED, _log(str(error))
        except OSError as error:
            status, last_words = _NOT_STARTED, _log(f"{command[0]}: {error.strerror}.")
        replayer.server_failed(_describe_failure(status, last_words, command, variables))
        # A host that has the tools may call again, after the user has fixed the cause.
        if replayer.host_has_left or not replayer.has_replayed:
            relay.exit_as(status)


def _read_host(replayer: Replayer) -> None:
    """Hand the host's lines to the replayer, in the background."""
    lines = relay.LineCutter()

    def finish() -> None:
        if lines.unfinished:
            with suppress(OSError):
                replayer.from_host(bytes(lines.unfinished))
        replayer.host_left()

    relay.Relay(relay.STDIN, _by_line(lines, replayer.from_host), finish)


def _by_line(lines: relay.LineCutter, take: Callable[[bytes], None]) -> Callable[[bytes], None]:
    """Return a function that takes chunks, and calls `take` with each whole line."""

    def deliver(chunk: bytes) -> None:
        for line in lines.cut(chunk):
            take(line)

    return deliver


def _run_server(
    replayer: Replayer, command: list[str], variables: dict[str, str]
) -> tuple[int, str]:
    """Run the server. If it fails before it has served, return its status and its last words."""
    server = relay.ServerProcess(command, variables)
    stderr_tail = bytearray()

    def copy_stderr(chunk: bytes) -> None:
        stderr_tail[:] = (stderr_tail + chunk)[-_MAX_STDERR_BYTES:]
        with suppress(OSError):
            relay.write_all(relay.STDERR, chunk)

    threading.Thread(target=_feed, args=[server, replayer.for_server], daemon=True).start()
    outputs = (
        relay.Relay(server.stdout, _by_line(relay.LineCutter(), replayer.from_server)),
        relay.Relay(server.stderr, copy_stderr),
    )
    status = server.wait()
    for output in outputs:
        output.drain()
    was_dismissed = replayer.host_has_left and not replayer.host_is_waiting
    if replayer.has_served or server.was_signalled or was_dismissed:
        relay.exit_as(status)
    return status, stderr_tail.decode(errors="replace").strip()


def _feed(server: relay.ServerProcess, messages: queue.SimpleQueue[Outgoing | None]) -> None:
    """Write each message to the server, and then end its input."""
    with suppress(OSError):
        while message := messages.get():
            relay.write_all(server.stdin, message.line + b"\n")
            if message.answered:
                message.answered.wait()
    relay.hang_up(server.stdin)


def _log(problem: str) -> str:
    """Write a problem to the host's log, and return it."""
    with suppress(OSError):
        relay.write_all(relay.STDERR, f"handrail run: {problem}\n".encode(errors="replace"))
    return problem


def _describe_failure(
    status: int, last_words: str, command: list[str], secrets: dict[str, str]
) -> str:
    """Tell the model why there is no answer, with secrets masked."""
    from handrail_core.redaction import Secrets  # noqa: PLC0415  (only a failure needs it)

    known = Secrets()
    known.add_from_command(command)
    known.add_from_variables(os.environ)
    for secret in secrets.values():
        known.add(secret)
    return known.mask(
        f"Unavailable: the server ended with status {status} before it answered."
        f" Tell the user; the next call will start it again.\n{last_words}".strip()
    )


def _stop_with_parent(parent: int) -> None:
    """Stop when the host dies. The input does not end while another process holds the pipe."""
    while os.getppid() == parent:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
