"""Searching inside files, in time linear in their size and in flat memory."""

import functools
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from handrail_core.errors import InvalidInputError
from handrail_core.files.globs import Globs
from handrail_core.files.pace import Pace
from handrail_core.files.regex import Regex, compile_regex, escape
from handrail_core.files.text import SAMPLE, TextFile, to_utf8
from handrail_core.files.walk import Listing, Walker
from handrail_core.sandbox.rules import Access

LONGEST_LINE = 400
"""Of a longer one, the bytes around the match are shown."""
LONGEST_PATTERN = 20_000
_OVERLAP = 4096
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
_ESCAPE_OR_CLASS = re.compile(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]")
_WORD = r"\pL\pM\pN_"
_STARTS_A_WORD = re.compile(r"^\\b(?=(\((\?:)?)?(\w|\\[wd])(?![?*{]))")
_ENDS_A_WORD = re.compile(r"((?:(?<!\\)\w|\\[wd]|\\w\*)\+?\)?)\\b$")
_AS_IN_GREP = re.compile(r"\\[|<>]")


class Line(NamedTuple):
    """A line of a file, perhaps clipped."""

    number: int
    text: str


class Matcher:
    """A pattern, matched within lines."""

    def __init__(self, pattern: str, *, literal: bool, ignore_case: bool) -> None:
        if not 0 < len(pattern) <= LONGEST_PATTERN:
            raise InvalidInputError(f"pattern should have 1 to {LONGEST_PATTERN:,} characters.")
        if "\n" in pattern or (not literal and r"\n" in _ESCAPE_OR_CLASS.findall(pattern)):
            raise InvalidInputError("a match cannot span lines.", "Search for one, with context.")
        if literal or not _SPECIAL.search(pattern):
            forms = {pattern, *(unicodedata.normalize(form, pattern) for form in ("NFC", "NFD"))}
            pattern = "|".join(map(escape, sorted(forms)))
        self._flags, self._pattern = "(?im)" if ignore_case else "(?m)", pattern
        try:
            self._regex = compile_regex(self._flags + pattern, within_lines=True)
        except InvalidInputError as error:
            hint = "Set literal=true for plain text. RE2 has no lookaround or backreferences."
            raise InvalidInputError(error.problem.replace(self._flags, "", 1), hint) from None
        self._has_words = r"\w" in pattern.lower() or r"\b" in pattern
        self.may_be_for_grep = _AS_IN_GREP.search(pattern) is not None
        """It has an escape that is an operator to grep, and plain text to RE2."""

    def regex_for(self, text: bytes) -> Regex:
        return self._any_alphabet if self._has_words and not text.isascii() else self._regex

    @functools.cached_property
    def _any_alphabet(self) -> Regex:
        r"""RE2's `\w` and `\b` know ASCII alone. This is slower, so only other text gets it."""

        def widen(found: re.Match[str]) -> str:
            if found[0].startswith("["):
                return re.sub(r"\\.", lambda e: _WORD if e[0] == r"\w" else e[0], found[0])
            return {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}.get(found[0], found[0])

        # With no lookaround, a word's edge can be spelt out only at the pattern's own ends.
        pattern = _STARTS_A_WORD.sub(r"(?:^|\\W)", self._pattern)
        pattern = _ESCAPE_OR_CLASS.sub(widen, _ENDS_A_WORD.sub(r"\1(?:\\W|$)", pattern))
        with suppress(InvalidInputError):  # too large
            return compile_regex(self._flags + pattern, within_lines=True)
        return self._regex


@dataclass
class Haystack:
    """One file's text. It can be read only until the search moves on to the next file."""

    path: str
    blocks: Callable[[], Iterable[bytes]]
    pace: Pace

    def matches(self, matcher: Matcher) -> Iterator[Line]:
        number, last, carried = 1, 0, b""
        for fresh in self.blocks():
            block = carried + fresh
            search, at, counted = matcher.regex_for(block).search, bool(carried) + 0, 0
            while at < len(block) and (match := search(block, at)):
                start = match.start()
                if start == len(block) and block.endswith(b"\n"):
                    break
                number += block.count(b"\n", counted, counted := start)
                at = block.find(b"\n", start) + 1 or len(block) + 1
                if number > last:
                    last, begin = number, block.rfind(b"\n", 0, start) + 1
                    yield Line(number, _clip(block[begin : at - 1], start - begin))
            if not self.pace.keep_going():
                return
            number += block.count(b"\n", counted)
            carried = block[-_OVERLAP:].rpartition(b"\n")[2]  # a huge line comes in pieces

    def lines(self, numbers: Collection[int]) -> Iterator[Line]:
        wanted, first = sorted(numbers, reverse=True), 1
        for block in self.blocks():
            following = first + block.count(b"\n")
            here = following - block.endswith(b"\n")
            lines = block.split(b"\n") if wanted and wanted[-1] <= here else []
            while wanted and wanted[-1] <= here:
                number = wanted.pop()
                yield Line(number, _clip(lines[number - first]))
            if not wanted:
                return
            first = following


def _clip(line: bytes, column: int = 0) -> str:
    if len(line) <= LONGEST_LINE:
        return line.decode(errors="replace")
    start = max(0, min(column - LONGEST_LINE // 4, len(line) - LONGEST_LINE))
    end = start + LONGEST_LINE
    return "…" * (start > 0) + line[start:end].decode(errors="ignore") + "…" * (end < len(line))


class Sweep:
    """The files of a walk that may hold a match. Secrets are not among them."""

    def __init__(self, walker: Walker, matcher: Matcher, globs: Globs | None) -> None:
        self._walker = walker
        self._matcher = matcher
        self._globs = globs
        self.files = self.binary = 0

    def __iter__(self) -> Iterator[Haystack]:
        for listing in self._walker:
            names = listing.files
            if self._globs:
                names = sorted(self._globs.select(listing.prefix, names))
            yield from self._sweep(listing, names)

    def _sweep(self, listing: Listing, names: list[str]) -> Iterator[Haystack]:
        """Most files are small and hold no match: each of those costs one read and one search."""
        pace, regex_for, open_name = self._walker.pace, self._matcher.regex_for, listing.folder.open
        for name in names:
            if not pace.keep_going():
                return
            self.files += 1
            try:
                fd = open_name(name)
                try:
                    head = os.read(fd, SAMPLE)
                finally:
                    os.close(fd)
                if len(head) == SAMPLE:
                    yield from self._large(listing, name)
                elif (text := to_utf8(head)) is None:
                    self.binary += 1
                elif regex_for(text).search(text) and self._may_read(listing, name, head):
                    yield Haystack(listing.prefix + name, (text,).__iter__, pace)
            except OSError as error:
                self._walker.unreadable.add(f"{listing.prefix}{name} ({error.strerror})")

    def _large(self, listing: Listing, name: str) -> Iterator[Haystack]:
        with listing.folder.open_file(name) as file:
            if not self._may_read(listing, name, file.read(SAMPLE)):
                return
            if (text := TextFile(file)).encoding:
                yield Haystack(listing.prefix + name, text.blocks, self._walker.pace)
            else:
                self.binary += 1

    def _may_read(self, listing: Listing, name: str, head: bytes) -> bool:
        """A refusal is not counted: the count would tell whether the secret matched."""
        jail = self._walker.jail
        path = listing.folder.path_of(name)
        return not (jail.rule_against(path, Access.READ) or jail.rule_against_content(head))
