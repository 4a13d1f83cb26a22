"""Remembers how much of each file a caller has read, so that it overwrites nothing it never saw."""

import hashlib
import os
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

from handrail_core import ConflictError
from handrail_core.last_seen import SeenVersions
from handrail_core.sandbox.jail import Location

_MAX_HASHED_BYTES = 1 << 20
_MAX_RANGES = 100

Position = tuple[float, int]
"""A line, counted from 1, and a byte in it."""
START: Position = (1, 0)
END: Position = (float("inf"), 0)


class _Seen(NamedTuple):
    """One version of a file, and the parts of it that were read, in order and not touching."""

    version: Hashable
    ranges: tuple[tuple[Position, Position], ...] = ()

    @property
    def is_whole(self) -> bool:
        """Whether every part was read."""
        return self.ranges == ((START, END),)


def version_of(file: BinaryIO) -> Hashable:
    """Return a value that changes when an open file does, and leave the file at its start.

    A small file is hashed, since saving it unchanged moves its time, and a quick change may not.
    """
    status = os.fstat(file.fileno())
    if status.st_size > _MAX_HASHED_BYTES:
        return status.st_size, status.st_mtime_ns
    file.seek(0)
    digest = hashlib.sha256(file.read()).digest()
    file.seek(0)
    return digest


def _version_at(location: Location) -> Hashable:
    """Return the version of the file that is at a location now, or None if it cannot be read."""
    with suppress(OSError), location.folder.open_file(location.name) as file:
        return version_of(file)
    return None


class SeenFiles:
    """What each caller knows of each file, by the file's real path."""

    def __init__(self) -> None:
        self._files: SeenVersions[_Seen | None] = SeenVersions()
        self._lock = threading.Lock()

    def record_read(
        self, path: str, version: Hashable, start: Position | None, end: Position
    ) -> None:
        """Record that a part of a file was read. `start` is None if its place is not known."""
        with self._lock:
            seen = self._files.get(path)
            ranges = list(seen.ranges) if seen and seen.version == version else []
            if start:
                ranges.append((start, end))
            joined: list[tuple[Position, Position]] = []
            for first, last in sorted(ranges):
                if joined and first <= joined[-1][1]:
                    joined[-1] = joined[-1][0], max(last, joined[-1][1])
                else:
                    joined.append((first, last))
            self._files.record(path, _Seen(version, tuple(joined[:_MAX_RANGES])))

    def record_written(self, location: Location) -> None:
        """Record that the caller has just written all of a file, and so knows it."""
        self.record_read(location.path, _version_at(location), START, END)

    def record_moved(self, old_path: str, new_path: str) -> None:
        """Carry what is known of a file to its new path."""
        if self._files.get(old_path) or self._files.get(new_path):
            self._files.record(new_path, self._files.get(old_path))
            self._files.record(old_path, None)

    @contextmanager
    def following_change(self, location: Location) -> Iterator[None]:
        """Keep the caller's knowledge of a file current across a change that it makes itself."""
        seen = self._files.get(location.path)
        was_current = seen is not None and seen.version == _version_at(location)
        yield
        if seen and was_current:
            ranges = seen.ranges if seen.is_whole else ()  # the lines may have moved
            self._files.record(location.path, _Seen(_version_at(location), ranges))

    def check_may_replace(self, path: str, file: BinaryIO) -> None:
        """Raise if the caller has read this file, but not all of it as it is now."""
        seen = self._files.get(path)
        if seen is None:
            return
        if seen.version != version_of(file):
            raise ConflictError(
                f"{path!r} has changed since you last read or wrote it. Nothing was written.",
                "Read it again and keep what is new, or use edit_file.",
            )
        if not seen.is_whole:
            raise ConflictError(
                f"you have read only a part of {path!r}, so the rest would be lost."
                " Nothing was written.",
                "Use edit_file, or read the rest. To discard it all, use delete_file first.",
            )
