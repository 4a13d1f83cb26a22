"""Find the errors in a job's log, in one pass.

There are two kinds of error line. The runner marks some with `##[error]`, but those often say only
"exit code 1". The real cause is usually an earlier line that a compiler or test runner printed. The
scanner keeps each different error line of either kind, with a few lines around it.
"""

import re
from collections import deque
from dataclasses import dataclass, field

MAX_KEPT_LINES = 5_000
"""The most lines of a log that are held in memory for its end, or for one page of it."""

NumberedLines = dict[int, bytes]
"""Raw lines of a log by their line numbers, which start at 1."""

# Of each step, this many of the first and of the last errors are kept.
_MAX_FIRST_ERRORS = 500
_MAX_LAST_ERRORS = 200
_MAX_FAILED_STEPS = 10
_MAX_REMEMBERED = 10_000
_MAX_MESSAGES_PER_TEST = 10

_LINES_BEFORE = 5
_LINES_OF_ENDING = 60
_LINES_AFTER_RUNNER_ERROR = 3
_LINES_AFTER_TOOL_ERROR = 8

_JOB_NAME = b"Complete job name: "
_RUNNER_ERROR = b"##[error]"
_STEP_START = b"##[group]Run "
_ECHOED_SCRIPT = b"\x1b[36;1m"  # The colour in which the runner prints a step's own script.
_INPUTS = b"with:"
_GROUP_END = b"##[endgroup]"
_STEP_END = b"Process completed with exit code"

_TIMESTAMP = re.compile(rb"(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")
_TOOL_ERROR = re.compile(
    rb"""(?:Error|Exception|\berror|\bfatal|\bpanic)(?:\[\w+\]|\ [A-Z]+\d+|\ Message)?:
    | (?<![A-Za-z_])(?:ERRORS?|FATAL|FAIL(?:ED|URES?)?)(?![A-Za-z_]) | ERR[!_]
    | Traceback\ \( | panicked\ at | Segmentation\ fault | not\ ok\ \d | CMake\ Error
    | undefined\ reference | command\ not\ found | :\ \*\*\*\   # a linker, a shell, make
    | exit(?:ed|ing)?\ (?:with\ )?(?:code|status):?\ [1-9]
    | ^\++\ exit\ [1-9]  # a script that gives up, under `set -x`
    | \b[1-9]\d*\ fail(?:ed|ing|ures?)\b  # a test runner's totals
    | ^\s*Failed\ .*\ \[[^[]*s\]  # .NET's failed test
    | \d\ +error\ +\S  # eslint
    | ^E\ \ \   # pytest
    | \xe2\x97\x8f\ (?!Console) | ^\s+>\ +\d+\ \|  # jest's bullet, and the line that it points at
    | \.go:\d+:\d+:\  | ^e:\ file:  # Go's and Kotlin's compilers
    """,
    re.VERBOSE,
)
# A line in a list of test results. A test's name may hold any word, and details follow later.
_TEST_RESULT = re.compile(
    rb"\b(?:PASS(?:ED)?|XFAIL|SKIP(?:PED)?)\b|FAILED +\[ *\d+%|\.\.\. (?:ok|FAIL)|^=== [A-Z]+ "
)
_GO_TEST_OUTPUT = re.compile(rb"=== (?:RUN|CONT|NAME) +(?P<test>\S+)")
_GO_TEST_MESSAGE = re.compile(rb" +\S+\.go:\d+: ")
_GO_TEST_RESULT = re.compile(rb" *--- (?P<result>PASS|SKIP|FAIL): (?P<test>\S+)")

# Every line that matters contains one of these. Searching for them is much faster than the pattern.
# fmt: off
_KEYWORDS = (
    b"rror", b"Exception", b"fatal", b"FATAL", b"panic", b"ERR", b"FAIL", b"Failed", b" fail",
    b"Traceback", b"Segm", b"not ok", b"undefined ref", b"not found", b"***", b"exit", b"E   ",
    "●".encode(), b" |", b".go:", b"e: file", b"=== ", b"--- ", b"##[", _JOB_NAME, _ECHOED_SCRIPT,
    _INPUTS,
)
# fmt: on


