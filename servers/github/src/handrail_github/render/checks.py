"""Render a commit's checks, and the explanation of why they failed."""

import re
from collections import Counter

from handrail_core import current_call
from handrail_core.output import count, note
from handrail_github.operations.ci.checks import Checks
from handrail_github.operations.ci.diagnosis import Diagnosis, Failure
from handrail_github.operations.ci.outcomes import (
    NOT_REPORTED,
    has_failed,
    has_passed,
    outcome,
    verdict,
)
from handrail_github.records import Record
from handrail_github.render.logs import MIN_BYTES_PER_LOG, render_errors
from handrail_github.render.pages import render_page
from handrail_github.render.text import (
    first_line,
    inline,
    join_lines,
    join_phrases,
    labelled_list,
    quote,
    short_sha,
)

_MAX_NAMES = 10
_MAX_ANNOTATIONS = 10
_MAX_MESSAGE_CHARS = 1_000
_MAX_BYTES_PER_LOG = 8_000
_ADVICE = {
    "success": "Nothing has failed.",
    "pending": "Nothing has failed so far.",
    "awaits approval": "CI does not run until someone who can push approves it on GitHub.",
    "inconclusive": "No check has passed or failed.",
    "nothing has reported yet": "After a push, checks can take a minute to appear.",
}
# What differs between two logs of the same failure: line numbers, durations and addresses.
_INCIDENTAL_DETAILS = re.compile(r"^\[Log lines .*|\b\d[\d.]* ?m?s\b|\b0x[\da-f]+", re.MULTILINE)


def checks_summary(checks: Checks) -> str:
    """Return the overall result on one line, with the names of failed and unfinished checks."""
    failed = _list_names("failed", [check for check in checks.items if has_failed(check)])
    hint = "see explain_ci_failure" if failed else ""
    summary = join_phrases(_overall_result(checks), failed, _list_unfinished(checks), hint)
    return join_lines(summary, note(*checks.notes))


def render_checks(checks: Checks, page: int, per_page: int | None) -> str:
    """Return one page of checks, a line each. Failed ones come first, and passed ones last."""
    ordered = sorted(checks.items, key=lambda check: (not has_failed(check), has_passed(check)))
    lines = [_check_line(check) for check in ordered]
    listed = render_page(lines, "check", page, per_page) if lines else ""
    return join_lines(_overall_result(checks), listed, note(*checks.notes))


def render_diagnosis(diagnosis: Diagnosis) -> str:
    """Return the overall result, then each failure with its steps, annotations and log excerpts."""
    checks = diagnosis.checks
    commit = f"commit {short_sha(checks.sha)}"
    lines = [join_phrases(commit, _overall_result(checks), _list_unfinished(checks))]
    lines += _failure_sections(diagnosis.failures)
    lines.append(_ADVICE.get(checks.state, ""))
    return join_lines(*lines, note(*checks.notes))


def _overall_result(checks: Checks) -> str:
    """Return a result such as `checks: failure (1 failure, 4 success)`."""
    result = f"checks: {checks.state}"
    if not checks.items:
        return result
    outcomes = Counter(outcome(check) for check in checks.items)
    counts = ", ".join(f"{number} {name}" for name, number in outcomes.items())
    return f"{result} ({counts})"


def _list_names(label: str, items: list[Record]) -> str:
    """List the names of the first few items after a label, or return "" if there are none."""
    text = labelled_list(label, [item.text("name") for item in items[:_MAX_NAMES]])
    if len(items) > _MAX_NAMES:
        text += f" and {len(items) - _MAX_NAMES} more"
    return text


def _list_unfinished(checks: Checks) -> str:
    """List the checks that have neither failed nor passed, by the reason why."""
    items_by_label: dict[str, list[Record]] = {}
    for check in checks.items:
        if outcome(check) == NOT_REPORTED:
            label = "required, and not reported"
        elif verdict(check) == "pending":
            label = "unfinished"
        elif verdict(check) in ("awaits approval", "unknown"):
            label = verdict(check)
        else:
            continue
        items_by_label.setdefault(label, []).append(check)
    return join_phrases(*(_list_names(label, items) for label, items in items_by_label.items()))


