"""The few messages of PostgreSQL's protocol that we write and read without the driver."""

import struct
from collections.abc import Iterator, Sequence

Row = Sequence[str | None]

ROW, COMPLETE, ERROR = b"D", b"C", b"E"

_HEADER = struct.Struct("!ci")  # a message's type, and its length without the type
_COUNT = struct.Struct("!h")
_LENGTH = struct.Struct("!i")
_NONE = _COUNT.pack(0)


def parse(name: str, sql: str) -> bytes:
    """Prepare a statement, in place of any other of that name."""
    close = _message(b"C", f"S{name}\0".encode())
    return close + _message(b"P", f"{name}\0{sql}\0".encode() + _NONE)


def execute(name: str, values: Sequence[str]) -> bytes:
    """Run a prepared statement to its end, with text going in and coming out."""
    fields = b"".join(_LENGTH.pack(len(value)) + value for value in map(str.encode, values))
    bind = f"\0{name}\0".encode() + _NONE + _COUNT.pack(len(values)) + fields + _NONE
    return _message(b"B", bind) + _message(b"E", b"\0" + _LENGTH.pack(0))


def _message(kind: bytes, body: bytes) -> bytes:
    return _HEADER.pack(kind, _LENGTH.size + len(body)) + body


def find(data: bytes, kinds: bytes) -> Iterator[tuple[int, int]]:
    """Where each message of these kinds starts and ends, or would end."""
    start = 0
    while start + _HEADER.size <= len(data):
        kind, length = _HEADER.unpack_from(data, start)
        if kind in kinds:
            yield start, start + 1 + length
        start += 1 + length


def rows(data: bytes) -> Iterator[Row]:
    """The rows that have arrived in full."""
    return (tuple(_fields(data, start)) for start, end in find(data, ROW) if end <= len(data))


def results(data: bytes) -> Iterator[str]:
    """For each statement that has completed, its first value, if it has one."""
    value = None
    for start, end in find(data, ROW + COMPLETE):
        if data.startswith(COMPLETE, start):
            yield value or ""
            value = None
        elif end <= len(data):
            value = next(_fields(data, start))


def _fields(data: bytes, start: int) -> Iterator[str | None]:
    (count,) = _COUNT.unpack_from(data, start + _HEADER.size)
    position = start + _HEADER.size + _COUNT.size
    for _ in range(count):
        (length,) = _LENGTH.unpack_from(data, position)
        start = position + _LENGTH.size
        position = start + max(length, 0)
        yield None if length < 0 else data[start:position].decode()
