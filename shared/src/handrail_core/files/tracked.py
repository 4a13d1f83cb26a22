"""The files that git tracks, which it does not ignore whatever its rules say."""

import functools
import struct
from collections.abc import Iterator

_HEADER = struct.Struct(">4sII")
_FLAGS_AT = 60  # after the times, the mode, the size and a SHA-1
_HAS_MORE_FLAGS = 0x40
_NAME_LENGTH = 0xFFF
_COMPRESSED_VERSION = 4
_MORE_BYTES = 0x80
_ALIGNMENT = 8


@functools.lru_cache(maxsize=4)
def tracked_paths(index: bytes) -> frozenset[str]:
    """Return the paths in a repository's index file, and those of the folders that hold them.

    An index that is damaged, or has SHA-256 hashes, gives none.
    """
    paths: set[str] = set()
    try:
        for name in _names(index):
            path = name.decode(errors="surrogateescape").rstrip("/")
            while path and path not in paths:
                paths.add(path)
                path = path.rpartition("/")[0]
    except (ValueError, IndexError, struct.error):
        return frozenset()
    return frozenset(paths)


def _names(index: bytes) -> Iterator[bytes]:
    """Yield the name of each entry, as git's `gitformat-index` manual lays them out."""
    signature, version, entries = _HEADER.unpack_from(index)
    position = _HEADER.size
    name = b""
    for _ in range(entries if signature == b"DIRC" else 0):
        flags_at = position + _FLAGS_AT
        start = flags_at + (4 if index[flags_at] & _HAS_MORE_FLAGS else 2)
        shared = b""
        if version == _COMPRESSED_VERSION:  # it says how much to drop from the name before
            dropped, start = _varint(index, start)
            shared = name[: len(name) - dropped]
        end = index.index(b"\0", start)
        name = shared + index[start:end]
        if int.from_bytes(index[flags_at : flags_at + 2]) & _NAME_LENGTH != min(
            len(name), _NAME_LENGTH
        ):
            raise ValueError(name)
        yield name
        padding = 0 if version == _COMPRESSED_VERSION else (position - end - 1) % _ALIGNMENT
        position = end + 1 + padding


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """Return a number of variable length, and the position after it."""
    number = data[position] % _MORE_BYTES
    while data[position] & _MORE_BYTES:
        position += 1
        number = (number + 1) * _MORE_BYTES + data[position] % _MORE_BYTES
    return number, position + 1
