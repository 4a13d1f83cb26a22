"""Lists, at a line an item."""

from collections.abc import Callable, Sequence
from typing import Any

from handrail_core import table
from handrail_github.records import Listing, Record, record
from handrail_github.render.text import SHORT_SHA, clipped, day, first_line, lines, noted, title
from handrail_github.strangers import one_line, visible

Row = Callable[[Record], dict[str, str]]
"""An item's cells, by their columns."""

_NAMED_BY = (
    "full_name",
    "login",
    "name",
    "title",
    "ref",
    "message",
    "fragment",
    "total_count",
    "html_url",
)


def listed(listing: Listing, row: Row, noun: str, fields: Sequence[str] = ()) -> str:
    """A table with no empty column. `fields` puts GitHub's own fields in place of ours."""
    if not listing.items:
        return lines(f"No {noun}.", ending(listing))
    rows = [
        {name: _field(item, name) for name in fields} if fields else row(item)
        for item in listing.items
    ]
    header = [name for name in rows[0] if any(cells[name] for cells in rows)]
    empty = ", ".join(name for name in fields if name not in header)
    return lines(
        table(header, ([cells[name] for name in header] for cells in rows)) if header else "",
        noted(empty and f"Empty, or not in GitHub's list: {empty}."),
        ending(listing),
    )


def ending(listing: Listing) -> str:
    return noted(*listing.notes, listing.rest and f"For more, repeat the call with {listing.rest}.")


def _field(item: Record, name: str) -> str:
    """GitHub's server has two fields that are not the API's own in a list."""
    if name == "merged":
        return _plain(state(item) == "merged")
    if name == "field_values":
        return _plain([*map(field_value, item.children("issue_field_values"))])
    return _plain(item.at(name))


def field_value(value: Record) -> str:
    shown = value.text("single_select_option.name") or value.text("value")
    return f"{value.text('issue_field_name')}={shown}"


def _plain(value: Any) -> str:
    """Any field in one cell: a list joined, and an object by whatever names it."""
    if isinstance(value, list):
        return ",".join(map(_plain, value))
    if isinstance(value, dict):
        return _plain(next((value[key] for key in _NAMED_BY if key in value), ""))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else visible(str(value))


def state(item: Record) -> str:
    """Of an issue or a pull request, from a list or a search."""
    if item.get("merged") or item.get("merged_at") or item.at("pull_request.merged_at"):
        return "merged"
    if item.text("state") == "open":
        return "draft" if item.get("draft") else "open"
    reason = item.text("state_reason")
    return item.text("state") + (f" ({reason})" if reason not in ("", "completed") else "")


def flags(item: Record, *names: str) -> str:
    return ",".join(name for name in names if item.get(name))


def issue(item: Record) -> dict[str, str]:
    """Or a pull request."""
    return {
        "number": f"#{item.text('number')}",
        "state": state(item),
        "title": one_line(item.text("title")),
        "author": item.author,
        "branch": item.text("head.ref"),
        "labels": one_line(",".join(item.names("labels", "name"))),
        "assignees": ",".join(item.names("assignees", "login")),
        "comments": str(item.number("comments") or ""),
        "updated": day(item, "updated_at"),
    }


def issue_anywhere(item: Record) -> dict[str, str]:
    return issue(item) | {"number": f"{item.repository}#{item.text('number')}"}


def sub_issue(item: Record) -> dict[str, str]:
    return issue_anywhere(item) | {"id": item.text("id")}


def commit(item: Record) -> dict[str, str]:
    return {
        "repo": item.text("repository.full_name"),
        "sha": item.text("sha")[:SHORT_SHA],
        "date": day(item, "commit.author.date"),
        "author": item.text("author.login") or one_line(item.text("commit.author.name")),
        "message": first_line(item.text("commit.message")),
    }


def ref(item: Record) -> dict[str, str]:
    """A branch or a tag."""
    sha = item.text("commit.sha")[:SHORT_SHA]
    return {"name": item.text("name"), "sha": sha, "protection": flags(item, "protected")}


def release(item: Record) -> dict[str, str]:
    tag, name = item.text("tag_name"), one_line(item.text("name"))
    return {
        "tag": tag,
        "name": "" if name == tag else name,
        "published": day(item, "published_at"),
        "kind": flags(item, "draft", "prerelease"),
    }


def repository(item: Record) -> dict[str, str]:
    return {
        "repo": item.repository,
        "stars": item.text("stargazers_count"),
        "language": item.text("language"),
        "pushed": day(item, "pushed_at"),
        "kind": flags(item, "private", "fork", "archived"),
        "description": clipped(one_line(item.text("description")), 200),
    }


def repository_in_full(item: Record) -> dict[str, str]:
    names = ("default_branch", "forks_count", "open_issues_count", "topics", "license", "homepage")
    return repository(item) | {name: _plain(item.get(name)) for name in names}


def code(item: Record) -> dict[str, str]:
    """The lines of the fragments that hold a match. Code is shown as it is."""
    found: list[str] = []
    for fragment in item.children("text_matches"):
        words = fragment.names("matches", "text")
        found += (
            clipped(line.strip(), 200)
            for line in fragment.text("fragment").splitlines()
            if not words or any(word in line for word in words)
        )
    matches = " … ".join(dict.fromkeys(filter(None, found)))
    return {"repo": item.repository, "path": item.text("path"), "matches": matches}


def user(item: Record) -> dict[str, str]:
    kind = item.text("type")
    return {
        "login": item.text("login"),
        "role": item.text("role_name"),
        "type": "" if kind == "User" else kind,
    }


def team(item: Record) -> dict[str, str]:
    return {"org": item.text("organization.login"), "slug": item.text("slug")} | described(item)


def described(item: Record) -> dict[str, str]:
    """A label, an issue type or an issue field."""
    return {
        "name": one_line(item.text("name")),
        "color": item.text("color"),
        "type": item.text("data_type"),
        "options": _plain(item.get("options")),
        "description": one_line(item.text("description")),
    }


def notification(item: Record) -> dict[str, str]:
    subject = record(item.get("subject"))
    number = subject.text("url").rpartition("/")[2]
    numbered = subject.text("type") in ("Issue", "PullRequest") and number
    return {
        "id": item.text("id"),
        "where": f"{item.repository}#{number}" if numbered else item.repository,
        "type": subject.text("type"),
        "title": one_line(subject.text("title")),
        "reason": item.text("reason"),
        "state": flags(item, "unread"),
        "updated": day(item, "updated_at"),
    }


def profile(item: Record) -> str:
    names = ("login", "name", "email", "company", "location", "html_url")
    return lines(*(f"{name}: {title(item.text(name))}" for name in names if item.get(name)))
