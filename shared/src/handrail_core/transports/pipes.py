"""The process's standard input and output, taken for the protocol alone.

The SDK's own transport makes three thread hops for each call; these streams make none.
"""

import asyncio
import os
import stat
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from mcp.os.win32.utilities import rebind_std_handle_to_fd

_CHUNK = 256 * 1024


def claim_standard_streams() -> tuple[int, int]:
    """Move the wire to private descriptors, so that no `print` or child process can touch it.

    Afterwards standard input is empty, and standard output goes to standard error.
    """
    wire = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    if sys.platform == "win32":
        rebind_std_handle_to_fd(0)
        rebind_std_handle_to_fd(1)
    return wire


def _can_poll(descriptor: int) -> bool:
    """Files cannot be polled, nor anything on Windows; a terminal is shared with its shell."""
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, _CHUNK)
    except ConnectionError:
        return b""


def open_reader(descriptor: int, limit: int) -> asyncio.StreamReader:
    """A reader that is fed by the event loop, or by a thread where that cannot be."""
    loop = asyncio.get_running_loop()
    reader = asyncio.StreamReader(limit)

    def on_readable() -> None:
        with suppress(BlockingIOError):
            if chunk := _read(descriptor):
                reader.feed_data(chunk)
            else:
                loop.remove_reader(descriptor)
                reader.feed_eof()

    def pump() -> None:
        with suppress(RuntimeError):  # the loop has closed
            while chunk := _read(descriptor):
                loop.call_soon_threadsafe(reader.feed_data, chunk)
            loop.call_soon_threadsafe(reader.feed_eof)

    if _can_poll(descriptor):
        loop.add_reader(descriptor, on_readable)
    else:
        threading.Thread(target=pump, name="stdin", daemon=True).start()
    return reader


class Writer:
    """Writes at once what the pipe will take, and the rest when it has room.

    A write never waits, so a cancelled call cannot leave half a message on the wire.
    """

    def __init__(self, descriptor: int, on_broken: Callable[[], None]) -> None:
        self._descriptor = descriptor
        self._on_broken = on_broken
        self._backlog = bytearray()
        self._loop = asyncio.get_running_loop()
        self.flushed = asyncio.Event()
        self.flushed.set()
        if _can_poll(descriptor):
            os.set_blocking(descriptor, False)

    def write(self, data: bytes) -> None:
        self._backlog += data
        if self.flushed.is_set():
            self._flush()

    def _flush(self) -> None:
        try:
            while self._backlog:
                del self._backlog[: os.write(self._descriptor, self._backlog)]
        except BlockingIOError:
            self.flushed.clear()
            self._loop.add_writer(self._descriptor, self._flush)
            return
        except OSError:
            self._backlog = bytearray()
            self._on_broken()
        if not self.flushed.is_set():
            self._loop.remove_writer(self._descriptor)
            self.flushed.set()
