"""Render lists as tables, with one row for each item.

Each `..._row` function returns the cells of one kind of item, keyed by their column names.
"""

from collections.abc import Callable, Sequence
from typing import Any

from handrail_core import table
from handrail_core.output import note
from handrail_core.text.invisible import visible
from handrail_core.text.lines import one_line, shorten
from handrail_github.records import Listing, Record
from handrail_github.render.pages import listing_notes
from handrail_github.render.text import MAX_CELL_CHARS, date_of, first_line, join_lines, short_sha

Row = dict[str, str]

# An object in a cell is shown by the first of these fields that it has.
# fmt: off
_IDENTIFYING_FIELDS = (
    "full_name", "login", "name", "title", "ref", "message", "fragment", "total_count", "html_url",
)
# fmt: on


def render_table(
    listing: Listing, to_row: Callable[[Record], Row], plural: str, fields: Sequence[str] = ()
) -> str:
    """Return the items as a table without empty columns, followed by the listing's notes.

    If `fields` is given, those fields of GitHub's JSON are the columns, and `to_row` is not used.
    """
    if not listing.items:
        return join_lines(f"No {plural}.", listing_notes(listing))
    rows = [_chosen_fields_row(item, fields) if fields else to_row(item) for item in listing.items]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]

    parts = []
    if columns:
        cells = [[row[column] for column in columns] for row in rows]
        parts.append(table(columns, cells))
    if empty_fields := [name for name in fields if name not in columns]:
        parts.append(note(f"Empty, or not in GitHub's list: {', '.join(empty_fields)}."))
    return join_lines(*parts, listing_notes(listing))


def state_of(item: Record) -> str:
    """Return the state of an issue or pull request: `open`, `draft`, `merged`, `closed`, ..."""
    # A single pull request, a list and a search each say "merged" in their own way.
    if item.get("merged") or item.get("merged_at") or item.value("pull_request.merged_at"):
        return "merged"
    state = item.text("state")
    if state == "open":
        return "draft" if item.get("draft") else "open"
    reason = item.text("state_reason")
    return state if reason in ("", "completed") else f"{state} ({reason})"


def custom_field_values(issue: Record) -> list[str]:
    """Return the values of an issue's custom fields, each as `name=value`."""
    values = []
    for field in issue.children("issue_field_values"):
        value = field.text("single_select_option.name") or field.text("value")
        values.append(f"{field.text('issue_field_name')}={value}")
    return values


def issue_row(item: Record) -> Row:
    """Return the cells of an issue or a pull request."""
    return {
        "number": f"#{item.text('number')}",
        "state": state_of(item),
        "title": one_line(item.text("title")),
        "author": item.author,
        "branch": item.text("head.ref"),
        "labels": one_line(",".join(item.texts("labels", "name"))),
        "assignees": ",".join(item.texts("assignees", "login")),
        "comments": item.text("comments") if item.number("comments") else "",
        "updated": date_of(item, "updated_at"),
    }


def issue_with_repo_row(item: Record) -> Row:
    """Like `issue_row`, for a list that spans repositories: the number is `owner/name#1`."""
    return issue_row(item) | {"number": f"{item.repository}#{item.text('number')}"}


def sub_issue_row(item: Record) -> Row:
    """Like `issue_with_repo_row`, with the id that `sub_issue_write` needs."""
    return issue_with_repo_row(item) | {"id": item.text("id")}


def commit_row(item: Record) -> Row:
    """Return the cells of a commit. Only a search result names its repository."""
    return {
        "repo": item.text("repository.full_name"),
        "sha": short_sha(item.text("sha")),
        "date": date_of(item, "commit.author.date"),
        "author": item.text("author.login") or one_line(item.text("commit.author.name")),
        "message": first_line(item.text("commit.message")),
    }


def ref_row(item: Record) -> Row:
    """Return the cells of a branch or a tag."""
    return {
        "name": item.text("name"),
        "sha": short_sha(item.text("commit.sha")),
        "protection": _true_flags(item, "protected"),
    }


