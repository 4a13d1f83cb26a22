"""Holds the fake's exchanges to GitHub's own OpenAPI description and GraphQL schema.

A request must be valid in full. A reply may leave fields out, as real ones do, but each field that
it has must be described, and be of the described type.
"""

import json
import re
from functools import cached_property

import graphql
import jsonschema
from graphql.execution.values import get_variable_values

# These hold for every operation, so the description leaves them out of most.
GENERAL_STATUSES = {301, 304, 307, 401, 403, 404, 409, 422}
# What the fake answers with, where GraphQL has an interface.
CONCRETE_TYPES = {"Actor": "User", "Node": "DiscussionComment"}


class Description:
    def __init__(self, packages):
        self._packages = packages
        text = (packages / "openapi/generated/api.github.com.json").read_text("utf-8")
        self._rest = json.loads(text)
        self._validators = {}
        # A path with more fixed parts wins: `/pulls/comments/1` is not pull request "comments".
        paths = sorted(self._rest["paths"], key=lambda path: -len(re.sub(r"{.*?}", "", path)))
        rest = r"{(path|ref|tree_sha|basehead|tag|branch)}"
        self._paths = [
            (re.compile(re.sub(r"{\w+}", "[^/]+", re.sub(rest, ".*", path))), path)
            for path in paths
        ]

    def enum(self, schema, field):
        """The values that a field of one of the REST API's objects is described to have."""
        return self._rest["components"]["schemas"][schema]["properties"][field]["enum"]

    def graphql_enum(self, name):
        return [value.lower() for value in self._schema.type_map[name].values]

    @cached_property
    def _schema(self):
        text = (self._packages / "graphql-schema/schema.graphql").read_text("utf-8")
        return graphql.build_schema(text, assume_valid=True)

    def check(self, exchange):
        request, response = exchange.request, None if exchange.injected else exchange.response
        if request.path == "/api/graphql":
            self._check_graphql(json.loads(request.body), response)
            return
        # Where a rename redirects to. It is the same resource, by number.
        path = re.sub(r"^/repositories/\d+", "/repos/o/r", request.path.removeprefix("/api/v3"))
        described = (
            self._rest["paths"][name] for pattern, name in self._paths if pattern.fullmatch(path)
        )
        operation = next(
            filter(None, (each.get(request.method.lower()) for each in described)), None
        )
        assert operation, f"{exchange} is not described"

        parameters = {p["name"]: p for p in map(self._resolve, operation.get("parameters", ()))}
        for name, value in request.query.items():
            assert name in parameters, f"{exchange} takes no {name}"
            allowed = self._resolve(parameters[name]["schema"]).get("enum")
            assert not allowed or value in allowed, f"{exchange}: {name}={value}"
        if request.body or operation.get("requestBody", {}).get("required"):
            self._validate(operation["requestBody"], json.loads(request.body), whole=True)
        if response and response.status not in GENERAL_STATUSES:
            answer = operation["responses"][str(response.status)]
            if response.status < 300 and not isinstance(response.body, bytes):
                self._validate(answer, response.body, whole=False)

    def _validate(self, message, value, *, whole):
        schema = self._resolve(message)["content"]["application/json"]["schema"]
        if id(schema) not in self._validators:
            self._validators[id(schema)] = jsonschema.Draft202012Validator(
                self._plain(schema, whole)
            )
        self._validators[id(schema)].validate(value)

    def _resolve(self, node):
        while "$ref" in node:
            *_, kind, name = node["$ref"].split("/")
            node = self._rest["components"][kind][name]
        return node

    def _plain(self, node, whole):
        """OpenAPI's dialect as JSON Schema, closed to fields that it does not name."""
        node = self._resolve(node)
        kept = ("type", "enum", *(("required",) if whole else ()))
        plain = {key: node[key] for key in kept if key in node}
        if node.get("properties"):
            fields = node["properties"].items()
            plain["properties"] = {name: self._plain(field, whole) for name, field in fields}
            plain["additionalProperties"] = False
        if "items" in node:
            plain["items"] = self._plain(node["items"], whole)
        if parts := node.get("allOf"):
            fields = {
                k: v for p in parts for k, v in self._resolve(p).get("properties", {}).items()
            }
            plain |= self._plain({"properties": fields}, whole)
        if members := node.get("oneOf") or node.get("anyOf"):
            plain["anyOf"] = [self._plain(member, whole) for member in members]
        return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") else plain

    def _check_graphql(self, body, response):
        document = graphql.parse(body["query"])
        assert not graphql.validate(self._schema, document)
        defined = document.definitions[0].variable_definitions
        assert not isinstance(get_variable_values(self._schema, defined, body["variables"]), list)
        if response and (data := response.body.get("data")):
            # Run over the fake's own answer, the document must select exactly that answer.
            result = graphql.execute_sync(
                self._schema,
                document,
                data,
                variable_values=body["variables"],
                type_resolver=lambda _value, _info, interface: CONCRETE_TYPES[interface.name],
            )
            assert (result.errors, result.data) == (None, data), result
