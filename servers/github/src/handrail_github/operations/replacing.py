"""Edit the body of an issue, pull request or comment, and name what a write replaced."""

from collections.abc import Sequence

from handrail_core import DeniedError, InvalidInputError, inert
from handrail_core.last_seen import refuse_cut_content
from handrail_core.output import count
from handrail_core.text.decoding import UTF8, Encoding
from handrail_core.text.editing import Edit, apply_edits
from handrail_core.text.invisible import visible
from handrail_core.text.lines import shorten
from handrail_github.access import Repo
from handrail_github.records import Record

MAX_BODY_CHARS = 4_000
"""The length at which a pull request's body is cut in its overview."""
MAX_COMMENT_CHARS = 2_000
"""The length at which a comment is cut, when it is shown as part of a larger reply."""

_MAX_QUOTED_CHARS = 500
_SAMPLE_CHARS = 80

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
        if not body:
            return body
        refuse_cut_content(body)
        _refuse_start_only(item.text("body"), body)
        return _without_our_escapes(item.text("body"), body)
    if body:
        raise InvalidInputError("give body or edits, not both.")
    if not await _may_quote(repo, item):  # A failed edit quotes the nearest text.
        raise DeniedError("lockdown mode hides this text.", "The user can edit it on GitHub.")
    return apply_whole_edits(item.text("body").encode(), UTF8, edits).decode()


def _refuse_start_only(stored: str, body: str) -> None:
    """Raise if the new body has the stored text up to where a read cuts it, and not the rest."""
    old = "\n".join(visible(stored).splitlines()).strip("\n")
    new = "\n".join(body.splitlines())
    for cut in (MAX_COMMENT_CHARS, MAX_BODY_CHARS):
        # The sample ends a little before the cut, because a writer may drop the broken last line.
        before_cut = old[cut - 2 * _SAMPLE_CHARS : cut - _SAMPLE_CHARS]
        rest = old[cut:].rstrip()
        has_rest = rest[:_SAMPLE_CHARS] in new or rest[-_SAMPLE_CHARS:] in new
        if before_cut in new and not has_rest:
            raise InvalidInputError(
                "the new body stops where a read cuts this text, and would lose its last"
                f" {count(len(rest), 'character')}. Nothing was written.",
                "Send edits, or read all of it with method=get_body or get_comments.",
            )


def _without_our_escapes(stored: str, body: str) -> str:
    """Remove the backslash that a read puts before a stored line that looks like a note."""
    stored_lines = set(stored.splitlines())
    lines = []
    for line in body.splitlines(keepends=True):
        text = line.rstrip("\r\n")
        is_ours = text.startswith("\\[") and text[1:] in stored_lines and text not in stored_lines
        lines.append(line[1:] if is_ours and text.rstrip().endswith(".]") else line)
    return "".join(lines)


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
