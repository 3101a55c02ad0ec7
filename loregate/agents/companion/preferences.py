"""Keep the chosen keys in the agent's settings.json. A value that the user set is never lost.

A machine's file overrides the shared one key by key: a list replaces the shared list, and `null`
leaves the shared key out. The lists under `permissions` and `hooks` are added, item by item, to
what the machine has. Any other list is one value.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loregate.agents.companion.files import (
    PREFERENCES,
    SCOPES,
    line_of,
    path_of,
    read_file,
    read_object,
)
from loregate.agents.companion.status import Status, back_up, diagnoses_of, notes_of
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import ABSENT, SettingsEntry
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis
from vault.errors import ProblemError
from vault.reconcile import BEHIND, CONFLICTS, EDITED, FOREIGN, IN_STEP, reconcile, worst
from vault.secrets import mask
from vault.snapshot import Snapshot

Key = tuple[str, ...]  # the names that lead to a value
Settings = dict[str, Any]
Entries = list[SettingsEntry]

PREFIX = "settings."  # of a key's name in `lore capture`
MAX_VALUES = 1000
MAX_DEPTH = 32  # of a key; adding one that is hundreds deep would take minutes
_LAUNCHER = "/.lore/lore"


class Preferences:
    """The values that the wiki has for this machine. With no snapshot, it uninstalls.

    The receipt has three lists of entries: `placed`, which were last seen in the file; `native`,
    which the user set on this machine and so keeps; and `replaced`, which they get back.
    """

    def __init__(self, receipt: Receipt, snapshot: Snapshot | None) -> None:
        self.receipt = receipt
        self.file = SettingsFile(receipt, receipt.claude_settings, "companion")
        self.wanted = _wanted_here(snapshot) if snapshot else {}
        self.record = receipt.part("preferences")

    def read(self) -> Settings:
        """Return the agent's settings as they are now."""
        return dict(self.file.read().get([]))

    def statuses(self) -> dict[Key, Status]:
        """Return the status of each key that is wanted."""
        settings = self.read() if self.wanted else {}
        return {key: self._status(key, settings) for key in self.wanted}

    def apply(self) -> list[str]:
        """Bring the settings into line, and return notes on the keys that are in conflict."""
        if not self.wanted and not self.file.owned() and not any(self.record.values()):
            return []
        settings = self.read()
        statuses = self.statuses()
        placed = self._recorded("placed")
        wanted = [entry for key, value in self.wanted.items() for entry in entries_of(key, value)]
        is_in_step = all(status.state == IN_STEP for status in statuses.values())
        if is_in_step and placed == wanted == self.file.owned():
            return []
        claimed = [
            entry
            for entry in wanted
            if _may_claim(entry, statuses[tuple(entry.keys)], settings, placed)
        ]
        self._settle_ownership(claimed, settings)
        replaced = self._recorded("replaced")
        returning = [entry for entry in replaced if not _overlaps(entry, wanted)]
        self.file.claim([*claimed, *returning])
        self.file.own(claimed)
        still_wanted = [entry for entry in placed if _has_place(entry, wanted)]
        in_conflict = [entry for entry in still_wanted if not _has_place(entry, claimed)]
        native = self._recorded("native")
        self.record["placed"] = [*claimed, *in_conflict]
        self.record["native"] = [entry for entry in native if _has_place(entry, wanted)]
        self.record["replaced"] = [entry for entry in replaced if entry not in returning]
        self.receipt.save()
        return notes_of(statuses.values())

    def discard(self, key: Key) -> list[Path]:
        """Give up this machine's value, so that `apply` goes ahead. Return the file's backup."""
        placed = self._recorded("placed")
        if theirs := _in_the_way(self.read(), key, self.wanted[key]):
            if not _has_place(theirs, placed):
                self.record["replaced"] = [*self._recorded("replaced"), theirs]
            self.file.adopt(theirs)
        self.record["placed"] = [entry for entry in placed if tuple(entry.keys) != key]
        self.receipt.save()
        return [back_up(self.file.path)]

    def diagnose(self) -> Iterator[Diagnosis]:
        """Yield what differs from the wiki."""
        statuses = list(self.statuses().values())
        ok = f"Settings that follow the wiki: {len(statuses)}."
        return diagnoses_of(self.receipt.wiki, statuses, ok)

    def _status(self, key: Key, settings: Settings) -> Status:
        value = self.wanted[key]
        entries = entries_of(key, value)
        placed = self._recorded("placed")
        in_the_way = _in_the_way(settings, key, value)
        if in_the_way and not self._is_ours(in_the_way):
            states = [reconcile(entry, placed, FOREIGN) for entry in entries]
            cause = f"is {_shown(in_the_way.value)} here, and {_shown(value)} in the wiki"
            return self._conflict(key, worst(states) if states else EDITED, cause)
        missing = [entry for entry in entries if not _is_in(settings, entry)]
        for entry in missing:
            # Removing a value is an edit too, unless the whole file was emptied.
            if settings and not in_the_way and _has_place(entry, placed):
                cause = f"has lost {_shown(entry.value)}" if entry.listed else "was removed"
                return self._conflict(key, reconcile(entry, placed, FOREIGN), cause)
        owned = (entry for entry in self.file.owned() if tuple(entry.keys) == key)
        is_stale = any(entry not in entries and _is_in(settings, entry) for entry in owned)
        state = BEHIND if missing or is_stale else IN_STEP
        return Status(name_of_key(key), state, f"`{'.'.join(key)}` in {self.file.path}")

    def _conflict(self, key: Key, state: str, cause: str) -> Status:
        return Status(name_of_key(key), state, str(self.file.path), f"`{'.'.join(key)}` {cause}.")

    def _settle_ownership(self, claimed: Entries, settings: Settings) -> None:
        """Tell the file which entries it may replace or remove.

        A value that the user set just as the wiki has it becomes ours, and is recorded as native.
        A native one that the wiki has dropped becomes the user's again.
        """
        ours = self._our_entries()
        others = self.file.owned_by_others()
        equal = [entry for entry in claimed if entry not in ours and _is_in(settings, entry)]
        native = [*self._recorded("native"), *(entry for entry in equal if entry not in others)]
        self.record["native"] = native
        in_the_way = (_in_the_way(settings, key, value) for key, value in self.wanted.items())
        outdated = [entry for entry in in_the_way if entry and self._is_ours(entry)]
        owned = []
        for entry in (*outdated, *ours, *equal):
            is_theirs_again = tuple(entry.keys) not in self.wanted and _has_place(entry, native)
            if not is_theirs_again or _overlaps(entry, claimed):
                owned.append(entry)
        self.file.own(owned)

    def _our_entries(self) -> Entries:
        owned = self.file.owned()
        return [*owned, *(entry for entry in self._recorded("placed") if entry not in owned)]

    def _is_ours(self, found: SettingsEntry) -> bool:
        """Return whether a value is ours, or is an object or a list that holds only ours."""
        ours = self._our_entries()
        inner = leaves(found.value, tuple(found.keys))
        parts = (entry for key, value in inner for entry in entries_of(key, value))
        return found in ours or all(entry in ours for entry in parts)

    def _recorded(self, name: str) -> Entries:
        return [SettingsEntry(*entry) for entry in self.record.get(name, ())]


