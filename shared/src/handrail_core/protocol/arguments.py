"""Strict arguments: nothing that the model sends is dropped, and a mistake gets one plain line."""

import json
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from handrail_core.errors import InvalidInputError, suggest
from handrail_core.protocol.schemas import Schema

_CONTAINERS = {"array": list, "object": dict}
_MOST_PROBLEMS = 5
_LONGEST_NAME = 80
_ALIKE = 0.7  # a far guess misleads: whoever sends `include` does not mean `includeIgnored`


def conform(value: Any, schema: Schema, where: str = "") -> Any:
    """Refuse unknown names at any depth, and undo what hosts do to values on the way.

    They send arrays and objects as JSON strings, and null for what they mean to leave out.
    """
    kind = schema.get("type", "")
    if isinstance(value, bool) and kind in ("integer", "number"):
        raise InvalidInputError(f"{where}: should be a number, not {json.dumps(value)}.")
    if isinstance(value, str) and kind in ("array", "object"):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), _CONTAINERS[kind]):
                value = parsed
    if isinstance(value, list) and kind == "array":
        return [conform(item, schema["items"], f"{where}[{at}]") for at, item in enumerate(value)]
    if isinstance(value, dict) and "properties" in schema:
        return _conform_object(value, schema, f"{where}." if where else "")
    return value


def _conform_object(value: dict[str, Any], schema: Schema, prefix: str) -> dict[str, Any]:
    fields = schema["properties"]
    conformed = {}
    for name, item in value.items():
        if name not in fields and not schema.get("additionalProperties"):
            problem = f"unknown argument {prefix + name[:_LONGEST_NAME]!r}; nothing was done."
            raise InvalidInputError(problem, suggest(name, fields))
        if item is not None or name in schema.get("required", ()):
            conformed[name] = conform(item, fields.get(name, {}), prefix + name)
    return conformed


def from_validation_error(error: ValidationError) -> InvalidInputError:
    """Say what is wrong with each argument, without echoing values, which may be secret."""
    problems = []
    for detail in error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]:
        where = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in detail["loc"])
        message = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
        message = "is required" if detail["type"] == "missing" else message
        problems.append(f"{where.removeprefix('.')}: {message.rstrip('.')}")
    return InvalidInputError("; ".join(problems) + ".")
