"""Register the hooks in an agent's user settings. Whether to trust them is left to the user."""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from loregate.agents.hosts import DEFAULT_AGENT, Hooks, load_host
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import SettingsEntry
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, ok_or_reinstall
from loregate.sessions.events import SECONDS

# The client waits a little longer than a hook gives itself, so that a hook can record its failure.
_GRACE_SECONDS = 2


def step(agent: str, hooks: Hooks) -> Step:
    """Return the step that registers one agent's hooks."""
    actions = _AgentHooks(agent, hooks)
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
        comments = load_host(self.agent).allows_comments
        return SettingsFile(receipt, path, f"{self.agent}-hooks", is_ours, comments=comments)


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
