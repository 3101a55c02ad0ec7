"""The one editor of an agent's settings. A step says what it wants there; the rest stays.

The receipt has each step's entries in each file, and the file's `blanks`: how its empty objects and
lists were written before we filled them, so that taking our entries out restores every byte.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from loregate.agents.hosts import DEFAULT_AGENT, load_host
from loregate.agents.json_document import JsonDocument
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import ABSENT, Keys, SettingsDocument, SettingsEntry
from vault.errors import LoreError
from vault.files import read_optional, write_atomic
from vault.reconcile import BEHIND, FOREIGN, reconcile

Entries = Sequence[SettingsEntry]


class SettingsFile:
    """The entries of the step `owner` in one file.

    `is_ours` knows a list item of that step's by its looks, even after an edit or a lost receipt.
    """

    def __init__(
        self,
        receipt: Receipt,
        path: Path,
        owner: str,
        is_ours: Callable[[Any], bool] | None = None,
        *,
        agent: str = DEFAULT_AGENT,  # whose JSON may hold comments or trailing commas
    ) -> None:
        self.receipt = receipt
        self.path = path
        self.owner = owner
        self.is_ours = is_ours
        self.host = load_host(agent)
        self.new_mode: int | None = None  # should the file have to be made
        self._by_owner = receipt.part("entries", str(path))

    def read(self) -> SettingsDocument:
        """Return the file as it is now."""
        return self._parse(read_optional(self.path), {})

    def differs(self, wanted: Entries) -> bool:
        """Return whether `claim` would change anything."""
        document = self.read()
        before = document.text
        self._edit(document, wanted)
        return document.text != before

    def claim(self, wanted: Entries) -> list[str]:
        """Make `wanted` this step's entries. Return a line for each key that the user has set."""
        found = read_optional(self.path)
        blanks = dict(self.receipt.part("blanks", str(self.path)))
        document = self._parse(found, blanks)
        before = document.text
        owned = self._edit(document, wanted)
        if document.text != before:
            self._write(document, found, owned)
        self.own(owned)
        self.receipt.part("blanks")[str(self.path)] = blanks if any(self._by_owner.values()) else {}
        self.receipt.save()
        taken = (".".join(entry.keys) for entry in wanted if not document.find(entry))
        return [f"{self.path}: `{key}` has a value of yours, which stays." for key in taken]

    def release(self) -> list[str]:
        """Take this step's entries out. A file that it never wrote to need not even parse."""
        try:
            return self.claim([])
        except LoreError:
            if self.owned():
                raise
        return []

    def owned(self) -> list[SettingsEntry]:
        """Return the entries that the receipt has for this step."""
        return [SettingsEntry(*entry) for entry in self._by_owner.get(self.owner, ())]

    def owned_by_others(self) -> list[SettingsEntry]:
        """Return the entries that the receipt has for the other steps."""
        others = (entries for owner, entries in self._by_owner.items() if owner != self.owner)
        return [SettingsEntry(*entry) for entries in others for entry in entries]

    def own(self, entries: Entries) -> None:
        """Count just these entries as this step's. The file is not edited."""
        self._by_owner[self.owner] = list(entries)

    def adopt(self, entry: SettingsEntry) -> None:
        """Count one more entry as this step's. The file is not edited."""
        self.own([*self.owned(), entry])

    def _parse(self, data: bytes | None, blanks: dict[str, str | None]) -> SettingsDocument:
        if self.path.suffix == ".toml":
            # tomlkit is slow to import, and a session's start edits only JSON.
            from loregate.agents.toml_document import TomlDocument

            return TomlDocument(self.path, data, blanks)
        return JsonDocument(
            self.path,
            data,
            blanks,
            comments=self.host.allows_comments,
            trailing_commas=self.host.allows_trailing_commas,
        )

    def _edit(self, document: SettingsDocument, wanted: Entries) -> list[SettingsEntry]:
        """Bring the document into line, and return the entries that are ours afterwards.

        One that the user had already is not ours, and so stays after an uninstall.
        """
        written = self.owned()
        staying = [*wanted, *self.owned_by_others()]
        for entry in written:
            if entry not in staying and (keys := document.find(entry)):
                document.remove(keys)
        while keys := next(self._unwanted_items(document.get([]), [], wanted), None):
            document.remove(keys)
        owned = []
        for entry in wanted:
            is_due = reconcile(entry, written, _present(document, entry)) == BEHIND
            if is_due:
                document.add(entry)
            if is_due or entry in written:
                owned.append(entry)
        return owned

    def _unwanted_items(self, value: Any, keys: list[Any], wanted: Entries) -> Iterator[Keys]:
        """Yield the place of each list item that looks ours, and is not wanted or is a repeat."""
        if self.is_ours is None:
            return
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from self._unwanted_items(inner, [*keys, key], wanted)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                if not self.is_ours(item):
                    yield from self._unwanted_items(item, [*keys, index], wanted)
                elif SettingsEntry(keys, item) not in wanted or value.index(item) != index:
                    yield [*keys, index]

    def _write(self, document: SettingsDocument, found: bytes | None, owned: Entries) -> None:
        document.check_size("would be")  # or no uninstall could read it
        # Until the file is written, the receipt has both its old and its new entries.
        outgoing = [entry for entry in self.owned() if entry not in owned]
        self.own([*outgoing, *owned])
        self.receipt.part("blanks", str(self.path)).update(document.blanks)
        self.receipt.will_replace(self.path, found)
        data = document.data()
        if data is None:
            os.unlink(os.path.realpath(self.path))
        else:
            write_atomic(self.path, data, mode=self.new_mode if found is None else None)


def _present(document: SettingsDocument, entry: SettingsEntry) -> object:
    """Return what the document has in an entry's place. A list always has room for one more."""
    if document.find(entry):
        return entry
    is_free = entry.listed or document.get(entry.keys) is ABSENT
    return None if is_free else FOREIGN
