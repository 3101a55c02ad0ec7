"""Codex. It refuses a hook's whole output for one key that the event's schema lacks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    "PreCompact": "before_compact",
    "PostCompact": "after_compact",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
_CAP = 10_000
_LONGEST_END_SECONDS = 3
# A server gets only the variables that it names, and its first start installs its libraries.
_VARIABLES = ["LORE_CACHE", "LORE_DEVICE", "XDG_CACHE_HOME", "XDG_DATA_HOME", "SSH_AUTH_SOCK"]
_SERVERS = Servers(
    file=lambda folder: folder / "config.toml",
    key="mcp_servers",
    fields={"env_vars": _VARIABLES, "startup_timeout_sec": 120},
    passing=lambda name: {"env_vars": [*_VARIABLES, name]},
)
_TRUST = "Codex runs a hook only once you trust it: start `codex`, and review ours in `/hooks`."


def read(name: str, payload: Json) -> Event:
    """Return our event `name`, from the client's payload."""
    event = usual_event(name, payload)
    if name == "tool_used" and text_at(payload, "tool_name") == "Bash":
        # It reads files through the shell too, and does not pass on a command's exit status.
        command = text_at(payload, "tool_input", "command")
        return with_command(event, command, text_at(payload, "tool_response"), failed=None)
    if name == "tool_used" and text_at(payload, "tool_name") == "apply_patch":
        return with_tool(event, "write", patch=text_at(payload, "tool_input", "command"))
    return event


def write(name: str, reply: Reply, context: str) -> Json:
    """Return a reply as the output of the client's event `name`."""
    reply = with_skill_names(reply, "$lore-")
    if name == "PreCompact" and reply.refusal:
        return {"continue": False, "stopReason": reply.refusal}
    return usual_output(name, reply, context)


def options(event: str, seconds: int) -> Json:
    """Return a hook's timeout, and for one that adds context, its limit."""
    if event in ("session_start", "prompt", "tool_used", "subagent_start"):
        # Codex moves longer context to a file. It counts 4 bytes a token, and a unit may have 3.
        return {"timeout": seconds, "additionalContextLimit": _CAP * 3 // 4}
    return {"timeout": _LONGEST_END_SECONDS if event == "session_end" else seconds}


def untrusted(folder: Path, settings: Any, places: list[list[Any]]) -> Iterator[str]:
    """Yield the events whose hook the user has not trusted, or has switched off.

    Codex records that under each hook's file, event and position.
    """
    for _, event, group in places:
        snake_case = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        keys = [f"{path}/hooks.json:{snake_case}:{group}:0" for path in (folder, folder.resolve())]
        states = [settings.get(["hooks", "state", key]) for key in keys]
        if not any(text_at(each, "trusted_hash") and each.get("enabled", True) for each in states):
            yield event


HOST = Host(
    title="Codex",
    folder=lambda: folder_from("CODEX_HOME", "~/.codex"),
    instructions=("AGENTS.override.md", "AGENTS.md"),
    skills="~/.agents/skills",
    servers=_SERVERS,
    hooks=Hooks(
        file="hooks.json",
        events=_EVENTS,
        matchers={"PostToolUse": "apply_patch|Bash"},
        options=options,
        cap=_CAP,
        shows_notices=("session_start", "prompt", "stop"),
        read=read,
        write=write,
        settings="config.toml",
        off=(["features", "hooks"], False),
        trust=_TRUST,
        untrusted=untrusted,
    ),
)
