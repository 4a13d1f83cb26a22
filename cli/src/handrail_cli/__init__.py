"""A terminal command for any MCP server."""
