"""These fail when a private name of the SDK moves, or the start-up tuning leaks."""

import subprocess
import sys

from mcp.server import MCPServer, Server

from handrail_core.protocol.sdk import lowlevel_server, registered_tool


def test_the_private_names_stand():
    server = MCPServer("s", log_level=None)
    server.add_tool(lambda: "", name="tool")
    assert isinstance(lowlevel_server(server), Server)
    assert registered_tool(server, "tool").parameters["type"] == "object"


def test_quick_imports_defer_only_the_models_that_they_load():
    script = """
import gc, pydantic
from handrail_core.startup import quick_imports
with quick_imports():
    import handrail_core.cli, mcp.types
class Own(pydantic.BaseModel):
    name: str
assert Own.__pydantic_complete__ and gc.isenabled()
assert "defer_build" not in pydantic.BaseModel.model_config
assert mcp.types.ListRootsResult.model_config["defer_build"]
assert mcp.types.ListRootsResult(roots=[{"uri": "file:///a"}]).model_dump_json()
assert pydantic.TypeAdapter(int | Own).pydantic_complete
assert mcp.types.server_result_adapter.validate_python({"tools": []}).tools == []
"""
    subprocess.run([sys.executable, "-c", script], check=True)
