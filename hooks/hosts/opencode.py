"""OpenCode. It runs no commands as hooks, so the plugin beside this file calls ours.

It reads ~/.claude/CLAUDE.md only while it has no AGENTS.md, so creating one would take a user's
instructions away. The rules have a file of their own, which the plugin gives to the model.
"""

from pathlib import Path

from loregate.agents.hosts import (
    Hooks,
    Host,
    Json,
    Servers,
    text_at,
    usual_event,
    usual_output,
    with_skill_names,
    with_tool,
)
from loregate.sessions.events import Event, Reply
from loregate.sessions.shell import with_command
from vault.machine import folder_from

_EVENTS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool_used",
    "SubagentStart": "subagent_start",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
_TOOLS = {
    "read": "read",
    "bash": "command",
    "write": "write",
    "edit": "write",
    "apply_patch": "write",
    "webfetch": "fetch",
    "websearch": "search",
}


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the plugin's payload."""
    event = usual_event(name, payload)
    if name != "tool_used":
        return event
    cause = _TOOLS.get(text_at(payload, "tool_name"), "")
    tool_input = payload.get("tool_input")
    if cause == "command":
        command = text_at(tool_input, "command")
        failed = bool(payload.get("exit_code"))
        return with_command(event, command, text_at(payload, "tool_response"), failed)
    path = text_at(tool_input, "filePath")
    patch = text_at(tool_input, "patchText")
    return with_tool(event, cause, path=path, patch=patch, url=text_at(tool_input, "url"))


def write(name: str, reply: Reply, context: str) -> Json:
    """Return a reply as the output of the plugin's event `name`."""
    return usual_output(name, with_skill_names(reply, "/lore-"), context)


def _servers_file(folder: Path) -> Path:
    """Return the settings file that the user has. The client reads both."""
    with_comments = folder / "opencode.jsonc"
    return with_comments if with_comments.exists() else folder / "opencode.json"


HOST = Host(
    title="OpenCode",
    folder=lambda: folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode",
    allows_comments=True,
    allows_trailing_commas=True,
    instructions=("lore-rules.md",),
    skills="~/.agents/skills",
    servers=Servers(
        file=_servers_file,
        key="mcp",
        fields={"type": "local"},
        has_args=False,
        file_defaults={"$schema": "https://opencode.ai/config.json"},
    ),
    hooks=Hooks(
        file="plugins/lore.js",
        plugin=Path(__file__).with_suffix(".js"),
        events=_EVENTS,
        matchers={"PostToolUse": f"^({'|'.join(_TOOLS)})$"},
        options=lambda _, seconds: {"timeout": seconds * 1000},
        cap=10_000,
        shows_notices=("session_start", "prompt", "stop"),
        read=read,
        write=write,
    ),
)
