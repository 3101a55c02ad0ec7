"""The extensions' hooks in the agent's settings. One that the user registered is never doubled."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.companion.copies import Record
from loregate.agents.companion.extensions import FILE, OPTIONS, Registration
from loregate.agents.companion.files import write_object
from loregate.agents.companion.state import BEHIND, DIVERGED, EDITED, IN_STEP, Item
from loregate.agents.json_document import JsonDocument, SettingsEntry
from loregate.agents.receipt import Receipt
from loregate.agents.settings_file import SettingsFile
from vault.files import read_optional, write_atomic

# Without it, a missing script makes Python exit with 2, which blocks every prompt.
_GUARD = f"[ -f {FILE} ] || exit 0; "
_WORD = r"""(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|<>()`])+"""


class Found(NamedTuple):
    """One hook in the settings."""

    event: str
    group: dict[str, Any]
    hook: dict[str, Any]
    keys: list[str | int]

    @property
    def entry(self) -> SettingsEntry:
        return SettingsEntry(["hooks", self.event], self.group)

    @property
    def is_alone(self) -> bool:
        return len(self.group["hooks"]) == 1

    @property
    def line(self) -> str:
        command, args = str(self.hook.get("command", "")), self.hook.get("args")
        return shlex.join([command, *map(str, args)]) if isinstance(args, list) else command


def hooks_in(document: JsonDocument) -> Iterator[Found]:
    """The client skips what is malformed, and so do we."""
    events = document.get(["hooks"])
    for event, groups in events.items() if isinstance(events, dict) else ():
        for at, group in _objects(groups):
            for index, hook in _objects(group.get("hooks")):
                yield Found(event, group, hook, ["hooks", event, at, "hooks", index])


def entry_for(registration: Registration, script: Path) -> SettingsEntry:
    command = (_GUARD + registration["run"]).replace(FILE, shlex.quote(str(script)))
    options = {key: registration[key] for key in OPTIONS if key in registration}
    matcher = {"matcher": registration["matcher"]} if "matcher" in registration else {}
    group = {**matcher, "hooks": [{"type": "command", "command": command, **options}]}
    return SettingsEntry(["hooks", registration["event"]], group)


def script_of(found: Found, folder: Path) -> tuple[str, Registration] | None:
    """The file under `folder`/hooks that a hook runs, and its registration for any machine."""
    words = [(word[0], _unquoted(word[0])) for word in re.finditer(_WORD, found.line)]
    scripts = ((word, _target(path, folder)) for word, path in words)
    word, target = next(((word, target) for word, target in scripts if target), ("", ""))
    if not target:
        return None
    run = found.line.replace(word, FILE).removeprefix(_GUARD)
    fields = {"event": found.event, "matcher": found.group.get("matcher"), "run": run}
    fields |= {key: found.hook.get(key) for key in OPTIONS}
    return target, {key: value for key, value in fields.items() if value not in (None, "")}


def _unquoted(word: str) -> str:
    if "hooks/" not in word or "\0" in word:
        return ""
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return ""


def _target(path: str, folder: Path) -> str:
    path = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/)", lambda _: os.path.expanduser("~"), path)
    path = re.sub(r"^\$(?:CLAUDE_CONFIG_DIR|\{CLAUDE_CONFIG_DIR.*?\})", lambda _: str(folder), path)
    script = Path(os.path.normpath(path))
    if not script.parent.is_relative_to(folder / "hooks") or script.suffix == ".log":
        return ""
    target = script.relative_to(folder).as_posix()
    is_a_whole_command = " " in target and not os.path.isfile(script)  # as in `sh -c "a.sh b"`
    return "" if is_a_whole_command or os.path.isdir(script) else target


def _objects(value: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    items = enumerate(value) if isinstance(value, list) else ()
    return ((index, item) for index, item in items if isinstance(item, dict))


class Hook(NamedTuple):
    found: Found
    registration: Registration


class Registry:
    """Say what is to become of each script's hooks, then `save`. Any others of ours are removed."""

    def __init__(self, receipt: Receipt) -> None:
        self.folder = receipt.claude_home
        self.file = SettingsFile(receipt, receipt.claude_settings, "extensions")
        self.owned, self.wanted = self.file.owned(), list[SettingsEntry]()
        self.hooks: dict[str, list[Hook]] = defaultdict(list)
        for found in hooks_in(self.file.read()):
            if script := script_of(found, self.folder):
                self.hooks[script[0]].append(Hook(found, script[1]))

    def registrations(self, target: str) -> list[Registration]:
        every = [hook.registration for hook in self.hooks[target]]
        return [each for at, each in enumerate(every) if each not in every[:at]]

    def unwanted(self, target: str, wanted: list[Registration]) -> list[Found]:
        """Hooks of the user's that run this script in another way."""
        theirs = (hook for hook in self.hooks[target] if hook.found.entry not in self.owned)
        return [hook.found for hook in theirs if hook.registration not in wanted]

    def item(self, target: str, wanted: list[Registration], record: Record) -> Item:
        now, place = self.registrations(target), str(self.file.path)
        if not self.unwanted(target, wanted):
            is_same = len(now) == len(wanted) and all(each in wanted for each in now)
            return Item(target, IN_STEP if is_same else BEHIND, f"The registration of {target}")
        state = EDITED if record.get("hooks") == wanted else DIVERGED
        sides = write_object({"hooks": wanted}), write_object({"hooks": now})
        cause = f"It registers `{target}` otherwise than the wiki's manifest does."
        return Item(target, state, place, cause, sides=sides)

    def register(self, target: str, wanted: list[Registration], record: Record) -> None:
        for registration in wanted:
            same = [hook.found for hook in self.hooks[target] if hook.registration == registration]
            if not same:
                self.wanted.append(entry_for(registration, self.folder / target))
            elif same[0].entry in self.owned:
                self.wanted.append(same[0].entry)
            elif same[0].is_alone and same[0].entry not in self.file.owned_by_others():
                self.owned.append(same[0].entry)
                self.wanted.append(same[0].entry)
                record |= {"was_registered": True, "is_native": True}
        record["hooks"] = wanted

    def hold(self, target: str) -> None:
        self.wanted += [h.found.entry for h in self.hooks[target] if h.found.entry in self.owned]

    def hand_back(self, target: str) -> None:
        theirs = [hook.found.entry for hook in self.hooks[target]]
        self.owned = [entry for entry in self.owned if entry not in theirs]

    def save(self) -> None:
        self.file.own(self.owned)
        self.file.claim(self.wanted)


def withdraw(receipt: Receipt, is_meant: Callable[[Found], bool], keeper: str | None) -> int:
    """Return how many went. `give_back(keeper)` returns them."""
    data = read_optional(path := receipt.claude_settings)
    document = JsonDocument(path, data, {})
    meant = list(filter(is_meant, hooks_in(document)))
    kept = receipt.part("withdrawn").setdefault(keeper, []) if keeper else []
    for found in meant:
        record = [found.event, found.group | {"hooks": [found.hook]}, _has_script(receipt, found)]
        if record not in kept:
            kept.append(record)
    for found in reversed(meant):
        keys = found.keys
        document.remove(keys)
        for depth in (4, 2):  # its group and its event go too, if it was the last in them
            if document.get(keys[:depth]) != []:
                break
            document.remove(keys[: max(depth - 1, 2)])
    if meant:
        _write(receipt, document, data)
    return len(meant)


def give_back(receipt: Receipt, keeper: str) -> None:
    """All but those whose script has been deleted since."""
    if not (kept := receipt.part("withdrawn").get(keeper)):
        return
    data = read_optional(path := receipt.claude_settings)
    document = JsonDocument(path, data, {})
    present = [(found.event, found.hook) for found in hooks_in(document)]
    for event, group, had_script in kept:
        found = Found(event, group, group["hooks"][0], [])
        is_orphan = had_script and not _has_script(receipt, found)
        if (event, found.hook) not in present and not is_orphan:
            document.add(SettingsEntry(["hooks", event], group))
    _write(receipt, document, data)
    del receipt.part("withdrawn")[keeper]
    receipt.save()


def _has_script(receipt: Receipt, found: Found) -> bool:
    script = script_of(found, receipt.claude_home)
    return script is not None and (receipt.claude_home / script[0]).exists()


def _write(receipt: Receipt, document: JsonDocument, found: bytes | None) -> None:
    if (data := document.data()) in (None, found):
        return
    receipt.will_replace(document.path, found)
    write_atomic(document.path, data or b"")
