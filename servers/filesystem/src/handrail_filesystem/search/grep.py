"""Searches a file or a folder for a pattern, and stops when it has enough to fill one reply."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from handrail_core import Jail
from handrail_core.calls import TimeBudget
from handrail_core.documents import DocumentReader
from handrail_core.files.walk import Tally, Walker
from handrail_core.files.workspace import globs_below
from handrail_core.workers.pool import Workers
from handrail_filesystem.read.documents import DocumentText
from handrail_filesystem.read.pages import guess_of, open_text
from handrail_filesystem.search.lines import Line, SearchableFile
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.names import Omissions, path_prefix
from handrail_filesystem.search.scan import FolderScan

Output = Literal["content", "files", "count"]

_MIN_LINE_BYTES = len("1:\n")


class Query(NamedTuple):
    """What to search for, and which page of the results to return."""

    matcher: Matcher
    output: Output
    context: int
    """How many lines to show before and after each match."""
    offset: int
    max_bytes: int


class Hit(NamedTuple):
    """One result: a matching line for `content`, or else a file that has a match."""

    path: str
    line_number: int = 0
    lines: Sequence[Line] = ()
    """The matching line, and the context lines that the hit before it has not shown."""
    matching_lines: int = 0
    """For `count`, how many lines of the file match."""
    place: str = ""
    """For a line of a document, its page, slide, or sheet and row."""


@dataclass
class Results:
    """One page of hits, with what was searched and what was not."""

    hits: list[Hit] = field(default_factory=list)
    has_more: bool = False
    skipped: int = 0
    """How many hits came before this page."""
    files: int = 1
    binary_files: int = 0
    partly_read: Tally = field(default_factory=Tally)
    """The documents with a scanned page, or with more than could be parsed in time."""
    omissions: Omissions = field(
        default_factory=lambda: Omissions(Tally(), Tally(), 0, ran_out_of_time=False)
    )


def grep_file(
    jail: Jail, path: str, query: Query, documents: DocumentReader | None = None
) -> Results:
    """Search one text file or document."""
    with open_text(jail, path, documents) as text:
        budget = TimeBudget()
        document = text.document if isinstance(text, DocumentText) else None
        results = _Collector(query).collect([SearchableFile(path, text.blocks, budget, document)])
    guessed = Tally()
    if guess_of(text) and not query.matcher.is_ascii:
        guessed.add(path)
    results.omissions = results.omissions._replace(ran_out_of_time=budget.ran_out, guessed=guessed)
    return results


def grep_folder(
    walker: Walker, globs: Sequence[str], query: Query, workers: Workers, documents: DocumentReader
) -> Results:
    """Search the files of a walk that match one of `globs`, or all of them if there is none."""
    scan = FolderScan(walker, query.matcher, globs_below(walker, globs), workers, documents)
    results = _Collector(query).collect(scan, path_prefix(walker))
    results.files = scan.sieve.files
    results.binary_files = scan.sieve.binary_files
    results.omissions = scan.omissions()
    return results


class _Collector:
    """Gathers hits until they must fill a reply, even when written as compactly as possible."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._bytes_left = query.max_bytes
        self._results = Results()

    def collect(self, files: Iterable[SearchableFile], prefix: str = "") -> Results:
        """Search files until the page is full. `prefix` is put in front of their paths."""
        results = self._results
        for file in files:
            path = prefix + file.path
            path_bytes = len(path) + 1
            if file.document and not file.document.is_whole:
                results.partly_read.add(path)
            for hit in self._hits(file, path):
                line_bytes = sum(len(f"{number}:{text}\n") for number, text in hit.lines)
                self._bytes_left -= path_bytes + line_bytes
                path_bytes = 0  # a file's path is shown once
                if self._bytes_left < 0 and results.hits:
                    results.has_more = True
                    return results
                results.hits.append(hit)
        return results

    def _hits(self, file: SearchableFile, path: str) -> Iterator[Hit]:
        """Yield a file's hits, except those that belong to earlier pages."""
        matches = file.matches(self._query.matcher)
        if self._query.output == "content":
            on_this_page = (line for line in matches if not self._skip_one())
            yield from self._with_context(file, path, self._enough_lines(on_this_page))
        elif next(matches, None) and not self._skip_one():
            if self._query.output == "count":
                yield Hit(path, matching_lines=1 + sum(1 for _ in matches))
            else:
                yield Hit(path)

    def _skip_one(self) -> bool:
        """Count one hit as skipped and return True, until `offset` hits have been skipped."""
        if self._results.skipped < self._query.offset:
            self._results.skipped += 1
            return True
        return False

    def _enough_lines(self, matches: Iterator[Line]) -> list[Line]:
        """Take matching lines up to the first that cannot fit, even if all context were empty."""
        taken: list[Line] = []
        size = 0
        previous_number = 0
        for line in matches:
            # Between two matches lies the context after one and the context before the other.
            max_context = 2 * self._query.context if taken else self._query.context
            context_lines = min(line.number - previous_number - 1, max_context)
            size += len(line.text) + _MIN_LINE_BYTES * (1 + context_lines)
            taken.append(line)
            previous_number = line.number
            if size > self._bytes_left and len(taken) > 1:
                break
        return taken

    def _with_context(self, file: SearchableFile, path: str, matches: list[Line]) -> Iterator[Hit]:
        """Yield a hit for each matching line, with its context. No line is in two hits."""
        context = self._query.context
        lines = {line.number: line for line in matches}
        nearby: set[int] = set()
        for line in matches:
            nearby.update(range(max(1, line.number - context), line.number + context + 1))
        if missing := nearby - lines.keys():
            lines.update((line.number, line) for line in file.lines(missing))

        last_shown = 0
        for index, match in enumerate(matches):
            first = max(last_shown + 1, match.number - context)
            last_shown = match.number + context
            if index + 1 < len(matches):
                last_shown = min(last_shown, matches[index + 1].number - 1)
            numbers = range(first, last_shown + 1)
            shown = [lines[number] for number in numbers if number in lines]
            yield Hit(path, match.number, shown, place=file.place_of(match))
