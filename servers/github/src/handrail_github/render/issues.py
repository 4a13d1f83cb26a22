"""Render issues and their comments. Pull requests share most of these pieces."""

import re

from handrail_core.output import continuation, count, note
from handrail_github.operations.replacing import MAX_COMMENT_CHARS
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

_MAX_COMMENTS_WITH_ISSUE = 5
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->\s*|\Z)", re.DOTALL)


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
    """Return a few of the last comments, shortened, and a note of how many others there are.

    People come before bots, and a maintainer's last comment is shown however old it is.
    """
    people = [comment for comment in comments.items if not comment.is_by_bot]
    bots = [comment for comment in comments.items if comment.is_by_bot]
    by_maintainers = [each for each in people if each.text("author_association") in _MAINTAINERS]

    shown = people[-max_count:]
    if by_maintainers and by_maintainers[-1] not in shown:
        shown.insert(0, by_maintainers[-1])
    room_for_bots = max(max_count - len(shown), 1)
    shown += bots[-room_for_bots:]

    lines = ["comments:"] if shown else []
    lines += [_comment(without_bot_markup(comment), MAX_COMMENT_CHARS) for comment in shown]
    if others := len(comments.items) - len(shown):
        lines.append(continuation(count(others, "other comment"), method="get_comments"))
    return join_lines(*lines, note(*comments.notes))


def without_bot_markup(item: Record) -> Record:
    """Remove the HTML comments from a bot's text. Bots keep their own state in them."""
    if not item.is_by_bot:
        return item
    return Record(item, body=_HTML_COMMENT.sub("", item.text("body")))


def _comment(comment: Record, max_chars: int | None = None) -> str:
    """Return a comment's text after its author, date and id."""
    label = f"{comment.author}, {date_of(comment, 'created_at')}, comment {comment.text('id')}"
    if comment.text("author_association") in _MAINTAINERS:
        label += f" ({comment.text('author_association').lower()})"
    return quote(label, comment.text("body"), max_chars, method="get_comments")
