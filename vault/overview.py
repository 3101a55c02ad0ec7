"""The region of overview.md that a model writes, sealed so that a hand edit shows.

Ingest writes it, and sync needs it to merge two machines' versions.
"""

import re

from vault.regions import Seal, find_region, put_region
from vault.text import text_of, with_newlines, with_text

FILE = "overview.md"
SEAL = Seal(
    "<!-- synthesised {hash} -->",
    16,
    gap="\n\n",
    normalize=lambda text: with_newlines(text).strip(),
)
_REGION = "OVERVIEW"


def split(data: bytes | None) -> tuple[str, str]:
    """Return the file's text outside the region, and the text inside it."""
    content = text_of(data)
    region = find_region(content, _REGION)
    if not region:
        return content, ""
    outside = content[: region.start] + content[region.end :]
    inside = content[region.start : region.end]
    return re.sub(r"<!-- LORE:\S+ -->", "", outside), inside


def words_of(inside: str) -> str:
    """Return the region's text without its seal."""
    return SEAL.split(inside).text.strip()


def is_untouched(inside: str) -> bool:
    """Return whether the region is empty, or still as a model wrote it."""
    return not words_of(inside) or SEAL.split(inside).is_intact


def with_overview(data: bytes | None, words: str) -> bytes:
    """Return the file with `words` sealed in the region. A missing file or region is made."""
    text = text_of(data or b"# Overview\n")
    return with_text(data, put_region(text, _REGION, SEAL.append(words)))


def with_inside(data: bytes, inside: str) -> bytes:
    """Return the file with exactly `inside` in the region, if it has one."""
    text = text_of(data)
    if not find_region(text, _REGION):
        return data
    return with_text(data, put_region(text, _REGION, inside))
