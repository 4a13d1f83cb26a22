"""The process's standard input and output, reserved for the protocol.

The SDK's own transport makes three thread hops for each call; these streams make none.
"""

import asyncio
import os
import stat
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import anyio
from mcp.os.win32.utilities import rebind_std_handle_to_fd

_CHUNK_BYTES = 256 * 1024


def claim_standard_streams() -> tuple[int, int]:
    """Move the input and output to private descriptors, and return those.

    Afterwards standard input is empty and standard output goes to standard error, so no `print` or
    child process can disturb the protocol.
    """
    private = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    if sys.platform == "win32":
        rebind_std_handle_to_fd(0)
        rebind_std_handle_to_fd(1)
    return private


def _can_poll(descriptor: int) -> bool:
    """Return whether the event loop can watch a descriptor.

    It cannot watch a file, or anything on Windows. A terminal is left alone, because making it
    non-blocking would also change it for its shell.
    """
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _read(descriptor: int) -> bytes:
    """Read a chunk. A broken connection counts as the end of the input."""
    try:
        return os.read(descriptor, _CHUNK_BYTES)
    except ConnectionError:
        return b""


def open_reader(descriptor: int, limit: int) -> asyncio.StreamReader:
    """Return a reader that is fed by the event loop, or else by a thread."""
    loop = asyncio.get_running_loop()
    reader = asyncio.StreamReader(limit)

    def on_readable() -> None:
        with suppress(BlockingIOError):
            if chunk := _read(descriptor):
                reader.feed_data(chunk)
            else:
                loop.remove_reader(descriptor)
                reader.feed_eof()

    def read_in_thread() -> None:
        with suppress(RuntimeError):  # the loop has closed
            while chunk := _read(descriptor):
                loop.call_soon_threadsafe(reader.feed_data, chunk)
            loop.call_soon_threadsafe(reader.feed_eof)

    if _can_poll(descriptor):
        loop.add_reader(descriptor, on_readable)
    else:
        threading.Thread(target=read_in_thread, name="stdin", daemon=True).start()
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
        self._is_waiting = False
        self._flushed = anyio.Event()
        if sys.platform != "win32" and _can_poll(descriptor):
            os.set_blocking(descriptor, False)

    def write(self, data: bytes) -> None:
        """Send `data` after whatever is still waiting."""
        self._backlog += data
        if not self._is_waiting:
            self._flush()

    async def wait_until_flushed(self) -> None:
        """Wait until the pipe has taken everything that was written."""
        while self._is_waiting:
            await self._flushed.wait()

    def _flush(self) -> None:
        """Write what the pipe takes of the backlog, and come back later for the rest."""
        try:
            while self._backlog:
                written = os.write(self._descriptor, self._backlog)
                del self._backlog[:written]
        except BlockingIOError:
            self._is_waiting = True
            self._loop.add_writer(self._descriptor, self._flush)
            return
        except OSError:
            self._backlog = bytearray()
            self._on_broken()
        if self._is_waiting:
            self._loop.remove_writer(self._descriptor)
            self._is_waiting = False
            self._flushed.set()
            self._flushed = anyio.Event()
