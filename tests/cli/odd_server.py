"""A server on the stock SDK, with the habits of other people's servers."""

import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from pydantic import BaseModel

server = MCPServer("odd", log_level="CRITICAL")


class Point(BaseModel):
    x: int


@server.tool(description="Draws.\x1b[2J")
def picture(at: Point | None = None) -> Image:
    return Image(data=b"pixels" * (at.x if at else 1), format="png")


@server.tool()
def escape() -> str:
    return "\x1b]0;title\x07a\rb\u202e"


if "--noisy" in sys.argv:
    print("Starting up...", flush=True)
server.run()
