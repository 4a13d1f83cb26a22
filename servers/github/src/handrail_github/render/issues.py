"""Issues and their comments."""

from handrail_core.output import count
from handrail_github.records import Listing, Record
from handrail_github.render import lists
from handrail_github.render.text import day, labelled, lines, noted, paged, phrases, said, title

LONGEST_COMMENT = 2_000
"""Characters of a comment that is shown beside other things."""
_LAST_COMMENTS = 5


def headline(item: Record) -> str:
    """Of an issue or a pull request."""
    return f"#{item.text('number')} {title(item.text('title'))} ({lists.state(item)})"


def attributes(item: Record) -> str:
    return phrases(
        labelled("labels", item.names("labels", "name")),
        labelled("assignees", item.names("assignees", "login")),
        labelled("milestone", [item.text("milestone.title")]),
        labelled("type", [item.text("type.name")]),
        labelled("fields", map(lists.field_value, item.children("issue_field_values"))),
    )


def history(item: Record) -> str:
    return phrases(
        f"by {item.author} on {day(item, 'created_at')}",
        *(
            f"{event} {when}"
            for event in ("updated", "closed")
            if (when := day(item, f"{event}_at"))
        ),
    )


def issue(item: Record, replies: Listing) -> str:
    children = item.number("sub_issues_summary.total")
    return lines(
        headline(item),
        phrases(history(item), f"id {item.text('id')}", item.text("html_url")),
        attributes(item),
        said("body", item.text("body")) if item.get("body") else "",
        last_comments(replies, _LAST_COMMENTS),
        noted(
            f"{count(children, 'sub-issue')}: see get_sub_issues." if children else "",
            "It is a pull request: see pull_request_read." if item.get("pull_request") else "",
        ),
    )


def comment(item: Record, longest: int | None = None) -> str:
    label = f"{item.author}, {day(item, 'created_at')}, comment {item.text('id')}"
    return said(label, item.text("body"), longest, "get_comments")


def last_comments(listing: Listing, most: int) -> str:
    earlier = len(listing.items) - most
    return lines(
        "comments:" if listing.items else "",
        *(comment(each, LONGEST_COMMENT) for each in listing.items[-most:]),
        noted(f"{earlier:,} earlier: see get_comments." if earlier > 0 else "", *listing.notes),
    )


def comments(listing: Listing, page: int, room: int, most: int | None) -> str:
    text = paged([*map(comment, listing.items)], "comment", page, room, most)
    return lines(text, lists.ending(listing))


def written(verb: str, item: Record, notes: list[str]) -> str:
    """An issue or a pull request as it now stands."""
    asked = labelled("review requested", requested_reviewers(item))
    return lines(
        f"{verb} {headline(item)} {item.text('html_url')}",
        phrases(attributes(item), asked),
        noted(*notes),
    )


def requested_reviewers(pull: Record) -> list[str]:
    return pull.names("requested_reviewers", "login") + pull.names("requested_teams", "slug")
