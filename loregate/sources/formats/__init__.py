"""The formats of document, and how each is known by its content.

To add one, write NAME.py in this folder with `extract(job) -> Document`, and add its row to
`FORMATS` below. Read a ZIP container through `archive.unpack`, and turn structure into Markdown
with `markdown.html_to_markdown`. Masking, escaping and limits are applied for you. A library that
it needs is listed in requirements/ingest.in.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from vault.text import text_of

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MAIL_SUFFIXES = (".eml", ".emlx")

_MAIL_OPENING = 2**17  # bytes; servers add long headers above the sender's
# A mailbox's line, or Apple's count of bytes. A patch from git has this fixed date, and is text.
_BEFORE_HEADERS = rb"From (?!\w+ Mon Sep 17 00:00:00 2001).*\n|\d+ *\n"
_PROGRAMS_HEADERS = {
    b"received",
    b"return-path",
    b"message-id",
    b"mime-version",
    b"content-type",
    b"content-transfer-encoding",
}
_HEADERS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")


class Format(NamedTuple):
    """One kind of document: its names, and how to recognise it."""

    name: str  # also its module in loregate/sources/formats/
    title: str
    suffixes: tuple[str, ...]  # the first is given to an original that has none of them
    library: str  # whose version is recorded with the text; "" if it needs none
    member: str = ""  # for a ZIP container: a pattern for the entry that gives it away
    matches: Callable[[bytes, str], bool] | None = None  # of its bytes and name


def is_archive(data: bytes) -> bool:
    """Return whether the bytes are a ZIP container."""
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _is_pdf(data: bytes, _name: str) -> bool:
    """Recognise a PDF.

    A PDF may follow a few stray bytes; a note that mentions `%PDF-` has no trailer.
    """
    start = data.find(b"%PDF-", 0, 1024)
    return start == 0 or (start > 0 and b"startxref" in data[-1024:])


def _is_html(data: bytes, name: str) -> bool:
    """Recognise a web page by its first tag, or by any tag if its name says HTML."""
    opening = text_of(data[:4096]).lower()
    prolog = r"(?:\s|<\?[^>]*+>|<!--(?:(?!-->).)*-->)*"
    if re.match(prolog + r"<(?:!doctype\s+html|html|head|body|title|meta)\b", opening, re.DOTALL):
        return True
    return name.lower().endswith(_HTML_SUFFIXES) and bool(re.search("<[a-z!]", opening))


def is_mail(data: bytes, name: str) -> bool:
    """Recognise an e-mail by its headers.

    A note may begin with "From:" too, so it takes a name that says so, or headers that only a
    program writes.
    """
    opening = data[:_MAIL_OPENING].removeprefix(b"\xef\xbb\xbf").lstrip()
    opening = b"\n".join([*opening.splitlines(), b""])
    start = re.match(_BEFORE_HEADERS, opening)
    headers = _HEADERS.match(opening, start.end() if start else 0)
    if not headers or name.lower().endswith((".md", ".markdown")):
        return False
    names = set(re.findall(rb"(?m)^[\w-]+", headers[0].lower()))
    by_programs = names & _PROGRAMS_HEADERS
    if name.lower().endswith(_MAIL_SUFFIXES):
        return bool(by_programs or names & {b"from", b"to", b"subject", b"date"})
    return b"from" in names and len(by_programs) >= 2


def _has_body(kind: str) -> Callable[[bytes, str], bool]:
    """Return a test for one kind of OpenDocument, since all have the same members."""

    def matches(data: bytes, _name: str) -> bool:
        from loregate.sources.archive import unpack  # which imports this module

        return bool(re.search(rf"<(?:\w+:)?{kind}[\s>/]".encode(), unpack(data)["content.xml"]))

    return matches


# The first that matches is taken, so text comes last.
FORMATS = (
    Format("pdf", "PDF", (".pdf",), "pypdfium2", matches=_is_pdf),
    Format("docx", "DOCX", (".docx",), "mammoth", member=r"word/document\d*\.xml"),
    Format("epub", "EPUB", (".epub",), "markdownify", member=r"META-INF/container\.xml"),
    Format("pptx", "PPTX", (".pptx",), "python-pptx", member=r"ppt/presentation\.xml"),
    Format("xlsx", "XLSX", (".xlsx", ".xlsm", ".xltx"), "openpyxl", member=r"xl/workbook\d*\.xml"),
    Format(
        "odp", "ODP", (".odp",), "odfdo", member=r"content\.xml", matches=_has_body("presentation")
    ),
    Format(
        "ods", "ODS", (".ods",), "odfdo", member=r"content\.xml", matches=_has_body("spreadsheet")
    ),
    Format("odt", "ODT", (".odt",), "odfdo", member=r"content\.xml"),
    Format("rtf", "RTF", (".rtf",), "striprtf", matches=lambda data, _: b"{\\rtf" in data[:16]),
    Format("eml", "EML", _MAIL_SUFFIXES, "markdownify", matches=is_mail),
    Format("html", "HTML", _HTML_SUFFIXES, "markdownify", matches=_is_html),
    Format(
        "text",
        "Markdown or text",
        (".txt", ".md", ".markdown"),
        "",
        matches=lambda data, _: not is_archive(data),
    ),
)
TITLES = ", ".join(known.title for known in FORMATS)
SUFFIXES = tuple(suffix for known in FORMATS for suffix in known.suffixes)


def format_named(name: str) -> Format:
    """Return the row of `FORMATS` with this name."""
    return next(known for known in FORMATS if known.name == name)
