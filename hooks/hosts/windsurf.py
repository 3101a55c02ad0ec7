"""Devin, formerly Windsurf. Its older agent, Cascade, has its own rules file and gets no hooks.

Devin runs the hooks in Claude Code's settings, with payloads of its own, so it is given no others.
"""

import os
from pathlib import Path

from loregate.agents.hosts import (
    BorrowedHooks,
    Host,
    Json,
    Servers,
    text_at,
    usual_event,
    usual_output,
    with_tool,
)
from loregate.sessions.events import Event
from loregate.sessions.shell import with_command
from vault.machine import folder_from

TOOLS = {
    "read": "read",
    "exec": "command",
    "write": "write",
    "edit": "write",
    "apply_patch": "write",
    "notebook_edit": "write",
    "webfetch": "fetch",
}


def is_sender(payload: Json) -> bool:
    """Whether a payload is Devin's. A Claude Code that Devin started has the variable too."""
    is_unlike_claude = not payload.get("cwd") or text_at(payload, "tool_name") in TOOLS
    return "DEVIN_PROJECT_DIR" in os.environ and is_unlike_claude


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the client's payload."""
    event = usual_event(name, payload)
    event = event._replace(folder=event.folder or os.environ.get("DEVIN_PROJECT_DIR", ""))
    return _with_tool(event, payload) if name == "tool_used" else event


def _with_tool(event: Event, payload: Json) -> Event:
    """Return the event with what the tool did, unless it failed and is no command."""
    cause = TOOLS.get(text_at(payload, "tool_name"), "")
    tool_input = payload.get("tool_input")
    response = payload.get("tool_response")
    failed = isinstance(response, dict) and response.get("success") is False
    if cause == "command":
        output = "\n".join(text_at(response, name) for name in ("output", "error"))
        # `success` may only mean that the command ran, so then its output decides.
        return with_command(event, text_at(tool_input, "command"), output, failed or None)
    if failed:
        return event
    path = text_at(tool_input, "file_path") or text_at(tool_input, "notebook_path")
    patch = text_at(tool_input, "patch")
    return with_tool(event, cause, path=path, patch=patch, url=text_at(tool_input, "url"))


def _devin_instructions() -> list[Path]:
    folder = folder_from("XDG_CONFIG_HOME", "~/.config") / "devin"
    return [folder / "AGENT.md", folder / "AGENTS.md"]


HOST = Host(
    title="Devin (Windsurf)",
    folder=lambda: Path.home() / ".codeium/windsurf",
    instructions=("memories/global_rules.md",),
    instructions_limit=6_000,
    more_instructions=_devin_instructions,
    skills="~/.agents/skills",
    servers=Servers(
        file=lambda folder: folder / "mcp_config.json",
        key="mcpServers",
        fields={},
        passing=lambda name: {"env": {name: "${env:" + name + "}"}},
    ),
    borrowed_hooks=BorrowedHooks(is_sender, read, usual_output),
)
