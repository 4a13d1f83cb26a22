"""Finds the files that hold a pattern, and works out each one's text with the pattern replaced."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handrail_core import InvalidInputError, TimedOutError, TooLargeError
from handrail_core.calls import stop_if_cancelled
from handrail_core.files.regex import Match, Regex
from handrail_core.files.workspace import Workspace, globs_below
from handrail_core.text.decoding import Encoding
from handrail_core.text.editing import Edited, Editor
from handrail_core.text.matching import MAX_REPLACEMENTS, Replacement
from handrail_core.workers.pool import Workers
from handrail_filesystem.search.matcher import AFTER, BEFORE, Matcher
from handrail_filesystem.search.names import Omissions
from handrail_filesystem.search.scan import FolderScan

# `$$` is a dollar sign. `$1`, `\1`, `${1}` and `${name}` are groups.
_REFERENCE = re.compile(r"(\$\$)|[$\\](\d{1,2})|\$\{(\w+)\}")
_INSIDE_A_CHARACTER = range(0x80, 0xC0)  # the bytes of UTF-8 that start none
_KEEP_INVALID = "surrogatepass"


class FoundFiles(NamedTuple):
    """The files that hold a match, and what was searched to find them."""

    paths: list[str]
    searched: int = 1
    omissions: Omissions | None = None


def files_with_matches(
    workspace: Workspace,
    path: str,
    matcher: Matcher,
    globs: Sequence[str],
    workers: Workers,
    *,
    skip_ignored: bool,
) -> FoundFiles:
    """Return the real path of each file at or below `path` in which `grep` would find a match."""
    with workspace.jail.locate(path) as location:
        if not location.is_folder:
            location.open().close()  # this refuses a secret, also one that a link's name marks
            return FoundFiles([location.path])
    with workspace.walk(path, skip_ignored=skip_ignored) as walker:
        scan = FolderScan(walker, matcher, globs_below(walker, globs), workers)
        paths = [
            posixpath.join(walker.path, file.path)
            for file in scan
            if next(file.matches(matcher), None)
        ]
    if walker.budget.ran_out:
        raise TimedOutError(
            "time ran out before all the files were searched. Nothing was changed.",
            "Narrow the path or the glob.",
        )
    return FoundFiles(paths, scan.sieve.files, scan.omissions())


class Replacer:
    """A pattern and its replacement. Groups are filled in only if the pattern has some."""

    def __init__(self, pattern: str, replacement: str, *, literal: bool, whole_word: bool) -> None:
        self.matcher = Matcher(pattern, literal=literal, ignore_case=False, whole_word=whole_word)
        self._regex: Regex = self.matcher.regex_with_groups()
        self._replacement = replacement
        edges = {self._regex.groupindex.get(name) for name in (BEFORE, AFTER)}
        numbers = [number for number in range(self._regex.groups + 1) if number not in edges]
        self._groups = {str(typed): number for typed, number in enumerate(numbers)}
        """The regex's number for each group, by the number or name that the caller knows."""
        self._groups |= {name.decode(): number for name, number in self._regex.groupindex.items()}
        self._has_groups = len(numbers) > 1
        if self._has_groups:
            for reference in _REFERENCE.finditer(replacement):
                if not reference[1] and (reference[2] or reference[3]) not in self._groups:
                    problem = f"the pattern has no group {reference[0]}."
                    raise InvalidInputError(problem, "Write $$ for a dollar sign.")

    def edit(self, data: bytes, encoding: Encoding) -> Edited:
        """Return a file's content with every match replaced."""
        editor = Editor(data, encoding)
        editor.replace(self._replacements(editor.text, editor.with_lf(self._replacement)))
        return editor.finish()

    def _replacements(self, text: str, template: str) -> Iterator[Replacement]:
        """Yield the replacements in a text. RE2 counts bytes, and an edit counts characters."""
        data = text.encode(errors=_KEEP_INVALID)
        byte_position = position = 0
        for match, start, end in self._matches(data):
            position += len(data[byte_position:start].decode(errors=_KEEP_INVALID))
            old = data[start:end].decode(errors=_KEEP_INVALID)
            new = self._expand(template, match, old) if self._has_groups else template
            yield Replacement(position, position + len(old), new)
            byte_position = end
            position += len(old)

    def _matches(self, data: bytes) -> Iterator[tuple[Match, int, int]]:
        """Yield each match with its start and end, without the characters at a word's edges."""
        before, after = (self._regex.groupindex.get(name) for name in (BEFORE, AFTER))
        position = 0
        previous_end = -1
        matches = 0
        while position <= len(data) and (match := self._regex.search(data, position)):
            start, end = match.span()
            if before and match.span(before)[0] >= 0:
                start = match.span(before)[1]
            if after and match.span(after)[0] >= 0:
                end = match.span(after)[0]
            if start == len(data) and data.endswith(b"\n"):
                return  # an empty match after the last line
            matches += 1
            if matches > MAX_REPLACEMENTS:
                raise TooLargeError(f"the pattern matches more than {MAX_REPLACEMENTS:,} times.")
            stop_if_cancelled()
            if start < end or start > previous_end:  # no empty match right after another
                yield match, start, end
            previous_end = end
            position = end if end > start else _next_character(data, end)

    def _expand(self, template: str, match: Match, whole: str) -> str:
        """Fill a match's groups into the replacement."""

        def fill(reference: re.Match[str]) -> str:
            if reference[1]:
                return "$"
            number = self._groups[reference[2] or reference[3]]
            return (match.group(number) or b"").decode(errors=_KEEP_INVALID) if number else whole

        return _REFERENCE.sub(fill, template)


def _next_character(data: bytes, position: int) -> int:
    """Return where the UTF-8 character after the one at `position` starts."""
    position += 1
    while position < len(data) and data[position] in _INSIDE_A_CHARACTER:
        position += 1
    return position
