"""Create and change issues, and report what GitHub replaced or dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, WithJsonSchema

from handrail_core import InvalidInputError, path_segment
from handrail_core.errors import suggest
from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed
from handrail_github.operations.replacing import describe_replaced
from handrail_github.records import Record, without_none

_CHECK_WITH = "issue_read"
_STATE_FIELDS = ("state", "state_reason", "duplicate_issue_id")


# A change to one of an organization's custom issue fields. A docstring would be sent in the schema.
class FieldChange(BaseModel):  # noqa: D101
    field_name: str
    value: Annotated[str | bool | int | float | None, WithJsonSchema({"type": "string"})] = None
    field_option_name: str | None = None
    delete: bool = False


@dataclass
class IssueChange:
    """What to do to an issue."""

    fields: dict[str, Any]
    """GitHub's own fields, each of which replaces the value that the issue has."""
    added: Mapping[str, Sequence[str]]
    """The names to add to the issue's `labels` and to its `assignees`."""
    removed: Mapping[str, Sequence[str]]
    custom_fields: Sequence[FieldChange]

    @property
    def is_empty(self) -> bool:
        """Whether nothing is asked for."""
        return not any(
            (self.fields, self.custom_fields, *self.added.values(), *self.removed.values())
        )


class _Request(NamedTuple):
    """A write under an issue's own path, and the words that report its failure."""

    method: str
    path: str
    body: object
    failure: str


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


async def find_milestone(repo: Repo, given: int | str) -> int | None:
    """Return the number of the milestone with this title or number, or None for `none`."""
    if isinstance(given, int):
        return given
    milestones = await repo.get_all("/milestones", {"state": "all"})
    numbers = {each.text("title").lower(): each.number("number") for each in milestones.items}
    title = given.strip().lower()
    if title in numbers:
        return numbers[title]
    if title == "none":
        return None
    if title.isdecimal() and int(title) in numbers.values():
        return int(title)
    titles = [each.text("title") for each in milestones.items]
    raise InvalidInputError(f"there is no milestone {given[:80]!r}.", suggest(given, titles))


async def write_issue(
    repo: Repo, before: Record | None, change: IssueChange
) -> tuple[Record, list[str]]:
    """Update the issue `before`, or create one if that is None.

    Return the issue as it now is, and notes about what was replaced or did not take effect.
    """
    requests = _list_requests(before or Record(), change)
    requests += await _custom_field_requests(repo, change.custom_fields)
    notes: list[str] = []
    if before is None:
        issue = await _create(repo, change.fields, notes)
    elif change.fields:
        issue = await _update(repo, before.number("number"), change.fields)
    else:
        issue = before

    issue_path = f"/issues/{issue.number('number')}"
    notes += await _send_in_turn(repo, issue_path, requests, has_written=issue is not before)
    if requests:  # The copy that we have still shows the old values.
        reread = await note_if_failed(repo.get(issue_path), notes, "Its new state was not read")
        if reread is None:
            return issue, notes
        issue = reread

    if before:
        if not change.custom_fields:  # The answer to an update need not repeat them.
            before = Record(before, issue_field_values=[])
        notes += await describe_replaced(repo, before, issue)
    if ignored := _ignored_changes(change, issue):
        notes.append(
            f"Not applied: {'; '.join(ignored)}. GitHub drops these silently if you lack push"
            " access, or if a user cannot be assigned."
        )
    return issue, notes


async def _send_in_turn(
    repo: Repo, issue_path: str, requests: list[_Request], *, has_written: bool
) -> list[str]:
    """Send the requests. Once a write was made, a failure is only a note, so as not to hide it."""
    notes: list[str] = []
    for method, path, body, failure in requests:
        write = repo.write(method, issue_path + path, body, check_with=_CHECK_WITH)
        if has_written:
            await note_if_failed(write, notes, failure)
        else:
            await write
            has_written = True
    return notes


def _list_requests(issue: Record, change: IssueChange) -> list[_Request]:
    """Return the requests that add and remove labels and assignees.

    Unlike a whole new list, these cannot undo what someone else changes at the same moment.
    """
    requests = [
        _Request("POST", f"/{kind}", {kind: names}, f"The {kind} were not added")
        for kind, names in change.added.items()
        if names
    ]
    if logins := change.removed["assignees"]:
        requests.append(
            _Request("DELETE", "/assignees", {"assignees": logins}, "None was unassigned")
        )
    unwanted = [name.lower() for name in change.removed["labels"]]
    for name in change.fields.get("labels", issue.texts("labels", "name")):
        if name.lower() in unwanted:  # GitHub answers 404 for a label that the issue lacks.
            path = f"/labels/{path_segment(name)}"
            requests.append(_Request("DELETE", path, None, "A label was not removed"))
    return requests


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
    return await repo.write("PATCH", f"/issues/{number}", fields, check_with=_CHECK_WITH)


def _ignored_changes(change: IssueChange, issue: Record) -> list[str]:
    """Compare the request with the resulting issue, and describe what GitHub did not apply."""
    ignored = []
    for kind, name_key in (("labels", "name"), ("assignees", "login")):
        actual = issue.texts(kind, name_key)
        wanted = [*change.fields.get(kind, actual), *change.added[kind]]
        wanted = _names_not_in(wanted, change.removed[kind])
        if not_added := _names_not_in(wanted, actual):
            ignored.append(f"{kind} {', '.join(not_added)}")
        if not_removed := _names_not_in(actual, wanted):
            ignored.append(f"removing {kind} {', '.join(not_removed)}")

    fields = change.fields
    for name, path in (("milestone", "milestone.number"), ("type", "type.name")):
        if name in fields and str(fields[name] or "").lower() != issue.text(path).lower():
            ignored.append(name)
    return ignored


def _names_not_in(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return each of `names` that is not among `others`, once. Case is ignored."""
    lower_others = {other.lower() for other in others}
    unique = {name.lower(): name for name in names}
    return [name for lower, name in unique.items() if lower not in lower_others]


async def _custom_field_requests(repo: Repo, changes: Sequence[FieldChange]) -> list[_Request]:
    """Look the custom fields up by name, and return the requests that set and remove them."""
    if not changes:
        return []
    definitions = await repo.api.get_list(f"/orgs/{repo.owner}/issue-fields")
    field_by_name = {field.text("name").lower(): field for field in definitions.items}
    new_values = []
    requests = []
    for change in changes:
        field = field_by_name.get(change.field_name.lower())
        if field is None:
            raise InvalidInputError(
                f"{repo.owner} has no issue field {change.field_name[:80]!r}.",
                suggest(change.field_name, field_by_name),
            )
        value = change.field_option_name or change.value
        if change.delete:
            path = f"/issue-field-values/{field.number('id')}"
            requests.append(_Request("DELETE", path, None, "A field was not removed"))
        elif value is None:
            raise InvalidInputError(f"{change.field_name!r} needs a value, an option or delete.")
        else:
            new_values.append({"field_id": field.number("id"), "value": _convert(value, field)})
    if new_values:
        body = {"issue_field_values": new_values}
        requests.append(_Request("POST", "/issue-field-values", body, "Its fields were not set"))
    return requests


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
