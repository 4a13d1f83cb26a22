"""RE2, whose time is linear in the text, whatever pattern a model or a repository brings."""

from collections.abc import Iterator
from typing import Protocol

import re2  # type: ignore[import-untyped]

from handrail_core.errors import InvalidInputError


class Match(Protocol):
    """As `re.Match`."""

    def start(self) -> int: ...


class Regex(Protocol):
    """As `re.Pattern`, over UTF-8."""

    def search(self, text: bytes, pos: int = 0) -> Match | None: ...
    def finditer(self, text: bytes) -> Iterator[Match]: ...


def compile_regex(pattern: str, *, within_lines: bool = False) -> Regex:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.never_nl = within_lines
    options.max_mem = 32 << 20
    try:
        regex: Regex = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")[:200]
        raise InvalidInputError(f"the pattern is not valid: {reason}") from None
    return regex


def escape(text: str) -> str:
    return "".join(char if char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)
