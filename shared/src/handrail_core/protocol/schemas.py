"""Input schemas in the plain form that every host accepts."""

from typing import Any

Schema = dict[str, Any]

# Defaults that a reader assumes anyway, and that would only cost tokens.
_IMPLIED_DEFAULTS = ("None", "False", "''", "[]", "{}")


def flatten(schema: Schema) -> Schema:
    """Rewrite pydantic's schema with no `$ref`, `anyOf`, `$schema` or titles.

    An optional value is shown as its type, and any other union as its first member. The
    function's own annotation still decides what is accepted.
    """
    return _rewrite(schema, schema.get("$defs", {}))


def _rewrite(node: Schema, definitions: dict[str, Schema]) -> Schema:
    node = dict(node)
    if reference := node.pop("$ref", None):
        name = reference.rpartition("/")[2]
        others = dict(definitions)
        if name not in others:
            raise TypeError(f"{name} contains itself, which no flat schema can describe.")
        return _rewrite(others.pop(name) | node, others)
    if members := node.pop("anyOf", None) or node.pop("oneOf", None):
        first = next(member for member in members if member.get("type") != "null")
        return _rewrite(first | node, definitions)

    for key in ("$defs", "$schema", "title", "discriminator"):
        node.pop(key, None)
    if repr(node.get("default")) in _IMPLIED_DEFAULTS:
        node.pop("default", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.get("type") == "array":
        node["items"] = _rewrite(node.get("items") or node.pop("prefixItems", [{}])[0], definitions)
    if isinstance(node.get("additionalProperties"), dict):
        node["additionalProperties"] = _rewrite(node["additionalProperties"], definitions)
    if "properties" in node:
        fields = node["properties"].items()
        node["properties"] = {name: _rewrite(field, definitions) for name, field in fields}
    return node
