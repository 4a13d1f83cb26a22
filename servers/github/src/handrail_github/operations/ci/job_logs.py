"""Download a job's log. It is processed as it arrives, so memory does not grow with its size."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from handrail_core import NotFoundError
from handrail_core.files.regex import compile_regex
from handrail_github.access import Repo
from handrail_github.operations.ci.error_scanner import (
    MAX_KEPT_LINES,
    ErrorScanner,
    NumberedLines,
    plain_text,
)

MAX_LINE_BYTES = 2_000
"""A longer line is cut. One byte more is kept, so that a reader can tell that it was cut."""


@dataclass
class Matches:
    """The lines of a log that match a pattern."""

    lines: NumberedLines = field(default_factory=dict)
    """The first of them, which are more than a page."""
    total: int = 0
    searched: int = 0
    cut: int = 0
    """How many of the searched lines were too long to be kept whole."""

    def add(self, number: int, line: bytes) -> None:
        """Count a matching line, and keep it if it is among the first."""
        self.total += 1
        if len(self.lines) < MAX_KEPT_LINES:
            self.lines[number] = line


async def scan_log(repo: Repo, job_id: int, tail_lines: int) -> ErrorScanner:
    """Read a whole log, and return the scanner that holds its errors and its last lines."""
    scanner = ErrorScanner(tail_lines)
    async with aclosing(_line_batches(repo, job_id)) as batches:
        async for lines in batches:
            scanner.feed(lines)
    return scanner


async def read_lines(repo: Repo, job_id: int, start_line: int) -> tuple[NumberedLines, int]:
    """Return more than a page of lines from `start_line` on, and the log's total line count."""
    kept: NumberedLines = {}
    lines_before = 0
    async with aclosing(_line_batches(repo, job_id)) as batches:
        async for lines in batches:
            skipped = max(start_line - 1 - lines_before, 0)
            wanted = lines[skipped : skipped + MAX_KEPT_LINES - len(kept)]
            kept.update(enumerate(wanted, start=lines_before + skipped + 1))
            lines_before += len(lines)
    return kept, lines_before


async def find_lines(repo: Repo, job_id: int, pattern: str, start_line: int) -> Matches:
    """Return the lines from `start_line` on that match a regular expression, in any case."""
    regex = compile_regex(f"(?im){pattern}", within_lines=True)
    matches = Matches()
    lines_before = 0
    async with aclosing(_line_batches(repo, job_id)) as batches:
        async for lines in batches:
            skipped = max(start_line - 1 - lines_before, 0)
            texts = [plain_text(line) for line in lines[skipped:]]
            matches.searched += len(texts)
            matches.cut += len([line for line in lines[skipped:] if len(line) > MAX_LINE_BYTES])
            if regex.search(b"\n".join(texts)):  # One search rules out most batches.
                for index, text in enumerate(texts, start=skipped):
                    if regex.search(text):
                        matches.add(lines_before + index + 1, lines[index])
            lines_before += len(lines)
    return matches


async def _line_batches(repo: Repo, job_id: int) -> AsyncGenerator[list[bytes], None]:
    """Yield the log's lines, one list for each chunk of the download."""
    unfinished_line = b""
    try:
        async with repo.download(f"/actions/jobs/{job_id}/logs") as chunks:
            async for chunk in chunks:
                whole_lines = (unfinished_line + chunk).split(b"\n")
                lines = [line[: MAX_LINE_BYTES + 1] for line in whole_lines]
                unfinished_line = lines.pop()
                yield lines
    except NotFoundError:
        raise NotFoundError(
            f"job {job_id} has no log: it is unfinished, its log has expired, or the id is wrong.",
            "actions_get (get_workflow_job) shows its state.",
        ) from None
    if unfinished_line:
        yield [unfinished_line]
