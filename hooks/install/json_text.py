"""Edit valid JSON, comments and all, so that every byte outside the edit stays as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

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
