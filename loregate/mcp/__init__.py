"""The MCP server, `lore mcp`."""
