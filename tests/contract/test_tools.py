"""What every server's tools must look like to a host."""

import json
import re
import subprocess

import jsonschema
import pytest

from scripts.generate import generated_files
from tests.support.processes import HANDSHAKE_REVISIONS, MODERN_REVISION, on_pipes
from tests.support.servers import assert_answers, text_in

# Bytes of compact JSON. A token is a little over four; benchmarks/ counts the tokens themselves.
BUDGETS = {"browser": 10_500, "filesystem": 9_700, "github": 27_000, "postgres": 4_400}
DEFAULT_BUDGET = 5_000
WRITES = re.compile(r"write|edit|create|update|delete|move|copy|push|merge|undo|add_|click|type")


@pytest.fixture(scope="module")
def wire(each_server):
    with on_pipes(each_server.command, env=each_server.launch.env) as wire:
        yield wire


@pytest.fixture(scope="module")
def tools(wire):
    return wire.ask("tools/list")["result"]["tools"]


def schemas_within(schema):
    yield schema
    inner = [
        *schema.get("properties", {}).values(),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]
    for child in inner:
        if isinstance(child, dict):
            yield from schemas_within(child)


def test_schemas_are_portable(each_server, tools):
    for tool in tools:
        assert re.fullmatch(r"[a-z][a-z_]*", tool["name"])
        assert len(each_server.name + tool["name"]) <= 60  # Cursor's limit
        assert tool["description"]
        assert "\n " not in tool["description"]
        assert "outputSchema" not in tool
        assert tool["inputSchema"]["type"] == "object"
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        for schema in schemas_within(tool["inputSchema"]):
            assert not {"$ref", "$defs", "$schema", "anyOf", "oneOf", "allOf"} & set(schema)
            assert isinstance(schema.get("type"), str), (tool["name"], schema)
            assert schema["type"] != "array" or "items" in schema


def test_annotations_are_true(each_server, tools):
    reading = [tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]]
    assert not [name for name in reading if WRITES.search(name)]
    usage = subprocess.check_output([each_server.command[0], "--help"], text=True)
    if len(reading) == len(tools):
        assert "--read-only" not in usage
        return
    with on_pipes([*each_server.command, "--read-only"], env=each_server.launch.env) as wire:
        assert [tool["name"] for tool in wire.ask("tools/list")["result"]["tools"]] == reading
        for name in {tool["name"] for tool in tools} - set(reading):
            assert "--read-only" in wire.ask("tools/call", name=name)["error"]["message"]


def test_the_tool_list_is_within_its_budget(each_server, tools):
    size = len(json.dumps(tools, separators=(",", ":")))
    assert size <= BUDGETS.get(each_server.name, DEFAULT_BUDGET)


def test_snapshots_and_tables_match_the_code(each_server, tools):
    for path, text in generated_files(each_server.name, tools).items():
        assert path.read_text("utf-8") == text, "Run `uv run python -m scripts.generate`."


def test_bad_arguments_get_a_plain_refusal(wire, tools):
    for tool in tools:
        fields = tool["inputSchema"]["properties"]
        attempts = [{"no_such_argument": 1}, *({name: [{"x": [[1]]}]} for name in fields)]
        if tool["inputSchema"].get("required"):
            attempts.append({})
        for arguments in attempts:
            result = wire.call(tool["name"], **arguments)
            assert result["isError"], (tool["name"], arguments)
            assert text_in(result).startswith("Invalid input: "), (tool["name"], arguments)
            assert "pydantic" not in text_in(result)


@pytest.mark.parametrize("revision", [HANDSHAKE_REVISIONS[0], MODERN_REVISION])
def test_the_oldest_and_the_newest_revision_are_served(each_server, tools, revision):
    with on_pipes(each_server.command, revision, each_server.launch.env) as wire:
        listed = wire.ask("tools/list")["result"]["tools"]
        assert [tool["inputSchema"] for tool in listed] == [tool["inputSchema"] for tool in tools]
        assert_answers(wire, each_server.launch)
