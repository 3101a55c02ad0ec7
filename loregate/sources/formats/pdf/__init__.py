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

_FILE_NAME = re.compile(r"untitled|Microsoft Word - .*|.*\.(docx?|dvi|tex|pdf|indd)", re.IGNORECASE)


def extract(job: Job) -> Document:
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
    scanned = [index + 1 for index, text in scans.items() if _adds_to(sheets[index], text)]
    for index, text in scans.items():
        sheets[index] = _with_scan(sheets[index], text)
    if not any(letters_in(sheet.body) > STAMP_LETTERS * sheet.unread for sheet in sheets):
        raise Refusal("it has no usable text: no text layer (needs OCR)", scanner.advice)
    title = pdf.get_metadata_value("Title")
    notes = [scanner.problem] if scanner.problem else []
    title = "" if _FILE_NAME.fullmatch(title) else title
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


def _adds_to(sheet: Sheet, text: str) -> bool:
    """A title on a photograph is better taken from the text layer than from OCR."""
    return letters_in(text) > 2 * letters_in(sheet.body)


def _with_scan(sheet: Sheet, text: str) -> Sheet:
    if _adds_to(sheet, text):
        return sheet._replace(body=f"{sheet.body}\n\n{text}".strip())
    return sheet._replace(unread=not text)