def release_row(item: Record) -> Row:
    """Return the cells of a release. Its name is left out if it only repeats the tag."""
    tag = item.text("tag_name")
    name = one_line(item.text("name"))
    return {
        "tag": tag,
        "name": "" if name == tag else name,
        "published": date_of(item, "published_at"),
        "kind": _true_flags(item, "draft", "prerelease"),
    }


def repository_row(item: Record) -> Row:
    """Return the main cells of a repository."""
    return {
        "repo": item.repository,
        "stars": item.text("stargazers_count"),
        "language": item.text("language"),
        "pushed": date_of(item, "pushed_at"),
        "kind": _true_flags(item, "private", "fork", "archived"),
        "description": shorten(one_line(item.text("description")), MAX_CELL_CHARS),
    }


def detailed_repository_row(item: Record) -> Row:
    """Like `repository_row`, with more columns."""
    fields = ("default_branch", "forks_count", "open_issues_count", "topics", "license", "homepage")
    return repository_row(item) | _chosen_fields_row(item, fields)


def code_match_row(item: Record) -> Row:
    """Return the cells of a code search result, with only the lines that contain a match."""
    lines: list[str] = []
    for fragment in item.children("text_matches"):
        matched_words = fragment.texts("matches", "text")
        for line in fragment.text("fragment").splitlines():
            has_match = not matched_words or any(word in line for word in matched_words)
            shown = shorten(line.strip(), MAX_CELL_CHARS)
            if has_match and shown and shown not in lines:
                lines.append(shown)
    return {"repo": item.repository, "path": item.text("path"), "matches": " … ".join(lines)}


def user_row(item: Record) -> Row:
    """Return the cells of an account. Its type is shown only if it is not an ordinary user."""
    account_type = item.text("type")
    return {
        "login": item.text("login"),
        "role": item.text("role_name"),
        "type": "" if account_type == "User" else account_type,
    }


def team_row(item: Record) -> Row:
    """Return the cells of a team."""
    identity = {"org": item.text("organization.login"), "slug": item.text("slug")}
    return identity | definition_row(item)


def definition_row(item: Record) -> Row:
    """Return the cells of something with a name and a description: a label, type or field."""
    return {
        "name": one_line(item.text("name")),
        "color": item.text("color"),
        "type": item.text("data_type"),
        "options": _cell_text(item.get("options")),
        "description": one_line(item.text("description")),
    }


def notification_row(item: Record) -> Row:
    """Return the cells of a notification."""
    subject = item.child("subject")
    where = item.repository
    number = subject.text("url").split("/")[-1]
    if number and subject.text("type") in ("Issue", "PullRequest"):
        where += f"#{number}"
    return {
        "id": item.text("id"),
        "where": where,
        "type": subject.text("type"),
        "title": one_line(subject.text("title")),
        "reason": item.text("reason"),
        "state": _true_flags(item, "unread"),
        "updated": date_of(item, "updated_at"),
    }


def _chosen_fields_row(item: Record, fields: Sequence[str]) -> Row:
    """Return the named fields of GitHub's JSON as cells."""
    row = {}
    for name in fields:
        # GitHub's own server offers these two, although the API's lists do not have them.
        if name == "merged":
            row[name] = _cell_text(state_of(item) == "merged")
        elif name == "field_values":
            row[name] = _cell_text(custom_field_values(item))
        else:
            row[name] = _cell_text(item.value(name))
    return row


def _cell_text(value: Any) -> str:
    """Write any JSON value as the text of one cell."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return ",".join(_cell_text(element) for element in value)
    if isinstance(value, dict):
        for name in _IDENTIFYING_FIELDS:
            if name in value:
                return _cell_text(value[name])
        return ""
    return visible(str(value))


def _true_flags(item: Record, *names: str) -> str:
    """List those of the named fields that are true, as in `private,fork`."""
    return ",".join(name for name in names if item.get(name))
