"""An MCP server for files that never leaves its folders and can undo its writes."""
