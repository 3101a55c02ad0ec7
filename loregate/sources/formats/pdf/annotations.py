"""What lies over a page: a form's values, which go beside their labels, and readers' marks."""

import ctypes
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2_raw as pdfium

from loregate.sources.formats.pdf.drawing import Shape
from loregate.sources.formats.pdf.glyphs import BROKEN, Box, Glyph, box_of
from loregate.sources.formats.pdf.handles import Page, text_from
from loregate.sources.formats.pdf.rows import Row
from loregate.sources.text import check_box, struck
from vault.text import one_line

_MARKS_ON_WORDS = {
    pdfium.FPDF_ANNOT_HIGHLIGHT: "Highlighted",
    pdfium.FPDF_ANNOT_UNDERLINE: "Underlined",
    pdfium.FPDF_ANNOT_SQUIGGLY: "Underlined",
    pdfium.FPDF_ANNOT_REDACT: "Marked for redaction",
}
_NAMES = {
    **_MARKS_ON_WORDS,
    pdfium.FPDF_ANNOT_STRIKEOUT: "Struck out",
    pdfium.FPDF_ANNOT_CARET: "Inserted",
    pdfium.FPDF_ANNOT_STAMP: "Stamp",
    pdfium.FPDF_ANNOT_WATERMARK: "Watermark",
    pdfium.FPDF_ANNOT_FILEATTACHMENT: "Attached file",
}
_COVERS = (
    pdfium.FPDF_ANNOT_SQUARE,
    pdfium.FPDF_ANNOT_HIGHLIGHT,
    pdfium.FPDF_ANNOT_REDACT,
    pdfium.FPDF_ANNOT_FREETEXT,
)
_DRAWN = (pdfium.FPDF_ANNOT_INK, pdfium.FPDF_ANNOT_LINE, pdfium.FPDF_ANNOT_POLYLINE)
_WRITTEN = (pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_WATERMARK, pdfium.FPDF_ANNOT_FREETEXT)
_MEDIA = (
    pdfium.FPDF_ANNOT_SOUND,
    pdfium.FPDF_ANNOT_MOVIE,
    pdfium.FPDF_ANNOT_SCREEN,
    pdfium.FPDF_ANNOT_THREED,
    pdfium.FPDF_ANNOT_RICHMEDIA,
)
_UNSHOWN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
_TICK_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)


class Value(NamedTuple):
    """Something to put into the page's text."""

    box: Box
    text: str
    name: str = ""  # stands for its label, if the page prints none near it


class Mark(NamedTuple):
    """An annotation that is no form field."""

    kind: int
    box: Box
    spans: Sequence[Box]  # the words that it is on
    text: str
    author: str


class Annotations:
    """The annotations that a page shows."""

    def __init__(self, page: Any, indexes: Sequence[int]) -> None:
        self.values: list[Value] = []
        self.marks: list[Mark] = []
        self.files: list[str] = []  # the names of attached files
        area = Box(*page.sides)
        for index in indexes:
            handle = pdfium.FPDFPage_GetAnnot(page, index)
            box = _box(handle)
            inside = box.within(area)
            if min(inside.width, inside.height) >= 0:
                self._add(handle, box, page.pdf.form)
            pdfium.FPDFPage_CloseAnnot(handle)

    @property
    def covers(self) -> list[Shape]:
        """The marks that may hide text, as a black box does."""
        covers = [mark for mark in self.marks if mark.kind in _COVERS]
        black = (0, 0, 0, 255)
        return [Shape(sys.maxsize, box, black) for mark in covers for box in mark.spans]

    @property
    def losses(self) -> list[str]:
        """The kinds of marks on the page that no text can stand for."""
        kinds = {mark.kind for mark in self.marks}
        found = ["drawings or handwriting"] if kinds.intersection(_DRAWN) else []
        return [*found, "sound, video or a 3D model"] if kinds.intersection(_MEDIA) else found

    def mark_words(self, rows: Sequence[Row]) -> None:
        """Strike the words that a mark strikes."""
        for mark in self.marks:
            if mark.kind == pdfium.FPDF_ANNOT_STRIKEOUT:
                for glyph in _glyphs_under(mark, rows):
                    glyph.is_struck = True
            elif mark.kind in _DRAWN and mark.box.height < min(15, mark.box.width):
                for row in rows:
                    row.strike(mark.box)

    def comments(self, page: Any, number: int, rows: Sequence[Row]) -> Iterator[tuple[Mark, str]]:
        """Yield each mark that says something, with a line that says it.

        Call this last: to read a stamp, the page is changed.
        """
        words = [_words_under(mark, rows) for mark in self.marks]
        has_stamps = any(mark.kind in _WRITTEN for mark in self.marks)
        shown = _text_in_marks(page, number, self.marks) if has_stamps else {}
        for mark, under in zip(self.marks, words, strict=True):
            text = mark.text
            if mark.kind in _WRITTEN and (written := shown.get(mark.box)):
                text = text if written.lower() in text.lower() else f"{written} {text}".strip()
            if not text and mark.kind not in (*_MARKS_ON_WORDS, pdfium.FPDF_ANNOT_STAMP):
                continue
            heading = _NAMES.get(mark.kind, "Note") + (f" by {mark.author}" if mark.author else "")
            said = " — ".join(filter(None, (under and f'"{under}"', text)))
            yield mark._replace(text=text), f"{heading}: {said}" if said else heading

    def _add(self, handle: Any, box: Box, form: Any) -> None:
        kind = pdfium.FPDFAnnot_GetSubtype(handle)
        if pdfium.FPDFAnnot_GetFlags(handle) & _UNSHOWN:
            return
        if kind == pdfium.FPDF_ANNOT_WIDGET:
            value = _field(handle, box, form) if form else _lone_field(handle, box)
            if value.text:
                self.values.append(value)
            return
        text = _entry(handle, "Contents")
        if kind == pdfium.FPDF_ANNOT_STAMP and not text:
            text = _stamp_name(_entry(handle, "Name"))
        if file := pdfium.FPDFAnnot_GetFileAttachment(handle):
            self.files.append(_string(pdfium.FPDFAttachment_GetName, file))
        self.marks.append(Mark(kind, box, _spans(handle) or [box], text, _entry(handle, "T")))


