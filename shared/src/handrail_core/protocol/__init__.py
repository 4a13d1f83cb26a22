"""Where the core meets the MCP SDK: schemas, arguments, exceptions and private names."""
