"""Keep the chosen keys in the agent's settings.json. A value that the user set is never lost."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loregate.agents.companion.files import (
    PREFERENCES,
    SCOPES,
    Fault,
    line_of,
    path_of,
    read_file,
    read_object,
)
from loregate.agents.companion.state import (
    BEHIND,
    DIVERGED,
    EDITED,
    IN_STEP,
    Item,
    keep_copy,
    notes_of,
)
from loregate.agents.json_document import ABSENT, SettingsEntry
from loregate.agents.receipt import Receipt
from loregate.agents.settings_file import SettingsFile
from vault.secrets import mask
from vault.snapshot import Snapshot

Key = tuple[str, ...]
MAX_VALUES = 1000
_OWN_HOOK = "/.lore/lore"


def read_preferences(path: str, data: bytes) -> dict[str, Any]:
    value = read_object(path, data)
    if holds_our_hook(value.get("hooks")):
        hint = "Take them out: `lore install` registers them on each machine."
        raise Fault(path, line_of(_OWN_HOOK, data), "These are Loregate's own hooks.", hint)
    if sum(len(each) if is_set(key, each) else 1 for key, each in leaves(value)) > MAX_VALUES:
        cause = f"The file has more than {MAX_VALUES:,} values."
        raise Fault(path, 1, cause, "Choose fewer, or let one pattern stand for many.")
    return value


def holds_our_hook(value: Any) -> bool:
    text = json.dumps(value)
    return "[ ! -x " in text and _OWN_HOOK in text


def chosen_here(snapshot: Snapshot) -> dict[Key, Any]:
    """Each value that this machine is to have, under its full key."""
    merged: Any = {}
    for path in (path_of(PREFERENCES, scope, snapshot.files) for scope in SCOPES):
        merged = _patched(merged, read_preferences(path, read_file(snapshot, path)))
    return dict(leaves(merged))


def leaves(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    if not isinstance(value, dict):
        yield key, value
        return
    for name, inner in value.items():
        yield from leaves(inner, (*key, name))


def is_set(key: Key, value: Any) -> bool:
    """A list that others add to as well, so that each of its items stands alone."""
    return isinstance(value, list) and len(key) == 2 and key[0] in ("permissions", "hooks")


def is_within(key: Key, typed: str) -> bool:
    return f"{'.'.join(key)}.".startswith(f"{typed}.")


def put(holder: dict[str, Any], key: Key, value: Any) -> None:
    for name in key[:-1]:
        if not isinstance(holder.get(name), dict):
            holder[name] = {}
        holder = holder[name]
    holder[key[-1]] = value


def drop(holder: dict[str, Any], key: Key) -> None:
    """Take a key out, and the objects that held nothing else."""
    inner = holder.get(key[0])
    if key[1:] and isinstance(inner, dict):
        drop(inner, key[1:])
    if not key[1:] or inner == {}:
        holder.pop(key[0], None)


def _patched(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    base = value if isinstance(value, dict) else {}
    merged = base | {name: _patched(base.get(name), inner) for name, inner in patch.items()}
    return {name: inner for name, inner in merged.items() if inner is not None}


def entries_of(key: Key, value: Any) -> list[SettingsEntry]:
    if is_set(key, value):
        return [SettingsEntry(list(key), item) for item in value]
    return [SettingsEntry(list(key), value, False)]


def value_at(settings: Any, key: Key) -> Any:
    for name in key:
        settings = settings.get(name, ABSENT) if isinstance(settings, dict) else ABSENT
    return settings


def is_in(settings: dict[str, Any], entry: SettingsEntry) -> bool:
    found = value_at(settings, tuple(entry.keys))
    return (
        isinstance(found, list) and entry.value in found if entry.listed else found == entry.value
    )


def in_the_way(settings: dict[str, Any], key: Key, value: Any) -> SettingsEntry | None:
    """Another value at this key, or one that is no object where the key needs one."""
    for length in range(1, len(key) + 1):
        found = value_at(settings, key[:length])
        if length < len(key):
            fits = isinstance(found, dict)
        else:
            fits = isinstance(found, list) if is_set(key, value) else found == value
        if found is not ABSENT and not fits:
            return SettingsEntry(list(key[:length]), found, False)
    return None


def has_place(entry: SettingsEntry, among: list[SettingsEntry]) -> bool:
    """The same item of a list, or else any value at the same key."""
    return entry in among if entry.listed else any(each.keys == entry.keys for each in among)


def overlaps(entry: SettingsEntry, among: list[SettingsEntry]) -> bool:
    if entry.listed:
        return entry in among
    return any(each.keys[: len(entry.keys)] == entry.keys[: len(each.keys)] for each in among)


PREFIX = "settings."


class Preferences:
    """With no snapshot, it uninstalls.

    The receipt has three lists of entries: `placed`, which were last seen in the file; `native`,
    which the user set on this machine and so keeps; and `replaced`, which they get back.
    """

    def __init__(self, receipt: Receipt, snapshot: Snapshot | None) -> None:
        self.receipt = receipt
        self.file = SettingsFile(receipt, receipt.claude_settings, "companion")
        self.wanted = chosen_here(snapshot) if snapshot else {}
        self.record = receipt.part("preferences")

    def read(self) -> dict[str, Any]:
        return dict(self.file.read().get([]))

    def items(self) -> dict[Key, Item]:
        now = self.read() if self.wanted else {}
        return {key: self._item(key, now) for key in self.wanted}

    def apply(self) -> list[str]:
        if not self.wanted and not self.file.owned() and not any(self.record.values()):
            return []
        now, items, placed = self.read(), self.items(), self._listed("placed")
        every = [entry for key, value in self.wanted.items() for entry in entries_of(key, value)]
        if placed == every == self.file.owned() and all(i.state == IN_STEP for i in items.values()):
            return []
        claimed = [e for e in every if self._may_claim(e, items[tuple(e.keys)], now, placed)]
        self._take_over(claimed, now)
        returning = [entry for entry in self._listed("replaced") if not overlaps(entry, every)]
        self.file.claim([*claimed, *returning])
        self.file.own(claimed)
        stuck = [e for e in placed if has_place(e, every) and not has_place(e, claimed)]
        self.record["placed"] = [*claimed, *stuck]
        self.record["native"] = [e for e in self._listed("native") if has_place(e, every)]
        self.record["replaced"] = [e for e in self._listed("replaced") if e not in returning]
        self.receipt.save()
        return notes_of(items.values())

    def _take_over(self, claimed: list[SettingsEntry], now: dict[str, Any]) -> None:
        """Answer for what the user has set just as the wiki has, and no more for what they keep."""
        ours, others = self._ours(), self.file.owned_by_others()
        found = [entry for entry in claimed if entry not in ours and is_in(now, entry)]
        native = [*self._listed("native"), *(entry for entry in found if entry not in others)]
        self.record["native"] = native
        outgrown = (in_the_way(now, key, value) for key, value in self.wanted.items())
        owned = [*(entry for entry in outgrown if entry and self._is_ours(entry)), *ours, *found]
        kept = [e for e in owned if tuple(e.keys) not in self.wanted and has_place(e, native)]
        self.file.own([entry for entry in owned if entry not in kept or overlaps(entry, claimed)])

    def discard(self, key: Key) -> list[Path]:
        """Give up this machine's value, so that `apply` goes ahead."""
        now, placed = self.read(), self._listed("placed")
        theirs = in_the_way(now, key, self.wanted[key])
        if theirs and not has_place(theirs, placed):
            self.record["replaced"] = [*self._listed("replaced"), theirs]
        self.file.own([*self.file.owned(), *filter(None, [theirs])])
        self.record["placed"] = [entry for entry in placed if tuple(entry.keys) != key]
        self.receipt.save()
        return [keep_copy(self.file.path)]

    def _item(self, key: Key, now: dict[str, Any]) -> Item:
        name, value, placed = PREFIX + ".".join(key), self.wanted[key], self._listed("placed")
        entries = entries_of(key, value)
        missing = [entry for entry in entries if not is_in(now, entry)]
        theirs = in_the_way(now, key, value)
        if theirs and not self._is_ours(theirs):
            state = EDITED if all(entry in placed for entry in entries) else DIVERGED
            cause = f"is {_shown(theirs.value)} here, and {_shown(value)} in the wiki"
        elif now and not theirs and (removed := [e for e in missing if has_place(e, placed)]):
            state = EDITED if removed[0] in placed else DIVERGED
            cause = f"has lost {_shown(removed[0].value)}" if removed[0].listed else "was removed"
        else:
            stale = (e for e in self.file.owned() if tuple(e.keys) == key and e not in entries)
            state = BEHIND if missing or any(is_in(now, entry) for entry in stale) else IN_STEP
            return Item(name, state, f"`{'.'.join(key)}` in {self.file.path}")
        return Item(name, state, str(self.file.path), f"`{'.'.join(key)}` {cause}.")

    def _ours(self) -> list[SettingsEntry]:
        owned = self.file.owned()
        return [*owned, *(entry for entry in self._listed("placed") if entry not in owned)]

    def _is_ours(self, theirs: SettingsEntry) -> bool:
        """Also an object or a list that holds nothing but our values."""
        ours, inner = self._ours(), leaves(theirs.value, tuple(theirs.keys))
        return theirs in ours or all(e in ours for leaf in inner for e in entries_of(*leaf))

    @staticmethod
    def _may_claim(
        entry: SettingsEntry, item: Item, now: dict[str, Any], placed: list[SettingsEntry]
    ) -> bool:
        """In a list, one item that the user took out does not hold up the others."""
        if item.state in (IN_STEP, BEHIND):
            return True
        is_list = entry.listed and isinstance(value_at(now, tuple(entry.keys)), list)
        return is_list and (is_in(now, entry) or entry not in placed)

    def _listed(self, name: str) -> list[SettingsEntry]:
        return [SettingsEntry(*entry) for entry in self.record.get(name, ())]


def _shown(value: Any) -> str:
    return mask(json.dumps(value, ensure_ascii=False))[:80]
