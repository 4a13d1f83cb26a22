"""List, read and change issues."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, WithJsonSchema

from handrail_core import InvalidInputError
from handrail_core.errors import suggest
from handrail_core.http.client import Query
from handrail_github.access import Repo
from handrail_github.async_helpers import none_if_not_found, note_if_failed, run_together
from handrail_github.client.api import MAX_PAGE_SIZE
from handrail_github.records import Listing, Record, without_none

_MAX_SCANNED_PER_CALL = 1_000
_STATE_FIELDS = ("state", "state_reason", "duplicate_issue_id")


# A change to one of an organization's custom issue fields. A docstring would be sent in the schema.
class FieldChange(BaseModel):  # noqa: D101
    field_name: str
    value: Annotated[str | bool | int | float | None, WithJsonSchema({"type": "string"})] = None
    field_option_name: str | None = None
    delete: bool = False


async def list_issues(
    repo: Repo, query: Query, labels: Sequence[str], start: int, size: int
) -> Listing:
    """Return up to `size` issues that have any of `labels`, from position `start` in GitHub's list.

    That list also holds pull requests, so several of its pages may be needed to fill one of ours.
    """
    wanted_labels = {label.lower() for label in labels}
    # GitHub's filter requires all the labels, not any. So it is only used for a single label.
    if len(labels) == 1 and "," not in labels[0]:
        query = {**query, "labels": labels[0]}

    issues: list[Record] = []
    position = start
    while position < start + _MAX_SCANNED_PER_CALL:
        pages_before, items_before = divmod(position, MAX_PAGE_SIZE)
        page = await repo.get_page("/issues", pages_before + 1, MAX_PAGE_SIZE, query)
        for item_position, item in enumerate(page.items[items_before:], start=position):
            if not _is_wanted_issue(item, wanted_labels):
                continue
            if len(issues) == size:
                return Listing(issues, _cursor(item_position))
            issues.append(item)
        if not page.next_arguments:
            return Listing(issues)
        position += MAX_PAGE_SIZE - items_before
    return Listing(issues, _cursor(position))


async def read_with_comments(repo: Repo, number: int) -> tuple[Record, Listing]:
    """Return an issue and all its comments."""
    issue, comments = await run_together(
        repo.get_trusted(f"/issues/{number}"), repo.get_all_trusted(f"/issues/{number}/comments")
    )
    return issue, comments


async def read_sub_issues(repo: Repo, number: int, page: int, size: int) -> Listing:
    """Return one page of an issue's sub-issues."""
    listing = await repo.get_page(f"/issues/{number}/sub_issues", page, size)
    return await _keep_visible(repo, listing)


async def read_parent(repo: Repo, number: int) -> Listing:
    """Return an issue's parent as a list of one, or an empty list if it has none."""
    parent = await none_if_not_found(repo.get(f"/issues/{number}/parent"))
    if parent:
        return await _keep_visible(repo, Listing([parent]))
    await repo.get(f"/issues/{number}")  # This raises if the 404 was for the issue itself.
    return Listing([])


async def resolve_logins(repo: Repo, names: Sequence[str]) -> list[str]:
    """Turn names such as `@alice` and `@me` into plain logins.

    GitHub ignores a name with `@`, and would then leave the issue with no assignee.
    """
    own_login = ""
    if "@me" in names:
        user = await repo.api.get("/user", use_cache=True)
        own_login = user.text("login")
    return [own_login if name == "@me" else name.strip().removeprefix("@") for name in names]


async def state_fields(
    repo: Repo, state: str | None, reason: str | None, duplicate_of: int | None
) -> dict[str, Any]:
    """Return the request fields that open or close an issue. They are empty if nothing is asked."""
    if duplicate_of is not None:
        if state == "open" or reason not in (None, "duplicate"):
            raise InvalidInputError("duplicate_of closes an issue, with state_reason=duplicate.")
        original = await repo.get(f"/issues/{duplicate_of}")
        return {
            "state": "closed",
            "state_reason": "duplicate",
            "duplicate_issue_id": original.number("id"),
        }
    if reason and not state:  # GitHub ignores a reason that comes without a state.
        state = "closed"
    return without_none(state=state, state_reason=reason)


async def write_issue(
    repo: Repo, number: int | None, fields: dict[str, Any], field_changes: Sequence[FieldChange]
) -> tuple[Record, list[str]]:
    """Create an issue, or update it if `number` is given.

    Return the issue as it now is, and notes about anything that did not take effect.
    """
    new_values, removed_ids = await _resolve_field_changes(repo, field_changes)
    notes: list[str] = []
    if number is None:
        issue = await _create(repo, fields, notes)
    elif fields:
        issue = await _update(repo, number, fields)
    else:
        issue = await repo.get_trusted(f"/issues/{number}")

    issue_path = f"/issues/{issue.number('number')}"
    values_path = f"{issue_path}/issue-field-values"
    if new_values:
        body = {"issue_field_values": new_values}
        request = repo.write("POST", values_path, body, check_with="issue_read")
        await note_if_failed(request, notes, "Its fields were not set")
    for field_id in removed_ids:
        request = repo.write("DELETE", f"{values_path}/{field_id}", check_with="issue_read")
        await note_if_failed(request, notes, "A field was not removed")
    if field_changes:  # The copy that we have still shows the old values.
        reread = await note_if_failed(repo.get(issue_path), notes, "Its new fields were not read")
        issue = reread or issue

    if ignored := _ignored_changes(fields, issue):
        notes.append(
            f"Not applied: {'; '.join(ignored)}. GitHub drops these silently if you lack push"
            " access, or if a user cannot be assigned."
        )
    return issue, notes


