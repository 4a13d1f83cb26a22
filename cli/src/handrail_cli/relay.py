"""What `run` and `trace` need in order to stand between a host and a server's process."""

import os
import re
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn

STDIN, STDOUT, STDERR = 0, 1, 2

_CHUNK_BYTES = 256 * 1024
_QUIET_SECONDS = 0.2
_SIGNALS_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


class ServerProcess:
    """A server that was started with a pipe on each of its three streams."""

    def __init__(self, command: list[str], variables: Mapping[str, str] | None = None) -> None:
        import subprocess  # noqa: PLC0415  (an idle launcher never needs it)

        # On Windows only `which` finds such commands as npx.cmd.
        program = shutil.which(command[0]) or command[0]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(  # noqa: S603  (the user's own command)
            _for_the_system([program, *command[1:]]),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env={**os.environ, **(variables or {})},
        )
        streams = self._process.stdin, self._process.stdout, self._process.stderr
        self.stdin, self.stdout, self.stderr = (stream.fileno() for stream in streams if stream)
        self.was_signalled = False
        numbers = [getattr(signal, name) for name in _SIGNALS_PASSED_ON if hasattr(signal, name)]
        self._own_handlers = {number: signal.signal(number, self._pass_on) for number in numbers}

    def wait(self) -> int:
        """Wait for the server's exit status. Until then it gets the signals that we get."""
        status = self._process.wait()
        for number, handler in self._own_handlers.items():
            signal.signal(number, handler)
        return status

    def _pass_on(self, number: int, _: object) -> None:
        self.was_signalled = True
        # Windows cannot send SIGINT, and its console has already sent Ctrl-C to both of us.
        with suppress(ValueError):
            self._process.send_signal(number)


def _for_the_system(command: list[str]) -> list[str] | str:
    """Quote the arguments of a Windows batch file, in which a bare `&` would end the command."""
    if sys.platform != "win32" or not command[0].lower().endswith((".cmd", ".bat")):
        return command
    return " ".join(map(_quoted_for_cmd, command))


def _quoted_for_cmd(word: str) -> str:
    if re.fullmatch(r"[\w@.:/\\-]+", word):
        return word
    # A backslash is special only before a quote. A doubled quote keeps cmd inside the quotes.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'


class Relay(threading.Thread):
    """A thread that hands each chunk of a stream to `deliver`, and then calls `on_end`.

    It stops early if `deliver` raises an OSError, as it does when its own pipe has broken.
    """

    def __init__(
        self,
        source: int,
        deliver: Callable[[bytes], None],
        on_end: Callable[[], None] | None = None,
    ) -> None:
        super().__init__(daemon=True)
        self._source = source
        self._deliver = deliver
        self._on_end = on_end
        self._waiting_since: float | None = None
        self.start()

    def run(self) -> None:
        """Read until the stream ends."""
        with suppress(OSError):
            while chunk := self._read():
                self._deliver(chunk)
        hang_up(self._source)
        if self._on_end:
            self._on_end()

    def _read(self) -> bytes:
        """Read a chunk, and note for `drain` how long that takes."""
        self._waiting_since = time.monotonic()
        chunk = os.read(self._source, _CHUNK_BYTES)
        self._waiting_since = None
        return chunk

    def drain(self) -> None:
        """Wait for what is still in the pipe, but not for a grandchild that holds it open."""
        while self.is_alive():
            self.join(_QUIET_SECONDS / 4)
            since = self._waiting_since
            if since and time.monotonic() - since > _QUIET_SECONDS:
                return


class LineCutter:
    """Puts the chunks of a stream together into lines."""

    def __init__(self, max_line_bytes: int = sys.maxsize) -> None:
        self._max_line_bytes = max_line_bytes
        self.unfinished = bytearray()

    def cut(self, chunk: bytes) -> list[bytes]:
        """Return the lines that a chunk completes, without line ends. A huge line is split."""
        self.unfinished += chunk
        if len(self.unfinished) > self._max_line_bytes:
            end = len(self.unfinished)
        else:
            end = self.unfinished.rfind(b"\n", -len(chunk)) + 1
        finished = bytes(self.unfinished[:end])
        del self.unfinished[:end]
        return finished.removesuffix(b"\n").split(b"\n") if finished else []


def use_blocking_streams() -> None:
    """Make our own three streams blocking. A host written for Node may hand over other ones."""
    if sys.platform != "win32":
        for descriptor in (STDIN, STDOUT, STDERR):
            os.set_blocking(descriptor, True)


def write_all(descriptor: int, data: bytes) -> None:
    """Write all of `data`, however many calls that takes."""
    unwritten = memoryview(data)
    while unwritten:
        unwritten = unwritten[os.write(descriptor, unwritten) :]


def hang_up(descriptor: int) -> None:
    """Close a pipe, but keep its number from being reused while another thread may hold it."""
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor)
    os.close(nothing)


def exit_as(status: int) -> NoReturn:
    """End this process in the way that the server ended, so that the host sees no difference."""
    if status < 0:  # a signal killed it
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)  # a thread may still be reading from the host
