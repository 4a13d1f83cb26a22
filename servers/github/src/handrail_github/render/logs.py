"""Render parts of a job's log: its errors, its end, or a page from a given line."""

import re

from handrail_core import InvalidInputError, ReplyBuilder
from handrail_core.output import byte_size, continuation, count, note
from handrail_core.text.invisible import visible
from handrail_github.operations.ci.error_scanner import ErrorScanner, NumberedLines
from handrail_github.operations.ci.job_logs import MAX_LINE_BYTES
from handrail_github.render.text import escape_notes, join_lines

_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
# A terminal's escape sequences: those for colours and the cursor, and those for titles and links.
_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


def render_errors(log: ErrorScanner, max_bytes: int, *, with_tail: bool = False) -> str:
    """Return the excerpts around the errors that fit, and a note about those that do not.

    The end of the log is added if there are no errors, or if `with_tail` is set.
    """
    excerpts, dropped_count = log.excerpts()
    shown: NumberedLines = {}
    omitted_starts = []
    for excerpt in excerpts:
        combined = shown | excerpt
        if shown and _size_in_reply(combined) > max_bytes:
            omitted_starts.append(min(excerpt))
        else:
            shown = combined
    if with_tail or not shown:
        shown |= _tail_that_fits(log, ReplyBuilder(max_bytes // 2))

    text = _format_lines(shown, log.line_count)
    left = f"{count(len(omitted_starts) + dropped_count, 'more place')} with errors"
    if omitted_starts:
        return join_lines(text, continuation(left, "get_job_logs", start_line=min(omitted_starts)))
    if dropped_count:  # The scanner did not keep their line numbers.
        return join_lines(text, note(f"{left}: see get_job_logs with start_line."))
    return text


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


def _size_in_reply(lines: NumberedLines) -> int:
    """Return the bytes that the lines take once they are cleaned, with their line ends."""
    return sum(byte_size(clean_line(line)) + 1 for line in lines.values())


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