def _may_claim(entry: SettingsEntry, status: Status, settings: Settings, placed: Entries) -> bool:
    """Return whether to write an entry. An item that the user removed holds up no other."""
    if status.state not in CONFLICTS:
        return True
    is_in_a_list = entry.listed and isinstance(value_at(settings, tuple(entry.keys)), list)
    return is_in_a_list and (_is_in(settings, entry) or entry not in placed)


def _shown(value: Any) -> str:
    return mask(json.dumps(value, ensure_ascii=False))[:80]


# The wiki's settings.json files.


def read_preferences(path: str, data: bytes) -> Settings:
    """Return the settings in one of the wiki's files, or raise a `ProblemError`."""
    settings = read_object(path, data)
    if holds_our_hook(settings.get("hooks")):
        hint = "Take them out: `lore install` registers them on each machine."
        raise ProblemError(path, line_of(_LAUNCHER, data), "These are Loregate's own hooks.", hint)
    if any(len(key) > MAX_DEPTH for key, _ in leaves(settings)):
        raise ProblemError(path, 1, f"The file is nested over {MAX_DEPTH} deep.", "Flatten it.")
    if sum(len(entries_of(key, value)) for key, value in leaves(settings)) > MAX_VALUES:
        cause = f"The file has more than {MAX_VALUES:,} values."
        raise ProblemError(path, 1, cause, "Choose fewer, or let one pattern stand for many.")
    return settings


