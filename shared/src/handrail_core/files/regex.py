"""Regular expressions by RE2, which takes linear time whatever pattern it is given."""

from collections.abc import Iterator
from typing import Protocol

import re2  # type: ignore[import-untyped]

from handrail_core.errors import InvalidInputError


class Match(Protocol):
    """The part of a match that we use. RE2 has no type annotations."""

    def start(self) -> int:
        """Return where the match starts."""

    def span(self, group: int = 0) -> tuple[int, int]:
        """Return where a group starts and ends, or -1 twice if it took no part."""

    def group(self, number: int) -> bytes | None:
        """Return what a group matched."""


class Regex(Protocol):
    """The part of a compiled pattern that we use. It matches UTF-8 bytes."""

    groups: int
    groupindex: dict[bytes, int]

    def search(self, text: bytes, pos: int = 0) -> Match | None:
        """Return the first match at or after `pos`."""

    def finditer(self, text: bytes) -> Iterator[Match]:
        """Yield every match."""


def compile_regex(pattern: str, *, within_lines: bool = False, groups: bool = False) -> Regex:
    """Compile a pattern. With `within_lines`, no match can cross a line end.

    Groups are slower, so they capture only if `groups` is set.
    """
    options = re2.Options()
    options.log_errors = False
    options.never_capture = not groups
    options.never_nl = within_lines
    options.max_mem = 32 << 20
    try:
        regex: Regex = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")[:200]
        raise InvalidInputError(f"the pattern is not valid: {reason}") from None
    return regex


def escape(text: str) -> str:
    """Return a pattern that matches exactly this text."""
    return "".join(char if char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)
