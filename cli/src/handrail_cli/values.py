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
_WORDS = {"yes": "true", "no": "false", "on": "true", "off": "false", "1": "true", "0": "false"}


def split_pairs(pairs: Iterable[str]) -> list[tuple[str, str]]:
    for pair in pairs:
        if pair.find("=") < 1:
            raise Failure(Exit.USAGE, f"{pair!r} is not key=value. A server's command follows --.")
    return [(key, value) for key, _, value in (pair.partition("=") for pair in pairs)]


def typed_arguments(pairs: Iterable[str], schema: Schema) -> dict[str, Any]:
    """An array is JSON, or its key repeated; an object is JSON; a string is taken as it is."""
    fields = schema.get("properties", {})
    arguments: dict[str, Any] = {}
    for key, text in split_pairs(pairs):
        if key not in fields and "properties" in schema and not schema.get("additionalProperties"):
            raise Failure(Exit.USAGE, f"The tool has no parameter {key!r}. {suggest(key, fields)}")
        value = _typed(key, text, fields.get(key, {}), schema)
        if key in arguments and not (isinstance(value, list) and isinstance(arguments[key], list)):
            raise Failure(Exit.USAGE, f"{key} is given twice.")
        arguments[key] = arguments[key] + value if key in arguments else value
    return arguments


def variants(node: Any, root: Schema, depth: int = 8) -> list[Schema]:
    """What a value may be, through references and unions, each with one type or none."""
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
    options = variants(node, root)
    kinds = [option.get("type") for option in options]
    if "string" in kinds and not ("array" in kinds and text.startswith("[")):
        return text
    word = text.strip().lower()
    try:
        is_flag = "boolean" in kinds and {*kinds} <= {"boolean", "null"}
        value = json.loads(_WORDS.get(word, word) if is_flag else text, parse_constant=int)
    except (ValueError, RecursionError):
        pass
    else:
        if any(kind is None or type(value) in _TYPES.get(kind, ()) for kind in kinds):
            return value
    if None in kinds or "string" in kinds:
        return text
    if "array" in kinds and depth and not text.startswith("["):
        return [_typed(key, text, options[kinds.index("array")].get("items"), root, depth - 1)]
    wanted = " or ".join(str(kind) for kind in kinds if kind != "null")
    raise Failure(Exit.USAGE, f"{key} must be a JSON {wanted}, which {text!r} is not.")
