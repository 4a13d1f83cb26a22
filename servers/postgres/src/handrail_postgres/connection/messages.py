"""Encodes and decodes the few messages of PostgreSQL's wire protocol that bypass the driver.

The formats are in the chapter "Frontend/Backend Protocol" of PostgreSQL's manual.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

Row = Sequence[str | None]

# The types of the messages that the server sends.
DATA_ROW = b"D"
COMMAND_COMPLETE = b"C"
ERROR_RESPONSE = b"E"

# The types of the messages that we send.
_CLOSE = b"C"
_PARSE = b"P"
_BIND = b"B"
_EXECUTE = b"E"

_HEADER = struct.Struct("!ci")  # a message's type, and its length without the type byte
_COUNT = struct.Struct("!h")
_LENGTH = struct.Struct("!i")
_EMPTY_LIST = _COUNT.pack(0)
_NO_ROW_LIMIT = _LENGTH.pack(0)


class Command(NamedTuple):
    """A statement that this server wrote, with the values of its parameters."""

    sql: str
    values: Sequence[str] = ()
    is_frequent: bool = True
    """Whether it runs often enough to be prepared once for each connection."""


class Span(NamedTuple):
    """Where a message lies in the received bytes. `end` is past them if it is incomplete."""

    start: int
    end: int


def encode_parse(name: str, sql: str) -> bytes:
    """Return the messages that prepare a statement, replacing any other of that name."""
    close = _encode(_CLOSE, f"S{name}\0".encode())
    return close + _encode(_PARSE, f"{name}\0{sql}\0".encode() + _EMPTY_LIST)


def encode_execute(name: str, values: Sequence[str]) -> bytes:
    """Return the messages that run a prepared statement to its end, in the unnamed portal."""
    parameters = _COUNT.pack(len(values))
    for value in map(str.encode, values):
        parameters += _LENGTH.pack(len(value)) + value
    # An empty list of formats means text, both for the parameters and for the results.
    bind = f"\0{name}\0".encode() + _EMPTY_LIST + parameters + _EMPTY_LIST
    return _encode(_BIND, bind) + _encode(_EXECUTE, b"\0" + _NO_ROW_LIMIT)


def _encode(kind: bytes, body: bytes) -> bytes:
    """Put the header in front of a message's body."""
    return _HEADER.pack(kind, _LENGTH.size + len(body)) + body


def find(data: bytes, *kinds: bytes) -> Iterator[Span]:
    """Yield the position of each message in `data` that has one of these types."""
    start = 0
    while start + _HEADER.size <= len(data):
        kind, length = _HEADER.unpack_from(data, start)
        end = start + len(kind) + length
        if kind in kinds:
            yield Span(start, end)
        start = end


def complete_rows(data: bytes, skip: int = 0) -> Iterator[Row]:
    """Yield the rows that have arrived in full, after the first `skip`."""
    for start, end in islice(find(data, DATA_ROW), skip, None):
        if end <= len(data):
            yield tuple(_decode_fields(data, start))


def first_values(data: bytes) -> Iterator[str]:
    """Yield the first column's value for each completed statement, or "" if it gave no row."""
    value = None
    for start, end in find(data, DATA_ROW, COMMAND_COMPLETE):
        if data.startswith(COMMAND_COMPLETE, start):
            yield value or ""
            value = None
        elif end <= len(data):
            value = next(_decode_fields(data, start))


def _decode_fields(data: bytes, row_start: int) -> Iterator[str | None]:
    """Yield the values of one DataRow message. A negative length stands for NULL."""
    (count,) = _COUNT.unpack_from(data, row_start + _HEADER.size)
    position = row_start + _HEADER.size + _COUNT.size
    for _ in range(count):
        (length,) = _LENGTH.unpack_from(data, position)
        position += _LENGTH.size
        if length < 0:
            yield None
        else:
            yield data[position : position + length].decode()
            position += length
