"""The size of a text in bytes and lines. Reads and searches stop when they have filled a size."""

import sys
from typing import NamedTuple

from handrail_core import ReplyBuilder, current_call
from handrail_core.output import NOTE_ROOM, byte_size

_MAX_WALK_NOTES = 5


class Size(NamedTuple):
    """How much room a text takes, or how much room is left for text."""

    bytes: int
    lines: int = sys.maxsize

    def fits_in(self, room: "Size") -> bool:
        """Return whether neither the bytes nor the lines exceed `room`."""
        return self.bytes <= room.bytes and self.lines <= room.lines

    def plus(self, other: "Size") -> "Size":
        """Return the sum of two sizes."""
        return Size(self.bytes + other.bytes, self.lines + other.lines)

    def minus(self, other: "Size") -> "Size":
        """Return what is left of this size after `other`."""
        return Size(self.bytes - other.bytes, self.lines - other.lines)


def size_of(text: str) -> Size:
    """Return the room that a text takes in a reply, with the line end that follows it."""
    return Size(byte_size(text) + 1, text.count("\n") + 1)


def reply_room() -> Size:
    """Return the room in the current call's reply."""
    return Size(current_call().max_output, ReplyBuilder().lines_left)


def walk_room() -> Size:
    """Return the room for the results of a walk, which may be followed by several notes."""
    room = reply_room()
    return Size(max(room.bytes - 3 * NOTE_ROOM, room.bytes // 2), room.lines - _MAX_WALK_NOTES)
