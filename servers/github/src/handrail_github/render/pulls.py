"""Render the overview of a pull request, and the result of merging one."""

from handrail_core import inert
from handrail_core.output import continuation, count, note
from handrail_github.operations.pull_requests.merging import MergeResult
from handrail_github.operations.pull_requests.overview import Overview
from handrail_github.operations.replacing import MAX_BODY_CHARS
from handrail_github.records import Record
from handrail_github.render import issues
from handrail_github.render.checks import checks_summary
from handrail_github.render.diffs import changed_file_line
from handrail_github.render.reviews import review_summary, unresolved_threads
from handrail_github.render.tables import state_of
from handrail_github.render.text import join_lines, join_phrases, quote

# The overview shows this much, and names the method that has the rest.
_MAX_FILES = 50
_MAX_COMMENTS = 3

_MERGE_STATES = {
    "clean": "possible",
    "has_hooks": "possible, if the server's hooks accept it",
    "unstable": "possible, though not all checks have passed",
    "behind": "blocked until it is up to date with its base",
    "blocked": "blocked",
    "dirty": "has conflicts",
    "draft": "not while it is a draft",
}


def render_overview(overview: Overview) -> str:
    """Return a pull request's state, checks, reviews, open threads, comments, files and body."""
    pull = overview.pull
    body = quote("body", pull.text("body"), MAX_BODY_CHARS, method="get_body")
    return join_lines(
        issues.headline(pull),
        join_phrases(issues.author_and_dates(pull), pull.text("html_url")),
        _branches(pull),
        issues.attributes(pull),
        _merge_status(overview),
        note(*overview.notes),
        checks_summary(overview.checks),
        review_summary(pull, overview.reviews),
        unresolved_threads(overview.threads),
        issues.latest_comments(overview.comments, _MAX_COMMENTS),
        _changed_files(pull, overview.files.items),
        body if pull.get("body") else "",
    )


def render_merge_result(number: int, result: MergeResult) -> str:
    """Say whether the pull request was merged or queued, or that this is not known yet."""
    summaries = {
        "merged": f"Merged #{number} as {result.sha}.",
        "enqueued": f"#{number} is in the merge queue, and is not merged yet.",
        "unknown": f"GitHub accepted the request to merge #{number}, but the outcome is not known"
        " yet, and it may still fail. Check with pull_request_read.",
    }
    return join_lines(summaries[result.state], note(*result.notes))


def _branches(pull: Record) -> str:
    """Return `head -> base` and the head's sha, with the fork or the stack if there is one."""
    head = inert(pull.text("head.ref"))
    head_repo = pull.text("head.repo.full_name")
    if not head_repo:
        head += " of a deleted fork"
    elif head_repo != pull.text("base.repo.full_name"):
        head += f" of the fork {head_repo}"
    line = f"{head} -> {inert(pull.text('base.ref'))}; head {pull.text('head.sha')}"
    if pull.get("stack"):
        line += f"; {pull.text('stack.position')} of {pull.text('stack.size')} in a stack"
    return line


def _merge_status(overview: Overview) -> str:
    """Say who merged the pull request, or whether it can be merged. Return "" if it is closed."""
    pull = overview.pull
    if state_of(pull) == "merged":
        merged_by = pull.text("merged_by.login") or "ghost"
        return f"merged by {merged_by} as {pull.text('merge_commit_sha')}"
    if pull.text("state") != "open":
        return ""
    if entry := overview.queue_entry:
        place = f"{entry.text('position')} ({entry.text('state').lower()})"
        return f"merge: in the merge queue, at position {place}"

    state = pull.text("mergeable_state")
    if pull.get("mergeable") is False:
        state = "dirty"
    elif pull.get("draft"):
        state = "draft"
    elif pull.get("mergeable") is None or state not in _MERGE_STATES:
        return "merge: not yet known, as GitHub is still working it out"

    blockers = overview.blockers
    if state == "blocked" and not blockers:
        blockers = ["GitHub does not show this token which rule blocks it"]
    auto_merge = "auto-merge is on" if pull.get("auto_merge") else ""
    return join_phrases(f"merge: {_MERGE_STATES[state]}", *blockers, auto_merge)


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
