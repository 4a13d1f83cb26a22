"""An MCP server that finds passages in docs and code."""
