"""Talking to any MCP server: connecting, typing arguments, showing results, finding faults."""
