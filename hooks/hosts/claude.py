"""Claude Code: its payloads, and the output that it really acts on.

Its hooks are not in a plugin: there SessionEnd cannot have a timeout, and the folder is copied.
"""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from hooks.hosts import windsurf
from loregate.agents.hosts import Hooks, Host, Json, Servers, text_at, usual_event, usual_output
from loregate.sessions.events import Event, Reply
from loregate.sessions.shell import with_command
from vault.machine import folder_from

_EVENTS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool_used",
    "PostToolUseFailure": "tool_used",
    "PermissionRequest": "permission",
    "SubagentStart": "subagent_start",
    "CwdChanged": "folder_changed",
    "FileChanged": "file_changed",
    "PreCompact": "before_compact",
    "PostCompact": "after_compact",
    "Stop": "stop",
    "StopFailure": "stop_failed",  # in place of Stop, when the turn ends in an API error
    "SessionEnd": "session_end",
}
_TOOLS = {
    "Read": "read",
    "Bash": "command",
    "Write": "write",
    "Edit": "write",
    "MultiEdit": "write",
    "NotebookEdit": "write",
    "WebFetch": "fetch",
    "WebSearch": "search",
    "Skill": "skill",
}
_NOTIFICATION = re.compile(r"\s*(<system-reminder>\s*)?(\[SYSTEM NOTIFICATION|<task-notification>)")


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the client's payload."""
    # `new_cwd` also names folders that the client refuses to stay in, so only `cwd` counts.
    event = usual_event(name, payload)
    if name == "tool_used":
        return _with_tool(event, payload)
    if name == "permission":
        return _with_request(event, payload)
    if name == "prompt" and _NOTIFICATION.match(text_at(payload, "prompt")):
        return event._replace(cause="notification", text="")
    if name == "after_compact":
        return event._replace(text=text_at(payload, "compact_summary"))
    path = text_at(payload, "file_path")
    return event._replace(paths=[path] if path else [])


def _with_tool(event: Event, payload: Json) -> Event:
    """Return the event with what the tool did, and to which file or URL."""
    cause = _TOOLS.get(text_at(payload, "tool_name"), "")
    tool_input = payload.get("tool_input")
    error = text_at(payload, "error")
    if payload.get("is_interrupt") is True or (error and cause != "command"):
        return event
    if cause == "skill":
        prefix, _, skill = text_at(tool_input, "skill").removeprefix("/").partition(":")
        return event._replace(cause=cause, text=skill) if prefix == "lore" else event
    if cause == "command":
        streams = [text_at(payload, "tool_response", name) for name in ("stdout", "stderr")]
        output = re.sub(r"^Exit code \d+", "", error) or "\n".join(streams)
        return with_command(event, text_at(tool_input, "command"), output, failed=bool(error))
    path = text_at(tool_input, "file_path") or text_at(tool_input, "notebook_path")
    paths = [path] if path else []
    return event._replace(cause=cause, text=text_at(tool_input, "url"), paths=paths)


def _with_request(event: Event, payload: Json) -> Event:
    """Return the event with what permission is asked for, unless only the user may give it."""
    # The client suggests nothing when it asks because of one of the user's own `ask` rules.
    if "permission_suggestions" not in payload:
        return event
    tool_input = payload.get("tool_input")
    if not isinstance(tool_input, dict) or tool_input.get("dangerouslyDisableSandbox"):
        return event
    if command := text_at(tool_input, "command"):
        is_bash = text_at(payload, "tool_name") == "Bash"
        request = event._replace(cause="command", text=command) if is_bash else event
    else:
        request = _with_tool(event, payload)
    is_planning = text_at(payload, "permission_mode") == "plan"
    return event if is_planning and request.cause != "read" else request


def write(name: str, reply: Reply, context: str) -> Json:
    """Return a reply as the output of the client's event `name`."""
    if reply.commands:
        _add_to_path(reply.commands)
    if reply.approves:
        return usual_output(name, reply, "", decision={"behavior": "allow"})
    return usual_output(name, reply, context, watchPaths=list(reply.watch))


def _add_to_path(folder: str) -> None:
    """Put a folder on the model's PATH, in the file that the client sources before each command."""
    if script := os.environ.get("CLAUDE_ENV_FILE"):
        with suppress(OSError), open(script, "a", encoding="utf-8") as file:
            file.write(f'export PATH={shlex.quote(folder)}:"$PATH"\n')


def _servers_file(folder: Path) -> Path:
    """Return .claude.json: beside the default folder, but inside $CLAUDE_CONFIG_DIR."""
    is_beside = folder == Path.home() / ".claude" and not os.environ.get("CLAUDE_CONFIG_DIR")
    return (Path.home() if is_beside else folder) / ".claude.json"


HOST = Host(
    title="Claude Code",
    folder=lambda: folder_from("CLAUDE_CONFIG_DIR", "~/.claude"),
    # As `claude mcp add` spells it, so that the client finds nothing to rewrite.
    servers=Servers(_servers_file, "mcpServers", {"type": "stdio", "env": {}}),
    hooks=Hooks(
        file="settings.json",
        events=_EVENTS,
        # Devin runs these hooks too, and matches its own names for the tools.
        matchers={
            "PostToolUse": "|".join(_TOOLS | windsurf.TOOLS),
            "PostToolUseFailure": "Bash",
            "PermissionRequest": "Read|Write|Edit|Bash|Skill",
        },
        options=lambda _, seconds: {"timeout": seconds},
        cap=10_000,
        shows_notices=("session_start", "prompt", "stop"),
        read=read,
        write=write,
        settings="settings.json",
        off=(["disableAllHooks"], True),
    ),
)
