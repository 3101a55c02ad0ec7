"""The extensions' hooks in the agent's settings. One that the user registered is never doubled."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.companion.copies import Record
from loregate.agents.companion.files import write_object
from loregate.agents.companion.manifest import FILE, OPTIONS, Registration
from loregate.agents.companion.status import Status
from loregate.agents.json_document import JsonDocument
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import SettingsDocument, SettingsEntry
from loregate.agents.settings_file import SettingsFile
from vault.files import read_optional, write_atomic
from vault.reconcile import BEHIND, FOREIGN, IN_STEP, reconcile

# Without it, a missing script makes Python exit with 2, which blocks every prompt.
_SKIP_IF_MISSING = f"[ -f {FILE} ] || exit 0; "
_SHELL_WORD = r"""(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|<>()`])+"""


class SettingsHook(NamedTuple):
    """One hook in the settings, where each event has a list of groups, and each group of hooks."""

    event: str
    group: dict[str, Any]
    hook: dict[str, Any]
    keys: list[str | int]  # "hooks", the event, the group's index, "hooks", the hook's index

    @property
    def entry(self) -> SettingsEntry:
        """Its whole group."""
        return SettingsEntry(["hooks", self.event], self.group)

    @property
    def is_alone(self) -> bool:
        """Whether its group holds no other hook."""
        return len(self.group["hooks"]) == 1

    @property
    def command_line(self) -> str:
        """Its command, with any arguments."""
        command = str(self.hook.get("command", ""))
        args = self.hook.get("args")
        return shlex.join([command, *map(str, args)]) if isinstance(args, list) else command


class ScriptHook(NamedTuple):
    """A hook that runs a script in the agent's hooks/ folder."""

    in_settings: SettingsHook
    target: str  # the script
    registration: Registration  # as a manifest would have it, for any machine


class HookRegistry:
    """Say what is to become of each script's hooks, then `save`. Any others of ours are removed."""

    def __init__(self, receipt: Receipt) -> None:
        self.folder = receipt.claude_home
        self.file = SettingsFile(receipt, receipt.claude_settings, "extensions")
        self._owned = self.file.owned()
        self._wanted: list[SettingsEntry] = []
        self.hooks: dict[str, list[ScriptHook]] = defaultdict(list)  # by target
        for hook in hooks_in(self.file.read()):
            if script_hook := as_script_hook(hook, self.folder):
                self.hooks[script_hook.target].append(script_hook)

    def registrations(self, target: str) -> list[Registration]:
        """Return each way in which the settings run a script, once."""
        distinct = []
        for hook in self.hooks[target]:
            if hook.registration not in distinct:
                distinct.append(hook.registration)
        return distinct

    def conflicting(self, target: str, wanted: list[Registration]) -> list[SettingsHook]:
        """Return the user's own hooks that run a script in a way that is not wanted."""
        return [
            hook.in_settings
            for hook in self.hooks[target]
            if hook.in_settings.entry not in self._owned and hook.registration not in wanted
        ]

    def status(self, target: str, wanted: list[Registration], record: Record) -> Status:
        """Return how a script's hooks stand to its manifest."""
        present = self.registrations(target)
        if self.conflicting(target, wanted):
            state = reconcile(wanted, [record.get("hooks")], FOREIGN)
            sides = write_object({"hooks": wanted}), write_object({"hooks": present})
            cause = f"It registers `{target}` otherwise than the wiki's manifest does."
            return Status(target, state, str(self.file.path), cause, sides=sides)
        is_same = len(present) == len(wanted) and all(each in wanted for each in present)
        return Status(target, IN_STEP if is_same else BEHIND, f"The registration of {target}")

    def register(self, target: str, wanted: list[Registration], record: Record) -> None:
        """Have a script registered as wanted. An equal hook of the user's follows the wiki too."""
        for registration in wanted:
            equal = (hook for hook in self.hooks[target] if hook.registration == registration)
            present = next((hook.in_settings for hook in equal), None)
            if present is None:
                self._wanted.append(_entry_for(registration, self.folder / target))
            elif present.entry in self._owned:
                self._wanted.append(present.entry)
            elif present.is_alone and present.entry not in self.file.owned_by_others():
                self._owned.append(present.entry)
                self._wanted.append(present.entry)
                record |= {"was_registered": True, "is_native": True}
        record["hooks"] = wanted

    def keep(self, target: str) -> None:
        """Leave our hooks of a script as they are."""
        self._wanted += [entry for entry in self._entries(target) if entry in self._owned]

    def leave_to_user(self, target: str) -> None:
        """Count a script's hooks as the user's, so that they stay."""
        theirs = self._entries(target)
        self._owned = [entry for entry in self._owned if entry not in theirs]

    def save(self) -> None:
        """Write the settings and the receipt."""
        self.file.own(self._owned)
        self.file.claim(self._wanted)

    def _entries(self, target: str) -> list[SettingsEntry]:
        return [hook.in_settings.entry for hook in self.hooks[target]]


def _entry_for(registration: Registration, script: Path) -> SettingsEntry:
    """Return the group that registers a script on this machine."""
    command = (_SKIP_IF_MISSING + registration["run"]).replace(FILE, shlex.quote(str(script)))
    options = {key: registration[key] for key in OPTIONS if key in registration}
    matcher = {"matcher": registration["matcher"]} if "matcher" in registration else {}
    group = {**matcher, "hooks": [{"type": "command", "command": command, **options}]}
    return SettingsEntry(["hooks", registration["event"]], group)


# Reading the hooks in the settings.


def hooks_in(document: SettingsDocument) -> Iterator[SettingsHook]:
    """Yield each hook in the settings. The client skips what is malformed, and so do we."""
    events = document.get(["hooks"])
    if not isinstance(events, dict):
        return
    for event, groups in events.items():
        for group_index, group in _objects_in(groups):
            for index, hook in _objects_in(group.get("hooks")):
                keys = ["hooks", event, group_index, "hooks", index]
                yield SettingsHook(event, group, hook, keys)


def as_script_hook(hook: SettingsHook, folder: Path) -> ScriptHook | None:
    """Return a hook with the script under `folder`/hooks that it runs, or None if it runs none."""
    for word in re.findall(_SHELL_WORD, hook.command_line):
        if target := _script_named_by(word, folder):
            run = hook.command_line.replace(word, FILE).removeprefix(_SKIP_IF_MISSING)
            fields = {"event": hook.event, "matcher": hook.group.get("matcher"), "run": run}
            fields |= {key: hook.hook.get(key) for key in OPTIONS}
            filled = {key: value for key, value in fields.items() if value not in (None, "")}
            return ScriptHook(hook, target, filled)
    return None


def _script_named_by(word: str, folder: Path) -> str | None:
    """Return the target that one word of a command line is, if it is under `folder`/hooks."""
    if "hooks/" not in word or "\0" in word:
        return None
    try:
        path = "".join(shlex.split(word))
    except ValueError:
        return None
    path = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/)", lambda _: os.path.expanduser("~"), path)
    path = re.sub(r"^\$(?:CLAUDE_CONFIG_DIR|\{CLAUDE_CONFIG_DIR.*?\})", lambda _: str(folder), path)
    script = Path(os.path.normpath(path))
    if not script.parent.is_relative_to(folder / "hooks") or script.suffix == ".log":
        return None
    target = script.relative_to(folder).as_posix()
    is_a_whole_command = " " in target and not os.path.isfile(script)  # as in `sh -c "a.sh b"`
    return None if is_a_whole_command or os.path.isdir(script) else target


def _objects_in(value: Any) -> list[tuple[int, dict[str, Any]]]:
    """Return the objects in a list, with their indexes."""
    if not isinstance(value, list):
        return []
    return [(index, item) for index, item in enumerate(value) if isinstance(item, dict)]


# Taking out hooks that are not ours, with the user's consent, and putting them back.


def withdraw_hooks(
    receipt: Receipt, is_meant: Callable[[SettingsHook], bool], label: str | None
) -> int:
    """Take these hooks out, and return how many went. With a label, they can be restored."""
    found = read_optional(receipt.claude_settings)
    document = JsonDocument(receipt.claude_settings, found, {})
    hooks = list(filter(is_meant, hooks_in(document)))
    records = receipt.part("withdrawn").setdefault(label, []) if label else []
    for hook in hooks:
        record = [hook.event, hook.group | {"hooks": [hook.hook]}, _has_script(receipt, hook)]
        if record not in records:
            records.append(record)
    for hook in reversed(hooks):  # from the end, so that the indexes of the others hold
        _remove_hook(document, hook)
    if hooks:
        _write(receipt, document, found)
    return len(hooks)


def restore_hooks(receipt: Receipt, label: str) -> None:
    """Put back the hooks withdrawn under a label, but for those whose script has gone since."""
    records = receipt.part("withdrawn").get(label)
    if not records:
        return
    found = read_optional(receipt.claude_settings)
    document = JsonDocument(receipt.claude_settings, found, {})
    present = [(hook.event, hook.hook) for hook in hooks_in(document)]
    for event, group, had_script in records:
        hook = SettingsHook(event, group, group["hooks"][0], [])
        is_orphan = had_script and not _has_script(receipt, hook)
        if (event, hook.hook) not in present and not is_orphan:
            document.add(hook.entry)
    _write(receipt, document, found)
    del receipt.part("withdrawn")[label]
    receipt.save()


def _remove_hook(document: SettingsDocument, hook: SettingsHook) -> None:
    """Remove a hook, and its group and its event if it was the last in them."""
    event_keys = hook.keys[:2]
    group_keys = hook.keys[:3]
    document.remove(hook.keys)
    if document.get([*group_keys, "hooks"]) == []:
        document.remove(group_keys)
        if document.get(event_keys) == []:
            document.remove(event_keys)


def _has_script(receipt: Receipt, hook: SettingsHook) -> bool:
    script_hook = as_script_hook(hook, receipt.claude_home)
    return script_hook is not None and (receipt.claude_home / script_hook.target).exists()


def _write(receipt: Receipt, document: SettingsDocument, found: bytes | None) -> None:
    data = document.data()
    if data is not None and data != found:
        receipt.will_replace(document.path, found)
        write_atomic(document.path, data)
