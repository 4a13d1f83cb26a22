"""Globs, read as git reads its ignore files, and matched a whole folder at a time.

A glob without a slash applies at any depth. One that ends in a slash matches only folders. One
that starts with `!` takes back earlier matches.

`pathspec` is not used because it differs from git: it misreads classes such as `[[:upper:]]`, and
raises on `[[:alpha:]].py`. Libraries built on `re` can be stalled by `*a*a*a*a*a*a*b`.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import bracex

from handrail_core.errors import InvalidInputError
from handrail_core.files.regex import Regex, compile_regex, escape

MAX_GLOBS = 2_000
MAX_GLOB_CHARS = 4_096
BATCH_SIZE = 4_096
"""How many names are matched in one pass. More would be no quicker, and would take memory."""

# Many paths are matched in one search, over a text with one record for each path:
# NUL, then `d` for a folder or `f` for a file, then the path, then NUL.
_CHARACTER = r"[^/\x00]"
_ANY_FOLDERS = r"(?:[^\x00]*/)?"
# An escaped character, a [class], a run of stars, or any other character.
_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]\\])*+\]|\*+|.", re.DOTALL)
# Inside a class: a named class such as [:upper:], a character, or a range.
_CLASS_ITEM = re.compile(r"(\[:\w+:\])|\\?(.)(?:-\\?(.))?", re.DOTALL)
# An extended glob such as @(a|b).
_GROUP = re.compile(r"(?<!\\)([@?*+!])\(([^()/]*)\)")


class _Glob(NamedTuple):
    """One parsed glob."""

    selects: bool
    """False for a glob that takes back earlier matches."""
    regex: str


class Globs:
    """A list of globs. For each path, the last glob that matches decides."""

    def __init__(self, globs: Iterable[_Glob], *, ignore_case: bool) -> None:
        # Neighbours that all select, or all take back, are compiled into one regex.
        self._groups: list[tuple[bool, Regex]] = []
        flags = "(?i)" if ignore_case else ""
        for selects, group in itertools.groupby(globs, key=lambda glob: glob.selects):
            any_of_them = "|".join(glob.regex for glob in group)
            self._groups.append((selects, compile_regex(rf"{flags}\x00(?:{any_of_them})\x00")))

    @classmethod
    def typed(cls, globs: Iterable[str], *, ignore_case: bool = False) -> Self:
        """Parse globs as people type them. They may have `{a,b}`, `@(a|b)` and a leading `./`."""
        expanded: list[str] = []
        try:
            for glob in globs:
                if len(expanded) >= MAX_GLOBS or len(glob) > MAX_GLOB_CHARS:
                    raise _too_many()
                expanded += bracex.expand(glob, keep_escapes=True, limit=MAX_GLOBS)
        except (bracex.ExpansionLimitException, RecursionError):
            raise _too_many() from None
        anchored = [re.sub(r"^(!?)\./", r"\1/", glob) for glob in expanded if glob]
        parsed = [_parse_glob(glob, typed=True) for glob in anchored]
        if parsed and not parsed[0].selects:  # starting with `!` means "all but these"
            parsed.insert(0, _parse_glob("*", typed=True))
        return cls(parsed, ignore_case=ignore_case)

    def select(self, prefix: str, names: Sequence[str], *, folders: bool = False) -> set[str]:
        """Return the names that match. `prefix` is their folder's path: empty, or ending in `/`."""
        selected: set[str] = set()
        for start in range(0, len(names), BATCH_SIZE):
            self.update(selected, prefix, names[start : start + BATCH_SIZE], folders=folders)
        return selected

    def update(
        self, selected: set[str], prefix: str, names: Sequence[str], *, folders: bool
    ) -> None:
        """Add the names that these globs select to `selected`, and remove those they take back."""
        if not (names and self._groups):
            return
        record_start = ("\0d" if folders else "\0f") + prefix
        records = record_start + f"\0{record_start}".join(names) + "\0"
        encoded = _composed(records).encode(errors="replace")
        for selects, regex in self._groups:
            if selects:
                selected.update(_matching_names(regex, encoded, names))
            elif selected:
                selected.difference_update(_matching_names(regex, encoded, names))


