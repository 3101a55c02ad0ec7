"""The region of overview.md that a model writes, sealed so that a hand edit shows.

Ingest writes it, and sync needs it to merge two machines' versions.
"""

import re

from vault.regions import Seal, find_region, put_region
from vault.text import decode, with_newlines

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
    content = decode(data or b"").readable
    region = find_region(content, _REGION)
    if not region:
        return with_newlines(content), ""
    outside = content[: region.start] + content[region.end :]
    inside = content[region.start : region.end]
    return with_newlines(re.sub(r"<!-- LORE:\S+ -->", "", outside)), with_newlines(inside)


def words_of(inside: str) -> str:
    """Return the region's text without its seal."""
    return SEAL.split(inside).text.strip()


def is_untouched(inside: str) -> bool:
    """Return whether the region is empty, or still as a model wrote it."""
    return not words_of(inside) or SEAL.split(inside).is_intact


def with_overview(data: bytes | None, words: str) -> bytes:
    """Return the file with `words` sealed in the region. A missing file or region is made."""
    text = decode(data or b"# Overview\n")
    return text.encode(put_region(text.content, _REGION, SEAL.append(words), text.newline))


def with_inside(data: bytes, inside: str) -> bytes:
    """Return the file with exactly `inside` in the region, if it has one."""
    text = decode(data)
    if not find_region(text.content, _REGION):
        return data
    return text.encode(put_region(text.content, _REGION, inside, text.newline))
