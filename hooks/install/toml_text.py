"""Add a table to valid TOML, or take one out, so that every other byte stays as it was."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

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
