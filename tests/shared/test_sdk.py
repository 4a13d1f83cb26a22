"""These fail when a private name of the SDK moves, or the quick import leaks."""

import subprocess
import sys

from mcp.server import Server

from handrail_core.sdk import MCPServer, drop_tracing, lowlevel_server, registered_tool


def test_the_private_names_stand():
    server = MCPServer("s", log_level=None)
    server.add_tool(lambda: "", name="tool")
    assert isinstance(lowlevel_server(server), Server)
    assert registered_tool(server, "tool").parameters["type"] == "object"
    steps = len(server.middleware)
    drop_tracing(server)
    assert len(server.middleware) == steps - 1


def test_only_the_sdks_models_are_deferred():
    script = """
import gc, handrail_core.cli, mcp.types, pydantic
class Own(pydantic.BaseModel):
    name: str
assert Own.__pydantic_complete__ and gc.isenabled()
assert "defer_build" not in pydantic.BaseModel.model_config
assert mcp.types.ListRootsResult.model_config["defer_build"]
assert mcp.types.ListRootsResult(roots=[{"uri": "file:///a"}]).model_dump_json()
assert pydantic.TypeAdapter(int | Own).pydantic_complete
assert not mcp.types.server_result_adapter.pydantic_complete
assert mcp.types.server_result_adapter.validate_python({"tools": []}).tools == []
"""
    subprocess.run([sys.executable, "-c", script], check=True)
