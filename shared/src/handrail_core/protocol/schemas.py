"""Input schemas in the flat form that every host accepts."""

from typing import Any

Schema = dict[str, Any]

_UNNEEDED_KEYS = ("$defs", "$schema", "title", "discriminator")


def flatten(schema: Schema, name: str = "") -> Schema:
    """Rewrite pydantic's schema so that it has no `$ref`, `anyOf`, `$schema` or titles.

    An optional value is shown as its own type. `name` is the tool's, for errors.

    Raises:
        TypeError: A model contains itself, or a union has members that one type cannot describe.
    """
    return _flatten(schema, schema.get("$defs", {}), name)


def _flatten(node: Schema, definitions: dict[str, Schema], where: str) -> Schema:
    """Flatten one node of a schema, and all that is below it."""
    node = dict(node)
    if reference := node.pop("$ref", None):
        name = reference.rpartition("/")[2]
        # A definition is removed while it is being expanded, so a second use of it is a circle.
        remaining = dict(definitions)
        if name not in remaining:
            raise TypeError(f"{name} contains itself, which no flat schema can describe.")
        definition = remaining.pop(name)
        return _flatten(definition | node, remaining, where)

    members = node.pop("anyOf", None) or node.pop("oneOf", None)
    if members:
        flat_members = [_flatten(member, definitions, where) for member in members]
        return _without_noise(_merge_union(flat_members, where) | node)

    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.get("type") == "array":
        node["items"] = _flatten(_item_schema(node), definitions, where)
    if isinstance(node.get("additionalProperties"), dict):
        node["additionalProperties"] = _flatten(node["additionalProperties"], definitions, where)
    if "properties" in node:
        node["properties"] = {
            name: _flatten(field, definitions, f"{where}.{name}")
            for name, field in node["properties"].items()
        }
    return _without_noise(node)


def _item_schema(array: Schema) -> Schema:
    """Return the schema of an array's items. A tuple's items are treated as a union."""
    if tuple_items := array.pop("prefixItems", None):
        return {"anyOf": tuple_items}
    items: Schema = array.get("items", {})
    return items


def _without_noise(node: Schema) -> Schema:
    """Drop what would only cost tokens: titles, and defaults that a reader assumes anyway."""
    node = {key: value for key, value in node.items() if key not in _UNNEEDED_KEYS}
    if not node.get("default"):  # none, false, zero or empty
        node.pop("default", None)
    return node


def _merge_union(members: list[Schema], where: str) -> Schema:
    """Return the one schema that describes every member of a union, other than null."""
    members = [member for member in members if member.get("type") != "null"]
    first = members[0]
    types = {member.get("type") for member in members}
    if all(member == first for member in members):
        return first
    if len(types) == 1 and all("enum" in member for member in members):
        return first | {"enum": [value for member in members for value in member["enum"]]}
    if types == {"integer", "number"}:
        return {"type": "number"}
    if types == {"string"} and {"type": "string"} in members:
        return {"type": "string"}
    raise TypeError(
        f"{where} is a union that a flat schema cannot describe, so a model would be told of only"
        " part of it. Use one type, or say what to show with pydantic's WithJsonSchema."
    )
