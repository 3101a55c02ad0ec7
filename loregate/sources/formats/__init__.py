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


def _is_odp(data: bytes, _name: str) -> bool:
    """Tell OpenDocument slides from text, which has the same members."""
    from loregate.sources.archive import unpack  # which imports this module

    return re.search(rb"<(?:\w+:)?presentation[\s>]", unpack(data)["content.xml"]) is not None


# The first that matches is taken, so text comes last.
FORMATS = (
    Format("pdf", "PDF", (".pdf",), "pypdfium2", matches=_is_pdf),
    Format("docx", "DOCX", (".docx",), "mammoth", member=r"word/document\d*\.xml"),
    Format("epub", "EPUB", (".epub",), "markdownify", member=r"META-INF/container\.xml"),
    Format("pptx", "PPTX", (".pptx",), "python-pptx", member=r"ppt/presentation\.xml"),
    Format("odp", "ODP", (".odp",), "odfdo", member=r"content\.xml", matches=_is_odp),
    Format("odt", "ODT", (".odt",), "odfdo", member=r"content\.xml"),
    Format("rtf", "RTF", (".rtf",), "striprtf", matches=lambda data, _: b"{\\rtf" in data[:16]),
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
