"""Merge two versions of a log. It never clashes, and what each side added stays whole.

Git's own `union` merge does not do that: it writes a line that both sides added only once, so
the second of two entries loses its heading and its fences.
"""

import contextlib
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from vault.errors import LoreError
from vault.merging import merge_cleanly
from vault.pages.body import body_start
from vault.pages.parser import parse_page
from vault.pages.prose import find_prose
from vault.pages.writer import set_fields
from vault.text import split_lines, text_of, with_last_newline, with_text

_HEADING = re.compile(r"#{1,2} ")
_DATED_LINE = re.compile(r"- \d{4}-\d\d-\d\d ")


class _Edits(NamedTuple):
    """What one side did to the base's lines."""

    removed: set[int]
    inserted: dict[int, list[str]]  # by the line of the base that they stand before


def merge_logs(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Return both sides' entries, theirs first, saved as `ours` is. None if it cannot hold them."""
    heads, bodies = zip(*map(head_and_body, (base, ours, theirs)), strict=True)
    merged = _merged_head(path, *heads) + "".join(_merged_body(*map(split_lines, bodies)))
    try:
        return with_text(ours, merged)
    except UnicodeError:  # stray bytes cannot go into a UTF-16 file
        return None


def head_and_body(data: bytes) -> tuple[str, str]:
    """Return a file's front matter and the rest, with LF after every line."""
    text = text_of(data, keep_invalid=True)
    start = body_start(text)
    return with_last_newline(text[:start]), with_last_newline(text[start:])


def _merged_head(path: str, base: str, ours: str, theirs: str) -> str:
    """Merge the front matter.

    Where the front matter clashes, ours stays, and gains the fields that only theirs set.
    """
    if not ours or not theirs:
        return ours or theirs
    versions = [head.encode(errors="surrogateescape") for head in (base, ours, theirs)]
    if merged := merge_cleanly(*versions):
        return text_of(merged, keep_invalid=True)
    old, own, other = (parse_page(data).written for data in versions)
    gained = {key: value for key, value in other.items() if own.get(key) == old.get(key) != value}
    with contextlib.suppress(LoreError):  # our front matter is broken, which lint reports
        return text_of(set_fields(versions[1], gained, path), keep_invalid=True)
    return ours


def _merged_body(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Return the base's lines that neither side removed, with what each side inserted."""
    own, other = _edits(base, ours), _edits(base, theirs)
    removed = own.removed | other.removed
    lines = []
    for place in range(len(base) + 1):
        lines += _both(other.inserted.get(place, []), own.inserted.get(place, []))
        if place < len(base) and place not in removed:
            lines.append(base[place])
    return lines


def _edits(base: list[str], side: list[str]) -> _Edits:
    """Return the lines that `side` removed from `base`, and those that it inserted."""
    # Mostly a side only appends. Skipping the common start keeps that exact, and quick.
    same = _common_start(base, side)
    edits = _Edits(set(), {})
    steps = SequenceMatcher(None, base[same:], side[same:]).get_opcodes()
    for kind, start, end, side_start, side_end in steps:
        if kind != "equal":
            edits.removed.update(range(same + start, same + end))
            edits.inserted[same + start] = side[same + side_start : same + side_end]
    return edits


def _common_start(one: list[str], other: list[str]) -> int:
    """Return how many items two lists share at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _both(first: list[str], second: list[str]) -> list[str]:
    """Join what two sides inserted at one place.

    Only a whole entry that both have is written once.
    """
    if _common_start(first, second) == min(len(first), len(second)):
        return max(first, second, key=len)
    if _opens_section(first) and not _opens_section(second):
        first, second = second, first  # lines that go on with the entry above stay with it
    earlier, later = _entries(first), _entries(second)
    dated = {entry for entry in earlier if _DATED_LINE.match(entry)}
    rest = [entry for entry in later[_common_start(earlier, later) :] if entry not in dated]
    return first + split_lines("".join(rest))


def _opens_section(lines: list[str]) -> bool:
    return bool(_HEADING.match("".join(lines).lstrip("\n")))


def _entries(lines: list[str]) -> list[str]:
    """Cut lines into sections and, before the first heading, into dated lines.

    Blank lines belong to the entry that follows them.
    """
    entries: list[list[str]] = [[]]
    blanks: list[str] = []
    in_section = False
    for line, prose in zip(lines, split_lines(find_prose("".join(lines)).text), strict=True):
        if not line.strip():
            blanks.append(line)
            continue
        in_section = in_section or bool(_HEADING.match(prose))
        if (_HEADING if in_section else _DATED_LINE).match(prose):
            entries.append([])
        entries[-1] += [*blanks, line]
        blanks = []
    return ["".join(entry) for entry in (*entries, blanks) if entry]
