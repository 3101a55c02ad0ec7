"""Read one page: what it shows as lines, and what of it could not be read."""

import re
from typing import Any

import pypdfium2_raw as pdfium

from loregate.sources.formats.pdf.drawing import Drawing
from loregate.sources.formats.pdf.glyphs import BROKEN, Box, TextLayer
from loregate.sources.formats.pdf.hidden import HiddenText
from loregate.sources.formats.pdf.lines import (
    LOOSE_ACCENT,
    Line,
    line_at,
    text_of_row,
)
from loregate.sources.formats.pdf.paint_order import in_reading_order
from loregate.sources.formats.pdf.rows import Row, read_rows
from loregate.sources.text import whole_characters

BLACKED_OUT = "█"

_VALUE_SIZE = 10  # points, for a value on a page with no text of its own
# A font's own symbol, such as a tick in Wingdings. One that opens a line is a bullet.
_PRIVATE_USE = re.compile("[\ue000-\uf8ff](?<=[^\n].)")


class PageText:
    """The text of one PDFium page.

    The modules for annotations and for right-to-left scripts are imported only by a page that has
    them, because start-up is most of a short PDF's time.
    """

    def __init__(self, page: Any, index: int, *, is_from_a_browser: bool) -> None:
        self._index = index
        self.losses: list[str] = []  # each completes "... on page 3"
        self.comments: list[str] = []
        self.files: list[str] = []
        drawing = Drawing(page)
        annotations = _annotations_of(page)
        hidden = HiddenText(page, drawing, annotations.covers if annotations else [])
        layer = TextLayer(page)
        rows = read_rows(layer, drawing.steps)
        if is_from_a_browser:
            rows = in_reading_order(rows)
        _drop_unseen(rows, hidden)
        if not hidden.has_ocr_layer:
            _strike_by_rules(rows, drawing)
        if any(row.has_right_to_left for row in rows):
            from loregate.sources.formats.pdf.direction import reorder

            reorder(rows)
        self.printed = " ".join(row.text for row in rows)
        unlabelled = self._annotate(page, annotations, rows) if annotations else []
        self.lines = _lines(rows, unlabelled, drawing.area)
        self.plain_reading = _plain_reading(rows)
        self.has_hidden_text = hidden.is_found
        self.picture_share = drawing.picture_share
        if layer.unknown or _PRIVATE_USE.search(layer.text):
            self.losses.append("characters that their font does not map to Unicode")
        if drawing.has_formula(layer.text):
            self.losses.append("the layout of formulas (fractions, roots, limits)")
        self.has_pictures = not hidden.has_ocr_layer and drawing.has_pictures

    def _annotate(self, page: Any, annotations: Any, rows: list[Row]) -> list[tuple[Box, str]]:
        """Put the annotations into the rows or the comments. Return the values with no label."""
        from loregate.sources.formats.pdf.annotations import Value
        from loregate.sources.formats.pdf.labels import Labels

        self.losses += annotations.losses
        self.files = annotations.files
        annotations.mark_words(rows)
        comments = list(annotations.comments(page, self._index, rows))
        typed = [mark for mark, _ in comments if mark.kind == pdfium.FPDF_ANNOT_FREETEXT]
        fields = [it.box for it in (*annotations.values, *typed)]
        labels = Labels(rows, 90 * page.quarter_turns, fields)
        unlabelled = labels.place_all(annotations.values)
        for mark, comment in comments:
            # A form without fields is filled in by typing on it.
            is_typed = mark.kind == pdfium.FPDF_ANNOT_FREETEXT
            if not (is_typed and labels.place(Value(mark.box, mark.text), only_in_a_blank=True)):
                self.comments.append(whole_characters(comment))
        return [(value.box, f"{value.name}: {value.text}".lstrip(": ")) for value in unlabelled]


def _annotations_of(page: Any) -> Any:
    """Return a page's `Annotations`, or None if it has only links."""
    indexes = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        handle = pdfium.FPDFPage_GetAnnot(page, index)
        kind = pdfium.FPDFAnnot_GetSubtype(handle)
        if handle and kind not in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP):
            indexes.append(index)
        pdfium.FPDFPage_CloseAnnot(handle)
    if not indexes:
        return None
    from loregate.sources.formats.pdf.annotations import Annotations

    return Annotations(page, indexes)


def _drop_unseen(rows: list[Row], hidden: HiddenText) -> None:
    """Take the unseen characters out of the rows, and mark where words were blacked out."""
    for row in rows:
        if row.size < 1 and all(glyph.ink.height < 1 for glyph in row.glyphs):  # too small to see
            row.glyphs, row.is_cut, hidden.is_found = [], True, True
        if hidden.may_cut(row):
            for glyph in filter(hidden.is_unseen, row.glyphs):
                glyph.text, row.is_cut = "", True
    for box in set(hidden.blacked_out):
        for row in rows:
            if row.glyphs and box.bottom - 2 < row.y < box.top:
                nearest = min(row.glyphs, key=lambda glyph: abs(glyph.x - box.left))
                if nearest.x < box.left - 1:
                    nearest.after += f" {BLACKED_OUT} "
                elif nearest.x < box.right + row.size:
                    nearest.before += f" {BLACKED_OUT} "
                break


def _strike_by_rules(rows: list[Row], drawing: Drawing) -> None:
    for rule in filter(drawing.runs_through_text, drawing.rules):
        for row in rows:
            row.strike(rule)


def _lines(rows: list[Row], unlabelled: list[tuple[Box, str]], area: Box) -> list[Line]:
    """Return the rows as lines, and among them a line for each value that has no label."""
    lines = [line_at(text_of_row(row), row.x, row.y, row.size, area) for row in rows]
    size = min((row.size for row in rows), default=_VALUE_SIZE)
    for box, text in unlabelled:
        value = line_at(text, *box.middle, size, area)
        lower = (index for index, line in enumerate(lines) if line.y < value.y - value.size / 2)
        lines.insert(next(lower, len(lines)), value)
    return [line for line in lines if line.text]


def _plain_reading(rows: list[Row]) -> str:
    """Return PDFium's own text, without the rows whose letters are changed on purpose."""
    kept = (row for row in rows if not (row.is_cut or row.has_right_to_left))
    texts = (row.text for row in kept if not LOOSE_ACCENT.search(row.text))
    return whole_characters("\n".join(texts)).replace(BROKEN, "")
