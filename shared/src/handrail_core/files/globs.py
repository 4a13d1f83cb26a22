"""Globs, read as git reads its ignore files, and matched a whole folder at a time.

One without a slash applies at any depth; one that ends in a slash, to folders alone; one that
starts with `!` takes back earlier matches. The glob libraries match a name at a time with `re`,
which is several times slower, and which `*a*a*a*a*a*a*b` stalls with the whole server.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Self

import bracex

from handrail_core.errors import InvalidInputError
from handrail_core.files.regex import Regex, compile_regex, escape

MOST_GLOBS = 2_000
LONGEST_GLOB = 4_096
BATCH_SIZE = 4_096
"""Names are matched together for speed, but not all those of a huge folder, for memory."""

# What is matched is a run of records: NUL, `d` for a folder or `f`, the path, NUL.
_CHARACTER = r"[^/\x00]"
_ANY_FOLDERS = r"(?:[^\x00]*/)?"
_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]\\])*+\]|\*+|.", re.DOTALL)
_CLASS_ITEM = re.compile(r"(\[:\w+:\])|\\?(.)(?:-\\?(.))?", re.DOTALL)
_GROUP = re.compile(r"(?<!\\)([@?*+!])\(([^()/]*)\)")


class Globs:
    """A list of globs, of which the last that matches decides."""

    def __init__(self, rules: Iterable[tuple[bool, str]]) -> None:
        self._runs: list[tuple[bool, Regex]] = [
            (selects, compile_regex(rf"\x00(?:{'|'.join(regex for _, regex in run)})\x00"))
            for selects, run in itertools.groupby(rules, key=lambda rule: rule[0])
        ]

    @classmethod
    def typed(cls, globs: Iterable[str]) -> Self:
        """Globs as people type them, which may also have `{a,b}`, `@(a|b)` and a leading `./`."""
        expanded: list[str] = []
        try:
            for glob in globs:
                if len(expanded) >= MOST_GLOBS or len(glob) > LONGEST_GLOB:
                    raise _too_many()
                expanded += bracex.expand(glob, keep_escapes=True, limit=MOST_GLOBS)
        except (bracex.ExpansionLimitException, RecursionError):
            raise _too_many() from None
        rules = [_rule(re.sub(r"^(!?)\./", r"\1/", glob), typed=True) for glob in expanded if glob]
        if rules and not rules[0][0]:  # "all but these"
            rules.insert(0, _rule("*", typed=True))
        return cls(rules)

    def select(self, prefix: str, names: Sequence[str], *, folders: bool = False) -> set[str]:
        """The names that match, of the folder at `prefix` (empty, or ending in a slash)."""
        selected: set[str] = set()
        for at in range(0, len(names), BATCH_SIZE):
            self.update(selected, prefix, names[at : at + BATCH_SIZE], folders=folders)
        return selected

    def update(
        self, selected: set[str], prefix: str, names: Sequence[str], *, folders: bool
    ) -> None:
        """Add to what other globs have selected, and take back from it."""
        if not (names and self._runs):
            return
        lead = f"\0{'d' if folders else 'f'}{prefix}"
        records = _composed(lead + f"\0{lead}".join(names) + "\0").encode(errors="replace")
        for selects, regex in self._runs:
            if selects or selected:
                change = selected.add if selects else selected.discard
                at = separators = 0
                for match in regex.finditer(records):
                    separators += records.count(0, at, at := match.start())
                    change(names[separators // 2])


def _too_many() -> InvalidInputError:
    return InvalidInputError(
        f"there may be {MOST_GLOBS:,} globs, with braces expanded, of {LONGEST_GLOB:,} characters."
    )


@functools.lru_cache(maxsize=256)
def ignore_file(text: str) -> Globs:
    """The rules of a `.gitignore`. As in git, a line that makes no sense matches nothing."""
    rules = []
    for line in text.split("\n"):
        glob = line.removesuffix("\r").rstrip(" ")
        glob += " " if glob.endswith("\\") and line[len(glob) :].startswith(" ") else ""
        if glob and not glob.startswith("#"):
            with suppress(InvalidInputError):
                rule = _rule(glob, typed=False)
                if "[:" in glob:
                    compile_regex(rule[1])
                rules.append(rule)
    return Globs(rules)


def _rule(glob: str, *, typed: bool) -> tuple[bool, str]:
    selects = not glob.startswith("!") or (typed and glob.startswith("!("))
    glob = _composed(glob if selects else glob[1:])
    regex = "d" if glob.endswith("/") else "[df]"
    glob = glob.removesuffix("/")
    regex += "" if "/" in glob else _ANY_FOLDERS
    *parents, last = glob.removeprefix("/").split("/")
    translate = _with_groups if typed else _component
    for parent in parents:
        regex += _ANY_FOLDERS if _spans_folders(parent) else translate(parent) + "/"
    return selects, regex + (r"[^\x00]+" if _spans_folders(last) else translate(last))


def _spans_folders(component: str) -> bool:
    return component.startswith("**") and not component.strip("*")


def _with_groups(glob: str) -> str:
    regex, at = "", 0
    for group in _GROUP.finditer(glob):
        kind, choices = group.groups()
        if kind == "!":
            raise InvalidInputError("!(...) is not supported.", "Exclude those names instead.")
        either = "|".join(map(_component, choices.split("|")))
        regex += f"{_component(glob[at : group.start()])}(?:{either}){kind.strip('@')}"
        at = group.end()
    return regex + _component(glob[at:])


def _component(glob: str) -> str:
    return "".join(map(_token, _TOKEN.findall(glob)))


def _token(token: str) -> str:
    if token.startswith("*"):
        return _CHARACTER + "*"
    if token == "?":  # noqa: S105  (a glob's token)
        return _CHARACTER
    if token.startswith("[") and len(token) > 1:
        negated = token[1] in "!^"
        items = "".join(_class_item(*item) for item in _CLASS_ITEM.findall(token[1 + negated : -1]))
        return rf"[^/\x00{items}]" if negated else f"[{items}]"
    return escape(token[-1])


def _class_item(named: str, first: str, last: str) -> str:
    return named or (f"{escape(first)}-{escape(last)}" if last > first else escape(first))


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)
