"""Gemini CLI.

It cannot refuse a compression and has no event after one, so `/compress` counts as the new start.
It takes no context then, nor after `/clear`, so that context waits for the next prompt.
A subagent has no id and no event of its own: it starts and ends as a tool, and its context waits
for the first tool that it uses.
"""

import os
import re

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
    "BeforeAgent": "prompt",
    "BeforeTool": "subagent_start",
    "AfterTool": "tool_used",
    "PreCompress": "session_start",
    "AfterAgent": "stop",
    "SessionEnd": "session_end",
}
_TOOLS = {
    "read_file": "read",
    "run_shell_command": "command",
    "invoke_agent": "subagent",
    "write_file": "write",
    "replace": "write",
    "web_fetch": "fetch",
    "google_web_search": "search",
}
_MATCHERS = {
    "BeforeTool": "^invoke_agent$",
    "AfterTool": f"^({'|'.join(_TOOLS)})$",
    # The automatic one fires before every request to the model, whether or not one is due.
    "PreCompress": "manual",
}
_FAILED = r"(?m)^(Exit Code: [1-9]\d*|Signal: .*)$"
_AROUND_OUTPUT = rf"{_FAILED}|^Output: |^</?untrusted_context>$|^Process Group PGID: \d+$"
_TRUST = (
    "Gemini CLI runs hooks and MCP servers only in folders that you trust: `/permissions trust`."
)


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the client's payload."""
    event = usual_event(name, payload)
    if name == "tool_used":
        return _with_tool(event, payload)
    if name == "subagent_start":
        return event._replace(unheard=True)
    if name == "stop":
        return event._replace(text=text_at(payload, "prompt_response"))
    if text_at(payload, "hook_event_name") == "PreCompress":
        event = event._replace(cause="compact")
    unheard = name == "session_start" and event.cause in ("clear", "compact")
    return event._replace(unheard=unheard, text=_as_typed(event.text))


def _with_tool(event: Event, payload: Json) -> Event:
    """Return the event with what the tool did, unless it failed. A fetch's URL is in a prompt."""
    cause = _TOOLS.get(text_at(payload, "tool_name"), "")
    if cause == "subagent":
        return event._replace(cause=cause)
    if cause == "command":
        return _with_command(event, payload)
    response = payload.get("tool_response")
    if isinstance(response, dict) and response.get("error"):
        return event
    path = text_at(payload, "tool_input", "file_path")
    words = text_at(payload, "tool_input", "prompt")
    url = next((word for word in words.split() if word.startswith(("http://", "https://"))), "")
    return with_tool(event, cause, path=path, url=url)


def _with_command(event: Event, payload: Json) -> Event:
    """Return a command's event. Its exit status stands only in the text that the model gets."""
    result = text_at(payload, "tool_response", "llmContent")
    folder = os.path.join(event.folder, text_at(payload, "tool_input", "dir_path"))
    return with_command(
        event._replace(folder=folder),
        text_at(payload, "tool_input", "command"),
        re.sub(_AROUND_OUTPUT, "", result),
        failed=bool(re.search(_FAILED, result)),
    )


def _as_typed(prompt: str) -> str:
    """Return a prompt without the opening context, which precedes it if there is no terminal."""
    if prompt.startswith("<hook_context>"):
        return prompt.split("</hook_context>", 1)[-1].lstrip()
    return prompt


def write(name: str, reply: Reply, context: str) -> Json:
    """Return a reply as the output of the client's event `name`."""
    return usual_output(name, with_skill_names(reply, "/lore-"), context)


HOST = Host(
    title="Gemini CLI",
    folder=lambda: folder_from("GEMINI_CLI_HOME", "~") / ".gemini",
    allows_comments=True,
    instructions=("GEMINI.md",),
    skills="../.agents/skills",
    servers=Servers(
        file=lambda folder: folder / "settings.json",
        key="mcpServers",
        fields={},
        passing=lambda name: {"env": {name: f"${name}"}},
    ),
    hooks=Hooks(
        file="settings.json",
        events=_EVENTS,
        matchers=_MATCHERS,
        options=lambda event, seconds: {"name": f"lore-{event}", "timeout": seconds * 1000},
        cap=10_000,
        shows_notices=("session_start", "prompt", "stop"),
        read=read,
        write=write,
        settings="settings.json",
        off=(["hooksConfig", "enabled"], False),
        trust=_TRUST,
    ),
)
