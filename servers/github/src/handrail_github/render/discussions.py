"""Render discussions and their comments."""

from handrail_core.output import count, note
from handrail_core.text.lines import one_line
from handrail_github.records import Listing, Record
from handrail_github.render.actions import render_details
from handrail_github.render.pages import listing_notes
from handrail_github.render.tables import Row
from handrail_github.render.text import date_of, join_lines, join_phrases, quote


def category_row(category: Record) -> Row:
    """Return the cells of a category."""
    return {name: one_line(category.text(name)) for name in ("name", "id", "description")}


def discussion_row(discussion: Record) -> Row:
    """Return the cells of a discussion."""
    state = "closed" if discussion.get("closed") else "open"
    return {
        "number": f"#{discussion.text('number')}",
        "state": f"{state}, answered" if discussion.get("isAnswered") else state,
        "title": one_line(discussion.text("title")),
        "author": discussion.author,
        "category": one_line(discussion.text("category.name")),
        "updated": date_of(discussion, "updatedAt"),
    }


def render_discussion(discussion: Record) -> str:
    """Return a discussion with its body, and say how many comments it has."""
    comments = count(discussion.number("comments.totalCount"), "comment")
    answer_id = discussion.text("answer.id")
    return join_lines(
        render_details(Record(discussion, html_url=discussion.text("url")), discussion_row),
        quote("body", discussion.text("body")),
        join_phrases(comments, f"the answer is {answer_id}" if answer_id else ""),
    )


def render_discussion_comments(comments: Listing, *, with_replies: bool) -> str:
    """Return comments in full, each with its id and a count of the replies that are not shown."""
    lines = []
    for comment in comments.items:
        kind = "reply" if comment.get("is_reply") else "comment"
        label = f"{comment.author}, {date_of(comment, 'createdAt')}, {kind} {comment.text('id')}"
        if comment.get("isAnswer"):
            label += " (the answer)"
        lines.append(quote(label, comment.text("body")))
        if unread := comment.number("unread_replies"):
            where = "see its page on GitHub" if with_replies else "set includeReplies"
            lines.append(note(f"{count(unread, 'reply', 'replies')} not shown: {where}."))
    return join_lines(join_lines(*lines) or "No comments.", listing_notes(comments))
