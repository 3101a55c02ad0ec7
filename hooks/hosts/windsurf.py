"""Windsurf. Its hooks cannot add to the model's context, so it gets none."""

from pathlib import Path

from loregate.agents.hosts import Host, Servers

HOST = Host(
    title="Windsurf",
    folder=lambda: Path.home() / ".codeium/windsurf",
    instructions=("memories/global_rules.md",),
    instructions_limit=6_000,
    skills="~/.agents/skills",
    servers=Servers(
        file=lambda folder: folder / "mcp_config.json",
        key="mcpServers",
        fields={},
        passing=lambda name: {"env": {name: "${env:" + name + "}"}},
    ),
)