def plain_text(line: bytes) -> bytes:
    """Return a line without its timestamp, its colours and the spaces at its end."""
    if timestamp := _TIMESTAMP.match(line):
        line = line[timestamp.end() :]
    return _COLOUR.sub(b"", line).rstrip()


@dataclass
class Error:
    """One line that reports an error."""

    number: int
    text: bytes
    """The line without its timestamp and colours."""
    lines: NumberedLines
    """The line itself, and those around it."""
    last_wanted_line: int
    is_from_runner: bool


@dataclass
class Step:
    """One step of the job. It has failed if the runner marked an error in it."""

    first_line: int
    heading: NumberedLines = field(default_factory=dict)
    """The line that names the step's command, if it has one."""
    ending: NumberedLines = field(default_factory=dict)
    """The lines up to the runner's last error. They may have a cause that we did not spot."""
    error_count: int = 0
    """How many different errors it has, including those that were not kept."""
    has_failed: bool = False
    shows_cause: bool = False
    """Whether the step has any error line other than the one with its exit code."""
    _first: list[Error] = field(default_factory=list)
    _last: deque[Error] = field(default_factory=lambda: deque(maxlen=_MAX_LAST_ERRORS))
    _seen: set[int] = field(default_factory=set)

    @property
    def errors(self) -> list[Error]:
        """The errors that were kept, in the order of the log."""
        return [*self._first, *self._last]

    def has_seen(self, text: bytes) -> bool:
        """Return whether the step already has an error with exactly this text."""
        return hash(text) in self._seen

    def add(self, error: Error) -> None:
        """Keep an error, among the first or the last."""
        self.error_count += 1
        if len(self._seen) < _MAX_REMEMBERED:
            self._seen.add(hash(error.text))
        if len(self._first) < _MAX_FIRST_ERRORS:
            self._first.append(error)
        else:
            self._last.append(error)


class _GoTestMessages:
    """Holds each running Go test's messages. With `-v`, they can come long before its result."""

    def __init__(self) -> None:
        self._by_test: dict[bytes, deque[tuple[int, bytes]]] = {}
        self._current_test = b""

    def scan(self, number: int, line: bytes, text: bytes) -> NumberedLines:
        """Take in one line. If it says that a test failed, return that test's messages."""
        if output := _GO_TEST_OUTPUT.match(text):
            self._current_test = output["test"]
        elif _GO_TEST_MESSAGE.match(text) and len(self._by_test) < _MAX_REMEMBERED:
            messages = deque[tuple[int, bytes]](maxlen=_MAX_MESSAGES_PER_TEST)
            self._by_test.setdefault(self._current_test, messages).append((number, line))
        elif ending := _GO_TEST_RESULT.match(text):
            kept = self._by_test.pop(ending["test"], None)
            if kept and ending["result"] == b"FAIL":
                return dict(kept)
        return {}


