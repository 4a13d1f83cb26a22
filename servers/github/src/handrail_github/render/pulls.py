"""Render the overview of a pull request, and the result of merging one."""

from handrail_core import inert
from handrail_core.output import continuation, count
from handrail_github.operations.pulls import Overview
from handrail_github.records import Record
from handrail_github.render import issues
from handrail_github.render.checks import checks_summary
from handrail_github.render.files import changed_file_line
from handrail_github.render.reviews import review_summary, unresolved_threads
from handrail_github.render.tables import state_of
from handrail_github.render.text import join_lines, join_phrases, quote

# The overview shows this much, and names the method that has the rest.
_MAX_FILES = 50
_MAX_COMMENTS = 3
_MAX_BODY_CHARS = 4_000

_MERGE_STATES = {
    "blocked": "blocked by a required review or check",
    "behind": "behind its base",
    "unstable": "possible, though not all checks have passed",
}


def render_overview(overview: Overview) -> str:
    """Return a pull request's state, checks, reviews, open threads, comments, files and body."""
    pull = overview.pull
    body = quote("body", pull.text("body"), _MAX_BODY_CHARS, method="get_body")
    return join_lines(
        issues.headline(pull),
        join_phrases(issues.author_and_dates(pull), pull.text("html_url")),
        _branches(pull),
        issues.attributes(pull),
        _merge_status(pull),
        checks_summary(overview.checks),
        review_summary(pull, overview.reviews),
        unresolved_threads(overview.threads),
        issues.latest_comments(overview.comments, _MAX_COMMENTS),
        _changed_files(pull, overview.files.items),
        body if pull.get("body") else "",
    )


def render_merge_result(number: int, answer: Record) -> str:
    """Say whether the pull request was merged or queued. Otherwise pass on GitHub's message."""
    if answer.get("merged"):
        return f"Merged #{number} as {answer.text('sha')}."
    if answer.text("status") in ("pending", "enqueued"):
        return f"#{number} was sent to the merge queue, and is not merged yet."
    message = answer.text("details.message") or answer.text("message")
    return quote(f"GitHub says of #{number}", message)


def _branches(pull: Record) -> str:
    """Return `head -> base` and the head's sha. A fork's branch is shown as `owner:branch`."""
    is_from_fork = pull.text("head.repo.full_name") != pull.text("base.repo.full_name")
    head = pull.text("head.label") if is_from_fork else pull.text("head.ref")
    return f"{inert(head)} -> {inert(pull.text('base.ref'))}; head {pull.text('head.sha')}"


def _merge_status(pull: Record) -> str:
    """Say who merged the pull request, or whether it can be merged. Return "" if it is closed."""
    if state_of(pull) == "merged":
        merged_by = pull.text("merged_by.login") or "ghost"
        return f"merged by {merged_by} as {pull.text('merge_commit_sha')}"
    if pull.text("state") != "open":
        return ""
    if pull.get("mergeable") is None:
        return "merge: not yet known, as GitHub is still working it out"
    if not pull["mergeable"]:
        return "merge: has conflicts"
    return f"merge: {_MERGE_STATES.get(pull.text('mergeable_state'), 'no conflicts')}"


def _changed_files(pull: Record, files: list[Record]) -> str:
    """Return the size of the change, and one line for each of the first files."""
    total = pull.number("changed_files") or len(files)
    size = f"+{pull.number('additions')} -{pull.number('deletions')}"
    lines = [f"files: {total:,} changed, {size}, in {count(pull.number('commits'), 'commit')}"]
    shown = files[:_MAX_FILES]
    lines += [changed_file_line(file) for file in shown]
    if total > len(shown):
        lines.append(continuation(count(total - len(shown), "more file"), method="get_files"))
    return join_lines(*lines)
