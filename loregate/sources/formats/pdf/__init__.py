"""PDF, page by page. A scanned page is read by OCR, or else named as unread."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import closing

import pypdfium2_raw as pdfium

from loregate.sources.document import Document, Job, Refusal
from loregate.sources.formats.pdf.handles import Page, Pdf, text_from
from loregate.sources.formats.pdf.layout import lay_out
from loregate.sources.formats.pdf.page import PageText
from loregate.sources.formats.pdf.scans import STAMP_LETTERS, Scanner, is_scan, letters_in
from loregate.sources.losses import MOST_NAMED
from loregate.sources.text import Sheet
from vault.display import count
from vault.text import few

MAX_PAGES = 10_000

_BROWSER = re.compile("Mozilla|Chrom|Safari|Firefox|wkhtmltopdf")  # in the Creator field
_DAY = re.compile(r"(?:D:)?((?:19|20)\d\d)-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])")
_SAVE_THE_PARTS = "Open it in its own program, save or print what it holds, and ingest that."


def extract(job: Job) -> Document:
    """Return each page, counted from 1 whatever number is printed on it."""
    with closing(Pdf(job.data)) as pdf:
        if pdf.page_count > MAX_PAGES:
            raise Refusal(f"it has more than {MAX_PAGES:,} pages", "Split it into volumes.")
        return _read(pdf, job)


def _read(pdf: Pdf, job: Job) -> Document:
    scanner = Scanner(job.settings)
    is_from_a_browser = bool(_BROWSER.search(pdf.metadata("Creator")))
    pages: list[PageText] = []
    scans: dict[int, str] = {}
    for index in job.counting(range(pdf.page_count)):
        with closing(Page(pdf, index)) as page:
            pages.append(PageText(page, index, is_from_a_browser=is_from_a_browser))
            if is_scan(pages[-1].printed, pages[-1].picture_share):
                scans[index] = scanner.read(page)
    sheets = lay_out([page.lines for page in pages])
    scanned = []
    for index, text in scans.items():
        body = sheets[index].body
        # A title on a photograph is better taken from the text layer than from OCR.
        if letters_in(text) > 2 * letters_in(body):
            scanned.append(index + 1)
            body = f"{body}\n\n{text}".strip()
        sheets[index] = sheets[index]._replace(body=body, unread=not text)
    sheets = [_completed(sheet, page) for sheet, page in zip(sheets, pages, strict=True)]
    parts = _parts_not_read(pdf, pages)
    if not any(map(_has_text, sheets)):
        if parts:
            raise Refusal(f"it has no usable text, only {' and '.join(parts)}", _SAVE_THE_PARTS)
        raise Refusal("it has no usable text: no text layer (needs OCR)", scanner.advice)
    unread = [number for number, sheet in enumerate(sheets, 1) if sheet.unread]
    notes = [scanner.problem] if scanner.problem else []
    if hidden := [number for number, page in enumerate(pages, 1) if page.has_hidden_text]:
        notes.append(f"Text that is hidden or off the page is left out, on {_pages(hidden)}")
    return Document(
        sheets,
        pdf.metadata("Title"),
        pdf.metadata("Author"),
        scanned,
        notes,
        losses=[*parts, *_losses_on_pages(pages, {*scanned, *unread})],
        date=_date(pdf),
    )


def _has_text(sheet: Sheet) -> bool:
    """Return whether a page has text to read. The stamp on an unread scan does not count."""
    return letters_in(sheet.body) > (STAMP_LETTERS if sheet.unread else 0)


def _completed(sheet: Sheet, page: PageText) -> Sheet:
    """Return a page with its plain reading, and at its foot its readers' comments."""
    sheet = sheet._replace(reading=page.plain_reading)
    if not page.comments:
        return sheet
    if not sheet.body:
        return sheet._replace(body="\n".join(page.comments))
    return sheet._replace(foot="\n".join([sheet.foot, *page.comments]).strip())


def _parts_not_read(pdf: Pdf, pages: Sequence[PageText]) -> list[str]:
    """Return phrases that name what a PDF holds beside its pages."""
    parts = []
    files = [_file_name(pdf, index) for index in range(pdfium.FPDFDoc_GetAttachmentCount(pdf))]
    files += [name for page in pages for name in page.files if name not in files]
    if files:
        parts.append(f"{count(len(files), 'attached file')} ({few(files, MOST_NAMED)})")
    if pdfium.FPDF_GetFormType(pdf) in (pdfium.FORMTYPE_XFA_FULL, pdfium.FORMTYPE_XFA_FOREGROUND):
        parts.append("an XFA form, whose fields may show more in Adobe Reader")
    return parts


def _file_name(pdf: Pdf, index: int) -> str:
    """Return an attached file's name. A broken entry is no reason to refuse the pages."""
    file = pdfium.FPDFDoc_GetAttachment(pdf, index)
    return text_from(pdfium.FPDFAttachment_GetName, file) or "unnamed"


def _losses_on_pages(pages: Sequence[PageText], scans: Collection[int]) -> list[str]:
    """Return a phrase for each kind of loss, with its pages. `scans` are named elsewhere."""
    numbers = defaultdict(list)
    for number, page in enumerate(pages, 1):
        for loss in page.losses:
            numbers[loss].append(number)
        if page.has_pictures and number not in scans:
            numbers["pictures"].append(number)
    return [f"{loss} on {_pages(found)}" for loss, found in numbers.items()]


def _pages(numbers: Sequence[int]) -> str:
    listed = few([str(number) for number in numbers], MOST_NAMED)
    return f"page {listed}" if len(numbers) == 1 else f"pages {listed}"


def _date(pdf: Pdf) -> str:
    """Return the day on which a PDF was last changed, or else made, or ""."""
    for key in ("ModDate", "CreationDate"):
        if day := _DAY.match(pdf.metadata(key)):
            return "-".join(day.groups())
    return ""
