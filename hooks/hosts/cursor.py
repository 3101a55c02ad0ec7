"""Cursor. It keeps its user's global rules in no file."""

from pathlib import Path

from loregate.agents.hosts import Host, Servers

HOST = Host(
    title="Cursor",
    folder=lambda: Path.home() / ".cursor",
    allows_comments=True,
    skills="~/.agents/skills",
    servers=Servers(lambda folder: folder / "mcp.json", "mcpServers", {"type": "stdio"}),
)
