"""GitHub Copilot CLI. Its events have Claude Code's names, but its fields and its output do not.

It has no event after a compaction, so the one before counts as the new start, and that context
waits for the next prompt or tool. It gives no hook the model's reply.
"""

import os
import re

from loregate.agents.hosts import (
    BorrowedHooks,
    Hooks,
    Host,
    Json,
    Servers,
    text_at,
    usual_event,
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
    "PreCompact": "session_start",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
_TOOLS = {
    "Read": "read",
    "Bash": "command",
    "Write": "write",
    "Edit": "write",
    "WebFetch": "fetch",
    "WebSearch": "search",
}
_WITHHELD = (
    "ANTHROPIC_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "COPILOT_GITHUB_TOKEN",
    "COPILOT_PROVIDER_API_KEY",
    "GITHUB_TOKEN",
    "OPENAI_API_KEY",
)
_EXIT_LINE = r"<[^<>\n]* exit code (\d+)>\s*\Z"


def is_sender(payload: Json) -> bool:
    """Whether a payload is Copilot's. A Claude Code that Copilot started has the variable too."""
    return "COPILOT_CLI" in os.environ and "timestamp" in payload


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the client's payload."""
    event = usual_event(name, payload)
    if event.subagent:
        # It has a session id of its own, and its stop is not the session's.
        event = event._replace(session_id=text_at(payload, "parent_agent_id"), repeated=True)
        # Its task follows the context that it was given at its start.
        event = event._replace(text=event.text.rpartition("</wiki-reference>")[2])
    if name == "tool_used":
        return _with_tool(event, payload)
    if text_at(payload, "hook_event_name") == "PreCompact":
        return event._replace(cause="compact", unheard=True)
    return event._replace(cause="startup") if event.cause == "new" else event


def _with_tool(event: Event, payload: Json) -> Event:
    """Return the event with what the tool did. A command's exit status ends its output."""
    cause = _TOOLS.get(text_at(payload, "tool_name"), "")
    tool_input = payload.get("tool_input")
    if cause == "command":
        result = text_at(payload, "tool_result", "text_result_for_llm")
        status = re.search(_EXIT_LINE, result)
        failed = status[1] != "0" if status else None
        output = re.sub(_EXIT_LINE, "", result)
        return with_command(event, text_at(tool_input, "command"), output, failed)
    path = text_at(tool_input, "path")
    patch = text_at(tool_input)  # `apply_patch` comes as an Edit, with the bare patch
    return with_tool(event, cause, path=path, patch=patch, url=text_at(tool_input, "url"))


def write(name: str, reply: Reply, context: str) -> list[Json]:
    """Return a reply as lines of output: one for each notice, and then the answer."""
    reply = with_skill_names(reply, "/lore-")
    lines = [{"type": "progress", "message": f"lore: {notice}"} for notice in reply.notices]
    if name == "Stop" and reply.refusal:
        lines.append({"decision": "block", "reason": reply.refusal})
    elif context:
        lines.append({"additionalContext": context})
    return lines


HOST = Host(
    title="GitHub Copilot CLI",
    folder=lambda: folder_from("COPILOT_HOME", "~/.copilot"),
    allows_comments=True,
    instructions=("copilot-instructions.md",),
    skills="skills",  # with $COPILOT_HOME set, it does not look in ~/.agents/skills
    # A server inherits most variables. Naming one would pass `${NAME}` itself while it is unset.
    servers=Servers(
        lambda folder: folder / "mcp-config.json", "mcpServers", {}, withheld=_WITHHELD
    ),
    hooks=Hooks(
        file="hooks/lore.json",
        events=_EVENTS,
        matchers={"PostToolUse": "|".join(_TOOLS)},
        options=lambda _, seconds: {"timeout": seconds},
        cap=10_000,
        shows_notices=("session_start", "prompt", "stop"),
        read=read,
        write=write,
    ),
    # It runs those of a folder's .claude/settings.json, which in the home folder are the user's.
    borrowed_hooks=BorrowedHooks(is_sender, read, write),
)
