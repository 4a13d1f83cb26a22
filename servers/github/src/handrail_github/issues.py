"""Listing and changing issues."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from handrail_core import InvalidInputError
from handrail_core.errors import suggest
from handrail_core.http.client import Query
from handrail_github.api import FULL_PAGE, if_found, or_note, together
from handrail_github.github import Repo
from handrail_github.records import Listing, Record, given

_MOST_SCANNED = 1_000


class FieldChange(BaseModel):  # noqa: D101  (a docstring would be sent in the schema)
    field_name: str
    value: str | bool | int | float | None = None
    field_option_name: str | None = None
    delete: bool = False


async def list_issues(
    repo: Repo, query: Query, labels: Sequence[str], start: int, size: int
) -> Listing:
    """`size` issues from position `start` of GitHub's list, which holds pull requests too.

    An issue needs any one of `labels`. GitHub would ask for all, so it gets only a lone one.
    """
    wanted = {label.lower() for label in labels}
    query = {**query, "labels": labels[0] if len(labels) == 1 and "," not in labels[0] else None}
    found: list[Record] = []
    at = start
    while at < start + _MOST_SCANNED:
        page, skipped = divmod(at, FULL_PAGE)
        listing = await repo.page("/issues", page + 1, FULL_PAGE, query)
        for position, item in enumerate(listing.items[skipped:], at):
            has = {label.lower() for label in item.names("labels", "name")}
            if item.get("pull_request") is None and (not wanted or wanted & has):
                if len(found) == size:
                    return Listing(found, f'after="{position}"')
                found.append(item)
        if not listing.rest:
            return Listing(found)
        at += FULL_PAGE - skipped
    return Listing(found, f'after="{at}"')


async def with_comments(repo: Repo, number: int) -> tuple[Record, Listing]:
    path = f"/issues/{number}"
    issue, comments = await together(repo.authored(path), repo.screened(f"{path}/comments"))
    return issue, comments


async def logins(repo: Repo, names: Sequence[str]) -> list[str]:
    """GitHub would drop `@alice` or `@me`, and with it whoever was assigned."""
    me = (await repo.api.get("/user", stable=True)).text("login") if "@me" in names else ""
    return [me if name == "@me" else name.strip().removeprefix("@") for name in names]


async def sub_issues(repo: Repo, number: int, page: int, size: int) -> Listing:
    return await _relatives(repo, await repo.page(f"/issues/{number}/sub_issues", page, size))


async def parent(repo: Repo, number: int) -> Listing:
    if found := await if_found(repo.get(f"/issues/{number}/parent")):
        return await _relatives(repo, Listing([found]))
    await repo.get(f"/issues/{number}")  # the 404 could have been for the issue itself
    return Listing([])


async def _relatives(repo: Repo, listing: Listing) -> Listing:
    """They may live in other repositories."""
    return await repo.github.screen(repo.github.admit(listing))


async def closing(
    repo: Repo, state: str | None, reason: str | None, duplicate_of: int | None
) -> dict[str, Any]:
    """The fields for a change of state. GitHub ignores a reason that comes with no state."""
    if duplicate_of is None:
        return given(state=state or (reason and "closed"), state_reason=reason)
    if state == "open" or reason not in (None, "duplicate"):
        raise InvalidInputError("duplicate_of closes an issue, with state_reason=duplicate.")
    original = (await repo.get(f"/issues/{duplicate_of}")).number("id")
    return {"state": "closed", "state_reason": "duplicate", "duplicate_issue_id": original}


async def write_issue(
    repo: Repo, number: int | None, fields: dict[str, Any], custom: Sequence[FieldChange]
) -> tuple[Record, list[str]]:
    """Create an issue or, given its number, update it. Also says what did not take effect."""
    values, removals = await _custom_values(repo, custom)
    notes: list[str] = []
    if number is None:
        later: dict[str, Any] = {
            name: fields.pop(name)
            for name in ("state", "state_reason", "duplicate_issue_id")
            if name in fields
        }
        issue = await repo.write("POST", "/issues", fields, verify="list_issues")
        if later.get("state") == "closed":
            change = _update(repo, issue.number("number"), later)
            issue = await or_note(change, notes, "It was not closed") or issue
    else:
        issue = await (
            _update(repo, number, fields) if fields else repo.authored(f"/issues/{number}")
        )

    path = f"/issues/{issue.number('number')}/issue-field-values"
    if values:
        change = repo.write("POST", path, {"issue_field_values": values}, verify="issue_read")
        await or_note(change, notes, "Its fields were not set")
    for field_id in removals:
        change = repo.write("DELETE", f"{path}/{field_id}", verify="issue_read")
        await or_note(change, notes, "A field was not removed")
    if custom:  # the answer so far has the old values
        reading = repo.get(f"/issues/{issue.number('number')}")
        issue = await or_note(reading, notes, "Its new fields were not read") or issue
    if dropped := _dropped(fields, issue):
        notes.append(
            f"Not applied: {'; '.join(dropped)}. GitHub drops these silently if you lack push"
            " access, or if a user cannot be assigned."
        )
    return issue, notes


async def _update(repo: Repo, number: int, fields: Mapping[str, Any]) -> Record:
    return await repo.write("PATCH", f"/issues/{number}", fields, verify="issue_read")


def _dropped(asked: Mapping[str, Any], issue: Record) -> list[str]:
    dropped = []
    for field, name in (("labels", "name"), ("assignees", "login")):
        if field in asked:
            wanted = {each.lower(): each for each in asked[field]}
            actual = {each.lower(): each for each in issue.names(field, name)}
            if missing := [wanted[each] for each in wanted if each not in actual]:
                dropped.append(f"{field} {', '.join(missing)}")
            elif kept := [actual[each] for each in actual if each not in wanted]:
                dropped.append(f"removing {field} {', '.join(kept)}")
    for field, path in (("milestone", "milestone.number"), ("type", "type.name")):
        if field in asked and str(asked[field] or "").lower() != issue.text(path).lower():
            dropped.append(field)
    return dropped


async def _custom_values(
    repo: Repo, changes: Sequence[FieldChange]
) -> tuple[list[dict[str, Any]], list[int]]:
    """The values to set and the ids to remove. An organization defines its fields."""
    if not changes:
        return [], []
    defined = (await repo.api.unpaged(f"/orgs/{repo.owner}/issue-fields")).items
    by_name = {field.text("name").lower(): field for field in defined}
    values, removals = [], []
    for change in changes:
        if not (field := by_name.get(change.field_name.lower())):
            problem = f"{repo.owner} has no issue field {change.field_name[:80]!r}."
            raise InvalidInputError(problem, suggest(change.field_name, by_name))
        value = change.field_option_name or change.value
        if change.delete:
            removals.append(field.number("id"))
        elif value is None:
            raise InvalidInputError(f"{change.field_name!r} needs a value, an option or delete.")
        else:
            values.append({"field_id": field.number("id"), "value": _typed(value, field)})
    return values, removals


def _typed(value: str | float, field: Record) -> str | float | list[str]:
    match field.text("data_type"):
        case "number":
            try:
                return float(value)
            except ValueError:
                raise InvalidInputError(f"{field.text('name')!r} takes a number.") from None
        case "multi_select":
            return [str(value)]
    return str(value).lower() if isinstance(value, bool) else str(value)
