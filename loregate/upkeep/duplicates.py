"""Find pages that say nearly the same, in time linear in their number.

A page's sketch is the least hash of its three-word runs in each of 64 bins. Two sketches agree in
about as many bins as the pages share runs, and only pages that agree in a whole band are compared.
"""

import re
import struct
import zlib
from collections.abc import Iterator

from vault.layout import stem
from vault.links.graph import needs_links
from vault.pages.body import body_of
from vault.pages.cached import per_page
from vault.pages.cards import visible_cards
from vault.snapshot import Snapshot
from vault.text import UNSPACED, fold

MIN_WORDS = 20
MIN_LIKENESS = 0.75

_BINS = 64
_SKETCH = struct.Struct(f"<{_BINS}H")
_BAND_BYTES = 8
_BANDS = 10
# Scripts without spaces count by the character.
_WORD = rf"[{UNSPACED}]|[^\W{UNSPACED}]+"


def duplicate_pairs(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Yield each current page that repeats another, with the one that should stay."""

    def read(unknown: list[str]) -> dict[str, bytes]:
        return {path: _sketch(body_of(data)) for path, data in snapshot.read_many(unknown)}

    current = (path for path, card in visible_cards(snapshot).items() if not card.is_retired)
    # The shorter name comes first and so stays: kiln.md, not kiln-copy.md.
    paths = sorted(filter(needs_links, current), key=len)
    sketches = per_page(snapshot, "sketches", paths, read)
    first_with: dict[bytes, str] = {}
    starts = range(0, _BANDS * _BAND_BYTES, _BAND_BYTES)
    for path, own in sketches.items():
        if not own:
            continue
        bands = (own[start : start + _BAND_BYTES] for start in starts)
        alike = {first_with.setdefault(band, path) for band in bands if any(band)} - {path}
        close = (other for other in alike if _likeness(own, sketches[other]) >= MIN_LIKENESS)
        if twins := [other for other in close if not _are_in_a_series(snapshot, path, other)]:
            yield path, min(twins)


def _are_in_a_series(snapshot: Snapshot, one: str, other: str) -> bool:
    """Return whether two pages are one form, filled in for two projects, days or numbers."""
    folders = {tuple(path.split("/")[:-1]) for path in (one, other)}
    names = {re.sub(r"\d+", "0", stem(path)) for path in (one, other)}
    are_projects = len(folders) == 2 and all("projects" in folder[-2:-1] for folder in folders)
    return are_projects or (len(names) == 1 and snapshot.title(one) != snapshot.title(other))


def _sketch(body: str) -> bytes:
    """Return a text's sketch, which is empty if the text is too short to judge."""
    words = re.findall(r"\w+" if body.isascii() else _WORD, fold(body))
    if len(words) < MIN_WORDS:
        return b""
    ids = list(map(zlib.crc32, map(str.encode, words)))
    runs = sorted(map(hash, zip(ids, ids[1:], ids[2:], strict=False)), reverse=True)
    # Hashes of numbers are never salted. Some bits of one choose its bin, and 16 others are kept.
    least = {(run >> 8) % _BINS: run for run in runs}
    return _SKETCH.pack(*((least.get(bin, 0) >> 16) & 0xFFFF for bin in range(_BINS)))


def _likeness(one: bytes, other: bytes) -> float:
    pairs = [x for x in zip(_SKETCH.unpack(one), _SKETCH.unpack(other), strict=True) if any(x)]
    return sum(left == right for left, right in pairs) / len(pairs)
