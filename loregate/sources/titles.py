"""Choose a source's title: one that says what the document is, and that no other source has."""

import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from loregate.sources.text import Provenance
from loregate.sources.urls import is_url
from vault.layout import INBOX_FOLDER

_EXTENSION = (
    r"\.(?:pdf|do[ct][xm]?|xls[xmb]?|pp[ts]x?|od[tspg]|rtf|txt|md|html?|xml|tex|dvi|e?ps|indd|qx[dp]"
    r"|p65|pmd|fm|book|wpd?|pub|vsdx?|dwg|cdr|ai|psd|pages|key|exe|tmp|prn|tiff?|jpe?g|png|msg)"
)
# What programs and templates put in as a title, and headings that any document may open with.
_STOCK_TITLES = (
    "untitled|untitled (?:document|presentation|spreadsheet|page)|no title|title|unknown|none|null"
    "|unspecified|anonymous|no subject|default|blank|normal|template|print|output|main|index"
    "|(?:new |microsoft |word |pdf |scanned )*document|(?:microsoft )?(?:word|excel|powerpoint)"
    "|(?:powerpoint )?presentation|slide|book|workbook|sheet|page|layout|scan|image|img|doc"
    "|(?:document|presentation|page|slide|book) title|title of (?:the )?(?:presentation|document)"
    "|(?:insert |your )*title (?:goes )?here|click to (?:add|edit).*|no slide title|full page photo"
    r"|.*(?:pr[äée]senta\w+|apresentação)\W+(?:\w+ )?powerpoint"
    r"|powerpoint\W+\w*(?:sentat\w+|プレゼン\w+|演示文稿)"
    "|dokument|documento|unbenannt|ohne titel|sans titre|sin título|senza titolo"
    "|folie|diapositiv[ae]"
    "|mappe|classeur|libro|tabelle|feuil|hoja|無題|无标题|未命名|제목 없음|без названия"
    "|(?:table of )?contents|abstract|introduction"
)
_JUNK = re.compile(
    rf"\W*(?:{_STOCK_TITLES})[\W_\d]*"
    r"|Microsoft (?:Office )?(?:Word|PowerPoint|Excel) - .*"
    rf"|.*\S{_EXTENSION}\W*"
    r"|(?:[a-z]:[\\/]|\\\\|~/|/[^/]+/|file:|https?://|about:).*"  # a path or an address
    r"|\W*[\da-f-]{16,}\W*|\d{5,}|[\W_]*|.*\ufffd.*",  # an id, no word, or lost letters
    re.IGNORECASE,
)
_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^#{1,3} (.+)|^(\w.*)\n={3,} *$", re.MULTILINE)
_OPENING = 2000  # characters


def best_title(stated: str, heading: str, file_stem: str) -> str:
    """Return the first of these that tells a reader something."""
    name = re.sub(rf"(?<=\S){_EXTENSION}$", "", file_stem, flags=re.IGNORECASE)
    telling = (title for title in (stated, heading, name) if not _JUNK.fullmatch(title))
    return next(telling, heading or name or "Untitled")


def first_heading(markdown: str) -> str:
    """Return the words of a heading near the start of a text, or ""."""
    found = _HEADING.search(_FENCED.sub("", markdown[:_OPENING]))
    is_own = found and found[0] != "### Notes"  # which the readers of slides add
    heading = (found[1] or found[2]) if found and is_own else ""
    heading = re.sub(r"\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?|\[\^\w+\]| #+ *$", "", heading)
    return re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", heading).replace("\\*", "").replace("*", "")


def distinct_title(source: Provenance, others: Iterable[Provenance]) -> str:
    """Return a source's title, with what sets it apart if another source has that title."""
    used = {other.title.casefold(): other for other in others}
    namesake = used.get(source.title.casefold())
    if not namesake:
        return source.title
    own = (mark for mark in _marks(source) if mark not in _marks(namesake))
    titles = (f"{source.title} ({mark})" for mark in chain(own, count(2)))
    return next(title for title in titles if title.casefold() not in used)


def _marks(source: Provenance) -> list[str]:
    """Return what may tell a source from its namesake, the most telling first."""
    if is_url(source.origin):
        address = urlsplit(source.origin)
        places = [address.hostname or "", PurePosixPath(address.path).stem]
    else:
        path = PurePosixPath(source.origin.removeprefix(INBOX_FOLDER))
        places = [path.stem, path.parent.name]
    marks = [*places, source.format.upper(), source.date]
    if source.format == "eml":
        marks.insert(0, source.date)
    new = (mark for mark in marks if not _words(mark) <= _words(source.title))
    return ["".join(filter(str.isprintable, mark)) for mark in new if not _JUNK.fullmatch(mark)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
