"""Work that takes several requests, by subject. Nothing here knows of MCP or of rendering."""
