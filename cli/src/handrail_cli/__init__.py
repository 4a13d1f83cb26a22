"""The `handrail` command, for any MCP server."""
