"""Headings and block ids: what may follow the `#` of a link."""

import re
from collections.abc import Iterator

from vault.pages.page import Heading, Page
from vault.pages.prose import HIDDEN
from vault.text import LineFinder, fold

_HASHED = re.compile(r"^[ >]{0,12}(?:[-*+] )?(#{1,6})[ \t]+([^\r\n]*)", re.M)
_UNDERLINED = re.compile(r"^ {0,3}([^\s#>|*+-][^\r\n]*)\r?\n {0,3}(=+|--+)[ \t]*\r?$", re.M)
_BLOCK_ID = re.compile(r"\^([A-Za-z0-9_-]+)[ \t|]*\r?$", re.M)
_HTML_ID = re.compile(r"""<\w+ [^<>]{0,200}?\b(?:id|name)=["']([^"'<>]{1,200})["']""")


def find_headings(content: str, prose: str, lines: LineFinder) -> list[Heading]:
    """Return a page's headings, in order. They are found in `prose` and read from `content`."""
    found = [(len(each[1]), each.span(2)) for each in _HASHED.finditer(prose)]
    if "\n==" in prose or "\n--" in prose:
        underlined = (each for each in _UNDERLINED.finditer(prose) if each[1].strip(HIDDEN))
        found += [(1 if each[2][0] == "=" else 2, each.span(1)) for each in underlined]
    headings = (Heading(level, _title(content[a:b]), lines(a)) for level, (a, b) in found)
    return sorted(headings, key=lambda heading: heading.line)


def find_anchors(prose: str, headings: list[Heading]) -> Iterator[str]:
    """Yield the key of each heading, block id and HTML id."""
    for heading in headings:
        yield from heading_keys(heading.text)
    yield from (f"^{found[1].lower()}" for found in _BLOCK_ID.finditer(prose))
    yield from (anchor_key(found[1]) for found in _HTML_ID.finditer(prose))


def heading_keys(heading: str) -> tuple[str, str]:
    """Return the keys by which a link may name a heading: as it is typed, and as it reads."""
    shown = re.sub(r"\]\([^()]*\)|<[^<>]*>|%%[^%]*%%| \^[\w-]+$", "", heading)
    return anchor_key(heading), anchor_key(shown)


def has_anchor(page: Page, anchor: str) -> bool:
    """Return whether a page has `Heading#Sub`, `^block`, or GitHub's `heading-sub-1`."""
    if anchor.startswith("^"):
        return anchor.lower() in page.anchors
    if (
        anchor_key(anchor) in page.anchors
        or anchor_key(re.sub(r"-\d+$", "", anchor)) in page.anchors
    ):
        return True
    return all(anchor_key(part) in page.anchors for part in anchor.split("#") if part)


def _title(line: str) -> str:
    bare = line.strip().rstrip("#")
    return bare.strip() if bare.endswith((" ", "\t")) else line.strip()


def anchor_key(heading: str) -> str:
    """Return a heading's letters and digits: editors differ on what they do with the rest."""
    return re.sub(r"[\W_]+", "", fold(heading))
