"""Render parts of a job's log: its errors, its end, or a page from a given line."""

import re

from handrail_core import InvalidInputError, ReplyBuilder
from handrail_core.output import byte_size, continuation, count, note
from handrail_core.text.invisible import visible
from handrail_github.operations.ci.error_scanner import Error, ErrorScanner, NumberedLines, Step
from handrail_github.operations.ci.job_logs import MAX_LINE_BYTES, Matches
from handrail_github.render.text import escape_notes, join_lines

MIN_BYTES_PER_LOG = 3_000
"""Less explains too little. Where pages are small, a reply about several logs takes several."""

_HEADING_BYTES = len("[Log lines 1000-1000 of 1000.]\n")
_SHORT_EXCERPT_BYTES = 3_000
# Errors are told apart first by a short start, such as `FAILED`, and then by a longer one.
_KIND_BYTES = (6, 60)
_NUMBER = re.compile(rb"0x[\da-f]+|\d+")
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
# A terminal's escape sequences: those for colours and the cursor, and those for titles and links.
_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


class _Excerpt:
    """Chooses the lines of a log that best explain a failure, within a number of bytes."""

    def __init__(self, max_bytes: int) -> None:
        self.lines: NumberedLines = {}
        self._max_bytes = max_bytes
        self._bytes_left = max_bytes

    def add_errors(self, steps: list[Step]) -> None:
        """Add the main errors in full, then the line of each other kind of error, then the rest."""
        for step in steps:
            self._add(step.heading)
            for error in _main_errors(step):
                self._add_with_context(error)

        errors = [error for step in steps for error in _from_both_ends(step.errors)]
        different = [error for step in steps for error in _one_of_each_kind(step.errors)]
        for error in different:
            if self._bytes_left > self._max_bytes // 4:  # The last quarter is for context.
                self._add({error.number: error.lines[error.number]})
        for error in different + errors:
            self._add_with_context(error)

    def add_ending(self, step: Step) -> None:
        """While the excerpt is short, add the last lines of a step, from its end backwards."""
        for number, line in reversed(step.ending.items()):
            if self._max_bytes - self._bytes_left > _SHORT_EXCERPT_BYTES:
                return
            if not self._add({number: line}):
                return

    def _add_with_context(self, error: Error) -> None:
        """Add an error with the lines around it, or with fewer of them if not all fit."""
        if self._add(error.lines):
            return
        for distance in (2, 0):
            near = {n: line for n, line in error.lines.items() if abs(n - error.number) <= distance}
            if self._add(near):
                return

    def _add(self, lines: NumberedLines) -> bool:
        """Add all of the lines if they fit, and return whether they did."""
        new = {number: line for number, line in lines.items() if number not in self.lines}
        size = sum(byte_size(clean_line(line)) + 1 for line in new.values())
        touches_others = any(n - 1 in self.lines or n + 1 in self.lines for n in new)
        if new and not touches_others:
            size += _HEADING_BYTES
        if size > self._bytes_left:
            return False
        self.lines |= new
        self._bytes_left -= size
        return True


