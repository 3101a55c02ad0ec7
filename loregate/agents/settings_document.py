"""The text of an agent's settings, being edited. JSON and TOML each have a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vault.errors import LoreError
from vault.text import decode

MAX_SETTINGS_BYTES = 32 * 1024 * 1024
ABSENT = object()  # what `get` returns for keys that lead nowhere
# How a fault in the file is told, with its cause for the braces.
FAULT_SENTENCE = "{}, so the file was left alone."
FAULT_HINT = "Correct it, and run the command again."

# The way to a value: the key of each object, or the index of each list.
Keys = Sequence[str | int]
# For each container that we filled, by its keys as JSON: its text while it was empty, or None if
# we made it. The receipt stores this, so that an uninstall restores every byte.
Blanks = dict[str, str | None]
WHOLE_FILE = "[]"  # the key in `Blanks` of the file itself


class SettingsEntry(NamedTuple):
    """`value` is an item of the list at `keys` or, unless `listed`, the value at `keys`."""

    keys: list[str]
    value: Any
    listed: bool = True


class SettingsDocument(ABC):
    """A file's text in memory. Removing what was added gives back the bytes that it had."""

    def __init__(self, path: Path, data: bytes | None, blanks: Blanks) -> None:
        """Take the file's bytes, or None if it is absent. `blanks` is updated in place."""
        self.path = path
        self.blanks = blanks
        self._saved = decode(data or b"")
        self.text = self._saved.content
        self._original = None if data is None else self.text
        self.check_size("is")

    @abstractmethod
    def add(self, entry: SettingsEntry) -> None:
        """Add an entry, and any container that it needs."""

    @abstractmethod
    def remove(self, keys: Keys) -> None:
        """Remove the value at `keys`."""

    @abstractmethod
    def data(self) -> bytes | None:
        """Return the bytes to save, or None if the file is to be absent."""

    @abstractmethod
    def _parse(self) -> Any:
        """Return what the text says."""

    def get(self, keys: Keys) -> Any:
        """Return the value at `keys`, or `ABSENT`."""
        value = self._parse()
        for key in keys:
            if isinstance(key, str) and not (isinstance(value, dict) and key in value):
                return ABSENT
            value = value[key]
        return value

    def find(self, entry: SettingsEntry) -> Keys | None:
        """Return where an entry's value is, or None if the document lacks it."""
        found = self.get(entry.keys)
        if not entry.listed:
            return entry.keys if found == entry.value else None
        if isinstance(found, list) and entry.value in found:
            return [*entry.keys, found.index(entry.value)]
        return None

    def check_size(self, verb: str) -> None:
        """Refuse a text past the limit. `verb` is "is" or "would be"."""
        if len(self.text) > MAX_SETTINGS_BYTES:
            raise self._error(f"It {verb} larger than {MAX_SETTINGS_BYTES >> 20} MiB")

    def _error(self, cause: str, line: int | None = None) -> LoreError:
        place = f"{self.path}:{line}" if line else self.path
        return LoreError(f"{place}: {FAULT_SENTENCE.format(cause)}", FAULT_HINT)
