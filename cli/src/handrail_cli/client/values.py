"""`key=value` arguments, typed by a tool's schema."""

import json
from collections.abc import Iterable
from typing import Any

from handrail_cli.terminal import Exit, Failure
from handrail_core.errors import suggest
from handrail_core.protocol.schemas import Schema

_TYPES = {
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_FLAG_WORDS = {
    "yes": "true",
    "no": "false",
    "on": "true",
    "off": "false",
    "1": "true",
    "0": "false",
}


def split_headers(lines: Iterable[str]) -> dict[str, str]:
    """Return the headers that are each written as `Name: value`."""
    headers = {}
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon:
            raise Failure(Exit.USAGE, "Write --header as 'Name: value'.")
        headers[name.strip()] = value.strip()
    return headers


def split_pairs(pairs: Iterable[str]) -> list[tuple[str, str]]:
    """Split each `key=value` word into its key and its value."""
    split = []
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise Failure(Exit.USAGE, f"{pair!r} is not key=value. A server's command follows --.")
        split.append((key, value))
    return split


def typed_arguments(pairs: Iterable[str], schema: Schema) -> dict[str, Any]:
    """Turn `key=value` words into arguments with the types that a tool's schema asks for.

    An array is written as JSON or by repeating its key. An object is JSON. A string stays as it is.
    """
    fields = schema.get("properties", {})
    arguments: dict[str, Any] = {}
    for key, text in split_pairs(pairs):
        if key not in fields and "properties" in schema and not schema.get("additionalProperties"):
            raise Failure(Exit.USAGE, f"The tool has no parameter {key!r}. {suggest(key, fields)}")
        value = _typed(key, text, fields.get(key, {}), schema)
        if key not in arguments:
            arguments[key] = value
        elif isinstance(value, list) and isinstance(arguments[key], list):
            arguments[key] += value
        else:
            raise Failure(Exit.USAGE, f"{key} is given twice.")
    return arguments


def variants(node: Any, root: Schema, depth: int = 8) -> list[Schema]:
    """Return the plain schemas that a value may fit, by following references and unions.

    Each has one type or none. `depth` stops a schema that contains itself.
    """
    if not isinstance(node, dict) or not depth:
        return [{}]
    if reference := node.get("$ref"):
        target: Any = root
        for name in reference.split("/")[1:]:
            target = target.get(name) if isinstance(target, dict) else None
        return variants(target, root, depth - 1)
    if members := node.get("anyOf") or node.get("oneOf") or node.get("allOf"):
        return [variant for member in members for variant in variants(member, root, depth - 1)]
    if isinstance(kinds := node.get("type"), list):
        return [node | {"type": kind} for kind in kinds]
    return [node]


def _typed(key: str, text: str, node: Any, root: Schema, depth: int = 4) -> Any:
    """Convert one typed text to a type that the schema `node` allows."""
    options = variants(node, root)
    kinds = [option.get("type") for option in options]
    if "string" in kinds and not ("array" in kinds and text.startswith("[")):
        return text
    word = text.strip().lower()
    is_flag = "boolean" in kinds and set(kinds) <= {"boolean", "null"}
    as_json = _FLAG_WORDS.get(word, word) if is_flag else text
    try:
        value = json.loads(as_json, parse_constant=int)  # `int` makes NaN a ValueError
    except (ValueError, RecursionError):
        pass
    else:
        if any(kind is None or type(value) in _TYPES.get(kind, ()) for kind in kinds):
            return value
    if None in kinds or "string" in kinds:
        return text
    if "array" in kinds and depth and not text.startswith("["):
        array = options[kinds.index("array")]
        return [_typed(key, text, array.get("items"), root, depth - 1)]
    wanted = " or ".join(str(kind) for kind in kinds if kind != "null")
    raise Failure(Exit.USAGE, f"{key} must be a JSON {wanted}, which {text!r} is not.")
