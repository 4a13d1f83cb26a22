"""Find the errors in a job's log, in one pass.

There are two kinds of error line. The runner marks some with `##[error]`, but those often say only
"exit code 1". The real cause is usually an earlier line that a compiler or test runner printed. The
scanner keeps an excerpt of a few lines around each error of either kind.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import zip_longest

MAX_KEPT_LINES = 5_000
"""The most lines of a log that are held in memory for one reply."""

NumberedLines = dict[int, bytes]
"""Raw lines of a log by their line numbers, which start at 1."""

# Of each kind of error in a step, this many of the first and of the last excerpts are kept.
_MAX_FIRST_EXCERPTS = 15
_MAX_LAST_EXCERPTS = 3
_MAX_EXCERPT_LINES = 40
_MAX_FAILED_STEPS = 3
_LINES_BEFORE = 5
_LINES_BEFORE_IF_NO_CAUSE = 25  # For a runner's error in a step that has shown no other error.
_LINES_AFTER_RUNNER_ERROR = 3
_LINES_AFTER_TOOL_ERROR = 8

_RUNNER_ERROR = b"##[error]"
_STEP_START = b"##[group]Run "
_STEP_END = b"Process completed with exit code"
_ECHOED_COMMAND = b"\x1b[36;1m"  # The colour in which the runner prints a step's own script.
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")
_TOOL_ERROR = re.compile(
    rb"""(?:Error|Exception|\berror|\bfatal|\bpanic)(?:\[\w+\]|\ [A-Z]+\d+)?:
    | ERROR | ERR! | Traceback\ \( | panicked\ at | Segmentation\ fault | not\ ok\ \d
    | (?<!\.\.\.\ )FAIL(?!ED\ +\[\ *\d+%)  # but not in a list of results, as details follow later
    | \d\ +error\ +\S  # eslint
    | Z\ E\ \ \   # pytest's "E   ", right after the timestamp
    | \xe2\x97\x8f\ (?!Console) | \ >\ +\d+\ \|  # jest's bullet, and the line that it points at
    | \.go:\d+:\d+:\  | e:\ file:  # Go's and Kotlin's compilers
    """,
    re.VERBOSE,
)
# Every line that matters contains one of these. Searching for them is much faster than the pattern.
# fmt: off
_KEYWORDS = (
    b"rror", b"Exception", b"fatal", b"panic", b"ERR", b"FAIL", b"Traceback", b"Segm", b"not ok",
    b"E   ", "●".encode(), b" |", b".go:", b"e: file", _STEP_START,
)
# fmt: on


class _Excerpts:
    """Collects the excerpts around one kind of error in one step."""

    def __init__(self, lines_after: int) -> None:
        self.total = 0
        """How many excerpts were started, including those that were dropped."""
        self.last_wanted_line = 0
        """The current excerpt takes lines up to this number."""
        self._lines_after = lines_after
        self._first: list[NumberedLines] = []
        self._last: deque[NumberedLines] = deque(maxlen=_MAX_LAST_EXCERPTS)
        self._current: NumberedLines = {}

    def add_line(self, number: int, line: bytes) -> None:
        """Add a line to the current excerpt, if it comes soon enough after an error."""
        if number <= self.last_wanted_line:
            self._current[number] = line

    def add_error(self, number: int, line: bytes, recent: deque[bytes], lines_before: int) -> None:
        """Extend the current excerpt past an error line, or start a new excerpt for it.

        A new excerpt begins with the last `lines_before` lines of `recent`.
        """
        if number > self.last_wanted_line or len(self._current) > _MAX_EXCERPT_LINES:
            self._current = {number - back: recent[-back] for back in range(1, lines_before + 1)}
            self._current[number] = line
            self.total += 1
            if len(self._first) < _MAX_FIRST_EXCERPTS:
                self._first.append(self._current)
            else:
                self._last.append(self._current)
        self.last_wanted_line = number + self._lines_after

    def most_useful_first(self) -> list[NumberedLines]:
        """Return the first excerpt (often the cause), the last (often a summary), then the rest."""
        excerpts = [*self._first, *self._last]
        if len(excerpts) > 1:
            excerpts.insert(1, excerpts.pop())
        return excerpts


@dataclass
class _Step:
    """The errors of one step of the job. It has failed if the runner marked an error in it."""

    first_line: int
    runner_errors: _Excerpts = field(default_factory=lambda: _Excerpts(_LINES_AFTER_RUNNER_ERROR))
    tool_errors: _Excerpts = field(default_factory=lambda: _Excerpts(_LINES_AFTER_TOOL_ERROR))
    shows_cause: bool = False
    """Whether the step has any error line other than the one with its exit code."""


class ErrorScanner:
    """Is fed a log, and keeps the lines around the errors of its failed steps, and its last lines.

    Other steps are ignored, because they print "error" too: for example, a passing test of error
    handling, or a database whose output is added at the end of the log.
    """

    def __init__(self, tail_lines: int) -> None:
        self.line_count = 0
        self._tail_lines = min(tail_lines, MAX_KEPT_LINES)
        self._recent: deque[bytes] = deque(maxlen=max(self._tail_lines, _LINES_BEFORE_IF_NO_CAUSE))
        self._step = _Step(first_line=1)
        self._failed_steps: list[_Step] = []
        self._suspect_step = self._step
        """The last step with a tool's error, before any step had failed."""

    def feed(self, lines: list[bytes]) -> None:
        """Scan the next lines of the log."""
        batch = b"\n".join(lines)
        keywords = [keyword for keyword in _KEYWORDS if keyword in batch]
        if not keywords and not self._is_in_excerpt():  # This is true for nearly all of a log.
            self._recent.extend(lines)
            self.line_count += len(lines)
            return
        for line in lines:
            # This runs for every line, and `map` avoids the cost of a generator.
            if self._is_in_excerpt() or any(map(line.__contains__, keywords)):
                self._scan_line(self.line_count + 1, line)
            self._recent.append(line)
            self.line_count += 1

    def excerpts(self) -> tuple[list[NumberedLines], int]:
        """Return the excerpts that were kept, most useful first, and the number of dropped ones."""
        groups = []
        for step in reversed(self._failed_steps):
            groups += [step.runner_errors, step.tool_errors]
        # A failed step that shows no cause may only be passing on an earlier step's result.
        if not any(step.shows_cause for step in self._failed_steps):
            groups.append(self._suspect_step.tool_errors)

        # Take the best excerpt of each group, then the second best of each, and so on.
        kept: list[NumberedLines] = []
        for same_rank in zip_longest(*(group.most_useful_first() for group in groups)):
            kept += [excerpt for excerpt in same_rank if excerpt]
        total = sum(group.total for group in groups)
        return kept, total - len(kept)

    def tail(self) -> NumberedLines:
        """Return the last lines of the log."""
        lines = list(self._recent)[-self._tail_lines :]
        return dict(enumerate(lines, start=self.line_count - len(lines) + 1))

    def _is_in_excerpt(self) -> bool:
        """Return whether the next line belongs to the excerpt of a recent error."""
        return (
            self.line_count < self._step.runner_errors.last_wanted_line
            or self.line_count < self._step.tool_errors.last_wanted_line
        )

    def _scan_line(self, number: int, line: bytes) -> None:
        """Handle one line that may start a step, report an error, or belong to an excerpt."""
        if _STEP_START in line:
            self._step = _Step(first_line=number)
        self._step.runner_errors.add_line(number, line)
        self._step.tool_errors.add_line(number, line)
        if _ECHOED_COMMAND in line:  # A script that mentions errors is not itself an error.
            return
        if _RUNNER_ERROR in line:
            self._add_runner_error(number, line)
        elif _TOOL_ERROR.search(_COLOUR.sub(b"", line)):
            self._add_tool_error(number, line)

    def _add_runner_error(self, number: int, line: bytes) -> None:
        """Record an error that the runner marked, and so mark the current step as failed."""
        step = self._step
        if step.runner_errors.total == 0 and len(self._failed_steps) < _MAX_FAILED_STEPS:
            self._failed_steps.append(step)
        wanted = _LINES_BEFORE if step.shows_cause else _LINES_BEFORE_IF_NO_CAUSE
        lines_before = min(wanted, number - step.first_line)
        step.runner_errors.add_error(number, line, self._recent, lines_before)
        if _STEP_END in line:
            self._step = _Step(first_line=number + 1)
        else:
            step.shows_cause = True

    def _add_tool_error(self, number: int, line: bytes) -> None:
        """Record a line that looks like an error from a compiler, test runner or other tool."""
        step = self._step
        lines_before = min(_LINES_BEFORE, number - step.first_line)
        step.tool_errors.add_error(number, line, self._recent, lines_before)
        step.shows_cause = True
        if not self._failed_steps:
            self._suspect_step = step
