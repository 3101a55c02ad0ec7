"""The HTML ids of headings and blocks, and which of them a link's anchor means.

Each has a prefix, so that a page cannot take an id that the reader's own scripts use.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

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
        self.id_of = cache(self._id_of)
        # By each key, the headings that have it: an id, and the keys of the headings above.
        self._by_key: dict[str, list[tuple[str, list[set[str]]]]] = {}
        self._ids = heading_ids(heading.text for heading in headings)
        above: dict[int, set[str]] = {}  # by level
        for heading, name in zip(headings, self._ids, strict=True):
            block_names = re.findall(r" (\^[\w-]+)$", heading.text.lower())
            keys = {*heading_keys(heading.text), *block_names}
            above = {level: above[level] for level in above if level < heading.level}
            for key in keys:
                self._by_key.setdefault(key, []).append((name, list(above.values())))
            above[heading.level] = keys

    def _id_of(self, anchor: str) -> str:
        """Return the id that `^block`, `Heading`, `Heading#Sub` or GitHub's `heading-1` means."""
        *parents, last = [name for name in anchor.split("#") if name] or [""]
        if last.startswith("^"):
            return self._first(last.lower(), []) or block_id(last[1:])
        name, _, number = last.rpartition("-")
        repeat = f"h-{anchor_key(name)}-{number}"
        return (
            self._first(anchor_key(last), [anchor_key(parent) for parent in parents])
            or self._first(anchor_key(anchor), [])  # its words have a `#`
            or self._first(anchor_key(last), [])
            or (repeat if repeat in self._ids else named_id(last))
        )

    def _first(self, key: str, parents: list[str]) -> str:
        """Return the id of the first heading with this key under all of `parents`, or nothing."""
        for name, above in self._by_key.get(key, ()):
            if all(any(parent in keys for keys in above) for parent in parents):
                return name
        return ""
