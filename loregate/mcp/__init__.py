"""The MCP server, `lore mcp`.

`server` offers the `tools`, and `calls` runs one call. `pages` and `permissions` hold what a model
may write.
"""
