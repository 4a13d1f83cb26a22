"""Passes a child's streams through byte for byte, and logs them when that can delay nothing."""

import os
import queue
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress

from handrail_cli.tracelog import TraceLog

_CHUNK = 256 * 1024
_BACKLOG = 1024  # chunks; past it the relay waits for the log
_CHUNKS_PER_WRITE = 64
_LONGEST_LINE = 32 * 1024 * 1024
_PAUSE = 0.05


class Recorder(threading.Thread):
    """Cuts chunks into lines and writes them in batches, between calls rather than during them."""

    def __init__(self, log: TraceLog, link: str) -> None:
        super().__init__(daemon=True)
        self._log = log
        self._link = link
        self._chunks: queue.SimpleQueue[tuple[str, bytes, float] | None] = queue.SimpleQueue()
        self._unfinished: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._warned = False

    def add(self, sender: str, chunk: bytes) -> None:
        while self._chunks.qsize() > _BACKLOG:  # a bounded Queue would cost each call its locks
            time.sleep(_PAUSE)
        self._chunks.put((sender, chunk, time.time()))

    def finish(self) -> None:
        self._chunks.put(None)
        self.join()

    def run(self) -> None:
        while True:
            batch = [self._chunks.get()]
            if batch[0]:
                time.sleep(_PAUSE)
            batch += [self._chunks.get() for _ in range(self._chunks.qsize())]
            for at in range(0, len(batch), _CHUNKS_PER_WRITE):
                chunks = filter(None, batch[at : at + _CHUNKS_PER_WRITE])
                self._write(b"".join(line for chunk in chunks for line in self._lines(*chunk)))
            if None in batch:
                rest = [(sender, bytes(data)) for sender, data in self._unfinished.items() if data]
                self._write(
                    b"".join(self._log.line(self._link, *pair, time.time()) for pair in rest)
                )
                return

    def _lines(self, sender: str, chunk: bytes, at: float) -> list[bytes]:
        held = self._unfinished[sender]
        held += chunk
        end = len(held) if len(held) > _LONGEST_LINE else held.rfind(b"\n", -len(chunk)) + 1
        lines = bytes(held[:end]).split(b"\n")
        del held[:end]
        return [self._log.line(self._link, sender, line, at) for line in lines if line.strip()]

    def _write(self, lines: bytes) -> None:
        try:
            self._log.append(lines)
        except OSError as error:  # a full disk must not end the conversation
            if not self._warned:
                sys.stderr.write(f"handrail trace: the log is incomplete: {error}\n")
            self._warned = True


class Relay(threading.Thread):
    """Copies one descriptor to another, and passes on the end of either to the other."""

    def __init__(self, source: int, sink: int, sender: str, recorder: Recorder) -> None:
        super().__init__(daemon=True)
        self._source, self._sink, self._sender, self._recorder = source, sink, sender, recorder
        self._waiting_since: float | None = None
        if sys.platform != "win32":
            os.set_blocking(source, True)
            os.set_blocking(sink, True)

    def run(self) -> None:
        with suppress(OSError):
            while chunk := self._read():
                self._recorder.add(self._sender, chunk)
                view = memoryview(chunk)
                while view:
                    view = view[os.write(self._sink, view) :]
        # Closed by standing in for, so that the numbers are not reused under their owners.
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._sink)
            os.dup2(nothing.fileno(), self._source)

    def _read(self) -> bytes:
        self._waiting_since = time.monotonic()
        chunk = os.read(self._source, _CHUNK)
        self._waiting_since = None
        return chunk

    def drain(self) -> None:
        """Wait for what is still in the pipe, but not for a grandchild that holds it open."""
        while self.is_alive():
            self.join(_PAUSE)
            if (since := self._waiting_since) and time.monotonic() - since > 4 * _PAUSE:
                return
