"""Open and close PDFium's documents and pages.

This calls pypdfium2's bindings, and not its helper classes: importing those takes an eighth of a
short PDF's time. A `Pdf` or a `Page` can be passed to any of PDFium's functions.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import pypdfium2_raw as pdfium

from loregate.sources.document import LOCKED, Refusal

pdfium.FPDF_InitLibrary()


class Pdf:
    """An open document. `form` is the handle for its form's fields, or None."""

    def __init__(self, data: bytes) -> None:
        self._data = data  # PDFium reads from it for as long as it is open
        self._as_parameter_ = pdfium.FPDF_LoadMemDocument64(data, len(data), None)
        if not self._as_parameter_ and pdfium.FPDF_GetLastError() == pdfium.FPDF_ERR_PASSWORD:
            raise Refusal(*LOCKED)
        self.page_count: int = _checked(pdfium.FPDF_GetPageCount(self))
        self.form = None
        if pdfium.FPDF_GetFormType(self) != pdfium.FORMTYPE_NONE:
            self._form_settings = pdfium.FPDF_FORMFILLINFO(version=2)  # PDFium keeps its address
            self.form = _checked(pdfium.FPDFDOC_InitFormFillEnvironment(self, self._form_settings))

    def metadata(self, key: str) -> str:
        return text_from(pdfium.FPDF_GetMetaText, self, key.encode())

    def close(self) -> None:
        if self.form:
            pdfium.FPDFDOC_ExitFormFillEnvironment(self.form)
        pdfium.FPDF_CloseDocument(self)


class Page:
    """An open page. `sides` are its left, bottom, right and top, before it is turned."""

    def __init__(self, pdf: Pdf, index: int) -> None:
        self.pdf = pdf
        self.raw = self._as_parameter_ = _checked(pdfium.FPDF_LoadPage(pdf, index))
        self._text_layers: list[Any] = []
        if pdf.form:
            pdfium.FORM_OnAfterLoadPage(self, pdf.form)
        rect = pdfium.FS_RECTF()
        _checked(pdfium.FPDF_GetPageBoundingBox(self, rect))
        self.sides = rect.left, rect.bottom, rect.right, rect.top
        self.quarter_turns: int = pdfium.FPDFPage_GetRotation(self)

    def text_layer(self) -> Any:
        """Return the handle of the text that is switched on. It is closed with the page."""
        self._text_layers.append(_checked(pdfium.FPDFText_LoadPage(self)))
        return self._text_layers[-1]

    def render(self, width: int, height: int, place: Sequence[int], *, grey: bool = False) -> bytes:
        """Return a picture with four bytes for each pixel, or one in grey.

        `place` is the page's left, top, width and height in it, and its quarter turns.
        """
        row = width if grey else 4 * width
        pixels = bytearray(b"\xff") * (row * height)
        buffer = (ctypes.c_ubyte * len(pixels)).from_buffer(pixels)
        kind = pdfium.FPDFBitmap_Gray if grey else pdfium.FPDFBitmap_BGRx
        bitmap = _checked(pdfium.FPDFBitmap_CreateEx(width, height, kind, buffer, row))
        pdfium.FPDF_RenderPageBitmap(bitmap, self, *place, pdfium.FPDF_ANNOT)
        pdfium.FPDFBitmap_Destroy(bitmap)
        return bytes(pixels)

    def close(self) -> None:
        for layer in self._text_layers:
            pdfium.FPDFText_ClosePage(layer)
        if self.pdf.form:
            pdfium.FORM_OnBeforeClosePage(self, self.pdf.form)
        pdfium.FPDF_ClosePage(self)


def text_from(ask: Any, *arguments: Any) -> str:
    """Return the text that a function of PDFium writes into a buffer, whose size is in bytes."""
    size = ask(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    ask(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _checked(answer: Any) -> Any:
    """Return an answer of PDFium's, which gives nothing when it fails."""
    if not answer:
        raise ValueError("PDFium could not read it")
    return answer