def render_errors(
    log: ErrorScanner, max_bytes: int, *, with_tail: bool = False, job_name: str = ""
) -> str:
    """Return the errors that fit with the lines around them, and a note about those that do not.

    The end of the log is added if there are no errors, or if `with_tail` is set. The log's own
    name for the job is added unless it is `job_name`, which the reader already has.
    """
    steps = log.steps()
    excerpt = _Excerpt(max_bytes)
    excerpt.add_errors(steps)
    for step in steps:
        excerpt.add_ending(step)
    shown = excerpt.lines
    if with_tail or not shown:
        shown |= _tail_that_fits(log, ReplyBuilder(max_bytes // 2))
    if not any(clean_line(line).endswith(f": {job_name}") for line in log.job_name.values()):
        shown |= log.job_name
    text = _format_lines(shown, log.line_count)

    omitted = [error.number for step in steps for error in step.errors if error.number not in shown]
    not_kept = sum(step.error_count - len(step.errors) for step in steps)
    left = f"{count(len(omitted) + not_kept, 'more line')} with errors"
    if omitted:
        return join_lines(text, continuation(left, "get_job_logs", start_line=min(omitted)))
    if not_kept:  # The scanner did not keep their line numbers.
        return join_lines(text, note(f"{left}: see get_job_logs with pattern."))
    return text


def render_matches(matches: Matches, max_bytes: int) -> str:
    """Return the matching lines that fit, each after its number, and how to continue."""
    reply = ReplyBuilder(max_bytes)
    reply.add_note(f"{count(matches.total, 'matching line')} of {matches.searched:,} searched.")
    if matches.cut:
        reply.add_note(f"Of {count(matches.cut, 'very long line')}, only the start was searched.")
    numbers = list(matches.lines)
    shown = reply.add_rows(f"{number}: {clean_line(matches.lines[number])}" for number in numbers)
    if shown < matches.total:
        left = count(matches.total - shown, "more match", "more matches")
        reply.add_continuation(left, start_line=numbers[shown - 1] + 1)
    return reply.text()


def render_tail(log: ErrorScanner, max_bytes: int) -> str:
    """Return as many of the last lines as were asked for, or as fit."""
    shown = _tail_that_fits(log, _reply_below_heading(max_bytes, log.line_count))
    text = _format_lines(shown, log.line_count)
    if len(shown) < len(log.tail()):
        return join_lines(text, note("For earlier lines, give start_line in place of tail_lines."))
    return text


def render_lines(lines: NumberedLines, line_count: int, max_bytes: int) -> str:
    """Return the first of `lines` that fit, and how to continue if the log goes on."""
    if not lines:
        raise InvalidInputError(f"start_line is past the end: the log has {line_count:,} lines.")
    reply = _reply_below_heading(max_bytes, line_count)
    shown_count = reply.add_rows(_display_line(line) for line in lines.values())
    first = min(lines)
    last = first + shown_count - 1
    if last < line_count:
        reply.add_continuation(count(line_count - last, "more line"), start_line=last + 1)
    return f"{_heading(first, last, line_count)}\n{reply.text()}"


def clean_line(raw: bytes) -> str:
    """Return a line as a terminal would finally show it, without its timestamp and colours."""
    text = raw[:MAX_LINE_BYTES].decode(errors="replace")
    text = _TERMINAL_ESCAPE.sub("", _TIMESTAMP.sub("", text))
    # A progress bar redraws itself after each carriage return. Only its last state matters.
    text = visible(text.rstrip().split("\r")[-1])
    return f"{text}…" if len(raw) > MAX_LINE_BYTES else text


def _main_errors(step: Step) -> list[Error]:
    """Return the first error (often the cause) and the last (often a summary), of both sources."""
    from_tools = [error for error in step.errors if not error.is_from_runner]
    from_runner = [error for error in step.errors if error.is_from_runner]
    return from_runner[:1] + from_tools[:1] + from_tools[-1:] + from_runner[-1:]


def _from_both_ends(errors: list[Error]) -> list[Error]:
    """Return the first error, the last, the second, the last but one, and so on."""
    pairs = zip(errors, reversed(errors), strict=True)
    return [error for pair in pairs for error in pair][: len(errors)]


def _one_of_each_kind(errors: list[Error]) -> list[Error]:
    """Return the first error of each kind. Those that start alike, apart from numbers, are one."""
    different = []
    for length in _KIND_BYTES:
        first_by_kind: dict[bytes, Error] = {}
        for error in errors:
            first_by_kind.setdefault(_NUMBER.sub(b"", error.text)[:length], error)
        different += _from_both_ends(list(first_by_kind.values()))
    return different


def _display_line(raw: bytes) -> str:
    """Return a cleaned line that cannot be mistaken for one of the server's notes."""
    return escape_notes(clean_line(raw))


def _heading(first: int, last: int, line_count: int) -> str:
    """Return the note that stands above consecutive lines of the log."""
    return note(f"Log lines {first}-{last} of {line_count}.")


def _reply_below_heading(max_bytes: int, line_count: int) -> ReplyBuilder:
    """Return an empty reply, with room kept for the longest possible heading."""
    reply = ReplyBuilder(max_bytes)
    reply.reserve(_heading(line_count, line_count, line_count))
    return reply


def _tail_that_fits(log: ErrorScanner, room: ReplyBuilder) -> NumberedLines:
    """Return the last lines of the log that fit. `room` is only used to measure them."""
    tail = log.tail()
    fitting_count = room.add_rows(_display_line(line) for line in reversed(tail.values()))
    first_number = log.line_count - fitting_count + 1
    return {number: line for number, line in tail.items() if number >= first_number}


def _format_lines(lines: NumberedLines, line_count: int) -> str:
    """Return the lines in order, with a heading above each run of consecutive ones."""
    if not lines:
        return note("The log is empty.")
    output = []
    for number in sorted(lines):
        if number - 1 not in lines:
            last = number
            while last + 1 in lines:
                last += 1
            output.append(_heading(number, last, line_count))
        output.append(_display_line(lines[number]))
    return "\n".join(output)
