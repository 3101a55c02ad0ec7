"""PDF, page by page. A scanned page is read by OCR, or else named as unread."""

import re
from collections.abc import Sequence

import pypdfium2

from loregate.sources.document import Document, Job, Refusal
from loregate.sources.formats.pdf.layout import lay_out
from loregate.sources.formats.pdf.lines import Line, read_lines
from loregate.sources.formats.pdf.scans import STAMP_LETTERS, Scanner, is_scan, letters_in
from loregate.sources.text import Sheet

MAX_PAGES = 10_000

# What programs put in the Title field when nobody gave one.
_FILE_NAME = re.compile(r"untitled|Microsoft Word - .*|.*\.(docx?|dvi|tex|pdf|indd)", re.IGNORECASE)


def extract(job: Job) -> Document:
    """Return each page, counted from 1 whatever number is printed on it."""
    pdf = _open(job.data)
    scanner = Scanner(job.settings)
    pages: list[Sequence[Line]] = []
    scans: dict[int, str] = {}
    for index in range(len(pdf)):
        page = pdf[index]
        pages.append(read_lines(page))
        if is_scan(page, " ".join(line.text for line in pages[-1])):
            scans[index] = scanner.read(page)
        page.close()
        job.progress(index + 1, len(pdf))
    sheets = lay_out(pages)
    scanned = [index + 1 for index, text in scans.items() if _ocr_found_more(sheets[index], text)]
    for index, text in scans.items():
        sheets[index] = _with_ocr_text(sheets[index], text)
    if not any(map(_has_text, sheets)):
        raise Refusal("it has no usable text: no text layer (needs OCR)", scanner.advice)
    title = pdf.get_metadata_value("Title")
    if _FILE_NAME.fullmatch(title):
        title = ""
    notes = [scanner.problem] if scanner.problem else []
    return Document(sheets, title, pdf.get_metadata_value("Author"), scanned, notes)


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Refusal("it is password-protected", "Save a copy without the password.") from None
        raise
    if len(pdf) > MAX_PAGES:
        raise Refusal(f"it has more than {MAX_PAGES:,} pages", "Split it into volumes.")
    return pdf


def _ocr_found_more(sheet: Sheet, text: str) -> bool:
    """Return whether OCR read much more than the text layer has.

    A title on a photograph is better taken from the text layer than from OCR.
    """
    return letters_in(text) > 2 * letters_in(sheet.body)


def _with_ocr_text(sheet: Sheet, text: str) -> Sheet:
    """Return a scanned page with what OCR read, or marked unread if that is nothing."""
    if _ocr_found_more(sheet, text):
        return sheet._replace(body=f"{sheet.body}\n\n{text}".strip())
    return sheet._replace(unread=not text)


def _has_text(sheet: Sheet) -> bool:
    """Return whether a page has text to read. The stamp on an unread scan does not count."""
    return letters_in(sheet.body) > (STAMP_LETTERS if sheet.unread else 0)
