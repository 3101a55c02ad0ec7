"""Leave out the text that a page does not show.

Rendering is slow, so the shapes say which text might be unseen: it has its background's colour,
lies under a later shape, or is in a layer. The page is then rendered with and without that text.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import pypdfium2_raw as pdfium

from loregate.sources.formats.pdf.drawing import WHITE, Colour, Drawing, Shape
from loregate.sources.formats.pdf.glyphs import Box, Glyph, box_around
from loregate.sources.formats.pdf.handles import Page
from loregate.sources.formats.pdf.rows import Row

_FAINT = 16  # of 255: a smaller difference in every channel is not seen
_PIXELS_PER_POINT = 1.5
_MOST_PIXELS = 2000  # along one side
_TILE = 300  # points: texts further apart are rendered apart, and not with all between them
_MOST_PAIRS = 2_000_000  # of a fill and a text; past that, as on a map, rendering is quicker
_FEWEST_OUTLINES = 20  # of a page whose letters are drawn as shapes


class HiddenText:
    """Switches a page's unseen runs of text off, so that its text layer omits them.

    `covers` are the annotations that may lie over text.
    """

    def __init__(self, page: Any, drawing: Drawing, covers: Sequence[Shape]) -> None:
        self._page, self._drawing = page, drawing
        self._cut: dict[bytes, _Comparison] = {}  # runs that may be unseen in part, by address
        self._cut_boxes: list[Box] = []
        self.blacked_out: list[Box] = []
        self.has_ocr_layer = False
        self._dark: list[tuple[Box, Shape]] = []  # each dark fill, with a text that it may hide
        unseen = [*drawing.clipped, *self._uninked()]
        for suspects in self._suspects(covers):
            unseen += self._unseen_among(suspects)
        _switch(unseen, on=False)
        self.is_found = bool(unseen)
        gone = {text.order for text in unseen}
        self.blacked_out += {box for box, text in self._dark if text.order in gone}

    def may_cut(self, row: Row) -> bool:
        """Return whether a row may have unseen characters left in it."""
        if not row.is_upright:
            return bool(self._cut)
        return any(box.bottom - row.size < row.y < box.top + row.size for box in self._cut_boxes)

    def is_unseen(self, glyph: Glyph) -> bool:
        """Return whether one character is unseen, although others of its run are seen."""
        run = pdfium.FPDFText_GetTextObject(glyph.layer.raw, glyph.index)
        comparison = self._cut.get(bytes(run))
        if not comparison or glyph.text.isspace():
            return False
        ink = glyph.ink
        edge = ink.width / 4  # a neighbour's ink may reach into it
        if comparison.differs(ink._replace(left=ink.left + edge, right=ink.right - edge)):
            return False
        self.is_found = True
        self.blacked_out += [box for box, _ in self._dark if box.holds(*ink.middle)]
        return True

    def _uninked(self) -> list[Shape]:
        """Return the text drawn with no ink, but for a scan's OCR layer."""
        drawing = self._drawing
        uninked = {text.order: text for text in drawing.texts if not text.colour}
        if not uninked:
            return []
        is_all = len(uninked) == len(drawing.texts)
        if is_all and (drawing.pictures or len(drawing.fills) >= _FEWEST_OUTLINES):
            self.has_ocr_layer = True
            return []
        for picture in drawing.pictures:
            over = drawing.texts_across(picture.box)
            inked = sum(text.box.width for text in over if text.colour)
            # Under mostly inked text, a picture is a background and no scan.
            if 2 * inked < sum(text.box.width for text in over):
                self.has_ocr_layer = True
                for text in over:
                    uninked.pop(text.order, None)
        return list(uninked.values())

    def _suspects(self, covers: Sequence[Shape]) -> list[list[Shape]]:
        """Return the texts that might be unseen, in groups. One group may lie over another."""
        drawing = self._drawing
        inked = [text for text in drawing.texts if text.colour]
        if len(drawing.fills) * len(inked) > _MOST_PAIRS:
            return [inked]
        backgrounds, covered = self._surroundings([*drawing.fills, *covers])
        groups: dict[tuple[str, float, float], list[Shape]] = defaultdict(list)
        layers: dict[int | str, list[Shape]] = defaultdict(list)
        page_left, page_bottom, page_right, page_top = drawing.area
        for text in inked:
            left, bottom, right, top = text.box
            is_cut = (
                left < page_left or right > page_right or bottom < page_bottom or top > page_top
            )
            if is_cut or text.order in covered:
                groups["covered", left // _TILE, bottom // _TILE].append(text)
            elif _is_alike(text.colour, backgrounds.get(text.order, WHITE)):
                groups["faint", left // _TILE, bottom // _TILE].append(text)
            elif text.layer:
                layers[text.layer].append(text)
        # A layer is on or off as a whole, so one of its texts can show that it is on.
        off = [texts for texts in layers.values() if not self._is_seen(texts[0])]
        return [*groups.values(), *off]

    def _surroundings(self, fills: list[Shape]) -> tuple[dict[int, Colour | None], set[int]]:
        """Return the colour behind each text, and the texts that something may hide in part."""
        backgrounds: dict[int, Colour | None] = {}
        covered = set()
        is_scan = self._drawing.picture_share > 0.5  # some programs put the OCR layer beneath
        for fill in fills:
            is_dark = fill.colour is not None and max(fill.colour[:3]) < 80
            for text in self._drawing.texts_across(fill.box):
                if fill.order > text.order and not fill.colour and is_scan:
                    self.has_ocr_layer = True
                elif fill.order > text.order or _is_alike(text.colour, fill.colour):
                    covered.add(text.order)
                    if is_dark:
                        self._dark.append((fill.box, text))
                elif fill.box.left <= (text.box.left + text.box.right) / 2 <= fill.box.right:
                    backgrounds[text.order] = fill.colour
        return backgrounds, covered

    def _is_seen(self, text: Shape) -> bool:
        return _Comparison(self._page, [text]).differs(text.box)

    def _unseen_among(self, suspects: list[Shape]) -> list[Shape]:
        """Return the texts that change no pixel, and remember the others as perhaps cut."""
        comparison = _Comparison(self._page, suspects)
        unseen = []
        for text in suspects:
            if comparison.differs(text.box):
                self._cut[bytes(text.handle)] = comparison
                self._cut_boxes.append(text.box)
            else:
                unseen.append(text)
        return unseen


class _Comparison:
    """The part of a page that holds some texts, rendered with them and without."""

    def __init__(self, page: Any, texts: list[Shape]) -> None:
        self._area = box_around([text.box for text in texts]).within(Box(*page.sides))
        longest = max(self._area.width, self._area.height, 1)
        self._scale = min(_PIXELS_PER_POINT, _MOST_PIXELS / longest)
        self._width = max(math.ceil(self._area.width * self._scale), 1)
        self._height = max(math.ceil(self._area.height * self._scale), 1)
        self._with = self._without = self._render(page)
        if self._with != self._with[:4] * (self._width * self._height):  # not all one colour
            _switch(texts, on=False)
            self._without = self._render(page)
            _switch(texts, on=True)
        self._is_same = self._with == self._without

    def differs(self, box: Box) -> bool:
        """Return whether the texts can be seen anywhere in a box."""
        if self._is_same:
            return False
        area, scale = self._area, self._scale
        left = max(math.floor((box.left - area.left) * scale), 0)
        right = min(math.ceil((box.right - area.left) * scale), self._width)
        top = max(math.floor((area.top - box.top) * scale), 0)
        bottom = min(math.ceil((area.top - box.bottom) * scale), self._height)
        for row in range(top, bottom):
            start = row * self._width
            span = slice(4 * (start + left), 4 * (start + max(left, right)))
            one, other = self._with[span], self._without[span]
            if one != other and any(abs(a - b) >= _FAINT for a, b in zip(one, other, strict=True)):
                return True
        return False

    def _render(self, page: Page) -> bytes:
        whole, scale = Box(*page.sides), self._scale
        corner = (whole.left - self._area.left) * scale, (self._area.top - whole.top) * scale
        size = whole.width * scale, whole.height * scale
        upright = -page.quarter_turns % 4  # boxes are on the page before it is turned
        place = map(round, (*corner, *size))
        return page.render(self._width, self._height, (*place, upright))


@cache
def _is_alike(ink: Colour | None, background: Colour | None) -> bool:
    if not ink or not background:
        return False
    difference = max(
        abs(ink[0] - background[0]), abs(ink[1] - background[1]), abs(ink[2] - background[2])
    )
    return difference * ink[3] < _FAINT * 255


def _switch(texts: Sequence[Shape], *, on: bool) -> None:
    for text in texts:
        pdfium.FPDFPageObj_SetIsActive(text.handle, on)
