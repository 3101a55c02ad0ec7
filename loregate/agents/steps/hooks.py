"""Register the hooks in an agent's user settings. Whether to trust them is left to the user."""

import shlex
from collections.abc import Iterator
from functools import partial
from typing import Any

from loregate.agents.hosts import DEFAULT_AGENT, Hooks, load_host
from loregate.agents.json_document import SettingsEntry
from loregate.agents.receipt import Receipt
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, ok_or_reinstall
from loregate.sessions.events import SECONDS

# The client waits a little longer than a hook gives itself, so that a hook can record its failure.
_GRACE_SECONDS = 2


def command(receipt: Receipt, arguments: str) -> str:
    """Silent when the wiki has moved. Even a damaged launcher cannot exit 2, which would block."""
    launcher = shlex.quote(str(receipt.wiki.launcher))
    return f"[ ! -x {launcher} ] || {launcher} hook {arguments} || exit 1"


def is_ours(item: Any) -> bool:
    """One of our hooks, or a group that holds no others."""
    if not isinstance(item, dict):
        return False
    if isinstance(group := item.get("hooks"), list):
        return bool(group) and all(map(is_ours, group))
    line = str(item.get("command"))
    return line.startswith("[ ! -x ") and "/.lore/lore" in line and " hook " in line


def _wanted(agent: str, hooks: Hooks, receipt: Receipt) -> list[SettingsEntry]:
    entries = []
    for name, event in hooks.events.items():
        line = command(receipt, name if agent == DEFAULT_AGENT else f"{name} --agent {agent}")
        options = hooks.options(event, SECONDS[event] + _GRACE_SECONDS)
        matcher = {"matcher": hooks.matchers[name]} if name in hooks.matchers else {}
        group = {**matcher, "hooks": [{"type": "command", "command": line, **options}]}
        entries.append(SettingsEntry(["hooks", name], group))
    return entries


def _file(agent: str, name: str, receipt: Receipt) -> SettingsFile:
    path, comments = receipt.folder(agent) / name, load_host(agent).allows_comments
    return SettingsFile(receipt, path, f"{agent}-hooks", is_ours, comments=comments)


def apply(agent: str, hooks: Hooks, receipt: Receipt) -> list[str]:
    file, wanted = _file(agent, hooks.file, receipt), _wanted(agent, hooks, receipt)
    asks_for_trust = hooks.trust and file.differs(wanted)
    return file.claim(wanted) + ([hooks.trust] if asks_for_trust else [])


def reverse(agent: str, hooks: Hooks, receipt: Receipt) -> list[str]:
    return _file(agent, hooks.file, receipt).release()


def diagnose(agent: str, hooks: Hooks, receipt: Receipt) -> Iterator[Diagnosis]:
    host, wanted = load_host(agent), _wanted(agent, hooks, receipt)
    file, settings = _file(agent, hooks.file, receipt), _file(agent, hooks.settings, receipt)
    well = f"{len(wanted)} hooks are registered in {file.path}."
    ill = f"Hooks are missing or out of date in {file.path}."
    yield ok_or_reinstall(receipt.wiki, not file.differs(wanted), well, ill)
    keys, off = hooks.off
    if settings.read().get(keys) is off:
        remedy = f"Remove `{'.'.join(keys)}` from {settings.path}."
        yield Diagnosis("warning", f"{host.title} is set to run no hooks.", remedy)
    elif hooks.untrusted:
        places = [list(place) for place in map(file.read().find, wanted) if place]
        if waiting := ", ".join(hooks.untrusted(receipt.folder(agent), settings.read(), places)):
            yield Diagnosis("warning", f"Not trusted yet, or switched off: {waiting}.", hooks.trust)


def step(agent: str, hooks: Hooks) -> Step:
    given = agent, hooks
    actions = partial(apply, *given), partial(reverse, *given), partial(diagnose, *given)
    return Step(f"{agent}-hooks", *actions, agent=agent)
