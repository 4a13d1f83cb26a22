"""Puts a model API's streamed reply together, as it would have come unstreamed."""

import json
import re
from contextlib import suppress
from typing import Any

_DATA = re.compile(rb"^data: ?(.*?)\r?$", re.MULTILINE)
# Each piece may repeat these in full. Other strings arrive a part at a time.
_NOT_STREAMED = ("role", "id", "type", "name", "finish_reason")


def assemble(stream: bytes) -> Any:
    """Return the whole reply that an event stream carries, or its events if the API is unknown."""
    events = []
    for data in _DATA.findall(stream):
        with suppress(ValueError):  # `[DONE]`, or a last line that was cut
            events.append(json.loads(data))
    match events:
        case [*_, {"response": whole}]:  # the Responses API ends with all of it
            return whole
        case [{"choices": list()}, *_]:
            with suppress(TypeError, AttributeError):
                return _completion(events)
    return {"events": events}


def _completion(chunks: list[dict[str, Any]]) -> dict[str, Any]:
    """Join the chunks of a streamed chat completion."""
    whole: dict[str, Any] = {}
    choices: list[dict[str, Any]] = []
    for chunk in chunks:
        whole |= {key: value for key, value in chunk.items() if value is not None}
        _merge_by_index(choices, chunk.get("choices") or [])
    for choice in choices:
        if "delta" in choice:
            choice["message"] = choice.pop("delta")
    return whole | {"choices": choices}


def _merge_by_index(items: list[dict[str, Any]], pieces: list[dict[str, Any]]) -> None:
    """Merge each piece into the item that has its index, or start a new item."""
    for piece in pieces:
        # Some APIs number nothing, or everything 0: there a new id begins a new item.
        same = (
            item
            for item in reversed(items)
            if item.get("index") == piece.get("index")
            and (not piece.get("id") or item.get("id") in (None, "", piece["id"]))
        )
        item = next(same, None)
        if item is None:
            item = {}
            items.append(item)
        _merge(item, piece)


def _merge(whole: dict[str, Any], piece: dict[str, Any]) -> None:
    """Add one piece to `whole`, in place: strings and lists grow, and objects are merged."""
    for key, value in piece.items():
        known = whole.get(key)
        if isinstance(value, dict):
            whole[key] = known or {}
            _merge(whole[key], value)
        elif isinstance(value, list):
            whole[key] = known or []
            if key == "tool_calls":
                _merge_by_index(whole[key], value)
            else:
                whole[key] += value
        elif isinstance(value, str) and isinstance(known, str):
            whole[key] = (known or value) if key in _NOT_STREAMED else known + value
        elif value is not None:
            whole[key] = value
