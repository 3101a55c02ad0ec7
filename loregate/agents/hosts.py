"""What must be known of an agent to connect it and to serve its hooks.

To add an agent, write hooks/hosts/NAME.py with a `HOST`, and add NAME to `HOSTS` beside it.
Install, uninstall, doctor and the rules all follow from that. codex.py is a plain one.
"""

import importlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loregate.sessions.events import Event, Reply
from vault.text import well_formed

Json = dict[str, Any]
Output = Json | list[Json]  # of a hook; of a list, each item is printed on its own line

# hooks/ imports this subject, so it is found by name, like a plugin.
HOSTS: tuple[str, ...] = importlib.import_module("hooks.hosts").HOSTS
DEFAULT_AGENT = "claude"
OTHER_NAMES = {"devin": "windsurf"}  # that `--agent` takes

# The usual payload's field that holds `Event.cause`, and that for `Event.text`, by our event.
_CAUSES = {"session_start": "source", "before_compact": "trigger", "session_end": "reason"}
_TEXTS = {"prompt": "prompt", "stop": "last_assistant_message"}
_PATCHED = r"(?m)^[ \t]*\*\*\* (?:Add File|Update File|Move to): (.+)$"


class Hooks(NamedTuple):
    """How an agent's hooks are registered, what they are given, and what they may answer."""

    file: str  # where they are registered
    events: Mapping[str, str]  # from the agent's name for each event to ours
    matchers: Mapping[str, str]  # by the agent's name, for the events that we want only some of
    options: Callable[[str, int], Json]  # a hook's fields, from our event's name and its seconds
    cap: int  # on injected text, in UTF-16 units
    shows_notices: Collection[str]  # at these events of ours, a message reaches the user
    read: Callable[[str, Json], Event]  # our event's name, and the payload
    write: Callable[[str, Reply, str], Output]  # the agent's event name, the reply, its context
    settings: str = ""  # the file that can switch them off
    off: tuple[list[str], bool] | None = None  # the keys and the value there that do so
    trust: str = ""  # what its user must do before it runs them
    # From its folder, its settings and the places of our hooks: the events still waiting for that.
    untrusted: Callable[[Path, Any, list[list[Any]]], Iterable[str]] | None = None
    plugin: Path | None = None  # for an agent that runs no commands: the script to copy to `file`


class BorrowedHooks(NamedTuple):
    """How an agent that runs the hooks in Claude Code's settings is told from it, and is served."""

    is_sender: Callable[[Json], bool]  # of this payload
    read: Callable[[str, Json], Event]  # as in `Hooks`
    write: Callable[[str, Reply, str], Output]


class Servers(NamedTuple):
    """Where an agent lists its MCP servers."""

    file: Callable[[Path], Path]  # from its folder; JSON or TOML
    key: str
    fields: Json  # of our entry, beside the command line
    # The fields that hand the server a variable, by its name. None if it inherits them all.
    passing: Callable[[str], Json] | None = None
    has_args: bool = True  # or else `command` is a list, of the program and its arguments
    # What the agent adds to a file that lacks it. We add it first, so that it leaves with us.
    file_defaults: Mapping[str, str] = {}
    withheld: Collection[str] = ()  # the variables that it keeps from a server


class Host(NamedTuple):
    """One agent. Files are relative to `folder`, and an install skips whatever is left empty."""

    title: str
    folder: Callable[[], Path]
    allows_comments: bool = False  # in its JSON
    servers: Servers | None = None
    skills: str = ""  # where it finds Agent Skills
    instructions: Sequence[str] = ()  # it reads the first that has text, or else the last
    instructions_limit: int = 0  # in characters
    hooks: Hooks | None = None
    borrowed_hooks: BorrowedHooks | None = None
    # Like `instructions`, for a second program of the same product. Both get the rules.
    more_instructions: Callable[[], Sequence[Path]] = tuple
    allows_trailing_commas: bool = False  # in its JSON


def load_host(name: str) -> Host:
    """Return the description of the agent that `--agent` calls `name`."""
    host: Host = importlib.import_module(f"hooks.hosts.{name}").HOST
    return host


def text_at(payload: object, *keys: str | int) -> str:
    """Return the text that `keys` lead to in a payload, or "" if it is missing or is no text."""
    for key in keys:
        if isinstance(payload, list):
            payload = dict(enumerate(payload))
        payload = payload.get(key) if isinstance(payload, dict) else None
    text = payload if isinstance(payload, str) else ""
    return well_formed(text).replace("\0", "")


def usual_event(name: str, payload: Json) -> Event:
    """Return our event `name`, from the fields that most agents name alike. A tool's are not."""
    return Event(
        name,
        session_id=text_at(payload, "session_id"),
        folder=text_at(payload, "cwd"),
        cause=text_at(payload, _CAUSES.get(name, "")),
        text=text_at(payload, _TEXTS.get(name, "")),
        repeated=payload.get("stop_hook_active") is True,
        subagent=text_at(payload, "agent_id"),
    )


def with_tool(event: Event, cause: str, *, path: str = "", patch: str = "", url: str = "") -> Event:
    """Return the event of a tool that is no command. `patch` is the input of `apply_patch`."""
    patched = [name.strip() for name in re.findall(_PATCHED, patch)]
    paths = [path] if path else list(dict.fromkeys(patched))
    return event._replace(cause=cause, text=url, paths=paths)


def usual_output(name: str, reply: Reply, context: str, **specific: object) -> Json:
    """Return a reply in the JSON that most agents take. `specific` is for this event alone."""
    output: Json = {}
    fields = {"additionalContext": context, **specific}
    if filled := {key: value for key, value in fields.items() if value}:
        # A client silently drops context that is not nested under its own event's name.
        output["hookSpecificOutput"] = {"hookEventName": name, **filled}
    if reply.notices:
        output["systemMessage"] = "\n".join(f"lore: {notice}" for notice in reply.notices)
    if reply.refusal:
        output["decision"] = "block"
        output["reason"] = reply.refusal
    return output


def with_skill_names(reply: Reply, prefix: str) -> Reply:
    """Return the reply with `prefix` for `/lore:`, which only Claude Code understands."""
    notices = [notice.replace("/lore:", prefix) for notice in reply.notices]
    return reply._replace(notices=notices, refusal=reply.refusal.replace("/lore:", prefix))