class ErrorScanner:
    """Is fed a log, and keeps the errors of its failed steps, and its last lines.

    Other steps are ignored, because they print "error" too: for example, a passing test of error
    handling, or a database whose output is added at the end of the log.
    """

    def __init__(self, tail_lines: int) -> None:
        self.line_count = 0
        self.job_name: NumberedLines = {}
        """The line in which the runner names the job, if the log has one."""
        self._tail_lines = min(tail_lines, MAX_KEPT_LINES)
        self._recent: deque[bytes] = deque(maxlen=max(self._tail_lines, _LINES_OF_ENDING))
        self._step = Step(first_line=1)
        self._is_in_step_header = False
        self._open_errors: list[Error] = []
        """The errors that still take the lines after them."""
        self._go_tests = _GoTestMessages()
        # The last ones are kept. Earlier ones were allowed to fail, since the job went on.
        self._failed_steps: deque[Step] = deque(maxlen=_MAX_FAILED_STEPS)
        self._suspect_step: Step | None = None
        """The last step with a tool's error, before any step had failed."""

    def feed(self, lines: list[bytes]) -> None:
        """Scan the next lines of the log."""
        batch = b"\n".join(lines)
        keywords = [keyword for keyword in _KEYWORDS if keyword in batch]
        if not keywords and not self._open_errors:  # This is true for nearly all of a log.
            self._recent.extend(lines)
            self.line_count += len(lines)
            return

        for line in lines:
            self.line_count += 1
            if self._open_errors:
                self._add_to_open_errors(line)
            # This runs for every line, and `map` avoids the cost of a generator.
            if any(map(line.__contains__, keywords)):
                self._scan_line(line)
            self._recent.append(line)

    def steps(self) -> list[Step]:
        """Return the steps that can explain the failure, with the likeliest first."""
        steps = list(reversed(self._failed_steps))
        # A failed step that shows no cause may only be passing on an earlier step's result.
        if self._suspect_step and not any(step.shows_cause for step in steps):
            steps.append(self._suspect_step)
        return steps

    def tail(self) -> NumberedLines:
        """Return the last lines of the log."""
        lines = list(self._recent)[-self._tail_lines :]
        return dict(enumerate(lines, start=self.line_count - len(lines) + 1))

    def _add_to_open_errors(self, line: bytes) -> None:
        """Give the current line to the errors that came shortly before it."""
        for error in self._open_errors:
            error.lines[self.line_count] = line
        self._open_errors = [e for e in self._open_errors if e.last_wanted_line > self.line_count]

    def _scan_line(self, line: bytes) -> None:
        """Handle a line that may start a step or report an error."""
        number = self.line_count
        text = plain_text(line)
        if text.startswith(_STEP_START):
            self._start_step(Step(first_line=number, heading={number: line}))
        elif number - 1 in self._step.heading and (_ECHOED_SCRIPT in line or text == _INPUTS):
            # A script can start a group named "Run ..." too. Only the runner's goes on like this.
            self._is_in_step_header = True
        elif text.startswith(_RUNNER_ERROR):
            self._is_in_step_header = False
            self._add_runner_error(line, text)
        elif self._is_in_step_header:  # It shows the script and variables, which may say "error".
            self._is_in_step_header = not text.startswith(_GROUP_END)
        elif text.startswith(_JOB_NAME) and not self.job_name:
            self.job_name = {number: line}
        else:
            test_messages = self._go_tests.scan(number, line, text)
            if _TOOL_ERROR.search(text) and not _TEST_RESULT.search(text):
                self._add_tool_error(line, text, test_messages)

    def _start_step(self, step: Step) -> None:
        """Begin a new step. Its lines do not belong to the errors of the one before."""
        self._step = step
        self._open_errors.clear()

    def _add_runner_error(self, line: bytes, text: bytes) -> None:
        """Record an error that the runner marked, and so mark the current step as failed."""
        step = self._step
        if not step.has_failed:
            step.has_failed = True
            self._failed_steps.append(step)
        if not step.has_seen(text):
            last_wanted = self.line_count + _LINES_AFTER_RUNNER_ERROR
            lines = self._with_lines_before(line, _LINES_BEFORE)
            self._add(Error(self.line_count, text, lines, last_wanted, is_from_runner=True))
        step.ending = self._with_lines_before(line, _LINES_OF_ENDING)
        if _STEP_END in text:
            self._start_step(Step(first_line=self.line_count + 1))
        else:
            step.shows_cause = True

    def _add_tool_error(self, line: bytes, text: bytes, test_messages: NumberedLines) -> None:
        """Record a line that looks like an error from a compiler, test runner or other tool."""
        if not self._step.has_seen(text):
            last_wanted = self.line_count + _LINES_AFTER_TOOL_ERROR
            lines = test_messages | self._with_lines_before(line, _LINES_BEFORE)
            self._add(Error(self.line_count, text, lines, last_wanted, is_from_runner=False))
        self._step.shows_cause = True
        if not self._failed_steps:
            self._suspect_step = self._step

    def _add(self, error: Error) -> None:
        """Add an error to the current step, and have it take the lines that follow."""
        self._step.add(error)
        self._open_errors.append(error)

    def _with_lines_before(self, line: bytes, wanted: int) -> NumberedLines:
        """Return the current line, after up to `wanted` earlier lines of its step."""
        available = min(wanted, self.line_count - self._step.first_line)
        lines = [self._recent[-back] for back in range(available, 0, -1)]
        return dict(enumerate([*lines, line], start=self.line_count - available))
