"""Checks, why they failed, and logs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from handrail_core.output import count
from handrail_github.checks import Checks, has_failed, has_passed, outcome
from handrail_github.ci import Diagnosis, Failure
from handrail_github.records import Record
from handrail_github.render.logs import excerpt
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
)

_MOST_NAMED = 10
_LONGEST_MESSAGE = 1_000
_LOG_ROOM = 8_000
"""Bytes of one job's log in an explanation."""
_VARIES = re.compile(r"^\[Log lines .*|\b\d[\d.]* ?m?s\b|\b0x[\da-f]+", re.MULTILINE)
"""What differs between two runs of one failure: where it stands, durations and addresses."""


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
        *_failures(found.failures, log_room),
        "" if found.failures or checks.notes else "Nothing has failed.",
        noted(*checks.notes),
    )


def _failures(failures: list[Failure], log_room: int) -> Iterator[str]:
    """The jobs of a matrix often fail alike, and then only the first one's log is shown."""
    first_to_say: dict[str, int] = {}
    for failure in failures:
        log = excerpt(failure.log, log_room) if failure.log else ""
        first = first_to_say.setdefault(_VARIES.sub("", log), failure.job_id)
        same = log and first != failure.job_id and f"[Its errors are like those of job_id={first}.]"
        annotations = _annotations(failure.annotations, log)
        yield lines(_heading(failure), annotations, same or log, noted(*failure.notes))


def _heading(failure: Failure) -> str:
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
    )


def _annotations(items: list[Record], log: str) -> str:
    """Those that say more than the log does. Warnings count only if none tells of a failure."""

    def is_in_log(item: Record) -> bool:
        path = item.text("path")  # the runner's own have `.github`, and name no file
        place = rf"{re.escape(path)}\W{{1,2}}{item.number('start_line')}\b"
        return item.text("message") in log and (path == ".github" or bool(re.search(place, log)))

    def line(item: Record) -> str:
        place = f"{title(item.text('path'))}:{item.text('start_line')}"
        label = f"{item.text('annotation_level') or 'note'} at {place}"
        message = ": ".join(filter(None, [item.text("title"), item.text("message")]))
        return said(label, message, _LONGEST_MESSAGE, "the log")

    failures = [item for item in items if item.text("annotation_level") == "failure"]
    ordered = [item for item in failures or items if not is_in_log(item)]
    left = len(ordered) - _MOST_NAMED
    rest = f"{count(left, 'more annotation')}." if left > 0 else ""
    return lines(*map(line, ordered[:_MOST_NAMED]), noted(rest))
