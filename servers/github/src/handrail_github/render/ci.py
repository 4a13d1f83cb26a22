"""Checks, why they failed, and logs."""

from collections import Counter
from collections.abc import Iterable

from handrail_core.errors import InvalidInputError
from handrail_core.output import NOTE_ROOM, byte_size, count, take_lines
from handrail_github.checks import Checks, has_failed, has_passed, outcome
from handrail_github.ci import Diagnosis, Failure
from handrail_github.logs import Lines, Scan, plain
from handrail_github.records import Record
from handrail_github.render.text import (
    SHORT_SHA,
    first_line,
    labelled,
    lines,
    noted,
    paged,
    phrases,
    said,
    title,
    unlike_a_note,
)

_MOST_NAMED = 10
_LONGEST_MESSAGE = 1_000
_LOG_ROOM = 8_000
"""Bytes of one job's log in an explanation."""


def _tally(checks: Checks) -> str:
    outcomes = Counter(map(outcome, checks.items))
    counted = ", ".join(f"{number} {name}" for name, number in outcomes.items())
    return f"checks: {checks.state}" + (f" ({counted})" if counted else "")


def _named(label: str, items: Iterable[Record]) -> str:
    names = [item.text("name") for item in items]
    more = len(names) - _MOST_NAMED
    return labelled(label, names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _unfinished(checks: Checks) -> str:
    return _named("unfinished", (c for c in checks.items if not (has_failed(c) or has_passed(c))))


def checks_in_brief(checks: Checks) -> str:
    failed = _named("failed", filter(has_failed, checks.items))
    hint = failed and "see explain_ci_failure"
    return lines(phrases(_tally(checks), failed, _unfinished(checks), hint), noted(*checks.notes))


def all_checks(checks: Checks, page: int, room: int, most: int | None) -> str:
    """The failed first, and the passed last."""

    def line(check: Record) -> str:
        summary = title(first_line(check.text("output.title") or check.text("description")))
        link = "" if has_passed(check) else title(_link(check))
        return phrases(f"{outcome(check)}: {title(check.text('name'))}", summary, link)

    ordered = sorted(checks.items, key=lambda check: (not has_failed(check), has_passed(check)))
    listed = paged([*map(line, ordered)], "check", page, room, most) if ordered else ""
    return lines(_tally(checks), listed, noted(*checks.notes))


def _link(item: Record) -> str:
    return item.text("target_url") or item.text("details_url") or item.text("html_url")


def diagnosis(found: Diagnosis, room: int) -> str:
    checks = found.checks
    summary = phrases(f"commit {checks.sha[:SHORT_SHA]}", _tally(checks), _unfinished(checks))
    with_logs = sum(failure.log is not None for failure in found.failures)
    log_room = min(_LOG_ROOM, room * 2 // 3 // max(with_logs, 1))
    return lines(
        summary,
        *(_failure(failure, log_room) for failure in found.failures),
        "" if found.failures or checks.notes else "Nothing has failed.",
        noted(*checks.notes),
    )


def _failure(failure: Failure, log_room: int) -> str:
    item = failure.item
    where = phrases(
        f"job_id={failure.job_id}" if failure.job_id else "",
        f"run_id={failure.run_id}" if failure.run_id else "",
        "" if failure.job_id else title(_link(item)),
    )
    report = lines(item.text("description"), item.text("output.title"), item.text("output.summary"))
    return lines(
        f"# {title(item.text('name'))}: {outcome(item)}" + (f" ({where})" if where else ""),
        _named("failed step", filter(has_failed, item.children("steps"))),
        report and said("says", report, _LONGEST_MESSAGE, "its page"),
        _annotations(failure.annotations),
        excerpt(failure.log, log_room) if failure.log else "",
        noted(*failure.notes),
    )


def _annotations(items: list[Record]) -> str:
    def line(item: Record) -> str:
        place = f"{title(item.text('path'))}:{item.text('start_line')}"
        label = f"{item.text('annotation_level') or 'note'} at {place}"
        message = ": ".join(filter(None, [item.text("title"), item.text("message")]))
        return said(label, message, _LONGEST_MESSAGE, "the log")

    ordered = sorted(items, key=lambda item: item.text("annotation_level") != "failure")
    left = len(ordered) - _MOST_NAMED
    rest = f"{count(left, 'more annotation')}." if left > 0 else ""
    return lines(*map(line, ordered[:_MOST_NAMED]), noted(rest))


def excerpt(log: Scan, room: int, *, with_tail: bool = False) -> str:
    """The lines around the errors that fit; the log's end if there are none, or if asked."""
    windows = log.windows()
    kept: Lines = {}
    left_out = log.errors - len(windows)
    for window in windows:
        wider = kept | window
        if kept and sum(byte_size(plain(line)) + 1 for line in wider.values()) > room:
            left_out += 1
        else:
            kept = wider
    if with_tail or not kept:
        kept |= _end(log, room // 2)
    more = f"{count(left_out, 'more place')} with errors: see get_job_logs with start_line."
    return lines(_stretches(kept, log.length), noted(more if left_out else ""))


def _end(log: Scan, room: int) -> Lines:
    tail = list(log.tail().items())
    fitting = take_lines((plain(line) for _, line in reversed(tail)), room)
    return dict(tail[len(tail) - len(fitting) :])


def tail(log: Scan, room: int) -> str:
    kept = _end(log, room - NOTE_ROOM)
    cut = len(kept) < len(log.tail())
    return lines(_stretches(kept, log.length), noted("For earlier ones, give start_line." * cut))


def log_page(kept: Lines, length: int, room: int) -> str:
    if not kept:
        raise InvalidInputError(f"start_line is past the end: the log has {length:,} lines.")
    fitting = take_lines(map(plain, kept.values()), room - NOTE_ROOM)
    shown = dict(list(kept.items())[: len(fitting)])
    left = length - max(shown)
    rest = f"{count(left, 'more line')}. Repeat the call with start_line={max(shown) + 1}."
    return lines(_stretches(shown, length), noted(rest if left else ""))


def _stretches(kept: Lines, length: int) -> str:
    ends = iter(sorted(number for number in kept if number + 1 not in kept))
    shown = []
    for number in sorted(kept):
        if number - 1 not in kept:
            shown.append(f"[Log lines {number}-{next(ends)} of {length}.]")
        shown.append(unlike_a_note(plain(kept[number])))
    return "\n".join(shown) or "[The log is empty.]"
