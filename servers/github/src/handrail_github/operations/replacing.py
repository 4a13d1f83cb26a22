"""Edit the body of an issue, pull request or comment, and name what a write replaced."""

from collections.abc import Sequence

from handrail_core import DeniedError, InvalidInputError, inert
from handrail_core.last_seen import refuse_cut_content
from handrail_core.output import count
from handrail_core.text.decoding import UTF8, Encoding
from handrail_core.text.editing import Edit, apply_edits
from handrail_core.text.lines import shorten
from handrail_github.access import Repo
from handrail_github.records import Record

_MAX_QUOTED_CHARS = 500

# The fields that hold one value, by the name that a note gives them.
_SINGLE_VALUES = {
    "title": "title",
    "name": "name",
    "milestone": "milestone.title",
    "type": "type.name",
    "base": "base.ref",
    "target": "target_commitish",
    "color": "color",
    "description": "description",
}
# The fields that hold a list, each with the field that names its members.
_LISTS = {"labels": "name", "assignees": "login"}


def apply_whole_edits(data: bytes, encoding: Encoding, edits: Sequence[Edit]) -> bytes:
    """Apply edits, unless the new text of one was copied from a reply that was cut."""
    for edit in edits:
        refuse_cut_content(edit.new_text)
    return apply_edits(data, encoding, edits).data


async def new_body(repo: Repo, item: Record, body: str | None, edits: Sequence[Edit]) -> str | None:
    """Return the body to send: the given one, or the item's own after the edits, or else None.

    Edits work on the stored text, so they keep the line ends and characters that a read leaves out.
    """
    if not edits:
        refuse_cut_content(body or "")
        return body
    if body:
        raise InvalidInputError("give body or edits, not both.")
    if not await _may_quote(repo, item):  # A failed edit quotes the nearest text.
        raise DeniedError("lockdown mode hides this text.", "The user can edit it on GitHub.")
    return apply_whole_edits(item.text("body").encode(), UTF8, edits).decode()


async def describe_replaced(repo: Repo, before: Record, after: Record) -> list[str]:
    """Return a sentence for each thing that an item had before a write, and no longer has."""
    may_quote = await _may_quote(repo, before)
    notes = []
    for field, name_field in _LISTS.items():
        kept = after.texts(field, name_field)
        if removed := [name for name in before.texts(field, name_field) if name not in kept]:
            notes.append(f"Removed {field}: {', '.join(inert(name) for name in removed)}.")

    for name, path in _SINGLE_VALUES.items():
        old = before.text(path)
        if old and old != after.text(path):
            is_hidden = name == "title" and not may_quote
            notes.append("Replaced the title." if is_hidden else f"The {name} was {old!r}.")

    for value in before.children("issue_field_values"):
        if value not in after.children("issue_field_values"):
            old = value.text("single_select_option.name") or value.text("value")
            notes.append(f"The field {value.text('issue_field_name')!r} was {old!r}.")

    kept_lines = set(after.text("body").splitlines())
    lost = [line for line in before.text("body").splitlines() if line and line not in kept_lines]
    if lost:
        text = shorten("\n".join(lost), _MAX_QUOTED_CHARS)
        quoted = f": {text!r}" if may_quote else ""
        notes.append(f"Replaced {count(len(lost), 'line')} of the body{quoted}.")
    return notes


async def _may_quote(repo: Repo, item: Record) -> bool:
    """Return whether lockdown lets an item's text be shown.

    Labels and releases have no `user`, and only people who can push are able to write them.
    """
    return "user" not in item or await repo.trusts_author(item)
