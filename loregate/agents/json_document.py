"""Edit an agent's JSON settings, comments and all, so that every other byte stays as it was."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vault.errors import LoreError
from vault.text import decode

Keys = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_INDENTED = re.compile(r"[\r\n]([ \t]+)\S")
_UP_TO_A_COMMENT = re.compile(
    r'((?>(?:[^"/]++|"(?>(?:[^"\\]++|\\.)*)"?|/(?![/*]))*))'
    r"(//[^\r\n]*|/\*.*?(?:\*/|\Z)|.?)",
    re.DOTALL,
)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Spaces take their place, so that offsets and line numbers stay the same."""
    return _UP_TO_A_COMMENT.sub(lambda found: found[1] + re.sub(r"[^\r\n]", " ", found[2]), text)


def insert(text: str, keys: Keys, name: str | None, value: Any, newline: str) -> str:
    """Add a member at the end of an object, or, with no name, of an array."""
    bare = without_comments(text)
    start, end = _span(bare, keys)
    unit = found[1] if (found := _INDENTED.search(bare)) else "  "
    outer, tail = newline + unit * len(keys), len(text[: end - 1].rstrip())
    if members := _members(bare, start):
        last = members[-1]
        gap = text[len(text[: last.start].rstrip()) : last.start]
        gap = outer + unit if tail > last.end and not gap.strip(" \t") else gap
        member = _render(name, value, gap, unit)
        return f"{text[: last.end]},{text[last.end : tail]}{gap}{member}{text[tail:]}"
    member = _render(name, value, outer + unit, unit)
    closing = text[tail:] if tail > start + 1 else outer + text[end - 1 :]
    return f"{text[:tail]}{outer}{unit}{member}{closing}"


def remove(text: str, keys: Keys) -> str:
    """Take a member out, but no comment near it. Unless it was alone, this undoes `insert`."""
    bare = without_comments(text)
    start, end = _span(bare, keys[:-1])
    members = _members(bare, start)
    index = _index(members, keys[-1])
    before, after = text[: members[index].start], text[members[index].end :]
    if index < len(members) - 1:
        comma = bare.index(",", members[index].end)
        return before + (text[members[index].end : comma] + text[comma + 1 :]).lstrip()
    if index:
        comma = bare.index(",", members[index - 1].end)
        before = before[:comma] + before[comma + 1 :]
    elif not (before[start + 1 :] + text[members[0].end : end - 1]).strip():
        return text[: start + 1] + text[end - 1 :]
    joined = before.rstrip() + after
    # A line comment must keep the line end that closes it.
    is_whole = without_comments(joined).endswith(bare[members[index].end :])
    return joined if is_whole else before + after


def span(text: str, keys: Keys) -> tuple[int, int]:
    """Where the value that the keys lead to starts and ends."""
    return _span(without_comments(text), keys)


def _span(text: str, keys: Keys) -> tuple[int, int]:
    start, end = _skip(text, 0), len(text.rstrip())
    for key in keys:
        members = _members(text, start)
        _, _, start, end = members[_index(members, key)]
    return start, end


def _index(members: list[_Member], key: str | int) -> int:
    """Of two equal keys the last counts, as in every JSON reader."""
    return max(index for index, member in enumerate(members) if member.key == key)


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        key, value_start = len(members), position
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, position)
            value_start = _skip(text, _skip(text, after_key) + 1)
        _, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _skip(text, end)
        position = _skip(text, position + 1) if text[position] == "," else position
    return members