def _matching_names(regex: Regex, records: bytes, names: Sequence[str]) -> Iterator[str]:
    """Yield the name of each record that matches. Its index is found by counting the NULs."""
    position = 0
    nuls_before = 0
    for match in regex.finditer(records):
        nuls_before += records.count(b"\0", position, match.start())
        position = match.start()
        yield names[nuls_before // 2]


def _too_many() -> InvalidInputError:
    return InvalidInputError(
        f"there may be at most {MAX_GLOBS:,} globs, with braces expanded,"
        f" each of at most {MAX_GLOB_CHARS:,} characters."
    )


@functools.lru_cache(maxsize=256)
def ignore_file(text: str, *, ignore_case: bool = False) -> Globs:
    """Parse the text of a `.gitignore`. As in git, an invalid line matches nothing."""
    parsed = []
    for line in text.split("\n"):
        glob = _without_trailing_spaces(line.removesuffix("\r"))
        if not glob or glob.startswith("#"):
            continue
        with suppress(InvalidInputError):
            rule = _parse_glob(glob, typed=False)
            if "[:" in glob:  # only a named class can make the regex invalid
                compile_regex(rule.regex)
            parsed.append(rule)
    return Globs(parsed, ignore_case=ignore_case)


def _without_trailing_spaces(line: str) -> str:
    """Remove the spaces at the end of a line, except one that a backslash protects."""
    stripped = line.rstrip(" ")
    if stripped != line and stripped.endswith("\\"):
        return stripped + " "
    return stripped


def _parse_glob(glob: str, *, typed: bool) -> _Glob:
    """Translate a glob into a regex for one record. A `typed` one may have groups like `@(a|b)`."""
    is_negated = glob.startswith("!") and not (typed and glob.startswith("!("))
    if is_negated:
        glob = glob.removeprefix("!")
    glob = _composed(glob)
    regex = "d" if glob.endswith("/") else "[df]"
    glob = glob.removesuffix("/")
    if "/" not in glob:
        regex += _ANY_FOLDERS

    translate = _typed_component_regex if typed else _component_regex
    *parents, last = glob.removeprefix("/").split("/")
    for parent in parents:
        regex += _ANY_FOLDERS if _spans_folders(parent) else translate(parent) + "/"
    regex += r"[^\x00]+" if _spans_folders(last) else translate(last)
    return _Glob(selects=not is_negated, regex=regex)


def _spans_folders(component: str) -> bool:
    """Return whether a component is `**`, which matches any number of folders."""
    return component.startswith("**") and not component.strip("*")


def _typed_component_regex(glob: str) -> str:
    """Translate one component of a glob that may hold groups such as `@(a|b)`."""
    regex, start = "", 0
    for group in _GROUP.finditer(glob):
        kind, choices = group.groups()
        if kind == "!":
            raise InvalidInputError("!(...) is not supported.", "Exclude those names instead.")
        either = "|".join(map(_component_regex, choices.split("|")))
        regex += f"{_component_regex(glob[start : group.start()])}(?:{either}){kind.strip('@')}"
        start = group.end()
    return regex + _component_regex(glob[start:])


def _component_regex(glob: str) -> str:
    """Translate one component of a glob."""
    return "".join(map(_token_regex, _TOKEN.findall(glob)))


def _token_regex(token: str) -> str:
    """Translate a run of stars, a question mark, a class or a character."""
    if token.startswith("*"):
        return _CHARACTER + "*"
    if token == "?":  # noqa: S105  (a glob's token)
        return _CHARACTER
    if token.startswith("[") and len(token) > 1:
        return _class_regex(token.removeprefix("[").removesuffix("]"))
    return escape(token[-1])  # the character, without any backslash before it


def _class_regex(inside: str) -> str:
    """Translate what is between the brackets of a class."""
    is_negated = inside.startswith(("!", "^"))
    if is_negated:
        inside = inside[1:]
    items = "".join(_class_item_regex(*item) for item in _CLASS_ITEM.findall(inside))
    return rf"[^/\x00{items}]" if is_negated else f"[{items}]"


def _class_item_regex(named: str, first: str, last: str) -> str:
    """Translate a named class, a range or a single character. A reversed range is its first."""
    if named:
        return named
    return f"{escape(first)}-{escape(last)}" if last > first else escape(first)


def _composed(text: str) -> str:
    """Compose the accents of a text, which macOS stores decomposed."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)