def holds_our_hook(value: Any) -> bool:
    """Return whether one of Loregate's own hooks is anywhere in a value."""
    text = json.dumps(value)
    return "[ ! -x " in text and _LAUNCHER in text


def _wanted_here(snapshot: Snapshot) -> dict[Key, Any]:
    """Return each value that this machine is to have, under its full key."""
    merged: Settings = {}
    for scope in SCOPES:
        path = path_of(PREFERENCES, scope, snapshot.files)
        merged = _overridden(merged, read_preferences(path, read_file(snapshot, path)))
    return dict(leaves(merged))


def _overridden(base: Any, override: Any) -> Any:
    """Return `base` with `override` laid over it, key by key. A null removes its key."""
    if not isinstance(override, dict):
        return override
    merged = dict(base) if isinstance(base, dict) else {}
    for name, inner in override.items():
        merged[name] = _overridden(merged.get(name), inner)
    return {name: inner for name, inner in merged.items() if inner is not None}


# Keys, values and entries.


def name_of_key(key: Key) -> str:
    """Return what the user calls a key: settings.permissions.allow."""
    return PREFIX + ".".join(key)


def leaves(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Yield each value that is no object, with its full key."""
    if not isinstance(value, dict):
        yield key, value
        return
    for name, inner in value.items():
        yield from leaves(inner, (*key, name))


def value_at(settings: Any, key: Key) -> Any:
    """Return the value at a key, or `ABSENT`."""
    for name in key:
        settings = settings.get(name, ABSENT) if isinstance(settings, dict) else ABSENT
    return settings


def is_open_list(key: Key, value: Any) -> bool:
    """Return whether a value is a list that others add to, so that each item stands alone."""
    return isinstance(value, list) and len(key) == 2 and key[0] in ("permissions", "hooks")


def entries_of(key: Key, value: Any) -> Entries:
    """Return a value as entries: one for each item of an open list, or else just one."""
    if is_open_list(key, value):
        return [SettingsEntry(list(key), item) for item in value]
    return [SettingsEntry(list(key), value, listed=False)]


def _is_in(settings: Settings, entry: SettingsEntry) -> bool:
    found = value_at(settings, tuple(entry.keys))
    if entry.listed:
        return isinstance(found, list) and entry.value in found
    return bool(found == entry.value)


def _in_the_way(settings: Settings, key: Key, value: Any) -> SettingsEntry | None:
    """Return another value at this key, or one that is no object where the key needs one."""
    for length in range(1, len(key) + 1):
        found = value_at(settings, key[:length])
        if length < len(key):
            fits = isinstance(found, dict)
        elif is_open_list(key, value):
            fits = isinstance(found, list)
        else:
            fits = found == value
        if found is not ABSENT and not fits:
            return SettingsEntry(list(key[:length]), found, listed=False)
    return None


def _has_place(entry: SettingsEntry, among: Entries) -> bool:
    """Return whether `among` has the same item of a list, or else any value at the same key."""
    if entry.listed:
        return entry in among
    return any(other.keys == entry.keys for other in among)


def _overlaps(entry: SettingsEntry, among: Entries) -> bool:
    """Return whether `among` has the same item, or else a value at, above or below the same key."""
    if entry.listed:
        return entry in among
    return any(other.keys[: len(entry.keys)] == entry.keys[: len(other.keys)] for other in among)
