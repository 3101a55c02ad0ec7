"""A page's text layer cut into rows: the characters that a reader takes for one line."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from loregate.sources.formats.pdf.glyphs import BROKEN, Box, Glyph, TextLayer

_LINE = re.compile(f"[^\\s{BROKEN}][^\r\n{BROKEN}]*+{BROKEN}?")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SHORT = 12  # characters


class Row:
    """One line. Most are read from `text` alone; whatever changes one changes its `glyphs`."""

    def __init__(self, layer: TextLayer, start: int, text: str, steps: Sequence[float]) -> None:
        self.layer, self.start, self.text = layer, start, text
        # Two characters stand for the line, at its thirds.
        samples = {start + len(text[: len(text) * third // 3 + 1].rstrip()) - 1 for third in (1, 2)}
        if len(text) < _SHORT and text[0].isalnum():
            samples.add(start)  # both of the others may be raised or lowered
        self.size, self.x, self.y = max((layer.size(at), *layer.origin(at)) for at in samples)
        self.is_upright = layer.direction(start) == (1, 0)
        has_step = bisect_left(steps, self.y - self.size) < bisect_left(steps, self.y + self.size)
        is_in_doubt = has_step or not self.is_upright
        self.is_level = not is_in_doubt or layer.is_level(start, start + len(text))
        self.has_right_to_left = bool(_RIGHT_TO_LEFT.search(text))
        self.is_cut = False  # some of its characters are unseen

    @cached_property
    def left(self) -> float:
        return self.layer.origin(self.start)[0]

    @cached_property
    def right(self) -> float:
        return self.layer.origin(self.start + len(self.text) - 1)[0] + self.size / 2

    @cached_property
    def glyphs(self) -> list[Glyph]:
        return list(self.layer.glyphs(self.start, self.start + len(self.text)))

    @property
    def is_plain(self) -> bool:
        """Whether `text` says all there is."""
        return self.is_level and not self.has_right_to_left and "glyphs" not in vars(self)

    def strike(self, rule: Box) -> None:
        """Mark the characters that a level line runs through, unless it runs on past them."""
        if not -0.5 * self.size < rule.middle[1] - self.y < self.size:
            return
        crossed = [glyph for glyph in self.glyphs if _is_crossed(glyph, rule)]
        if not crossed:
            return
        start, end = min(glyph.x for glyph in crossed), max(glyph.end for glyph in crossed)
        overshoot = rule.width - (end - start)
        if overshoot < max(2 * self.size, (end - start) / 3):  # no grid line of a chart
            last = max(glyph.x for glyph in crossed)
            for glyph in self.glyphs:  # with any raised ones between
                glyph.is_struck |= start <= glyph.x <= last

    def take(self, other: "Row") -> bool:
        """Join the next row to this one if it is a part of it, and return whether it was.

        PDFium often ends a line before or after raised or lowered text. It cuts a right-to-left
        line at its vowel marks, into pieces that come in any order and may lie inside one another.
        """
        size = max(self.size, other.size)
        if self.text.endswith(BROKEN) or (self.is_upright and abs(self.y - other.y) > 0.7 * size):
            return False
        left, right = sorted((self.glyphs, other.glyphs), key=lambda row: min(g.x for g in row))
        last, first = max(left, key=lambda g: g.x), min(right, key=lambda g: g.x)
        gap = first.x - last.end
        is_turned = self.is_upright and (self.has_right_to_left or other.has_right_to_left)
        if is_turned and gap < size and abs(self.y - other.y) < 0.5 * size:
            self.absorb(other, left + right)  # `direction.py` puts them in order
            return True
        if not -2.5 * size < gap < size or abs(first.y - last.y) > 0.8 * size:
            return False
        smaller, larger = sorted((last.size, first.size))
        if smaller < 0.45 * larger:
            return False
        is_stacked = gap < -0.3 * size and larger > 0.9 * size
        if gap > 0.15 * size or is_stacked:
            left[-1].after = " "
        self.absorb(other, left + right)
        return True

    def absorb(self, other: "Row", glyphs: list[Glyph]) -> None:
        """Become one row with another. `glyphs` are those of both, in order."""
        self.glyphs = glyphs
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.text += " " + other.text
        self.is_level = False
        self.has_right_to_left |= other.has_right_to_left
        if other.size > self.size:
            self.size, self.x, self.y = other.size, other.x, other.y


def read_rows(layer: TextLayer, steps: Sequence[float]) -> list[Row]:
    """Return a page's rows, in reading order.

    `steps` are the sorted heights near which text may be raised or lowered.
    """
    rows: list[Row] = []
    for match in _LINE.finditer(layer.text):
        row = Row(layer, match.start(), match[0].rstrip(), steps)
        if not (rows and rows[-1].take(row)):
            rows.append(row)
        while len(rows) > 1 and rows[-1].has_right_to_left and rows[-2].take(rows[-1]):
            rows.pop()
    return rows


def _is_crossed(glyph: Glyph, rule: Box) -> bool:
    height = (rule.bottom + rule.top) / 2 - glyph.y
    if height <= 0 or glyph.x > rule.right or glyph.text.isspace():
        return False
    size = glyph.size
    return 0.1 * size < height < 0.6 * size and rule.left < (glyph.x + glyph.end) / 2 < rule.right
