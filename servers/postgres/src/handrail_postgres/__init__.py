"""A read-only MCP server for PostgreSQL, with exact values."""
