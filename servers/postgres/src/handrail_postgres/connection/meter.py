"""A limit on the bytes of one reply, applied before the driver sees them.

A row count cannot bound memory, since the next row may hold a gigabyte, and asyncpg hands over
nothing until it has read all that was asked for.
"""

import asyncio
from types import TracebackType

import anyio

from handrail_postgres.connection import messages

LARGEST_ROW = 16 * 2**20


class Meter(asyncio.Protocol):
    """Stands in for the driver's protocol during one reply, and passes on what is allowed."""

    def __init__(self, transport: asyncio.Transport, driver: asyncio.Protocol, most: int) -> None:
        self._transport = transport
        self._driver = driver
        self._most = most
        self._may_stretch = True
        self.received = 0
        self._chunks: list[bytes] = []
        self._scope = anyio.CancelScope()

    @property
    def data(self) -> bytes:
        """All that has arrived."""
        return b"".join(self._chunks)

    @property
    def overflowed(self) -> bool:
        """Whether bytes were held back. The connection is then of no more use."""
        return self.received > self._most

    def __enter__(self) -> None:
        self._transport.set_protocol(self)
        self._scope.__enter__()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> bool:
        """A reply that is too large ends the block early, and raises nothing."""
        if not self.overflowed and not self._transport.is_closing():
            self._transport.set_protocol(self._driver)
        return self._scope.__exit__(kind, error, trace)

    def data_received(self, data: bytes) -> None:
        self._chunks.append(data)
        self.received += len(data)
        if self.overflowed and self._may_stretch:  # the first row, or an error, is worth it
            _, first_end = next(messages.find(self.data, messages.ROW + messages.ERROR), (0, 0))
            self._most += first_end if first_end <= LARGEST_ROW else 0
            self._may_stretch = False
        if self.overflowed:
            self._transport.pause_reading()
            self._scope.cancel()
        else:
            self._driver.data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._driver.connection_lost(exc)

    def pause_writing(self) -> None:
        self._driver.pause_writing()

    def resume_writing(self) -> None:
        self._driver.resume_writing()
