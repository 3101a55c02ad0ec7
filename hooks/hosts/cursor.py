"""Cursor. It keeps its user's global rules in no file.

It runs the hooks in Claude Code's settings, with payloads of its own, so it is given no others.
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
    with_tool,
)
from loregate.sessions.events import Event, Reply
from loregate.sessions.shell import with_command
from vault.errors import ProblemError
from vault.user_json import parse_object

_TOOLS = {
    "Read": "read",
    "Shell": "command",
    "Write": "write",
    "Edit": "write",
    "WebFetch": "fetch",
    "WebSearch": "search",
}


def is_sender(payload: Json) -> bool:
    """Whether a payload is Cursor's."""
    return "workspace_roots" in payload or "conversation_id" in payload


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the client's payload."""
    event = usual_event(name, payload)
    event = event._replace(
        session_id=text_at(payload, "conversation_id") or event.session_id,
        folder=event.folder or _workspace(payload),
        repeated=bool(payload.get("loop_count")),
    )
    return _with_tool(event, payload) if name == "tool_used" else event


def _workspace(payload: Json) -> str:
    """Return the first folder that is open. The hook itself runs in the settings' folder."""
    return text_at(payload, "workspace_roots", 0) or os.environ.get("CLAUDE_PROJECT_DIR", "")


def _with_tool(event: Event, payload: Json) -> Event:
    """Return the event with what the tool did, unless it failed and is no command."""
    cause = _TOOLS.get(text_at(payload, "tool_name"), "")
    tool_input = payload.get("tool_input")
    if cause == "command":
        output, failed = _outcome(payload)
        return with_command(event, text_at(tool_input, "command"), output, failed)
    if text_at(payload, "error_message"):
        return event
    path = text_at(tool_input, "file_path") or text_at(tool_input, "path")
    return with_tool(event, cause, path=path, url=text_at(tool_input, "url"))


def _outcome(payload: Json) -> tuple[str, bool | None]:
    """Return what a command printed, and whether it failed if the client says so."""
    if error := text_at(payload, "error_message"):
        return error, True
    output = text_at(payload, "tool_output")
    try:
        result = parse_object(output, "tool_output", "")
    except ProblemError:
        return output, None
    streams = [text_at(result, name) for name in ("output", "stdout", "stderr")]
    return "\n".join(streams), bool(result.get("exitCode"))


def write(name: str, reply: Reply, context: str) -> Json:
    """Return a reply as the output of Claude Code's event `name`. It cannot refuse a compaction."""
    if name == "Stop" and reply.refusal:
        return {"followup_message": reply.refusal}
    return {"additional_context": context} if context else {}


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
    borrowed_hooks=BorrowedHooks(is_sender, read, write),
)
