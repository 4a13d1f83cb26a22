"""What grep found: `number:line` for a match and `number-line` for context, under each path."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from handrail_core.output import byte_size, count
from handrail_filesystem.grep import Haystack, Line, Matcher
from handrail_filesystem.render.listings import past_the_end, shown_path, walk_room

Output = Literal["content", "files", "count"]

# Anything at which some reader would start a new line.
_LINE_BREAK = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


@dataclass
class MatchPage:
    """Fills one reply, and stops the search there."""

    matcher: Matcher
    output: Output
    context: int
    offset: int
    room: int

    def rows(self, files: Iterable[Haystack], prefix: str = "") -> list[str]:
        self._passed, self._left = 0, walk_room(self.room)
        rows: list[str] = []
        for file in files:
            path = shown_path(prefix, file.path)
            for result in self._results(file, path):
                self._left -= byte_size(result) + 2
                if self._left < 0 and rows:
                    following = self.offset + len(rows)
                    return [
                        *rows,
                        f"[More follow. Narrow it, or continue with offset={following}.]",
                    ]
                rows.append("\n" + result if rows and self._is_heading(result, path) else result)
        if self.offset and not rows and self._passed:
            raise past_the_end(self.offset, self._passed)
        return rows

    def _is_heading(self, result: str, path: str) -> bool:
        return result.startswith(path + "\n")

    def _results(self, file: Haystack, path: str) -> Iterator[str]:
        """A result is a file, or a matching line with its context."""
        matches = file.matches(self.matcher)
        if self.output == "content":
            yield from self._lines(file, path, filter(self._is_due, matches))
        elif (first := next(matches, None)) and self._is_due(first):
            yield path if self.output == "files" else f"{path}:{1 + sum(1 for _ in matches)}"

    def _is_due(self, _: Line) -> bool:
        self._passed += 1
        return self._passed > self.offset

    def _lines(self, file: Haystack, path: str, matches: Iterator[Line]) -> Iterator[str]:
        hits, size = {}, 0
        for number, text in matches:
            hits[number] = text
            if (size := size + len(text) + 4) > self._left and len(hits) > 1:
                break
        reach, around = self.context, {}
        if reach and hits:
            wanted = {n for hit in hits for n in range(max(1, hit - reach), hit + reach + 1)}
            around = dict(file.lines(wanted - hits.keys()))
        shown = 0
        for hit, following in itertools.zip_longest(hits, list(hits)[1:]):
            first, last = max(shown + 1, hit - reach), hit + reach
            last = min(last, following - 1) if following else last
            rows = [] if shown else [path]
            rows += [f"{n}-{around[n]}" for n in range(first, hit) if n in around]
            rows.append(f"{hit}:{hits[hit]}")
            rows += [f"{n}-{around[n]}" for n in range(hit + 1, last + 1) if n in around]
            shown = last
            yield _LINE_BREAK.sub(lambda found: ascii(found[0])[1:-1], "\n".join(rows))


def none_found(files: int, binary: int) -> str:
    skipped = f"; {binary:,} of them binary, and not searched" if binary else ""
    return f"[No matches in {count(files, 'file')}{skipped}.]"
