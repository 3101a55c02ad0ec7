"""The one editor of an agent's settings. A step says what it wants there; the rest stays."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from loregate.agents.json_document import ABSENT, JsonDocument, Keys, SettingsEntry
from loregate.agents.receipt import Receipt
from loregate.agents.toml_document import TomlDocument
from vault.errors import LoreError
from vault.files import read_optional, write_atomic

Recognise = Callable[[Any], bool]


class SettingsFile:
    """One step's entries in one file.

    `is_ours` knows a list item of that step's by its looks, even after an edit or a lost receipt.
    """

    def __init__(
        self,
        receipt: Receipt,
        path: Path,
        owner: str,
        is_ours: Recognise | None = None,
        *,
        comments: bool = False,
    ) -> None:
        self.receipt, self.path, self.owner, self.is_ours = receipt, path, owner, is_ours
        self.comments = comments
        self.new_mode: int | None = None  # should the file have to be made
        self._owned = receipt.part("entries", str(path))

    def read(self) -> JsonDocument:
        return self._document(read_optional(self.path), {})

    def differs(self, wanted: Sequence[SettingsEntry]) -> bool:
        """Whether `claim` would change anything."""
        document = self.read()
        before = document.text
        self._edit(document, wanted)
        return document.text != before

    def claim(self, wanted: Sequence[SettingsEntry]) -> list[str]:
        """Make `wanted` this step's entries. Return a line for each key that the user has set."""
        found = read_optional(self.path)
        blanks = dict(self.receipt.part("blanks", str(self.path)))
        document = self._document(found, blanks)
        before = document.text
        owned = self._edit(document, wanted)
        if document.text != before:
            self._write(document, found, owned)
        self._owned[self.owner] = owned
        self.receipt.part("blanks")[str(self.path)] = blanks if any(self._owned.values()) else {}
        self.receipt.save()
        taken = (".".join(entry.keys) for entry in wanted if not document.find(entry))
        return [f"{self.path}: `{key}` has a value of yours, which stays." for key in taken]

    def adopt(self, entry: SettingsEntry) -> None:
        """Count an entry as this step's, though the receipt does not say so."""
        self._owned[self.owner] = [*self.owned(), entry]

    def release(self) -> list[str]:
        """Take this step's entries out. A file that it never wrote to need not even parse."""
        try:
            return self.claim([])
        except LoreError:
            if self._owned.get(self.owner):
                raise
        return []

    def owned(self) -> list[SettingsEntry]:
        return [SettingsEntry(*entry) for entry in self._owned.get(self.owner, ())]

    def own(self, entries: Sequence[SettingsEntry]) -> None:
        """Answer for just these from now on. That takes over, or hands back, without any edit."""
        self._owned[self.owner] = list(entries)

    def owned_by_others(self) -> list[SettingsEntry]:
        others = (entries for owner, entries in self._owned.items() if owner != self.owner)
        return [SettingsEntry(*entry) for entries in others for entry in entries]

    def _document(self, data: bytes | None, blanks: dict[str, str | None]) -> JsonDocument:
        if self.path.suffix == ".toml":
            return TomlDocument(self.path, data, blanks)
        return JsonDocument(self.path, data, blanks, comments=self.comments)

    def _edit(self, document: JsonDocument, wanted: Sequence[SettingsEntry]) -> list[SettingsEntry]:
        """Return the entries that are ours afterwards. One that the user had already is not."""
        earlier, staying = self.owned(), [*wanted, *self.owned_by_others()]
        for entry in earlier:
            if entry not in staying and (keys := document.find(entry)):
                document.remove(keys)
        while keys := next(self._strays(document.get([]), [], wanted), None):
            document.remove(keys)
        owned = []
        for entry in wanted:
            is_free = entry.listed or document.get(entry.keys) is ABSENT
            if is_free and not document.find(entry):
                document.add(entry)
            elif entry not in earlier:
                continue
            owned.append(entry)
        return owned

    def _strays(
        self, value: Any, keys: list[Any], wanted: Sequence[SettingsEntry]
    ) -> Iterator[Keys]:
        if self.is_ours is None or not isinstance(value, dict | list):
            return
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not (isinstance(value, list) and self.is_ours(item)):
                yield from self._strays(item, [*keys, key], wanted)
            elif SettingsEntry(keys, item) not in wanted or value.index(item) != key:
                yield [*keys, key]

    def _write(
        self, document: JsonDocument, found: bytes | None, owned: list[SettingsEntry]
    ) -> None:
        document.check_size("would be")  # or no uninstall could read it
        # Until the file is written, the receipt answers for both its old and its new entries.
        self._owned[self.owner] = [*(one for one in self.owned() if one not in owned), *owned]
        self.receipt.part("blanks", str(self.path)).update(document.blanks)
        self.receipt.will_replace(self.path, found)
        if (data := document.data()) is None:
            os.unlink(os.path.realpath(self.path))
        else:
            write_atomic(self.path, data, mode=self.new_mode if found is None else None)
