"""An MCP server on Handrail's core."""
