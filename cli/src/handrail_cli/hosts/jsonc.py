"""JSON with comments and trailing commas, edited in place so that all else stays as it was."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[{{\[,]\s*,)|,(?=\s*[}}\]])", re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def is_strict(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _plain(text: str) -> str:
    """Strict JSON with everything at the same offset, and so on the same line and column."""
    return text if is_strict(text) else _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _members(plain: str, brace: int) -> Iterator[_Member]:
    def skip(at: int) -> int:
        return found.end() if (found := _SEPARATORS.match(plain, at)) else at

    at = skip(brace + 1)
    while plain[at] != "}":
        name, after_name = _DECODER.raw_decode(plain, at)
        _, end = _DECODER.raw_decode(plain, skip(after_name))
        yield _Member(name, at, skip(after_name), end)
        at = skip(end)


def set_value(text: str, path: Sequence[str], value: Any) -> str:
    """Set what stands at `path` in a valid document, making the objects on the way."""
    if "{" not in (plain := _plain(text)):
        empty = ("\n" if text.strip() and not text.endswith("\n") else "") + "{}\n"
        text, plain = text + empty, plain + empty
    brace, depth = plain.index("{"), 0
    while True:
        members = list(_members(plain, brace))
        # Of two members with one name, a host takes the last.
        found = next((member for member in reversed(members) if member.name == path[depth]), None)
        if not found or depth == len(path) - 1 or plain[found.value_start] != "{":
            break
        brace, depth = found.value_start, depth + 1
    for name in reversed(path[depth + 1 :]):
        value = {name: value}

    step = first[1] if (first := re.search(r'^([ \t]+)"', plain, re.MULTILINE)) else "  "
    line_end = "\r\n" if "\r\n" in text else "\n"
    new_line = line_end + step * (depth + 1)
    written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", new_line)
    if found:
        return text[: found.value_start] + written + text[found.end :]

    # After the last member and any comment on it, and before the brace's own line.
    last = members[-1].end if members else brace + 1
    closing = plain.index("}", last)
    tail = text[last:closing].rstrip()
    comma = "," if members and "," not in _blank(_COMMENT, tail) else ""
    member = f"{new_line}{json.dumps(path[depth], ensure_ascii=False)}: {written}"
    return text[:last] + comma + tail + member + line_end + step * depth + text[closing:]
