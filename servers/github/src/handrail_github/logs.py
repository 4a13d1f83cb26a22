"""Job logs of any size, read once as they arrive, in flat memory."""

import re
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from handrail_core.errors import NotFoundError
from handrail_github.github import Repo
from handrail_github.strangers import visible

LONGEST_LINE = 2_000
MOST_TAIL = 5_000
_KEPT_WINDOWS = 5  # of each kind, from each end of the log

_MARKED = b"##[error]"
# The runner's own mark is often only "exit code 1". The cause stands earlier, in a tool's words.
_SUSPECT = re.compile(
    rb"(?:Error|Exception|\berror|\bfatal|\bpanic)(?:\[\w+\]| [A-Z]+\d+)?(?:\x1b\[[\d;]*m)*:"
    rb"|ERROR|FAIL|ERR!|Traceback \(|panicked at|\d +error +\S|Segmentation fault|not ok \d"
)
_CLUES = (
    b"rror",
    b"Exception",
    b"fatal",
    b"panic",
    b"ERR",
    b"FAIL",
    b"Traceback",
    b"Segm",
    b"not ok",
)
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")

Lines = dict[int, bytes]
"""Raw lines by their numbers."""


def plain(raw: bytes) -> str:
    """A line as a terminal would leave it, with no timestamp or colour."""
    text = _ESCAPE.sub("", _TIMESTAMP.sub("", raw[:LONGEST_LINE].decode(errors="replace")))
    shown = visible(text.rstrip().rpartition("\r")[2])
    return f"{shown}…" if len(raw) > LONGEST_LINE else shown


@dataclass
class _Finds:
    """The first and the last few stretches around errors of one kind."""

    before: int
    after: int
    first: list[Lines] = field(default_factory=list)
    last: deque[Lines] = field(default_factory=lambda: deque(maxlen=_KEPT_WINDOWS))
    total: int = 0
    _open: Lines = field(default_factory=dict)
    until: int = 0

    def see(self, number: int, line: bytes, recent: deque[bytes], *, is_error: bool) -> None:
        if number <= self.until:
            self._open[number] = line
        if is_error and (number > self.until or len(self._open) > 4 * self.before + self.after):
            earlier = range(1, min(self.before, len(recent)) + 1)
            self._open = {number - back: recent[-back] for back in earlier} | {number: line}
            (self.first if len(self.first) < _KEPT_WINDOWS else self.last).append(self._open)
            self.total += 1
        if is_error:
            self.until = number + self.after


class Scan:
    """What is worth keeping of a log: the lines around its errors, and its end."""

    def __init__(self, tail: int) -> None:
        self.length = 0
        self._tail = min(tail, MOST_TAIL)
        self._marked, self._suspect = _Finds(before=20, after=3), _Finds(before=5, after=8)
        self._recent: deque[bytes] = deque(maxlen=max(self._tail, self._marked.before))

    def feed(self, lines: list[bytes]) -> None:
        block = b"\n".join(lines)
        in_window = self.length < max(self._marked.until, self._suspect.until)
        if not in_window and not any(clue in block for clue in _CLUES):  # nearly all of a log
            self._recent.extend(lines)
            self.length += len(lines)
            return
        for number, line in enumerate(lines, self.length + 1):
            is_marked = _MARKED in line
            is_suspect = not is_marked and _SUSPECT.search(line) is not None
            self._marked.see(number, line, self._recent, is_error=is_marked)
            self._suspect.see(number, line, self._recent, is_error=is_suspect)
            self._recent.append(line)
        self.length += len(lines)

    @property
    def errors(self) -> int:
        """How many stretches had an error, kept or not."""
        return self._marked.total + self._suspect.total

    def windows(self) -> list[Lines]:
        """The stretches that were kept, the most telling first."""
        marked = [*self._marked.first, *self._marked.last]
        suspect = [*self._suspect.first, *self._suspect.last]
        return [*marked[:1], *suspect[:1], *suspect[1:][-1:], *marked[1:], *suspect[1:-1]]

    def tail(self) -> Lines:
        lines = list(self._recent)[-self._tail :]
        return dict(enumerate(lines, self.length - len(lines) + 1))


async def scan(repo: Repo, job_id: int, tail: int) -> Scan:
    found = Scan(tail)
    async with aclosing(_batches(repo, job_id)) as batches:
        async for lines in batches:
            found.feed(lines)
    return found


async def read_from(repo: Repo, job_id: int, start: int) -> tuple[Lines, int]:
    """More lines than a page holds, from line `start`; and the length of the log."""
    kept: Lines = {}
    length = 0
    async with aclosing(_batches(repo, job_id)) as batches:
        async for lines in batches:
            first = max(start - 1 - length, 0)
            kept.update(enumerate(lines[first : first + MOST_TAIL - len(kept)], length + first + 1))
            length += len(lines)
    return kept, length


async def _batches(repo: Repo, job_id: int) -> AsyncGenerator[list[bytes], None]:
    kept = LONGEST_LINE + 1  # one more, to show that a line was cut
    rest = b""
    try:
        async with repo.download(f"/actions/jobs/{job_id}/logs") as chunks:
            async for chunk in chunks:
                *lines, rest = (line[:kept] for line in (rest + chunk).split(b"\n"))
                yield lines
    except NotFoundError:
        raise NotFoundError(
            f"job {job_id} has no log: it is unfinished, its log has expired, or the id is wrong.",
            "actions_get (get_workflow_job) shows its state.",
        ) from None
    if rest:
        yield [rest]
