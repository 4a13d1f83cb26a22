"""Compiles a grep pattern for RE2, which searches in time linear in the size of the text."""

import functools
import re
import unicodedata

from handrail_core import InvalidInputError
from handrail_core.files.regex import Regex, compile_regex, escape

MAX_PATTERN_CHARS = 20_000
# RE2 has no lookaround, so a word's edge matches the character beside it. These groups hold that.
BEFORE = b"before_the_word"
AFTER = b"after_the_word"

_SPECIAL_CHARACTER = re.compile(r"[\\.+*?()|\[\]{}^$]")
# A quoted span `\Q...\E`, an escape such as `\w`, or a character class such as `[a-z]`.
_ESCAPE_OR_CLASS = re.compile(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]")
# The group matches a character beyond ASCII that is outside all of those.
_BEYOND_ASCII = re.compile(rf"{_ESCAPE_OR_CLASS.pattern}|(?P<character>[^\x00-\x7f])")
_WORD_CHARACTERS = r"\pL\pM\pN_"
# The next five find a `\b` at the start or the end of a pattern, next to something that must be a
# word character: a letter, `\w` or `\d`, or a group in which every alternative has one there.
_FIRST = r"(?:\w|\\[wd])(?![?*{])"
_LAST = r"(?:(?<!\\)\w(?:\\w\*)?|\\[wd])\+?"
_MIDDLE = r"(?:[^|()\[\\]|\\.|\[[^]]*\])*"
_STARTS_A_WORD = re.compile(
    rf"^\\b(?={_FIRST}|\((?:\?:)?(?:{_FIRST}{_MIDDLE}\|)*{_FIRST}{_MIDDLE}\)(?![?*{{]))"
)
_ENDS_A_WORD = re.compile(rf"({_LAST}|\((?:{_MIDDLE}{_LAST}\|)*{_MIDDLE}{_LAST}\))\\b$")
# As in ripgrep, each line counts as a whole text, although many lines are searched at once.
_LINE_ANCHORS = {r"\A": "^", r"\z": "$"}
_MULTILINE_OFF = re.compile(r"(?<!\\)\(\?[imsU]*-[isU]*m")
_GNU_GREP_OPERATOR = re.compile(r"\\[|<>]")


class Matcher:
    """A compiled pattern. A match never spans lines."""

    def __init__(
        self, pattern: str, *, literal: bool, ignore_case: bool, whole_word: bool = False
    ) -> None:
        self.arguments = {
            "pattern": pattern,
            "literal": literal,
            "ignore_case": ignore_case,
            "whole_word": whole_word,
        }
        """What makes the same matcher in another process."""
        self._pattern = _prepare(pattern, literal=literal)
        self._whole_word = whole_word
        self._flags = "(?im)" if ignore_case else "(?m)"
        try:
            self._regex = self._compile(self._pattern)
        except InvalidInputError as error:
            hint = "Set literal=true for plain text. RE2 has no lookaround or backreferences."
            raise InvalidInputError(error.problem.replace(self._flags, "", 1), hint) from None
        self._uses_word_classes = r"\w" in self._pattern.lower() or r"\b" in self._pattern
        self.is_ascii = pattern.isascii()
        """If so, it matches alike in nearly every code page."""
        self.has_gnu_grep_operator = _GNU_GREP_OPERATOR.search(self._pattern) is not None
        """Whether it has an escape that is an operator in GNU grep, but plain text in RE2."""

    def regex_for(self, text: bytes) -> Regex:
        """Return the quickest regex that gives the right matches in this text."""
        if self._whole_word or (self._uses_word_classes and not text.isascii()):
            return self._unicode_regex
        return self._regex

    @functools.cached_property
    def _unicode_regex(self) -> Regex:
        r"""A slower regex whose `\w` and `\b` know every alphabet. RE2's own know only ASCII."""
        return self._compile_for_any_alphabet(r"(?:^|\W)", r"(?:\W|$)")

    def regex_with_groups(self) -> Regex:
        """Return a regex for any text whose groups capture. It may have `BEFORE` and `AFTER`."""
        start = rf"(?:^|(?P<{BEFORE.decode()}>\W))"
        end = rf"(?:(?P<{AFTER.decode()}>\W)|$)"
        return self._compile_for_any_alphabet(start, end, groups=True)

    def _compile_for_any_alphabet(self, start: str, end: str, *, groups: bool = False) -> Regex:
        """Compile the pattern with wide word classes. `start` and `end` match a word's edges."""
        if self._whole_word:
            inner = _STARTS_A_WORD.sub("", _ENDS_A_WORD.sub(r"\1", self._pattern))
            narrow = pattern = f"{start}(?:{inner}){end}"
        else:  # `\b` can be replaced only at the pattern's start and end
            narrow = self._pattern
            pattern = _ENDS_A_WORD.sub(lambda found: found[1] + end, narrow)
            pattern = _STARTS_A_WORD.sub(lambda _: start, pattern)
        try:
            return self._compile(_ESCAPE_OR_CLASS.sub(_widen_word_class, pattern), groups=groups)
        except InvalidInputError:  # the wider pattern is too large for RE2
            return self._compile(narrow, groups=groups)

    def _compile(self, pattern: str, *, groups: bool = False) -> Regex:
        """Compile a pattern so that accented letters match in both of their Unicode forms."""
        pattern = _BEYOND_ASCII.sub(_either_unicode_form, pattern)
        return compile_regex(self._flags + pattern, within_lines=True, groups=groups)


def _prepare(pattern: str, *, literal: bool) -> str:
    """Check the caller's pattern, and return it as a regex that works line by line."""
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
        raise InvalidInputError(f"pattern should have 1 to {MAX_PATTERN_CHARS:,} characters.")
    if "\n" in pattern or (not literal and r"\n" in _ESCAPE_OR_CLASS.findall(pattern)):
        raise InvalidInputError("a match cannot span lines.", "Search for one line, with context.")
    if literal or not _SPECIAL_CHARACTER.search(pattern):
        forms = {
            pattern,
            unicodedata.normalize("NFC", pattern),
            unicodedata.normalize("NFD", pattern),
        }
        pattern = "|".join(map(escape, sorted(forms)))
    if _MULTILINE_OFF.search(pattern):
        raise InvalidInputError("^ and $ always match at a line's ends.", "Leave out -m.")
    return _ESCAPE_OR_CLASS.sub(lambda found: _LINE_ANCHORS.get(found[0], found[0]), pattern)


def _widen_word_class(found: re.Match[str]) -> str:
    r"""Rewrite `\w` and `\W`, alone or in a character class, to cover every alphabet."""
    part = found[0]
    if part.startswith("["):
        return re.sub(r"\\.", lambda one: _WORD_CHARACTERS if one[0] == r"\w" else one[0], part)
    return {r"\w": f"[{_WORD_CHARACTERS}]", r"\W": f"[^{_WORD_CHARACTERS}]"}.get(part, part)


def _either_unicode_form(found: re.Match[str]) -> str:
    """Make `é` also match an `e` followed by an accent, which is how macOS may save it."""
    part = found[0]
    decomposed = unicodedata.normalize("NFD", part)
    if found["character"] and decomposed != part:
        return f"(?:{part}|{escape(decomposed)})"
    return part
