"""JSON with comments and trailing commas, edited in place so that all else stays as it was."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# In both of these, group 1 is text that must be kept, such as a string that holds `//`.
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[{{\[,]\s*,)|,(?=\s*[}}\]])", re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """One `"name": value` pair of an object, with its offsets in the text."""

    name: str
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. An empty text is an empty object."""
    with suppress(ValueError):
        return json.loads(text)
    strict = _as_strict(text)
    return json.loads(strict) if strict.strip() else {}


def is_strict(text: str) -> bool:
    """Return whether a text is standard JSON."""
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Replace what a pattern matches with spaces, keeping line ends and its group 1."""
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _as_strict(text: str) -> str:
    """Return strict JSON in which everything is at the same offset as in `text`."""
    if is_strict(text):
        return text
    return _blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text))


def _members(strict: str, brace: int) -> list[_Member]:
    """Return the members of the object that opens at the offset `brace`."""
    members = []
    position = _skip_separators(strict, brace + 1)
    while strict[position] != "}":
        name, after_name = _DECODER.raw_decode(strict, position)
        value_start = _skip_separators(strict, after_name)
        _, end = _DECODER.raw_decode(strict, value_start)
        members.append(_Member(name, position, value_start, end))
        position = _skip_separators(strict, end)
    return members


def _skip_separators(strict: str, position: int) -> int:
    found = _SEPARATORS.match(strict, position)
    return found.end() if found else position


def _member_named(members: list[_Member], name: str) -> _Member | None:
    """Return the member with this name. Of two, a host takes the last."""
    return next((member for member in reversed(members) if member.name == name), None)


def _deepest_object(strict: str, path: Sequence[str]) -> tuple[int, int]:
    """Follow `path` through the objects that exist. Return the last one's offset and depth."""
    brace = strict.index("{")
    for depth, name in enumerate(path[:-1]):
        member = _member_named(_members(strict, brace), name)
        if member is None or strict[member.value_start] != "{":
            return brace, depth
        brace = member.value_start
    return brace, len(path) - 1


def set_value(text: str, path: Sequence[str], value: Any) -> str:
    """Return a valid document with the value at `path` set, creating the objects on the way."""
    if "{" not in _as_strict(text):  # the file is empty, or has only comments
        if text.strip() and not text.endswith("\n"):
            text += "\n"
        text += "{}\n"
    strict = _as_strict(text)
    brace, depth = _deepest_object(strict, path)
    for name in reversed(path[depth + 1 :]):
        value = {name: value}

    first_indented = re.search(r'^([ \t]+)"', strict, re.MULTILINE)
    indent = first_indented[1] if first_indented else "  "
    line_end = "\r\n" if "\r\n" in text else "\n"
    new_line = line_end + indent * (depth + 1)
    written = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", new_line)

    members = _members(strict, brace)
    if existing := _member_named(members, path[depth]):
        return text[: existing.value_start] + written + text[existing.end :]

    # A new member goes after the last one and any comment on it, and before the closing brace.
    last_end = members[-1].end if members else brace + 1
    closing = strict.index("}", last_end)
    comments = text[last_end:closing].rstrip()
    comma = "," if members and "," not in _blank_out(_COMMENT, comments) else ""
    member = f"{new_line}{json.dumps(path[depth], ensure_ascii=False)}: {written}"
    return text[:last_end] + comma + comments + member + line_end + indent * depth + text[closing:]


def remove_value(text: str, path: Sequence[str]) -> str:
    """Return a valid document without the member at `path`. Comments outside that member stay."""
    strict = _as_strict(text)
    brace, depth = _deepest_object(strict, path)
    members = _members(strict, brace)
    member = _member_named(members, path[-1])
    if member is None or depth < len(path) - 1:
        return text

    # The member takes its own comma with it. If it has none, it takes the one before it.
    without_comments = _blank_out(_COMMENT, text)
    position = members.index(member)
    has_comma = without_comments[member.end :].lstrip().startswith(",")
    if has_comma:
        comma = without_comments.index(",", member.end)
        text = text[:comma] + text[comma + 1 :]
    before, after = text[: member.start], text[member.end :]
    if after.lstrip(" \t").startswith(("\r", "\n")):  # it had its lines to itself
        before = before.rstrip(" \t").removesuffix("\n").removesuffix("\r")
    if position and not has_comma:
        comma = without_comments.index(",", members[position - 1].end)
        before = before[:comma] + before[comma + 1 :]
    # A name that is written twice would otherwise come back with its earlier value.
    return remove_value(before + after, path)