def _skip(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _render(name: str | None, value: Any, gap: str, unit: str) -> str:
    """Laid out like its neighbour, which has `gap` before it."""
    line_start = re.search(r"(?:\r\n|\r|\n)[ \t]*\Z", gap)
    written = json.dumps(value, indent=unit if line_start else None, ensure_ascii=False)
    written = written.replace("\n", line_start[0]) if line_start else written
    return written if name is None else f"{json.dumps(name, ensure_ascii=False)}: {written}"


MAX_SETTINGS_BYTES = 32 * 1024 * 1024
ABSENT = object()


class SettingsEntry(NamedTuple):
    """`value` is an item of the list at `keys` or, unless `listed`, the value at `keys`."""

    keys: list[str]
    value: Any
    listed: bool = True


class JsonDocument:
    """`blanks` holds, for each container that we filled, its empty text, or None if we made it."""

    def __init__(
        self,
        path: Path,
        data: bytes | None,
        blanks: dict[str, str | None],
        *,
        comments: bool = False,
    ) -> None:
        self.path, self.blanks, self.comments = path, blanks, comments
        self.saved = decode(data or b"")
        self.text = self.saved.content if self.saved.content.strip() else "{}" + self.saved.newline
        self._as_found = None if data is None else self.saved.content
        self._check()

    def data(self) -> bytes | None:
        """The file's bytes. None when it is to be absent."""
        blank = self.blanks.get("[]", self._empty_text())
        text = self.text if self.get([]) or _has_new_comment(self.text, blank) else blank
        return None if text is None else self.saved.encode(text)

    def get(self, keys: Keys) -> Any:
        value = self._parsed()
        for key in keys:
            if isinstance(key, str) and not (isinstance(value, dict) and key in value):
                return ABSENT
            value = value[key]
        return value

    def find(self, entry: SettingsEntry) -> Keys | None:
        found = self.get(entry.keys)
        if not entry.listed:
            return entry.keys if found == entry.value else None
        items = found if isinstance(found, list) else []
        return [*entry.keys, items.index(entry.value)] if entry.value in items else None

    def add(self, entry: SettingsEntry) -> None:
        if entry.listed:
            self._insert(entry.keys, None, entry.value)
        else:
            self._insert(entry.keys[:-1], entry.keys[-1], entry.value)

    def remove(self, keys: Keys) -> None:
        """Remove a member. A container that this empties becomes what it was before us."""
        self.text, parent = remove(self.text, keys), list(keys[:-1])
        if not parent or self.get(parent) or json.dumps(parent) not in self.blanks:
            return
        start, end = span(self.text, parent)
        blank = self.blanks.pop(json.dumps(parent))
        if _has_new_comment(self.text[start:end], blank):
            return
        if blank is None:
            self.remove(parent)
        else:
            self.text = self.text[:start] + blank + self.text[end:]

    def check_size(self, verb: str) -> None:
        if len(self.text) > MAX_SETTINGS_BYTES:
            raise self._fault("", f"It {verb} larger than {MAX_SETTINGS_BYTES >> 20} MiB")

    def _insert(self, keys: list[str], name: str | None, value: Any) -> None:
        kind, found = list if name is None else dict, self.get(keys)
        if found is ABSENT:
            self._insert(keys[:-1], keys[-1], kind())
            self.blanks[json.dumps(keys)] = None
        elif not isinstance(found, kind):
            wanted = "a list" if kind is list else "an object"
            raise self._fault("", f"`{'.'.join(keys)}` is not {wanted}")
        elif not found:
            blank = self.text[slice(*span(self.text, keys))] if keys else self._as_found
            self.blanks.setdefault(json.dumps(keys), blank)
        self.text = insert(self.text, keys, name, value, self.saved.newline)

    def _parsed(self) -> Any:
        return json.loads(without_comments(self.text) if self.comments else self.text)

    def _empty_text(self) -> str | None:
        return self.text if (self._as_found or "").strip() else self._as_found

    def _check(self) -> None:
        self.check_size("is")
        try:
            self._check_syntax()
        except (RecursionError, ValueError):
            raise self._fault(":1", "It is nested too deeply, or a number is too long") from None

    def _check_syntax(self) -> None:
        try:
            if not isinstance(self.get([]), dict):
                raise self._fault(":1", "It is not a JSON object")
        except json.JSONDecodeError as error:
            raise self._fault(f":{error.lineno}", f"It is not valid JSON ({error.msg})") from None

    def _fault(self, place: str, cause: str) -> LoreError:
        message = f"{self.path}{place}: {cause}, so the file was left alone."
        return LoreError(message, "Correct it, and run the command again.")


def _has_new_comment(emptied: str, blank: str | None) -> bool:
    """A container that the user has since written a comment in is theirs, and stays as it is."""
    return "/" in emptied and "".join(emptied.split()) != "".join((blank or "").split())
