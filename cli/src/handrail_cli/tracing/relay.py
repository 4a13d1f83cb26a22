"""Passes a child process's streams through byte for byte, and logs them in the background."""

import os
import queue
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from handrail_cli.tracing.log import TraceLog

_CHUNK_BYTES = 256 * 1024
_MAX_QUEUED_CHUNKS = 1024
_MAX_LINE_BYTES = 32 * 1024 * 1024
_PAUSE_SECONDS = 0.05
_QUIET_SECONDS = 0.2


class _Chunk(NamedTuple):
    """Some bytes that passed, with who sent them and when."""

    sender: str
    data: bytes
    time: float


class Recorder(threading.Thread):
    """A thread that cuts chunks into lines and logs them, so that the relay need not wait."""

    def __init__(self, log: TraceLog, link: str) -> None:
        super().__init__(daemon=True)
        self._log = log
        self._link = link
        self._chunks: queue.Queue[_Chunk | None] = queue.Queue(_MAX_QUEUED_CHUNKS)
        self._unfinished_lines: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._has_warned = False

    def add(self, sender: str, data: bytes) -> None:
        """Queue some bytes for the log. This waits only if the log is far behind."""
        self._chunks.put(_Chunk(sender, data, time.time()))

    def finish(self) -> None:
        """Write all that is left, and end the thread."""
        self._chunks.put(None)
        self.join()

    def run(self) -> None:
        """Log each chunk until `finish` is called, and then the lines that never ended."""
        while chunk := self._chunks.get():
            if self._chunks.empty():
                time.sleep(_PAUSE_SECONDS)  # let the call that is passing finish first
            self._write(chunk.sender, self._finished_lines(chunk), chunk.time)
        for sender, rest in self._unfinished_lines.items():
            self._write(sender, [bytes(rest)], time.time())

    def _finished_lines(self, chunk: _Chunk) -> list[bytes]:
        """Return the lines that a chunk completes, and keep the rest. A huge line is split."""
        pending = self._unfinished_lines[chunk.sender]
        pending += chunk.data
        if len(pending) > _MAX_LINE_BYTES:
            end = len(pending)
        else:
            end = pending.rfind(b"\n", -len(chunk.data)) + 1
        lines = bytes(pending[:end]).split(b"\n")
        del pending[:end]
        return lines

    def _write(self, sender: str, lines: list[bytes], at: float) -> None:
        """Log the lines that are not blank. A full disk must not end the conversation."""
        records = [self._log.line(self._link, sender, line, at) for line in lines if line.strip()]
        try:
            self._log.append(b"".join(records))
        except OSError as error:
            if not self._has_warned:
                sys.stderr.write(f"handrail trace: the log is incomplete: {error}\n")
            self._has_warned = True


class Relay(threading.Thread):
    """A thread that copies one descriptor to another. When either ends, it closes both."""

    def __init__(self, source: int, sink: int, sender: str, recorder: Recorder) -> None:
        super().__init__(daemon=True)
        self._source = source
        self._sink = sink
        self._sender = sender
        self._recorder = recorder
        self._waiting_since: float | None = None
        if sys.platform != "win32":
            os.set_blocking(source, True)
            os.set_blocking(sink, True)

    def run(self) -> None:
        """Copy until the source ends or the sink breaks."""
        with suppress(OSError):
            while chunk := self._read():
                self._recorder.add(self._sender, chunk)
                unwritten = memoryview(chunk)
                while unwritten:
                    written = os.write(self._sink, unwritten)
                    unwritten = unwritten[written:]
        # Pointing both at nothing closes the pipes, but keeps their numbers from being reused.
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._sink)
            os.dup2(nothing.fileno(), self._source)

    def _read(self) -> bytes:
        """Read a chunk, and note for `drain` how long that takes."""
        self._waiting_since = time.monotonic()
        chunk = os.read(self._source, _CHUNK_BYTES)
        self._waiting_since = None
        return chunk

    def drain(self) -> None:
        """Wait for what is still in the pipe, but not for a grandchild that holds it open."""
        while self.is_alive():
            self.join(_PAUSE_SECONDS)
            since = self._waiting_since
            if since and time.monotonic() - since > _QUIET_SECONDS:
                return
