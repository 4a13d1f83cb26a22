"""An MCP server for US forecasts and alerts from the National Weather Service."""
