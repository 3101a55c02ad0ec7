"""Cursor. It keeps its user's global rules in no file."""

from pathlib import Path

from loregate.agents.hosts import Host, Servers

HOST = Host(
    title="Cursor",
    folder=lambda: Path.home() / ".cursor",
    allows_comments=True,
    skills="~/.agents/skills",
    servers=Servers(
        file=lambda folder: folder / "mcp.json",
        key="mcpServers",
        fields={"type": "stdio"},
        passing=lambda name: {"env": {name: "${env:" + name + "}"}},
    ),
)
