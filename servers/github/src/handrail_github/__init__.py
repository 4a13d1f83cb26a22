"""An MCP server for everyday repository work on GitHub."""
