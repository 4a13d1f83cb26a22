"""The only module that uses the SDK's private names.

`mcp` is pinned below its next minor release because of them, and tests/shared/test_sdk.py fails
when one of them moves.
"""

from typing import Any

from mcp.server import MCPServer, Server
from mcp.server.mcpserver.prompts._exceptions import InvalidPromptParamsError
from mcp.server.mcpserver.tools import Tool

__all__ = ["InvalidPromptParamsError", "lowlevel_server", "registered_tool"]


def lowlevel_server(server: MCPServer[Any]) -> Server[Any]:
    """Return the server's protocol layer. `MCPServer` has no public way to run on our streams."""
    return server._lowlevel_server  # noqa: SLF001


def registered_tool(server: MCPServer[Any], name: str) -> Tool | None:
    """Return a registered tool. `MCPServer` has no public accessor."""
    return server._tool_manager.get_tool(name)  # noqa: SLF001
