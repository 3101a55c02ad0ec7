"""Which of a file's many versions need a whole scan for secrets.

A log has as many versions as lines, so scanning each would take the square of its length. The
newest is scanned whole. Of an older one, only what differs from the version after it is looked at.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from actions.history.trees import Entry
from vault.git import read_blobs
from vault.secrets import scan
from vault.text import decode
from vault.wiki import Wiki

_BATCH = 100
_CONTEXT_LINES = 12  # a credential's name, or a key's first line, may stand above it
_CELL_BORDER = re.compile(rb"[|,;\t]")


def worth_scanning(
    wiki: Wiki, versions: dict[str, list[Entry]], allowed: Collection[str]
) -> dict[str, list[Entry]]:
    """Each path's newest version, and those older ones that may hold a secret of their own."""
    chosen = {path: entries[:1] for path, entries in versions.items()}
    several = {path: entries for path, entries in versions.items() if len(entries) > 1}
    last_path, newer = None, b""
    for path, entry, data in _contents(wiki, several):
        if path == last_path and _may_hold_more(data, newer, allowed):
            chosen[path].append(entry)
        last_path, newer = path, data
    return chosen


def _contents(wiki: Wiki, versions: dict[str, list[Entry]]) -> Iterator[tuple[str, Entry, bytes]]:
    listed = [(path, entry) for path, entries in versions.items() for entry in entries]
    for start in range(0, len(listed), _BATCH):
        batch = listed[start : start + _BATCH]
        blobs = read_blobs(wiki.root, [entry.id for _, entry in batch])
        for (path, entry), data in zip(batch, blobs, strict=True):
            yield path, entry, data


def _may_hold_more(data: bytes, newer: bytes, allowed: Collection[str]) -> bool:
    """Whether `data` may hold a secret that `newer` does not."""
    if b"\0" in data or b"\0" in newer:  # UTF-16 or binary: the check itself knows what to do
        return True
    if data.endswith(b"\n") and newer.startswith(data):
        return False
    lines = data.splitlines()
    near = _near_changes(lines, newer.splitlines())
    excerpt = b"".join(lines[number] + b"\n" for number in sorted(near))
    return bool(scan(decode(excerpt).content, allowed))


def _near_changes(lines: list[bytes], newer: list[bytes]) -> set[int]:
    """The numbers of the lines around each place where `lines` differ from `newer`."""
    # Lines compare in pairs, so that a place also counts where `newer` put a line between two.
    known = set(pairwise([None, *newer, None]))
    near: set[int] = set()
    for number, pair in enumerate(pairwise([None, *lines, None])):
        if pair not in known:
            start, end = number - _CONTEXT_LINES, number + _CONTEXT_LINES
            near.update(range(max(start, 0), min(end, len(lines))))
    # A column's heading names every cell below it, however far.
    for table in _tables(lines):
        if not near.isdisjoint(table):
            near.update(table)
    return near


def _tables(lines: list[bytes]) -> Iterator[range]:
    """Each run of lines that could be a Markdown, CSV or TSV table. None starts as a list does."""
    start = None
    for number, line in enumerate([*lines, b""]):
        has_cells = _CELL_BORDER.search(line)
        if start is None and has_cells and not line.startswith(b"- "):
            start = number
        elif start is not None and not has_cells:
            yield range(start, number)
            start = None