def _field(handle: Any, box: Box, form: Any) -> Value:
    """Return what a form's field shows."""
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, handle)
    name = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, handle)
    name = name or _string(pdfium.FPDFAnnot_GetFormFieldName, form, handle)
    text = _string(pdfium.FPDFAnnot_GetFormFieldValue, form, handle)
    flags = pdfium.FPDFAnnot_GetFormFieldFlags(form, handle)
    if kind in _TICK_BOXES:
        if kind == pdfium.FPDF_FORMFIELD_RADIOBUTTON:
            name += " " + _string(pdfium.FPDFAnnot_GetFormFieldExportValue, form, handle)
        is_ticked = pdfium.FPDFAnnot_IsChecked(form, handle)
        if not pdfium.FPDFAnnot_HasKey(handle, b"AP"):  # nothing but its value says so
            is_ticked = (_entry(handle, "AS") or text) not in ("", "Off")
        text = check_box(is_ticked)
    elif kind in _CHOICES:
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, handle))
        chosen = (at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, handle, at))
        labels = [_string(pdfium.FPDFAnnot_GetOptionLabel, form, handle, at) for at in chosen]
        text = ", ".join(labels) or text
    elif kind == pdfium.FPDF_FORMFIELD_SIGNATURE:
        text = "(signed)" if pdfium.FPDFAnnot_HasKey(handle, b"V") and box.width else ""
    elif kind != pdfium.FPDF_FORMFIELD_TEXTFIELD or flags & _PASSWORD:  # a button, or only dots
        text = ""
    return Value(box, text, name)


def _lone_field(handle: Any, box: Box) -> Value:
    """Return what a field shows when its page was copied out of its form."""
    name = _entry(handle, "TU") or _entry(handle, "T")
    if state := _entry(handle, "AS"):
        return Value(box, check_box(state != "Off"), name)
    is_password = _entry(handle, "FT") == "Tx" and _flags(handle) & _PASSWORD
    return Value(box, "" if is_password else _entry(handle, "V"), name)


def _flags(handle: Any) -> int:
    number = ctypes.c_float()
    pdfium.FPDFAnnot_GetNumberValue(handle, b"Ff", number)
    return int(number.value)


def _stamp_name(name: str) -> str:
    """Return the words in the name of a standard stamp, such as `SBNotApproved`."""
    words = re.fullmatch(r"(?:S[BH])?((?:[A-Z][a-z]+)+)", name)
    return re.sub(r"\B(?=[A-Z])", " ", words[1]) if words else ""


def _text_in_marks(page: Any, number: int, marks: Sequence[Mark]) -> dict[Box, str]:
    """Return the text that each mark draws, by its box.

    PDFium reads only a page's own text, so the marks are flattened into the page.
    """
    own = pdfium.FPDFPage_CountObjects(page)
    if pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY) != pdfium.FLATTEN_SUCCESS:
        return {}
    with closing(Page(page.pdf, number)) as flat:
        for index in range(own):
            pdfium.FPDFPageObj_SetIsActive(pdfium.FPDFPage_GetObject(flat, index), False)
        layer = flat.text_layer()
        return {mark.box: _text_in_box(layer, mark.box) for mark in marks}


def _text_in_box(layer: Any, box: Box) -> str:
    where = layer, box.left, box.top, box.right, box.bottom
    buffer = (ctypes.c_ushort * pdfium.FPDFText_GetBoundedText(*where, None, 0))()
    pdfium.FPDFText_GetBoundedText(*where, buffer, len(buffer))
    return one_line(bytes(buffer).decode("utf-16-le", "ignore"))


def _glyphs_under(mark: Mark, rows: Sequence[Row]) -> Iterator[Glyph]:
    for row in rows:
        spans = mark.spans
        if row.is_upright:
            spans = [box for box in spans if abs(box.middle[1] - row.y) < box.height]
        for glyph in row.glyphs if spans else ():
            if any(box.holds(*glyph.box.middle) for box in spans):
                yield glyph


def _words_under(mark: Mark, rows: Sequence[Row]) -> str:
    if mark.kind not in (*_MARKS_ON_WORDS, pdfium.FPDF_ANNOT_STRIKEOUT):
        return ""
    lines = ("".join(glyph.text for glyph in _glyphs_under(mark, [row])) for row in rows)
    words = one_line(" ".join(lines).replace(f"{BROKEN} ", ""))
    return struck(words) if mark.kind == pdfium.FPDF_ANNOT_STRIKEOUT else words


def _box(handle: Any) -> Box:
    rect = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(handle, rect)
    return box_of([(rect.left, rect.bottom), (rect.right, rect.top)])


def _spans(handle: Any) -> list[Box]:
    spans = []
    quad = pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(handle)):
        if pdfium.FPDFAnnot_GetAttachmentPoints(handle, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            spans.append(box_of(zip(xs, ys, strict=True)))
    return spans


def _entry(handle: Any, key: str) -> str:
    return _string(pdfium.FPDFAnnot_GetStringValue, handle, key.encode())


def _string(ask: Any, *arguments: Any) -> str:
    """Return, as one line, the text that a function of PDFium writes into a buffer."""
    return one_line(text_from(ask, *arguments))
