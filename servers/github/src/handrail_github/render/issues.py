"""Render issues and their comments. Pull requests share most of these pieces."""

from handrail_core.output import continuation, count, note
from handrail_github.records import Listing, Record
from handrail_github.render.pages import listing_notes, render_page
from handrail_github.render.tables import custom_field_values, state_of
from handrail_github.render.text import (
    date_of,
    inline,
    join_lines,
    join_phrases,
    labelled_list,
    quote,
)

MAX_COMMENT_CHARS = 2_000
"""The length at which a comment is cut, when it is shown as part of a larger reply."""

_MAX_COMMENTS_WITH_ISSUE = 5


def render_issue(issue: Record, comments: Listing) -> str:
    """Return an issue with its body and its latest comments."""
    notes = []
    if sub_issues := issue.number("sub_issues_summary.total"):
        notes.append(f"{count(sub_issues, 'sub-issue')}: see get_sub_issues.")
    if issue.get("pull_request"):
        notes.append("It is a pull request: see pull_request_read.")
    return join_lines(
        headline(issue),
        join_phrases(author_and_dates(issue), f"id {issue.text('id')}", issue.text("html_url")),
        attributes(issue),
        quote("body", issue.text("body")) if issue.get("body") else "",
        latest_comments(comments, _MAX_COMMENTS_WITH_ISSUE),
        note(*notes),
    )


def render_comments(comments: Listing, page: int, per_page: int | None) -> str:
    """Return one page of comments, each in full."""
    blocks = [_comment(comment) for comment in comments.items]
    return join_lines(render_page(blocks, "comment", page, per_page), listing_notes(comments))


def render_write_result(verb: str, item: Record, notes: list[str]) -> str:
    """Show an issue or pull request as it is after a write. `verb` is `Created` or `Updated`."""
    return join_lines(
        f"{verb} {headline(item)} {item.text('html_url')}",
        join_phrases(attributes(item), requested_reviewers(item)),
        note(*notes),
    )


def headline(item: Record) -> str:
    """Return the number, title and state: `#12 Fix the port (open)`."""
    return f"#{item.text('number')} {inline(item.text('title'))} ({state_of(item)})"


def author_and_dates(item: Record) -> str:
    """Say who opened the item, and when it was opened, updated and closed."""
    phrases = [f"by {item.author} on {date_of(item, 'created_at')}"]
    if item.get("updated_at"):
        phrases.append(f"updated {date_of(item, 'updated_at')}")
    if item.get("closed_at"):
        phrases.append(f"closed {date_of(item, 'closed_at')}")
    return join_phrases(*phrases)


def attributes(item: Record) -> str:
    """List the item's labels, assignees, milestone, type and custom fields, if it has any."""
    return join_phrases(
        labelled_list("labels", item.texts("labels", "name")),
        labelled_list("assignees", item.texts("assignees", "login")),
        labelled_list("milestone", [item.text("milestone.title")]),
        labelled_list("type", [item.text("type.name")]),
        labelled_list("fields", custom_field_values(item)),
    )


def requested_reviewers(pull: Record) -> str:
    """List the people and teams whose review is still awaited, or return "" if there are none."""
    people = pull.texts("requested_reviewers", "login")
    teams = pull.texts("requested_teams", "slug")
    return labelled_list("review requested", people + teams)


def latest_comments(comments: Listing, max_count: int) -> str:
    """Return the last few comments, shortened, and a note of how many came before them."""
    shown = comments.items[-max_count:]
    lines = ["comments:"] if shown else []
    lines += [_comment(comment, MAX_COMMENT_CHARS) for comment in shown]
    if earlier := len(comments.items) - len(shown):
        lines.append(continuation(count(earlier, "earlier comment"), method="get_comments"))
    return join_lines(*lines, note(*comments.notes))


def _comment(comment: Record, max_chars: int | None = None) -> str:
    """Return a comment's text after its author, date and id."""
    label = f"{comment.author}, {date_of(comment, 'created_at')}, comment {comment.text('id')}"
    return quote(label, comment.text("body"), max_chars, method="get_comments")