def _check_line(check: Record) -> str:
    """Return a check's result, name and summary, and its link unless it has passed."""
    summary = inline(first_line(check.text("output.title") or check.text("description")))
    link = "" if has_passed(check) else _link(check)
    required = "required" if check.get("is_required") else ""
    return join_phrases(f"{outcome(check)}: {inline(check.text('name'))}", required, summary, link)


def _link(item: Record) -> str:
    """Return the URL of the page that has the details of a status, check or run."""
    return inline(item.text("target_url") or item.text("details_url") or item.text("html_url"))


def _failure_sections(failures: list[Failure]) -> list[str]:
    """Return a section for each failure. Of jobs that fail alike, only the first shows its log."""
    # The logs share two thirds of a page. Where pages are small, the reply takes several.
    log_count = len([failure for failure in failures if failure.log])
    bytes_for_logs = current_call().max_output * 2 // 3
    max_log_bytes = min(_MAX_BYTES_PER_LOG, bytes_for_logs // max(log_count, 1))
    max_log_bytes = max(max_log_bytes, MIN_BYTES_PER_LOG)

    sections = []
    first_job_by_errors: dict[str, int] = {}
    for failure in failures:
        name = failure.item.text("name")
        log = render_errors(failure.log, max_log_bytes, job_name=name) if failure.log else ""
        annotations = _annotations(failure.annotations, log)
        if log:
            errors = _INCIDENTAL_DETAILS.sub("", log)
            first_job_id = first_job_by_errors.setdefault(errors, failure.job_id)
            if first_job_id != failure.job_id:
                log = note(f"Its errors are like those of job_id={first_job_id}.")
        sections.append(join_lines(_heading(failure), annotations, log, note(*failure.notes)))
    return sections


def _heading(failure: Failure) -> str:
    """Return a failure's name, result and ids, its failed steps, and what it reports itself."""
    item = failure.item
    references = join_phrases(
        f"job_id={failure.job_id}" if failure.job_id else "",
        f"run_id={failure.run_id}" if failure.run_id else "",
        "" if failure.job_id else _link(item),
    )
    title = f"# {inline(item.text('name'))}: {outcome(item)}"
    if references:
        title += f" ({references})"
    failed_steps = [step for step in item.children("steps") if has_failed(step)]
    report = join_lines(
        item.text("description"), item.text("output.title"), item.text("output.summary")
    )
    return join_lines(
        title,
        _list_names("failed step", failed_steps),
        quote("says", report, _MAX_MESSAGE_CHARS) if report else "",
    )


def _annotations(annotations: list[Record], log: str) -> str:
    """Return the annotations that add something to the log. Warnings count only if none failed."""
    failures = [each for each in annotations if each.text("annotation_level") == "failure"]
    relevant = [each for each in failures or annotations if not _is_in_log(each, log)]
    lines = [_annotation(annotation) for annotation in relevant[:_MAX_ANNOTATIONS]]
    if left_out := len(relevant) - len(lines):
        lines.append(note(f"{count(left_out, 'more annotation')}."))
    return join_lines(*lines)


def _annotation(annotation: Record) -> str:
    """Return an annotation's message after its level and place: `failure at a.py:3: ...`."""
    level = annotation.text("annotation_level") or "note"
    label = f"{level} at {inline(annotation.text('path'))}:{annotation.text('start_line')}"
    parts = (annotation.text("title"), annotation.text("message"))
    return quote(label, ": ".join(part for part in parts if part), _MAX_MESSAGE_CHARS)


def _is_in_log(annotation: Record, log: str) -> bool:
    """Return whether the log already shows both an annotation's message and its place."""
    if annotation.text("message") not in log:
        return False
    path = annotation.text("path")
    if path == ".github":  # The runner's own annotations have this path, and name no file.
        return True
    path_and_line = rf"{re.escape(path)}\W{{1,2}}{annotation.number('start_line')}\b"
    return re.search(path_and_line, log) is not None
