"""Tell which files were moved between two states of a wiki.

`lore mv` records each move in log.md, which travels with the commit. A move made by hand or by an
editor is known by the file's content. Git's own guess is not used: it loses a short page whose
links were rewritten, and `git log --follow` takes a similar page for a copy.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, product
from typing import NamedTuple

from vault.layout import LOG_FILE, TEXT_SUFFIX, is_markdown, is_source, stem
from vault.pages.body import body_start
from vault.snapshot import Snapshot
from vault.text import text_of

_LEAST_LIKENESS = 0.5
_MOST_COMPARISONS = 40_000  # beyond this, only files of one name are compared
_COMPARED_BYTES = 50_000
_ENTRY = re.compile(r"- \S+ (move|merge): (`+) ?(.+?) ?\2 (?:to|into) (`+) ?(.+?) ?\4")
# What a move rewrites: the folders in a link's address.
_FOLDERS_IN_A_LINK = re.compile(r"(?:(?<=[(\[])|(?<=\]: ))[^()\[\]\n]*/")


class LoggedMove(NamedTuple):
    """A `lore mv` of a file or a folder, or a `lore merge`."""

    kind: str
    old: str
    new: str

    def applied_to(self, path: str) -> str:
        """Return where a file is after this move. A source's text goes with its original."""
        is_its_text = is_source(path) and path == self.old + TEXT_SUFFIX
        if path == self.old or is_its_text or path.startswith(f"{self.old}/"):
            return self.new + path.removeprefix(self.old)
        return path


def logged_moves(lines: Iterable[str]) -> list[LoggedMove]:
    """Return the moves and merges among lines of log.md, in order."""
    entries = (_ENTRY.fullmatch(line) for line in lines)
    return [LoggedMove(*entry.group(1, 3, 5)) for entry in entries if entry]


def find_renames(before: Snapshot, after: Snapshot) -> dict[str, str]:
    """Return the old path of each moved file, by its new path."""
    changed = after.differences(before)
    renames = _recorded(before, after, changed) if LOG_FILE in changed else {}
    taken = set(renames.values())
    removed = [path for path in changed if path not in after.files and path not in taken]
    added = [path for path in changed if path not in before.files and path not in renames]
    if removed and added:
        renames |= _unchanged(before, after, removed, added)
        taken = set(renames.values())
        removed = [path for path in removed if is_markdown(path) and path not in taken]
        added = [path for path in added if is_markdown(path) and path not in renames]
        renames |= _alike(before, after, removed, added)
    return renames


def _recorded(before: Snapshot, after: Snapshot, changed: list[str]) -> dict[str, str]:
    """Return the moves that the new lines of log.md tell of."""
    # Counted, since a page can make the same move twice in a day.
    earlier = Counter(before.text(LOG_FILE).split("\n"))
    new_lines = []
    for line in after.text(LOG_FILE).split("\n"):
        earlier[line] -= 1
        if earlier[line] < 0:
            new_lines.append(line)
    origins = {path: path for path in changed if path in before.files}
    for move in logged_moves(new_lines):
        if move.kind == "move":
            moving = [path for path in origins if move.applied_to(path) != path]
            origins.update({move.applied_to(path): origins.pop(path) for path in moving})
    return {new: old for new, old in origins.items() if new != old and new in after.files}


def _unchanged(
    before: Snapshot, after: Snapshot, removed: list[str], added: list[str]
) -> dict[str, str]:
    """Pair files that have the same bytes. Among equals, those of one name go together."""
    renames: dict[str, str] = {}
    for name in (stem, lambda _: ""):
        taken = set(renames.values())
        free: dict[tuple[str, str], list[str]] = {}
        for old in (path for path in reversed(removed) if path not in taken):
            free.setdefault((before.files[old], name(old)), []).append(old)
        for new in (path for path in added if path not in renames):
            if olds := free.get((after.files[new], name(new))):
                renames[new] = olds.pop()
    return renames


def _alike(
    before: Snapshot, after: Snapshot, removed: list[str], added: list[str]
) -> dict[str, str]:
    """Pair pages that say much the same, the closest first."""
    pairs: Iterable[tuple[str, str]] = product(removed, added)
    if len(removed) * len(added) > _MOST_COMPARISONS:
        by_name = {stem(path): path for path in removed}
        pairs = [(by_name[stem(path)], path) for path in added if stem(path) in by_name]
    if not (pairs := list(pairs)):
        return {}
    olds = {path: _wording(data) for path, data in before.read_many({old for old, _ in pairs})}
    news = {path: _wording(data) for path, data in after.read_many({new for _, new in pairs})}
    likeness = {}
    for old, new in pairs:
        whole, body = map(_shared_part, olds[old], news[new])
        # Unrelated pages may share a template. So both must be alike, unless the name was kept.
        likeness[old, new] = max(whole, body) if stem(old) == stem(new) else min(whole, body)
    renames: dict[str, str] = {}
    taken = set()
    for old, new in sorted(pairs, key=likeness.__getitem__, reverse=True):
        if likeness[old, new] >= _LEAST_LIKENESS and old not in taken and new not in renames:
            renames[new] = old
            taken.add(old)
    return renames


def _wording(data: bytes) -> tuple[set[int], set[int]]:
    """Return the hashed pairs of neighbouring words in a whole page, and those in its body."""

    def pairs(text: str) -> set[int]:
        return set(map(hash, pairwise(["", *re.findall(r"\w+", text)])))

    text = _FOLDERS_IN_A_LINK.sub("", text_of(data[:_COMPARED_BYTES]))
    whole = pairs(text)
    return whole, pairs(text[body_start(text) :]) or whole


def _shared_part(one: set[int], other: set[int]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
