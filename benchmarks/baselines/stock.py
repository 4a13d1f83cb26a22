"""A trivial server on the SDK as it comes. With `http`, it listens on the port that follows."""

import sys

from mcp.server import MCPServer

server = MCPServer("stock", log_level="WARNING")


@server.tool()
async def add(a: int, b: int) -> str:
    """Add two numbers."""
    return str(a + b)


if sys.argv[1:2] == ["http"]:
    server.run("streamable-http", port=int(sys.argv[2]))
else:
    server.run()
