"""What must be known of an agent to connect it and to serve its hooks."""

import importlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loregate.sessions.events import Event, Reply
from vault.text import well_formed

Json = dict[str, Any]


class Hooks(NamedTuple):
    file: str  # where they are registered
    events: Mapping[str, str]  # from the agent's name for each event to ours
    matchers: Mapping[str, str]  # by the agent's name, for the events that we want only some of
    options: Callable[[str, int], Json]  # a hook's fields, from our event's name and its seconds
    cap: int  # on injected text, in UTF-16 units
    shows_notices: Collection[str]  # at these events of ours, a message reaches the user
    read: Callable[[str, Json], Event]  # our event's name, and the payload
    write: Callable[[str, Reply, str], Json]  # the agent's event name, the reply, its context
    settings: str  # the file that can switch them off
    off: tuple[list[str], bool]  # the keys and the value there that do so
    trust: str = ""  # what its user must do before it runs them
    # From its folder, its settings and the places of our hooks: the events still waiting for that.
    untrusted: Callable[[Path, Any, list[list[Any]]], Iterable[str]] | None = None


class Servers(NamedTuple):
    """Where it lists its MCP servers."""

    file: Callable[[Path], Path]  # from its folder; JSON or TOML
    key: str
    fields: Json  # of our entry, beside the command line


class Host(NamedTuple):
    """Files are relative to `folder`. The install leaves out whatever is left empty here."""

    title: str
    folder: Callable[[], Path]
    allows_comments: bool = False  # in its JSON
    servers: Servers | None = None
    skills: str = ""  # where it finds Agent Skills
    instructions: Sequence[str] = ()  # it reads the first that has text, or else the last
    instructions_limit: int = 0  # in characters
    hooks: Hooks | None = None


def text_at(payload: object, *keys: str) -> str:
    """A field that is missing, or is not text, reads as empty."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    text = payload if isinstance(payload, str) else ""
    return well_formed(text).replace("\0", "")


def usual_output(name: str, reply: Reply, context: str, **specific: object) -> Json:
    """A client silently drops context that is not nested under its own event's name."""
    nested = _filled({"additionalContext": context, **specific})
    output = {
        "hookSpecificOutput": nested and {"hookEventName": name, **nested},
        "systemMessage": "\n".join(f"lore: {notice}" for notice in reply.notices),
        "decision": reply.refusal and "block",
        "reason": reply.refusal,
    }
    return _filled(output)


def with_skill_names(reply: Reply, prefix: str) -> Reply:
    """The handlers call a skill `/lore:name`, which only Claude Code understands."""
    notices = [notice.replace("/lore:", prefix) for notice in reply.notices]
    return reply._replace(notices=notices, refusal=reply.refusal.replace("/lore:", prefix))


def _filled(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


HOSTS: tuple[str, ...] = importlib.import_module("hooks.hosts").HOSTS
DEFAULT_AGENT = "claude"


def load_host(name: str) -> Host:
    host: Host = importlib.import_module(f"hooks.hosts.{name}").HOST
    return host
