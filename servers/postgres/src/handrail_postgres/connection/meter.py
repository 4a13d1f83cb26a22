"""A limit on the bytes of one reply, applied before the driver sees them.

A row count cannot bound memory, since the next row may hold a gigabyte, and asyncpg hands over
nothing until it has read all that was asked for.
"""

import asyncio
import struct
from collections.abc import Iterator, Sequence
from types import TracebackType

import anyio

Row = Sequence[str | None]

LARGEST_ROW = 16 * 2**20

_ROW, _ERROR = b"D", b"E"
_HEADER = struct.Struct("!ci")  # a message's type, and its length without the type
_FIELD_COUNT = struct.Struct("!h")
_FIELD_LENGTH = struct.Struct("!i")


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
            _, first_end = next(_messages(b"".join(self._chunks), _ROW + _ERROR), (0, 0))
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

    def whole_rows(self) -> Iterator[Row]:
        """The rows that have arrived in full."""
        data = b"".join(self._chunks)
        for start, end in _messages(data, _ROW):
            if end <= len(data):
                yield tuple(_fields(data, start + _HEADER.size))


def _messages(data: bytes, kinds: bytes) -> Iterator[tuple[int, int]]:
    """Where each message of these kinds starts and ends, or would end."""
    start = 0
    while start + _HEADER.size <= len(data):
        kind, length = _HEADER.unpack_from(data, start)
        if kind in kinds:
            yield start, start + 1 + length
        start += 1 + length


def _fields(data: bytes, position: int) -> Iterator[str | None]:
    (count,) = _FIELD_COUNT.unpack_from(data, position)
    position += _FIELD_COUNT.size
    for _ in range(count):
        (length,) = _FIELD_LENGTH.unpack_from(data, position)
        start = position + _FIELD_LENGTH.size
        position = start + max(length, 0)
        yield None if length < 0 else data[start:position].decode()
