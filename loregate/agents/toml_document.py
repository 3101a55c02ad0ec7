"""Edit an agent's TOML settings, so that every other byte stays as it was."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from loregate.agents.json_document import ABSENT, JsonDocument, Keys, SettingsEntry
from vault.text import undecodable_line

_TOKEN = re.compile(
    r'"""(?>(?:[^"\\]++|\\.|"(?!""))*)"{3,5}|"(?>(?:[^"\\]++|\\.)*)"'
    r"|'''.*?'{3,5}|'[^']*'|#[^\n]*|[][{}\n]",
    re.DOTALL,
)
_DEPTH = {"[": 1, "{": 1, "]": -1, "}": -1}


def append(text: str, keys: Sequence[str], table: Mapping[str, Any], newline: str) -> str:
    """The names are bare keys, and the values are those that JSON spells alike."""
    lines = [f"[{'.'.join(keys)}]"]
    lines += (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
    written = newline.join(lines).replace("\x7f", r"\u007f")
    if text and not text.endswith("\n"):
        return text + newline * 2 + written
    return text + (newline if text else "") + written + newline


def remove(text: str, keys: Sequence[str | int]) -> str:
    """Take out a table and those below it, but no line of comment. This undoes `append` exactly."""
    kept: list[str] = []
    is_inside = False
    for statement in _statements(text):
        if statement.lstrip().startswith("["):
            is_inside = _is_below(tomllib.loads(statement), keys)
            if is_inside and kept and not kept[-1].strip():
                kept.pop()
        if not is_inside or statement.lstrip()[:1] in ("", "#"):
            kept.append(statement)
        elif kept and not statement.endswith("\n"):
            kept[-1] = kept[-1].removesuffix("\n").removesuffix("\r")
    return "".join(kept)


def _is_below(header: Any, keys: Sequence[str | int]) -> bool:
    return not keys or (keys[0] in header and _is_below(header[keys[0]], keys[1:]))


def _statements(text: str) -> Iterator[str]:
    """Lines with their ends. A string or an array that goes on over several counts as one."""
    start, depth = 0, 0
    for token in _TOKEN.finditer(text):
        depth += _DEPTH.get(token[0], 0)
        if token[0] == "\n" and not depth:
            yield text[start : token.end()]
            start = token.end()
    if text[start:]:
        yield text[start:]


class TomlDocument(JsonDocument):
    def __init__(self, path: Path, data: bytes | None, blanks: dict[str, str | None]) -> None:
        super().__init__(path, data, blanks)
        self.text = self.saved.content

    def data(self) -> bytes | None:
        is_gone = not self.text and self.blanks.get("[]", self._as_found) is None
        return None if is_gone else self.saved.encode(self.text)

    def add(self, entry: SettingsEntry) -> None:
        if not self.text:
            self.blanks.setdefault("[]", self._as_found)
        text = append(self.text, entry.keys, entry.value, self.saved.newline)
        self._accept(text, entry.keys, entry.value)

    def remove(self, keys: Keys) -> None:
        self._accept(remove(self.text, keys), keys, ABSENT)

    def _accept(self, text: str, keys: Keys, value: Any) -> None:
        """A table that is written inline, or with dotted keys, cannot be edited line by line."""
        self.text = text
        try:
            if self.get(keys) == value:
                return
        except tomllib.TOMLDecodeError:
            pass
        raise self._fault("", f"`{keys[0]}` is not written as `[{keys[0]}.NAME]` tables")

    def _parsed(self) -> Any:
        return tomllib.loads(self.text)

    def _check_syntax(self) -> None:
        if line := undecodable_line(self.saved):
            raise self._fault(f":{line}", "It is not UTF-8")
        try:
            tomllib.loads(self.saved.content)
        except tomllib.TOMLDecodeError as error:
            raise self._fault("", f"It is not valid TOML 1.0: {error}") from None
