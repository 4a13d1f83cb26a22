"""What grep found: `number:line` for a match and `number-line` for context, under each path."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from handrail_core.output import byte_size, count
from handrail_filesystem.grep import Haystack, Line, Matcher
from handrail_filesystem.render.listings import past_the_end, shown_path, walk_room

Output = Literal["content", "files", "count"]

# Anything at which some reader would start a new line.
_LINE_BREAK = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class MatchPage:
    """Fills one reply, and stops the search there."""

    def __init__(
        self, matcher: Matcher, output: Output, context: int, offset: int, room: int
    ) -> None:
        self._matcher = matcher
        self._output = output
        self._context = context
        self._offset = offset
        self._left = walk_room(room)
        self._seen = 0

    def rows(self, files: Iterable[Haystack], prefix: str = "") -> list[str]:
        """One for each result: a file, or a matching line with its context."""
        rows: list[str] = []
        for file in files:
            path = shown_path(prefix, file.path)
            heading = ("\n" * bool(rows) + path + "\n") * (self._output == "content")
            for result in self._results(file, path):
                row, heading = heading + result, ""
                self._left -= byte_size(row) + 1
                if self._left < 0 and rows:
                    following = self._offset + len(rows)
                    return [
                        *rows,
                        f"[More follow. Narrow it, or continue with offset={following}.]",
                    ]
                rows.append(row)
        if self._seen and not rows:
            raise past_the_end(self._offset, self._seen)
        return rows

    def _results(self, file: Haystack, path: str) -> Iterator[str]:
        matches = file.matches(self._matcher)
        if self._output == "content":
            yield from self._with_context(file, self._enough(filter(self._is_due, matches)))
        elif (first := next(matches, None)) and self._is_due(first):
            yield path if self._output == "files" else f"{path}:{1 + sum(1 for _ in matches)}"

    def _is_due(self, _: Line) -> bool:
        self._seen += 1
        return self._seen > self._offset

    def _enough(self, matches: Iterator[Line]) -> dict[int, str]:
        """Up to the first that cannot fit, even if all the context is empty lines."""
        hits: dict[int, str] = {}
        size = last = 0
        for number, text in matches:
            around = min(number - last - 1, self._context * (2 if hits else 1))
            hits[number], last = text, number
            size += len(text) + len("1:\n") * (1 + around)
            if size > self._left and len(hits) > 1:
                break
        return hits

    def _with_context(self, file: Haystack, hits: dict[int, str]) -> Iterator[str]:
        reach, shown = self._context, 0
        wanted = {n for hit in hits for n in range(max(1, hit - reach), hit + reach + 1)} - set(
            hits
        )
        around = dict(file.lines(wanted)) if wanted else {}
        for hit, following in itertools.zip_longest(hits, list(hits)[1:]):
            last = min(hit + reach, following - 1) if following else hit + reach
            rows = [
                f"{n}:{hits[n]}" if n == hit else f"{n}-{around[n]}"
                for n in range(max(shown + 1, hit - reach), last + 1)
                if n == hit or n in around
            ]
            shown = last
            yield _LINE_BREAK.sub(lambda found: ascii(found[0])[1:-1], "\n".join(rows))


def none_found(matcher: Matcher, files: int, binary: int) -> str:
    if not files:
        return "[There was no file to search. A glob starts at path: *.py, *.{c,h} or src/**.]"
    skipped = f"; {binary:,} of them binary, and not searched" if binary else ""
    hint = r" RE2 writes grep's a\|b as a|b, and \<a\> as \ba\b." * matcher.may_be_for_grep
    return f"[No matches in {count(files, 'file')}{skipped}.{hint}]"
