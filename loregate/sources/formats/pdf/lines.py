"""A row's characters as a line of text: its accents, and what is struck, raised or lowered."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from loregate.sources.formats.pdf.glyphs import LEVEL, Box, Glyph
from loregate.sources.formats.pdf.rows import Row
from loregate.sources.text import lowered, struck, whole_characters

# Raised text stands between these noncharacters until the page's footnotes are known.
RAISED_START, RAISED_END = "\ufdd0", "\ufdd1"

_ACCENTS = dict(zip("´ˆ˜¨¸ˇ˘˚", "\u0301\u0302\u0303\u0308\u0327\u030c\u0306\u030a", strict=True))
LOOSE_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")

# These mean the same on the line: the end of an ordinal, a mark such as [1], and * or ®.
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|e|er|re|ème|TM|SM|\[.*\]|[^\w+−\ud800-\udfff-]*")
_LONGEST_SCRIPT = 30  # characters


class Line(NamedTuple):
    """One line of a page."""

    text: str
    x: float  # of its middle, as a share of the page's width
    y: float  # of its baseline from the bottom, as a share of the page's height
    size: float  # also as a share of the page's height
    points: float  # its size again, to compare it with lines on pages of another height


def line_at(text: str, x: float, y: float, size: float, page: Box) -> Line:
    """Return a line whose place and size are given in points."""
    width, height = max(page.width, 1), max(page.height, 1)
    return Line(text, (x - page.left) / width, (y - page.bottom) / height, size / height, size)


def text_of_row(row: Row) -> str:
    """Return a row's text, with its marks."""
    has_accents = LOOSE_ACCENT.search(row.text)
    if row.is_plain and not has_accents:
        return whole_characters(row.text)
    glyphs = row.glyphs
    if has_accents:
        _join_accents(glyphs)
    if not row.is_level:
        _mark_scripts(glyphs, row.size)
    return re.sub("  +", " ", whole_characters("".join(_with_strikes(glyphs)))).strip()


def _join_accents(glyphs: Sequence[Glyph]) -> None:
    """Join each accent that is drawn as its own glyph to the letter that it stands over."""
    for at, accent in enumerate(glyphs):
        if accent.text not in _ACCENTS:
            continue
        neighbours = [*glyphs[max(at - 1, 0) : at], *glyphs[at + 1 : at + 2]]
        letters = [glyph for glyph in neighbours if glyph.text.isalpha()]
        if letters:
            letter = min(letters, key=lambda glyph: abs(glyph.x - accent.x))
            letter.text = letter.text.replace("ı", "i") + _ACCENTS[accent.text]
            accent.text = ""


def _mark_scripts(glyphs: Sequence[Glyph], row_size: float) -> None:
    """Rewrite each run of raised or lowered characters as one glyph."""
    inked = [glyph for glyph in glyphs if glyph.text.strip()]
    for shift, group in groupby(_shifts(inked, row_size), key=lambda pair: pair[0]):
        run = [glyph for _, glyph in group]
        if not shift or len(run) > _LONGEST_SCRIPT:
            continue
        start, end = glyphs.index(run[0]), glyphs.index(run[-1]) + 1
        text = "".join(glyph.text for glyph in glyphs[start:end])
        before = "".join(glyph.text for glyph in glyphs[max(start - 1, 0) : start])
        if _SAME_ON_THE_LINE.fullmatch(text) and not (text == "e" and shift < 0):
            continue
        if before + text == "LA" or (before.isspace() and not re.search(r"\d", text)):
            continue  # LaTeX's logo, or small type that belongs to nothing
        for glyph in glyphs[start:end]:
            glyph.text = ""
        text = whole_characters(text)
        run[0].text = RAISED_START + text + RAISED_END if shift > 0 else lowered(text)
        if text[-1].isalpha() and any(glyph.text.isalnum() for glyph in glyphs[end : end + 1]):
            run[-1].after = " "  # or x^n and the y after it would read as x^ny


def _shifts(glyphs: Sequence[Glyph], row_size: float) -> Iterator[tuple[int, Glyph]]:
    """Yield each glyph with 1 if it is raised, -1 if it is lowered, and otherwise 0."""
    base = next((glyph for glyph in glyphs if glyph.size > 0.9 * row_size), None)
    if base is None:
        return
    previous, shift = base, 0
    for glyph in glyphs:
        if abs(glyph.y - previous.y) > LEVEL:
            # After a wide gap comes another cell of a table, which has its own baseline.
            is_apart = glyph.x - previous.end > row_size or previous.x - glyph.end > 3 * row_size
            shift = 0 if is_apart and glyph is not glyphs[0] else _shift(glyph, base)
        if not shift:
            base = glyph
        previous = glyph
        yield shift, glyph


def _shift(glyph: Glyph, base: Glyph) -> int:
    size = max(base.size, 0.01)
    rise, share = (glyph.y - base.y) / size, glyph.size / size
    if 0.45 < share < 0.9:
        least_up, least_down = 0.15, 0.07
    elif 0.9 <= share < 1.05 and glyph.text.isdecimal() and base.text.isalnum():
        least_up, least_down = 0.25, 0.2  # as from a typewriter
    else:
        return 0
    if least_up < rise < 0.8:
        return 1
    return -1 if least_down < -rise < 0.6 else 0


def _with_strikes(glyphs: Sequence[Glyph]) -> Iterator[str]:
    """Yield the text in pieces, the struck ones between their marks."""
    pieces: list[tuple[bool, str]] = []
    is_struck = False
    for glyph in glyphs:
        if glyph.text.strip():  # a space goes with what it follows
            is_struck = glyph.is_struck
        pieces.append((is_struck, glyph.before + glyph.text + glyph.after))
    for is_struck, run in groupby(pieces, key=lambda piece: piece[0]):
        text = "".join(piece for _, piece in run)
        yield struck(text) if is_struck else text
