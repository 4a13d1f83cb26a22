"""Extensions for Claude Desktop, in the MCP Bundle format (`.mcpb`)."""
