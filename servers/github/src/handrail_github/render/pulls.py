"""A pull request: its whole picture, its reviews and its threads."""

from handrail_core import inert
from handrail_core.output import byte_size, count
from handrail_github.pulls import Picture
from handrail_github.records import Listing, Record
from handrail_github.render import ci, files, issues, lists
from handrail_github.render.text import clipped, day, labelled, lines, noted, paged, phrases, said
from handrail_github.threads import Thread, Threads

_VERDICTS = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested changes"}
_DONE = _VERDICTS | {
    "PENDING": "has a pending review (not submitted)",
    "DISMISSED": "was dismissed",
}
_MERGE_STATES = {
    "blocked": "blocked by a required review or check",
    "behind": "behind its base",
    "unstable": "possible, though not all checks have passed",
}
# The picture shows this much, and names the method that has the rest.
_MOST_FILES, _LAST_REVIEWS, _LAST_COMMENTS = 50, 5, 3
_LONGEST_BODY = 4_000
_QUOTED_LINES = 3


def picture(whole: Picture, room: int) -> str:
    pull = whole.pull
    head = pull.text("head.ref" if _is_own_branch(pull) else "head.label")
    return lines(
        issues.headline(pull),
        phrases(issues.history(pull), pull.text("html_url")),
        f"{inert(head)} -> {inert(pull.text('base.ref'))}; head {pull.text('head.sha')}",
        issues.attributes(pull),
        _merging(pull),
        ci.checks_in_brief(whole.checks),
        _verdicts(pull, whole.reviews),
        _unresolved(whole.threads, room // 3),
        issues.last_comments(whole.comments, _LAST_COMMENTS),
        _files(pull, whole.files.items),
        said("body", pull.text("body"), _LONGEST_BODY, "get_body") if pull.get("body") else "",
    )


def _is_own_branch(pull: Record) -> bool:
    return pull.text("head.repo.full_name") == pull.text("base.repo.full_name")


def _merging(pull: Record) -> str:
    if lists.state(pull) == "merged":
        by = pull.text("merged_by.login") or "ghost"
        return f"merged by {by} as {pull.text('merge_commit_sha')}"
    if pull.text("state") != "open":
        return ""
    if pull.get("mergeable") is None:
        return "merge: not yet known, as GitHub is still working it out"
    if not pull["mergeable"]:
        return "merge: has conflicts"
    return f"merge: {_MERGE_STATES.get(pull.text('mergeable_state'), 'no conflicts')}"


def _verdicts(pull: Record, listing: Listing) -> str:
    """Where each reviewer stands. A later comment does not take a verdict back."""
    standing: dict[str, Record] = {}
    for each in listing.items:
        if each.text("state") in (*_VERDICTS, "DISMISSED") or (
            each.author not in standing and each.author != pull.author
        ):
            standing[each.author] = each
    decisive = list(standing.values())
    others = [
        each
        for each in listing.items
        if each not in decisive and (each.get("body") or each.text("state") == "PENDING")
    ]
    remarks = [each for each in others if each.text("state") in ("COMMENTED", "PENDING")]
    shown = decisive + remarks[-_LAST_REVIEWS:]
    left = len(decisive) + len(others) - len(shown)
    return lines(
        "reviews:" if shown else "reviews: none",
        *(_review(each, pull.text("head.sha"), issues.LONGEST_COMMENT) for each in shown),
        labelled("review requested", issues.requested_reviewers(pull)),
        noted(f"{count(left, 'earlier review')}: see get_reviews." if left else "", *listing.notes),
    )


def _review(item: Record, head: str = "", longest: int | None = None) -> str:
    state = item.text("state")
    is_stale = head and state in _VERDICTS and item.text("commit_id") not in (head, "")
    label = f"{item.author} {_DONE.get(state, 'commented')} {day(item, 'submitted_at')}".rstrip()
    label += " (on an earlier commit)" if is_stale else ""
    return said(label, item.text("body"), longest, "get_reviews")


def reviews(listing: Listing, page: int, room: int, most: int | None) -> str:
    text = paged([*map(_review, listing.items)], "review", page, room, most)
    return lines(text, lists.ending(listing))


def review_written(item: Record, comments: int) -> str:
    what = f"review {item.text('id')}" + (f" with {count(comments, 'comment')}" if comments else "")
    if item.text("state") == "PENDING":
        return f"Started {what}. It is pending: nobody sees it until submit_pending."
    return (
        f"Submitted {what}: {_DONE.get(item.text('state'), 'commented')}. {item.text('html_url')}"
    )


def _tally(found: Threads) -> str:
    if not any(thread.state for thread in found.items):
        return f"threads: {len(found.items) or 'none'}"
    resolved = sum(thread.is_resolved for thread in found.items)
    return f"threads: {len(found.items) - resolved} unresolved, {resolved} resolved"


def _unresolved(found: Threads, room: int) -> str:
    waiting = [thread for thread in found.items if not thread.is_resolved]
    shown = []
    for thread in waiting:
        block = _thread(thread, issues.LONGEST_COMMENT)
        if (room := room - byte_size(block)) < 0:
            break
        shown.append(block)
    left = len(waiting) - len(shown)
    rest = f"{left:,} more unresolved: see get_review_comments." if left else ""
    return lines(_tally(found), *shown, noted(rest, *found.notes))


def threads(found: Threads, page: int, room: int, most: int | None) -> str:
    text = paged([*map(_thread, found.items)], "thread", page, room, most)
    return lines(_tally(found), text if found.items else "", noted(*found.notes))


def _thread(thread: Thread, longest: int | None = None) -> str:
    first = thread.first
    kind = "line" if first.get("line") else "original_line"
    span = "-".join(
        filter(None, [first.text(kind.replace("line", "start_line")), first.text(kind)])
    )
    on_lines = first.text("subject_type") != "file"
    remarks = phrases(
        "resolved" if thread.is_resolved else "",
        "outdated"
        if thread.state.get("isOutdated") or (on_lines and span and kind != "line")
        else "",
        "old side" if first.text("side") == "LEFT" else "",
    )
    place = inert(first.text("path")) + (f":{span}" if span and on_lines else "")
    # A hunk ends at the line that the comment is on.
    quoted = first.text("diff_hunk").split("\n")[1:][-_QUOTED_LINES:] if on_lines else []
    return lines(
        f"thread {first.text('id')} at {place}" + (f" ({remarks})" if remarks else ""),
        *(f"  {clipped(line, 200)}" for line in quoted if not thread.is_resolved),
        *(said(c.author, c.text("body"), longest, "get_review_comments") for c in thread.comments),
    )


def _files(pull: Record, listed: list[Record]) -> str:
    total, shown = pull.number("changed_files") or len(listed), listed[:_MOST_FILES]
    size = f"+{pull.number('additions')} -{pull.number('deletions')}"
    return lines(
        f"files: {total:,} changed, {size}, in {count(pull.number('commits'), 'commit')}",
        *map(files.changed, shown),
        noted(f"{total - len(shown):,} more: see get_files." if total > len(shown) else ""),
    )


def merged(number: int, answer: Record) -> str:
    if answer.get("merged"):
        return f"Merged #{number} as {answer.text('sha')}."
    if answer.text("status") in ("pending", "enqueued"):
        return f"#{number} was sent to the merge queue, and is not merged yet."
    return said(
        f"GitHub says of #{number}", answer.text("details.message") or answer.text("message")
    )
