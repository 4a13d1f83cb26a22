"""Render the reviews and the review threads of a pull request."""

from handrail_core import ReplyBuilder, current_call, inert
from handrail_core.output import continuation, count, note
from handrail_core.text.lines import shorten
from handrail_github.operations.pull_requests.reviews import current_verdicts
from handrail_github.operations.pull_requests.threads import Thread, Threads
from handrail_github.operations.replacing import MAX_COMMENT_CHARS
from handrail_github.records import Listing, Record
from handrail_github.render.issues import requested_reviewers, without_bot_markup
from handrail_github.render.pages import listing_notes, render_page
from handrail_github.render.text import MAX_CELL_CHARS, date_of, join_lines, join_phrases, quote

_VERDICT_STATES = ("APPROVED", "CHANGES_REQUESTED")
_STATE_PHRASES = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "requested changes",
    "PENDING": "has a pending review (not submitted)",
    "DISMISSED": "was dismissed",
    "COMMENTED": "commented",
}
_MAX_OTHER_REVIEWS = 5
_MAX_QUOTED_CODE_LINES = 3


def render_reviews(reviews: Listing, page: int, per_page: int | None) -> str:
    """Return one page of reviews, each in full."""
    blocks = [_review(review) for review in reviews.items]
    return join_lines(render_page(blocks, "review", page, per_page), listing_notes(reviews))


def render_review_result(review: Record, comment_count: int = 0) -> str:
    """Say that a review was submitted, or that it was started and is still pending."""
    name = f"review {review.text('id')}"
    if comment_count:
        name += f" with {count(comment_count, 'comment')}"
    if review.text("state") == "PENDING":
        return f"Started {name}. It is pending: nobody sees it until submit_pending."
    return f"Submitted {name}: {_state_phrase(review)}. {review.text('html_url')}"


def render_threads(threads: Threads, page: int, per_page: int | None) -> str:
    """Return one page of review threads, each in full."""
    blocks = [_thread(thread) for thread in threads.items]
    text = render_page(blocks, "thread", page, per_page)
    return join_lines(_count_threads(threads), text if blocks else "", note(*threads.notes))


def review_summary(pull: Record, reviews: Listing) -> str:
    """Return each reviewer's current verdict, then the latest other reviews that have a text."""
    verdicts = current_verdicts(pull, reviews.items)
    others = [
        review
        for review in reviews.items
        if review not in verdicts and (review.get("body") or review.text("state") == "PENDING")
    ]
    remarks = [review for review in others if review.text("state") in ("COMMENTED", "PENDING")]
    remarks.sort(key=lambda review: not review.is_by_bot)  # The last are shown, so people go last.
    shown = sorted(verdicts + remarks[-_MAX_OTHER_REVIEWS:], key=lambda review: review.is_by_bot)

    lines = ["reviews:" if shown else "reviews: none"]
    head_sha = pull.text("head.sha")
    lines += [_review(without_bot_markup(each), head_sha, MAX_COMMENT_CHARS) for each in shown]
    lines.append(requested_reviewers(pull))
    if left_out := len(verdicts) + len(others) - len(shown):
        lines.append(continuation(count(left_out, "earlier review"), method="get_reviews"))
    return join_lines(*lines, note(*reviews.notes))


def unresolved_threads(threads: Threads) -> str:
    """Count the threads, and show as many unresolved ones as fit in a third of a reply."""
    unresolved = [thread for thread in threads.items if not thread.is_resolved]
    reply = ReplyBuilder(current_call().max_output // 3)
    reply.add(_count_threads(threads))
    for index, thread in enumerate(unresolved):
        block = _thread(thread, MAX_COMMENT_CHARS)
        if not reply.fits(block):
            left = f"{len(unresolved) - index:,} more unresolved"
            reply.add_continuation(left, method="get_review_comments")
            break
        reply.add(block)
    reply.add_note(*threads.notes)
    return reply.text()


def _state_phrase(review: Record) -> str:
    """Say what the reviewer did, such as `approved` or `commented`."""
    return _STATE_PHRASES.get(review.text("state"), f"reviewed ({inert(review.text('state'))})")


def _review(review: Record, head_sha: str = "", max_chars: int | None = None) -> str:
    """Return a review's text after its author and verdict. Mark a verdict on an older commit."""
    label = f"{review.author} {_state_phrase(review)} {date_of(review, 'submitted_at')}".rstrip()
    is_verdict = review.text("state") in _VERDICT_STATES
    reviewed_sha = review.text("commit_id")
    if is_verdict and head_sha and reviewed_sha != head_sha:
        label += " (on an earlier commit)"
    return quote(label, review.text("body"), max_chars, method="get_reviews")


def _count_threads(threads: Threads) -> str:
    """Count the unresolved and resolved threads. If their states are unknown, give the total."""
    if not any(thread.state for thread in threads.items):
        return f"threads: {len(threads.items) or 'none'}"
    resolved = [thread for thread in threads.items if thread.is_resolved]
    return f"threads: {len(threads.items) - len(resolved)} unresolved, {len(resolved)} resolved"


def _thread(thread: Thread, max_chars: int | None = None) -> str:
    """Return a thread's heading and comments. An unresolved thread also quotes its code."""
    lines = [_thread_heading(thread)]
    first = thread.first_comment
    if not thread.is_resolved and first.text("subject_type") != "file":
        # GitHub ends the hunk at the line that the comment is on.
        _header, *code = first.text("diff_hunk").split("\n")
        lines += [f"  {shorten(line, MAX_CELL_CHARS)}" for line in code[-_MAX_QUOTED_CODE_LINES:]]
    for comment in thread.comments:
        body = without_bot_markup(comment).text("body")
        lines.append(quote(comment.author, body, max_chars, method="get_review_comments"))
    return join_lines(*lines)


def _thread_heading(thread: Thread) -> str:
    """Return a heading such as `thread 31 at src/app.py:4-6 (resolved)`."""
    first = thread.first_comment
    # When later commits change the commented lines, only the original numbers remain.
    has_current_line = bool(first.get("line"))
    if has_current_line:
        numbers = [first.text("start_line"), first.text("line")]
    else:
        numbers = [first.text("original_start_line"), first.text("original_line")]
    line_range = "-".join(number for number in numbers if number)

    heading = f"thread {first.text('id')} at {inert(first.text('path'))}"
    is_on_lines = line_range != "" and first.text("subject_type") != "file"
    if is_on_lines:
        heading += f":{line_range}"

    remarks = []
    if thread.is_resolved:
        remarks.append("resolved")
    if thread.state.get("isOutdated") or (is_on_lines and not has_current_line):
        remarks.append("outdated")
    if first.text("side") == "LEFT":
        remarks.append("old side")
    return f"{heading} ({join_phrases(*remarks)})" if remarks else heading
