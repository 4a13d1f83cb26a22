"""Finding the errors in a job's log, in one pass."""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import zip_longest

from handrail_github.strangers import visible

LONGEST_LINE = 2_000
MOST_TAIL = 5_000
_FIRST_KEPT, _LAST_KEPT = 15, 3  # stretches of each kind in a step
_LONGEST_STRETCH = 40
_BEFORE, _BEFORE_UNEXPLAINED = 5, 25  # lines above an error
_MOST_FAILED_STEPS = 3

_MARKED = b"##[error]"
_STEP_STARTS = b"##[group]Run "
_STEP_ENDS = b"Process completed with exit code"
_SCRIPT = b"\x1b[36;1m"  # the colour in which the runner quotes a step's commands
# The runner's own mark is often only "exit code 1". The cause stands earlier, in a tool's words.
_SUSPECT = re.compile(
    rb"""(?:Error|Exception|\berror|\bfatal|\bpanic)(?:\[\w+\]|\ [A-Z]+\d+)?:
    | ERROR | ERR! | Traceback\ \( | panicked\ at | Segmentation\ fault | not\ ok\ \d
    | (?<!\.\.\.\ )FAIL(?!ED\ +\[\ *\d+%)  # but not in a list of results, as details follow
    | \d\ +error\ +\S  # eslint
    | Z\ E\ \ \   # pytest
    | \xe2\x97\x8f\ (?!Console) | \ >\ +\d+\ \|  # jest's bullet, and the line that it points at
    | \.go:\d+:\d+:\  | e:\ file:  # Go's and Kotlin's compilers
    """,
    re.VERBOSE,
)
# A search for these is far quicker, and a line with none of them is of no interest.
_CLUES = (
    *(b"rror", b"Exception", b"fatal", b"panic", b"ERR", b"FAIL", b"Traceback", b"Segm"),
    *(b"not ok", b"E   ", "●".encode(), b" |", b".go:", b"e: file", _STEP_STARTS),
)
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")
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

    after: int
    first: list[Lines] = field(default_factory=list)
    last: deque[Lines] = field(default_factory=lambda: deque(maxlen=_LAST_KEPT))
    total: int = 0
    _open: Lines = field(default_factory=dict)
    until: int = 0

    def see(self, number: int, line: bytes) -> None:
        if number <= self.until:
            self._open[number] = line

    def see_error(self, number: int, line: bytes, recent: deque[bytes], before: int) -> None:
        if number > self.until or len(self._open) > _LONGEST_STRETCH:
            earlier = range(1, before + 1)
            self._open = {number - back: recent[-back] for back in earlier} | {number: line}
            (self.first if len(self.first) < _FIRST_KEPT else self.last).append(self._open)
            self.total += 1
        self.until = number + self.after

    def kept(self) -> list[Lines]:
        """The first is often the cause, and the last a summary."""
        kept = [*self.first, *self.last]
        return [*kept[:1], *kept[1:][-1:], *kept[1:-1]]


@dataclass
class _Step:
    """A step has failed if the runner marked an error in it."""

    first_line: int
    marked: _Finds = field(default_factory=lambda: _Finds(after=3))
    suspect: _Finds = field(default_factory=lambda: _Finds(after=8))
    says_why: bool = False


class Scan:
    """What is worth keeping of a log: the lines around its failed steps' errors, and its end.

    Steps that passed say "error" too, as does a database whose output ends the log.
    """

    def __init__(self, tail: int) -> None:
        self.length = 0
        self._tail = min(tail, MOST_TAIL)
        self._step = _Step(1)
        self._failed: list[_Step] = []
        self._doubtful = self._step
        """The last step with suspect lines, up to the first that failed."""
        self._recent: deque[bytes] = deque(maxlen=max(self._tail, _BEFORE_UNEXPLAINED))

    def feed(self, lines: list[bytes]) -> None:
        block = b"\n".join(lines)
        clues = [clue for clue in _CLUES if clue in block]
        if not (clues or self._is_in_stretch()):  # nearly all of a log
            self._recent.extend(lines)
            self.length += len(lines)
            return
        for line in lines:
            if self._is_in_stretch() or any(map(line.__contains__, clues)):
                self._see(self.length + 1, line)
            self._recent.append(line)
            self.length += 1

    def _is_in_stretch(self) -> bool:
        return self.length < max(self._step.marked.until, self._step.suspect.until)

    def _see(self, number: int, line: bytes) -> None:
        if _STEP_STARTS in line:
            self._step = _Step(number)
        step, in_step = self._step, number - self._step.first_line
        step.marked.see(number, line)
        step.suspect.see(number, line)
        if _SCRIPT in line:
            return
        if _MARKED in line:
            if not step.marked.total and len(self._failed) < _MOST_FAILED_STEPS:
                self._failed.append(step)
            before = _BEFORE if step.says_why else _BEFORE_UNEXPLAINED
            step.marked.see_error(number, line, self._recent, min(before, in_step))
            if _STEP_ENDS in line:
                self._step = _Step(number + 1)
            else:
                step.says_why = True
        elif _SUSPECT.search(_COLOUR.sub(b"", line)):
            step.suspect.see_error(number, line, self._recent, min(_BEFORE, in_step))
            step.says_why = True
            if not self._failed:
                self._doubtful = step

    def stretches(self) -> tuple[list[Lines], int]:
        """Those that were kept, the most telling first; and how many others there were."""
        finds = [each for step in self._failed[::-1] for each in (step.marked, step.suspect)]
        if not any(step.says_why for step in self._failed):  # it may only pass on another's result
            finds.append(self._doubtful.suspect)
        by_rank = zip_longest(*(each.kept() for each in finds))
        kept = [stretch for rank in by_rank for stretch in rank if stretch]
        return kept, sum(each.total for each in finds) - len(kept)

    def tail(self) -> Lines:
        lines = list(self._recent)[-self._tail :]
        return dict(enumerate(lines, self.length - len(lines) + 1))
