"""The HTML ids of headings and blocks, and which of them a link's anchor means.

Each has a prefix, so that a page cannot take an id that the reader's own scripts use.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

from vault.pages.anchors import anchor_key, heading_keys
from vault.pages.page import Heading


def block_id(name: str) -> str:
    """Return the id of the block that ends in `^name`."""
    return f"b-{name.lower()}"


def named_id(name: str) -> str:
    """Return the id of a place that a page's own HTML names."""
    return f"a-{anchor_key(name)}"


def heading_ids(headings: Iterable[str]) -> list[str]:
    """Return an id for each heading, as typed. A repeat gets a hyphen, which no key has."""
    ids = []
    seen = Counter[str]()
    for heading in headings:
        key = heading_keys(heading)[-1]
        ids.append(f"h-{key}-{seen[key]}" if seen[key] else f"h-{key}")
        seen[key] += 1
    return ids


class Anchors:
    """Finds where the anchors of links to one page lead."""

    def __init__(self, headings: Sequence[Heading]) -> None:
        self._headings = headings
        self._ids = heading_ids(heading.text for heading in headings)
        self._by_key: dict[str, list[int]] = {}
        for index, heading in enumerate(headings):
            block_names = re.findall(r" (\^[\w-]+)$", heading.text.lower())
            for key in {*heading_keys(heading.text), *block_names}:
                self._by_key.setdefault(key, []).append(index)

    def id_of(self, anchor: str) -> str:
        """Return the id that `^block`, `Heading`, `Heading#Sub` or GitHub's `heading-1` means."""
        names = [name for name in anchor.split("#") if name] or [""]
        last = names[-1]
        if last.startswith("^"):
            headings = self._by_key.get(last.lower())
            return self._ids[headings[0]] if headings else block_id(last[1:])
        for path in (names, [anchor], [last]):  # a heading may have a `#` in its words
            if (index := self._nested(path, range(len(self._headings)))) is not None:
                return self._ids[index]
        name, _, number = last.rpartition("-")
        repeat = f"h-{anchor_key(name)}-{number}"
        return repeat if repeat in self._ids else named_id(last)

    def _nested(self, names: list[str], within: range) -> int | None:
        """Return the first heading with the last name that lies under those with the others."""
        named = self._by_key.get(anchor_key(names[0]), [])
        for index in named[bisect_left(named, within.start) : bisect_left(named, within.stop)]:
            found = self._nested(names[1:], self._under(index)) if names[1:] else index
            if found is not None:
                return found
        return None

    def _under(self, index: int) -> range:
        end = index + 1
        while end < len(self._headings) and self._headings[end].level > self._headings[index].level:
            end += 1
        return range(index + 1, end)
