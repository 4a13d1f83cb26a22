"""Limits the bytes of one reply from PostgreSQL, before the driver sees them.

A row limit cannot bound memory: the next row may hold a gigabyte, and asyncpg returns nothing
until it has read all the rows that were asked for.
"""

import asyncio
import sys
from types import TracebackType
from typing import NamedTuple

import anyio

from handrail_postgres.connection import messages

MAX_ROW_BYTES = 16 * 2**20


class Budget(NamedTuple):
    """How much of a reply to read."""

    max_bytes: int = sys.maxsize
    needed_bytes: int = sys.maxsize
    extra_seconds: float = 0


class Meter(asyncio.Protocol):
    """Sits between the socket and the driver for one reply, and counts the bytes.

    Use it in a `with` block around the driver's call. If the reply passes the limit, reading stops
    and the block ends early, without an exception. The same happens if the reply goes on for
    `extra_seconds` after the `needed_bytes` have arrived.
    """

    def __init__(
        self, transport: asyncio.Transport, driver: asyncio.Protocol, budget: Budget
    ) -> None:
        self._needed_bytes = budget.needed_bytes
        self._extra_seconds = budget.extra_seconds
        self._transport = transport
        self._driver = driver
        self._max_bytes = budget.max_bytes
        self._may_extend_limit = True
        self.received = 0
        self._chunks: list[bytes] = []
        self._scope = anyio.CancelScope()

    @property
    def data(self) -> bytes:
        """All the bytes that have arrived."""
        return b"".join(self._chunks)

    @property
    def overflowed(self) -> bool:
        """Whether bytes were kept from the driver. The connection must then be closed."""
        return self.received > self._max_bytes

    def __enter__(self) -> None:
        self._transport.set_protocol(self)
        self._scope.__enter__()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> bool:
        """Give the socket back to the driver, if the connection can still be used."""
        if not self.overflowed and not self._transport.is_closing():
            self._transport.set_protocol(self._driver)
        return self._scope.__exit__(kind, error, trace)

    def data_received(self, data: bytes) -> None:
        """Pass bytes on to the driver, or stop reading if they exceed the limit."""
        self._chunks.append(data)
        self.received += len(data)
        if self.received >= self._needed_bytes:
            self._start_extra_time()
        if self.overflowed and self._may_extend_limit:
            self._make_room_for_first_message()
        if self.overflowed:
            self._transport.pause_reading()
            self._scope.cancel()
        else:
            self._driver.data_received(data)

    def _first_message(self) -> messages.Span | None:
        """Return where the first row or error lies, once it has begun to arrive."""
        return next(messages.find(self.data, messages.DATA_ROW, messages.ERROR_RESPONSE), None)

    def _start_extra_time(self) -> None:
        """Set the deadline, unless the first row is still arriving: that one is always needed."""
        first = self._first_message()
        if first and first.end > self.received:
            self._needed_bytes = first.end
        else:
            self._needed_bytes = sys.maxsize
            self._scope.deadline = asyncio.get_running_loop().time() + self._extra_seconds

    def _make_room_for_first_message(self) -> None:
        """Raise the limit once, so that the first row or an error is read in full."""
        self._may_extend_limit = False
        first = self._first_message()
        if first and first.end <= MAX_ROW_BYTES:
            self._max_bytes += first.end

    def connection_lost(self, exc: Exception | None) -> None:
        """Tell the driver that the connection is lost."""
        self._driver.connection_lost(exc)

    def pause_writing(self) -> None:
        """Tell the driver to stop sending."""
        self._driver.pause_writing()

    def resume_writing(self) -> None:
        """Tell the driver that it may send again."""
        self._driver.resume_writing()
