"""Edit an agent's TOML settings, so that every other byte stays as it was.

tomlkit is given one table at a time, never the whole file. Its round trip gathers the scattered
parts of an `[[array]]`, and deleting a table there deletes the comments that follow it.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from loregate.agents.settings_document import (
    ABSENT,
    WHOLE_FILE,
    Blanks,
    Keys,
    SettingsDocument,
    SettingsEntry,
)
from vault.text import undecodable_line

_BEFORE_A_BRACKET_LINE = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
_LAST_LINE_IF_BLANK = re.compile(r"^[ \t]*\r?\n\Z", re.MULTILINE)


class TomlDocument(SettingsDocument):
    """TOML settings. An entry is a whole table, such as `[mcp_servers.lore]`."""

    def __init__(self, path: Path, data: bytes | None, blanks: Blanks) -> None:
        super().__init__(path, data, blanks)
        if line := undecodable_line(self._saved):
            raise self._error("It is not UTF-8", line)
        try:
            self._parse()
        except tomllib.TOMLDecodeError as error:
            raise self._error(f"It is not valid TOML 1.0: {error}") from None
        except (RecursionError, ValueError):
            raise self._error("It is nested too deeply, or a number is too long", 1) from None

    def add(self, entry: SettingsEntry) -> None:
        """Add a table at the end, after a blank line."""
        newline = self._saved.newline
        nested = entry.value
        for key in reversed(entry.keys):
            nested = {key: nested}
        table = tomlkit.dumps(nested).replace("\n", newline)
        if not self.text:
            self.blanks.setdefault(WHOLE_FILE, self._original)
            self.text = table
        elif self.text.endswith("\n"):
            self.text += newline + table
        else:  # the file still ends without a line end, which tells `remove` to restore that
            self.text += newline * 2 + table.removesuffix(newline)
        self._check_edit(entry.keys, entry.value)

    def remove(self, keys: Keys) -> None:
        """Take out a table and those below it, but no line of comment."""
        kept = ""
        for section in _sections(self.text):
            header, _, body = section.partition("\n")
            if not _opens_table_at(header, keys):
                kept += section
                continue
            kept = _LAST_LINE_IF_BLANK.sub("", kept) + _comments_and_blank_lines(body)
            if not section.endswith("\n"):
                kept = kept.removesuffix("\n").removesuffix("\r")
        self.text = kept
        self._check_edit(keys, ABSENT)

    def data(self) -> bytes | None:
        """Return the bytes to save, or None if we made the file and it is empty again."""
        if not self.text and self.blanks.get(WHOLE_FILE, self._original) is None:
            return None
        return self._saved.encode(self.text)

    def _parse(self) -> Any:
        return tomllib.loads(self.text)

    def _check_edit(self, keys: Keys, expected: Any) -> None:
        """Refuse an edit that missed: a table written inline, or by dotted keys, has no header."""
        try:
            succeeded = self.get(keys) == expected
        except tomllib.TOMLDecodeError:
            succeeded = False
        if not succeeded:
            raise self._error(f"`{keys[0]}` is not written as `[{keys[0]}.NAME]` tables")


def _sections(text: str) -> Iterator[str]:
    """Cut valid TOML before each table's header."""
    section = ""
    for piece in _BEFORE_A_BRACKET_LINE.split(text):
        section += piece
        try:
            tomllib.loads(section)
        except tomllib.TOMLDecodeError:
            continue  # the next bracket is inside a string or an array, and opens no table
        yield section
        section = ""


def _opens_table_at(line: str, keys: Keys) -> bool:
    """Whether a section's first line is the header of the table at `keys`, or of one below it."""
    if not line.lstrip().startswith("["):
        return False
    table: Any = tomllib.loads(line + "\n")
    for key in keys:
        if key not in table:
            return False
        table = table[key]
    return True


def _comments_and_blank_lines(body: str) -> str:
    """Return the lines of a table's body that set no key."""
    return "".join(item.as_string() for key, item in tomlkit.parse(body).body if key is None)