async def add_reaction(repo: Repo, subject_path: str, reaction: str) -> None:
    """React to the issue, pull request or comment at `subject_path`. This is safe to repeat."""
    body = {"content": reaction}
    await repo.write("POST", f"{subject_path}/reactions", body, check_with="its page")


def _is_wanted_issue(item: Record, wanted_labels: set[str]) -> bool:
    """Return whether the item is an issue, not a pull request, and has a wanted label if any."""
    if item.get("pull_request") is not None:
        return False
    if not wanted_labels:
        return True
    return any(label.lower() in wanted_labels for label in item.texts("labels", "name"))


def _cursor(position: int) -> dict[str, object]:
    """Return the argument that continues a list. It is quoted because `after` is a string."""
    return {"after": f'"{position}"'}


async def _keep_visible(repo: Repo, listing: Listing) -> Listing:
    """Apply the guards to parents or sub-issues, which can be in other repositories."""
    return await repo.github.keep_trusted(repo.github.keep_allowed(listing))


async def _create(repo: Repo, fields: Mapping[str, Any], notes: list[str]) -> Record:
    """Create an issue. GitHub only creates open ones, so a closed state takes a second request."""
    state = {name: value for name, value in fields.items() if name in _STATE_FIELDS}
    others = {name: value for name, value in fields.items() if name not in _STATE_FIELDS}
    issue = await repo.write("POST", "/issues", others, check_with="list_issues")
    if state.get("state") != "closed":
        return issue
    closing = _update(repo, issue.number("number"), state)
    return await note_if_failed(closing, notes, "It was not closed") or issue


async def _update(repo: Repo, number: int, fields: Mapping[str, Any]) -> Record:
    """Change the given fields of an issue."""
    return await repo.write("PATCH", f"/issues/{number}", fields, check_with="issue_read")


def _ignored_changes(requested: Mapping[str, Any], issue: Record) -> list[str]:
    """Compare the request with the resulting issue, and describe what GitHub did not apply."""
    ignored = []
    for field, name_key in (("labels", "name"), ("assignees", "login")):
        if field not in requested:
            continue
        actual = issue.texts(field, name_key)
        if not_added := _names_not_in(requested[field], actual):
            ignored.append(f"{field} {', '.join(not_added)}")
        elif not_removed := _names_not_in(actual, requested[field]):
            ignored.append(f"removing {field} {', '.join(not_removed)}")
    for field, path in (("milestone", "milestone.number"), ("type", "type.name")):
        if field in requested and str(requested[field] or "").lower() != issue.text(path).lower():
            ignored.append(field)
    return ignored


def _names_not_in(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return each of `names` that is not among `others`, once. Case is ignored."""
    lower_others = {other.lower() for other in others}
    unique = {name.lower(): name for name in names}
    return [name for lower, name in unique.items() if lower not in lower_others]


async def _resolve_field_changes(
    repo: Repo, changes: Sequence[FieldChange]
) -> tuple[list[dict[str, Any]], list[int]]:
    """Look the custom fields up by name. Return the values to set, and the field ids to remove."""
    if not changes:
        return [], []
    definitions = await repo.api.get_list(f"/orgs/{repo.owner}/issue-fields")
    field_by_name = {field.text("name").lower(): field for field in definitions.items}
    new_values = []
    removed_ids = []
    for change in changes:
        field = field_by_name.get(change.field_name.lower())
        if field is None:
            raise InvalidInputError(
                f"{repo.owner} has no issue field {change.field_name[:80]!r}.",
                suggest(change.field_name, field_by_name),
            )
        value = change.field_option_name or change.value
        if change.delete:
            removed_ids.append(field.number("id"))
        elif value is None:
            raise InvalidInputError(f"{change.field_name!r} needs a value, an option or delete.")
        else:
            new_values.append({"field_id": field.number("id"), "value": _convert(value, field)})
    return new_values, removed_ids


def _convert(value: str | float, field: Record) -> str | float | list[str]:
    """Convert a value to the type that a custom field takes."""
    data_type = field.text("data_type")
    if data_type == "number":
        try:
            return float(value)
        except ValueError:
            raise InvalidInputError(f"{field.text('name')!r} takes a number.") from None
    if data_type == "multi_select":
        return [str(value)]
    return str(value).lower() if isinstance(value, bool) else str(value)
