"""Register the hooks in an agent's user settings, or give it the plugin that calls them.

Whether to trust them is left to the user.
"""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.hosts import DEFAULT_AGENT, Hooks, load_host
from loregate.agents.own_paths import SealedScripts
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import SettingsEntry
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from loregate.sessions.events import SECONDS
from vault.text import text_of

# The client waits a little longer than a hook gives itself, so that a hook can record its failure.
_GRACE_SECONDS = 2


def step(agent: str, hooks: Hooks) -> Step:
    """Return the step that registers one agent's hooks."""
    actions = (
        _AgentPlugin(agent, hooks, hooks.plugin) if hooks.plugin else _AgentHooks(agent, hooks)
    )
    return Step(
        f"{agent}-hooks",
        actions.apply,
        actions.reverse,
        actions.diagnose,
        agent=agent,
        follows_code=True,
        renew=actions.renew,
    )


class _AgentHooks(NamedTuple):
    """Our hooks in one agent's settings."""

    agent: str
    hooks: Hooks

    def apply(self, receipt: Receipt) -> list[str]:
        """Register the hooks. If that changes any, tell the user how to trust them."""
        file = self._file(receipt, self.hooks.file)
        wanted = self._wanted(receipt)
        needs_trust = self.hooks.trust and file.differs(wanted)
        notes = file.claim(wanted)
        if needs_trust:
            notes.append(self.hooks.trust)
        return notes

    def renew(self, receipt: Receipt) -> list[str]:
        """Register the hooks again if this code wants others than were installed.

        Until it does, a hook that the user has edited or taken out stays so.
        """
        file = self._file(receipt, self.hooks.file)
        if file.owned() == self._wanted(receipt):
            return []
        has_any_of_ours = file.differs([])
        return self.apply(receipt) if has_any_of_ours else []

    def reverse(self, receipt: Receipt) -> list[str]:
        """Take the hooks out."""
        return self._file(receipt, self.hooks.file).release()

    def diagnose(self, receipt: Receipt) -> Iterator[Diagnosis]:
        """Say whether the hooks are registered, switched on and trusted."""
        file = self._file(receipt, self.hooks.file)
        wanted = self._wanted(receipt)
        yield ok_or_reinstall(
            receipt.wiki,
            not file.differs(wanted),
            ok=f"{len(wanted)} hooks are registered in {file.path}.",
            error=f"Hooks are missing or out of date in {file.path}.",
        )
        if self.hooks.off is None:
            return
        settings = self._file(receipt, self.hooks.settings).read()
        switch_keys, off_value = self.hooks.off
        if settings.get(switch_keys) is off_value:
            remedy = f"Remove `{'.'.join(switch_keys)}` from {settings.path}."
            title = load_host(self.agent).title
            yield Diagnosis("warning", f"{title} is set to run no hooks.", remedy)
        elif self.hooks.untrusted:
            places = [list(place) for place in map(file.read().find, wanted) if place]
            events = ", ".join(self.hooks.untrusted(receipt.folder(self.agent), settings, places))
            if events:
                message = f"Not trusted yet, or switched off: {events}."
                yield Diagnosis("warning", message, self.hooks.trust)

    def _wanted(self, receipt: Receipt) -> list[SettingsEntry]:
        """Return one group of hooks for each of the agent's events."""
        entries = []
        for name, event in self.hooks.events.items():
            arguments = name if self.agent == DEFAULT_AGENT else f"{name} --agent {self.agent}"
            options = self.hooks.options(event, SECONDS[event] + _GRACE_SECONDS)
            hook = {"type": "command", "command": _command(receipt, arguments), **options}
            group: dict[str, Any] = {}
            if name in self.hooks.matchers:
                group["matcher"] = self.hooks.matchers[name]
            group["hooks"] = [hook]
            entries.append(SettingsEntry(["hooks", name], group))
        return entries

    def _file(self, receipt: Receipt, name: str) -> SettingsFile:
        path = receipt.folder(self.agent) / name
        return SettingsFile(receipt, path, f"{self.agent}-hooks", is_ours, agent=self.agent)


class _AgentPlugin(NamedTuple):
    """Our plugin in the folder of an agent that runs no commands as hooks."""

    agent: str
    hooks: Hooks
    source: Path

    def apply(self, receipt: Receipt) -> list[str]:
        """Write the plugin, unless the user has a file of their own in its place."""
        copy = self._copy(receipt)
        copy.apply()
        return [f"{file} is yours or was edited, so it is not updated." for file in copy.taken]

    def renew(self, receipt: Receipt) -> list[str]:
        """Bring the plugin up to date. One that the user has deleted stays so."""
        if self._path(receipt).exists():
            self._copy(receipt).apply()
        return []

    def reverse(self, receipt: Receipt) -> list[str]:
        """Delete the plugin, unless the user has edited it."""
        path = self._path(receipt)
        SealedScripts(receipt, {}, [path]).apply()
        return [f"{path} is yours or was edited, so it stays."] if path.exists() else []

    def diagnose(self, receipt: Receipt) -> Iterator[Diagnosis]:
        """Say whether the plugin is there and up to date."""
        path = self._path(receipt)
        copy = self._copy(receipt)
        if copy.taken:
            message = f"{path} is yours or was edited, so hooks and rules may not reach the model."
            remedy = f"To get ours, move it away. {how_to_run(receipt.wiki, 'install')}"
            yield Diagnosis("warning", message, remedy)
        else:
            error = f"The plugin {path} is missing or out of date."
            yield ok_or_reinstall(receipt.wiki, not copy.due, f"The plugin is {path}.", error)

    def _copy(self, receipt: Receipt) -> SealedScripts:
        """Return the plugin's copy, with this install's values in its `SETUP`."""
        events = {}
        for name, event in self.hooks.events.items():
            events[name] = self.hooks.options(event, SECONDS[event] + _GRACE_SECONDS)
        for name, matcher in self.hooks.matchers.items():
            events[name]["matcher"] = matcher
        rules = receipt.folder(self.agent) / load_host(self.agent).instructions[-1]
        setup = {"launcher": str(receipt.wiki.launcher), "rules": str(rules), "events": events}
        filled = f"const SETUP = {json.dumps(setup, indent=2)}"
        text = text_of(self.source.read_bytes()).replace("const SETUP = {}", filled)
        return SealedScripts(receipt, {self._path(receipt): text}, [])

    def _path(self, receipt: Receipt) -> Path:
        return receipt.folder(self.agent) / self.hooks.file


def _command(receipt: Receipt, arguments: str) -> str:
    """Return the shell command of a hook.

    It is silent when the wiki has moved. Even a damaged launcher cannot exit 2, which would block.
    """
    launcher = shlex.quote(str(receipt.wiki.launcher))
    return f"[ ! -x {launcher} ] || {launcher} hook {arguments} || exit 1"


def is_ours(item: Any) -> bool:
    """Whether a list's item is one of our hooks, or a group that holds no others."""
    if not isinstance(item, dict):
        return False
    group = item.get("hooks")
    if isinstance(group, list):
        return bool(group) and all(map(is_ours, group))
    command = str(item.get("command"))
    return command.startswith("[ ! -x ") and "/.lore/lore" in command and " hook " in command
