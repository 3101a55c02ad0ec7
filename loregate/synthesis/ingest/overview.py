"""Text that a model wrote, such as its part of overview.md, sealed so that a hand edit shows."""

import re

from vault.pages.edits import body_of
from vault.pages.parser import parse_page
from vault.pages.writer import set_fields
from vault.regions import Region, find_regions, marker
from vault.text import decode, digest, with_newlines

FIELD = "synthesised"


def text_digest(text: str) -> str:
    return digest(with_newlines(text).strip(), 16)


def sealed(data: bytes, path: str) -> bytes:
    return set_fields(data, {FIELD: _page_digest(data)}, path)


def is_sealed(data: bytes) -> bool:
    return bool(parse_page(data).written.get(FIELD) == _page_digest(data))


def _page_digest(data: bytes) -> str:
    """Of the two things that a later synthesis may replace."""
    return text_digest(
        f"{parse_page(data).written.get('description', '')}\n{body_of(data).strip()}"
    )


FILE = "overview.md"
REGION = "OVERVIEW"

_SEAL = re.compile(r"^<!-- synthesised (\w+) -->\s*\Z", re.M)


def is_untouched(region_text: str) -> bool:
    words = words_of(region_text)
    found = _SEAL.search(region_text)
    return not words or bool(found and found[1] == text_digest(words))


def split(data: bytes | None) -> tuple[str, str]:
    """What lies outside our region, and what lies in it."""
    content = decode(data or b"").readable
    if not (region := _region(content)):
        return with_newlines(content), ""
    outside = content[: region.start] + content[region.end :]
    inside = content[region.start : region.end]
    return with_newlines(re.sub(r"<!-- LORE:\S+ -->", "", outside)), with_newlines(inside)


def words_of(region_text: str) -> str:
    return _SEAL.sub("", region_text).strip()


def with_overview(data: bytes | None, words: str) -> bytes:
    text = decode(data or b"# Overview\n")
    inside = f"{words}\n\n<!-- synthesised {text_digest(words)} -->\n"
    if data and _region(text.content):
        return with_inside(data, inside)
    gap = "\n" if text.content.endswith("\n") else "\n\n"
    added = f"{gap}{marker(REGION, 'START')}\n{inside}{marker(REGION, 'END')}\n"
    return text.encode(text.content + with_newlines(added, text.newline))


def with_inside(data: bytes, inside: str) -> bytes:
    """The file with `inside` in our region, if it has one."""
    text = decode(data)
    if not (region := _region(text.content)):
        return data
    before, after = text.content[: region.start], text.content[region.end :]
    return text.encode(before + with_newlines(inside, text.newline) + after)


def _region(content: str) -> Region | None:
    return next((region for region in find_regions(content) if region.name == REGION), None)
