"""What is read for a question, and the shape of the answer that is made from it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from loregate.search.access import Access
from loregate.search.hits import Hit, list_pages
from loregate.search.reading import Document, first_bytes, load
from loregate.search.search import search
from loregate.sources.quotes import pages_of
from loregate.sources.text import MARKER
from vault.errors import LoreError
from vault.wiki import Wiki

# An answer's status, by whether its statements are sound.
SOUND = "sound"  # every statement is
PARTIAL = "partial"  # some are
UNSUPPORTED = "unsupported"  # none is
UNKNOWN = "unknown"  # the wiki does not say
PASSAGES = "passages"  # no model answered, so there are only citations

# A citation's verdict.
VERIFIED = "verified"
NOT_RETRIEVED = "not-retrieved"
NOT_QUOTED = "quote-not-found"

# How many hits of each kind one search reads.
_PAGES = 5
_NEIGHBOURS = 3
_CHUNKS = 4
_ORDER = ("page", "neighbour", "source")
_SMALLEST_PASSAGE = 600


class Evidence(NamedTuple):
    """A stretch of a page or of a source, as the model was shown it."""

    path: str
    title: str
    kind: str  # page, neighbour or source
    page: int | None
    marks: tuple[str, ...]  # superseded, deprecated, archived, overdue, stale
    text: str
    best: str  # the passage that the search matched


class Citation(NamedTuple):
    """A quote that an answer rests on, and the verdict of its check."""

    number: int
    path: str
    page: int | None
    quote: str
    verdict: str


class Statement(NamedTuple):
    """One claim of an answer, with the numbers of its citations."""

    text: str  # the model's Markdown: render it inert
    citations: tuple[int, ...]
    problem: str = ""  # why it is not sound


class Answer(NamedTuple):
    """The reply to a question, with all that was read for it."""

    question: str
    status: str
    answer: str  # the statements as Markdown, with [^n] marks, and a warning on each unsound one
    statements: list[Statement]
    citations: list[Citation]
    evidence: list[Evidence]
    model: str = ""
    note: str = ""  # why there is no model
    error: str = ""  # how the model failed

    def marks_of(self, cited: Citation) -> list[str]:
        """Return the marks of what a citation cites, such as superseded or stale."""
        marks = (mark for read in self.evidence if read.path == cited.path for mark in read.marks)
        return list(dict.fromkeys(marks))


def answer_from(plain: dict[str, Any]) -> Answer:
    """Return an answer that was stored as JSON objects."""
    parts = {"statements": Statement, "citations": Citation, "evidence": Evidence}
    made: dict[str, Any] = {
        name: [kind(**_with_tuples(one)) for one in plain[name]] for name, kind in parts.items()
    }
    return Answer(**plain)._replace(**made)


def _with_tuples(plain: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in plain.items()}


class Retriever:
    """Collects the evidence for one question. It can only read, and only what `Access` shows."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki = wiki
        self.documents: dict[str, Document] = {}
        self._access = Access(wiki)
        self._found: list[Evidence] = []
        self._size = int(wiki.settings["model"]["chunk_size"])
        # All that is read for one question stays within about three chunks.
        self._bytes_left = self._size * 5 // 2

    @property
    def evidence(self) -> list[Evidence]:
        """All that has been read: pages, then their neighbours, then sources."""
        return sorted(self._found, key=lambda one: _ORDER.index(one.kind))

    def catalogue(self) -> list[str]:
        """Return a line for each of the newest pages, as many as fit."""
        lines = "".join(f"{page.path}: {page.title}\n" for page in list_pages(self.wiki).pages)
        return first_bytes(lines, self._size // 2).splitlines()

    def search(self, query: str) -> None:
        """Read the best pages, their neighbours and the best sources for a query."""
        hits = search(self.wiki, query, _PAGES, expand=True).hits
        self._take("page", [hit for hit in hits if not hit.why])
        self._take("neighbour", [hit for hit in hits if hit.why][:_NEIGHBOURS])
        self._take("source", search(self.wiki, query, _CHUNKS, sources=True).hits)

    def open(self, path: str, around: str = "", page: int | None = None) -> None:
        """Read something by name. A name that leads nowhere adds nothing."""
        self._take("page", [Hit(path, "", 0, around, page=page)], share=4)

    def _take(self, kind: str, hits: Iterable[Hit], share: int = 12) -> None:
        """Read up to `chunk_size / share` bytes around each hit, while the budget lasts."""
        for hit in hits:
            with suppress(LoreError, OSError):  # it went away, or was never there
                document = load(self._access, hit.path)
                size = min(max(self._size // share, _SMALLEST_PASSAGE), self._bytes_left)
                if size >= _SMALLEST_PASSAGE:
                    self._add(document, _evidence(document, kind, hit, size))

    def _add(self, document: Document, new: Evidence) -> None:
        """Keep a passage, unless it has been read already."""
        same = (one.text for one in self._found if one.path == new.path)
        if new.text and not any((_anchor(new.best) or new.text) in text for text in same):
            self.documents.setdefault(document.path, document)
            self._found.append(new)
            self._bytes_left -= len(new.text.encode())


def _evidence(document: Document, kind: str, hit: Hit, size: int) -> Evidence:
    """Return the passage of a document around a hit."""
    text = document.text
    number = None
    if document.kind == "source":
        pages = pages_of(document.quotable)
        page = next((one for one in pages if one.number == hit.page), pages[0] if pages else None)
        kind = "source"
        text = MARKER.sub("", page.text) if page else ""
        number = page.number if page and document.is_paged else None
    marks = hit.marks
    if document.fields.get("stale"):
        marks += ("stale",)
    window = _window(text.strip(), _anchor(hit.snippet), size)
    return Evidence(document.path, document.title, kind, number, marks, window, hit.snippet)


def _anchor(snippet: str) -> str:
    """Return a snippet's longest line, to find it in the text by.

    A snippet's lines are the text's own, though the gaps between them are not.
    """
    return max(snippet.split("\n"), key=len)


def _window(text: str, anchor: str, size: int) -> str:
    """Return `size` bytes around `anchor`, unbroken, so that a quote cannot join distant words."""
    if len(text[: size + 1].encode()) <= size:
        return text
    at = max(text.find(anchor), 0)
    spare = max(size - len(anchor.encode()), 0) // 3
    lead = text[max(at - spare, 0) : at].encode()[-spare:].decode(errors="ignore") if spare else ""
    if len(lead) < at:
        lead = lead.partition("\n" if "\n" in lead else " ")[2]
    return first_bytes(text[at - len(lead) : at + size + 1], size).strip()
