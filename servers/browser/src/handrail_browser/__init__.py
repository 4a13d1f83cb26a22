"""An MCP server that drives a browser behind a real network boundary."""
