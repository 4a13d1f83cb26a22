"""Logs what passes between a host and a server, in the background."""

import queue
import sys
import threading
import time
from collections import defaultdict
from typing import NamedTuple

from handrail_cli.relay import LineCutter
from handrail_cli.tracing.log import TraceLog

_MAX_QUEUED_CHUNKS = 1024
_MAX_LINE_BYTES = 32 * 1024 * 1024
_PAUSE_SECONDS = 0.05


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
        self._lines: defaultdict[str, LineCutter] = defaultdict(lambda: LineCutter(_MAX_LINE_BYTES))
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
            self._write(chunk.sender, self._lines[chunk.sender].cut(chunk.data), chunk.time)
        for sender, lines in self._lines.items():
            self._write(sender, [bytes(lines.unfinished)], time.time())

    def _write(self, sender: str, lines: list[bytes], at: float) -> None:
        """Log the lines that are not blank. A full disk must not end the conversation."""
        records = [self._log.line(self._link, sender, line, at) for line in lines if line.strip()]
        try:
            self._log.append(b"".join(records))
        except OSError as error:
            if not self._has_warned:
                sys.stderr.write(f"handrail trace: the log is incomplete: {error}\n")
            self._has_warned = True
