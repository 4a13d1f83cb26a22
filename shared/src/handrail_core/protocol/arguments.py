"""Strict arguments: nothing that the model sends is dropped, and a mistake gets one plain line."""

import json
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from handrail_core.errors import InvalidInputError, suggest
from handrail_core.protocol.schemas import Schema

RESUME = "resume_at"
"""The argument with which a reading tool continues a reply that was cut at the size cap."""

_CONTAINER_TYPES = {"array": list, "object": dict}
_MAX_PROBLEMS = 5
_MAX_NAME_CHARS = 80


def take_resume_offset(arguments: dict[str, Any]) -> int:
    """Remove `resume_at` from a call's arguments and return it, or 0 if it is not there."""
    text = str(arguments.pop(RESUME, None) or 0)
    if not re.fullmatch(r"[0-9]{1,19}", text):
        raise InvalidInputError(f"{RESUME}: should be the number that the cut reply gave.")
    return int(text)


def conform(value: Any, schema: Schema, where: str = "") -> Any:
    """Refuse unknown names at any depth, and undo what hosts do to values on the way.

    Hosts send arrays and objects as JSON strings, and null for an argument that is left out.
    `where` names the value in errors, such as `edits[0]`.
    """
    kind = schema.get("type", "")
    if isinstance(value, bool) and kind in ("integer", "number"):
        raise InvalidInputError(f"{where}: should be a number, not {json.dumps(value)}.")
    if isinstance(value, str) and kind in ("array", "object"):
        value = _parse_container(value, _CONTAINER_TYPES[kind])
    if isinstance(value, list) and kind == "array":
        items = schema["items"]
        return [conform(item, items, f"{where}[{index}]") for index, item in enumerate(value)]
    if isinstance(value, dict) and "properties" in schema:
        return _conform_object(value, schema, prefix=f"{where}." if where else "")
    return value


def _parse_container(text: str, container_type: type) -> Any:
    """Return the list or dictionary that a JSON text holds. Return any other text as it is."""
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, container_type) else text


def _conform_object(value: dict[str, Any], schema: Schema, prefix: str) -> dict[str, Any]:
    """Conform each field of an object, and drop the optional ones that are null."""
    fields = schema["properties"]
    conformed = {}
    for name, item in value.items():
        if name not in fields and not schema.get("additionalProperties"):
            problem = f"unknown argument {prefix + name[:_MAX_NAME_CHARS]!r}; nothing was done."
            raise InvalidInputError(problem, suggest(name, fields))
        if item is not None or name in schema.get("required", ()):
            conformed[name] = conform(item, fields.get(name, {}), prefix + name)
    return conformed


def from_validation_error(error: ValidationError) -> InvalidInputError:
    """Say what is wrong with each argument. Values are not repeated, since they may be secret."""
    details = error.errors(include_url=False, include_input=False)[:_MAX_PROBLEMS]
    return InvalidInputError("; ".join(_describe(detail) for detail in details) + ".")


def _describe(detail: ErrorDetails) -> str:
    """Describe one of pydantic's complaints: `edits[0].old: should be a valid string`."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in detail["loc"]]
    where = "".join(steps).removeprefix(".")
    if detail["type"] == "missing":
        return f"{where}: is required"
    message = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{where}: {message.rstrip('.')}"
