"""Searching inside files, in time linear in their size and in flat memory."""

import functools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from handrail_core import InvalidInputError
from handrail_core.calls import TimeBudget
from handrail_core.files.regex import Regex, compile_regex, escape

LONGEST_LINE = 400
"""Of a longer one, the bytes around the match are shown."""
LONGEST_PATTERN = 20_000
_OVERLAP = 4096
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
_ESCAPE_OR_CLASS = re.compile(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]")
_BEYOND_ASCII = re.compile(rf"{_ESCAPE_OR_CLASS.pattern}|([^\x00-\x7f])")
_WORD = r"\pL\pM\pN_"
# A `\b` beside what can only be a letter: one such, or a group whose every choice has one there.
_FIRST = r"(?:\w|\\[wd])(?![?*{])"
_LAST = r"(?:(?<!\\)\w(?:\\w\*)?|\\[wd])\+?"
_MIDDLE = r"(?:[^|()\[\\]|\\.|\[[^]]*\])*"
_STARTS_A_WORD = re.compile(
    rf"^\\b(?={_FIRST}|\((?:\?:)?(?:{_FIRST}{_MIDDLE}\|)*{_FIRST}{_MIDDLE}\)(?![?*{{]))"
)
_ENDS_A_WORD = re.compile(rf"({_LAST}|\((?:{_MIDDLE}{_LAST}\|)*{_MIDDLE}{_LAST}\))\\b$")
# Each line is a text of its own, as in ripgrep, though many are searched at once.
_LINE_ANCHORS = {r"\A": "^", r"\z": "$"}
_MULTILINE_OFF = re.compile(r"(?<!\\)\(\?[imsU]*-[isU]*m")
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
        if _MULTILINE_OFF.search(pattern):
            raise InvalidInputError("^ and $ always match at a line's ends.", "Leave out -m.")
        pattern = _ESCAPE_OR_CLASS.sub(lambda one: _LINE_ANCHORS.get(one[0], one[0]), pattern)
        self._flags, self._pattern = "(?im)" if ignore_case else "(?m)", pattern
        try:
            self._regex = self._compile(pattern)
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
            return self._compile(pattern)
        return self._regex

    def _compile(self, pattern: str) -> Regex:
        def in_both_forms(found: re.Match[str]) -> str:  # macOS may save é as e and an accent
            apart = unicodedata.normalize("NFD", found[0])
            return f"(?:{found[0]}|{escape(apart)})" if found[1] and apart != found[0] else found[0]

        either = _BEYOND_ASCII.sub(in_both_forms, pattern)
        return compile_regex(self._flags + either, within_lines=True)


@dataclass
class Haystack:
    """One file's text. It can be read only until the search moves on to the next file."""

    path: str
    blocks: Callable[[], Iterable[bytes]]
    budget: TimeBudget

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
            if not self.budget.keep_going():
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
