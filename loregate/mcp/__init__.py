"""The MCP server, `lore mcp`.

`server` offers the `tools`, whose `results` have fixed shapes. `calls` runs one call. `pages` and
`permissions` hold what a model may write.
"""
