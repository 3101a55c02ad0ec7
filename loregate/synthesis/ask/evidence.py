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

SOUND = "sound"  # every statement is
PARTIAL = "partial"  # some are
UNSUPPORTED = "unsupported"  # none is
UNKNOWN = "unknown"  # the wiki does not say
PASSAGES = "passages"  # no model answered, so there are only citations

VERIFIED, NOT_RETRIEVED, NOT_QUOTED = "verified", "not-retrieved", "quote-not-found"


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
    number: int
    path: str
    page: int | None
    quote: str
    verdict: str


class Statement(NamedTuple):
    text: str  # the model's Markdown: render it inert
    citations: tuple[int, ...]
    problem: str = ""  # why it is not sound


class Answer(NamedTuple):
    question: str
    status: str
    answer: str  # the statements as Markdown, with [^n] marks, and a warning on each unsound one
    statements: list[Statement]
    citations: list[Citation]
    evidence: list[Evidence]
    model: str = ""
    note: str = ""  # why there is no model
    error: str = ""  # how the model failed


def answer_from(plain: dict[str, Any]) -> Answer:
    """An answer that was stored as JSON objects."""
    parts = {"statements": Statement, "citations": Citation, "evidence": Evidence}
    made: dict[str, Any] = {
        name: [kind(**_with_tuples(one)) for one in plain[name]] for name, kind in parts.items()
    }
    return Answer(**plain)._replace(**made)


def _with_tuples(plain: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in plain.items()}


_PAGES, _NEIGHBOURS, _CHUNKS = 5, 3, 4
_ORDER = ("page", "neighbour", "source")
_SMALLEST_PASSAGE = 600


class Retriever:
    """What has been read so far. It can only read, and only what `Access` shows."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki, self.documents = wiki, dict[str, Document]()
        self._access, self._found = Access(wiki), list[Evidence]()
        self._size = int(wiki.settings["model"]["chunk_size"])
        # All that is read for one question stays within about three chunks.
        self._bytes_left = self._size * 5 // 2

    @property
    def evidence(self) -> list[Evidence]:
        return sorted(self._found, key=lambda one: _ORDER.index(one.kind))

    def catalogue(self) -> list[str]:
        """The newest pages, as many as fit."""
        lines = "".join(f"{page.path}: {page.title}\n" for page in list_pages(self.wiki).pages)
        return first_bytes(lines, self._size // 2).splitlines()

    def search(self, query: str) -> None:
        hits = search(self.wiki, query, _PAGES, expand=True).hits
        self._take("page", [hit for hit in hits if not hit.why])
        self._take("neighbour", [hit for hit in hits if hit.why][:_NEIGHBOURS])
        self._take("source", search(self.wiki, query, _CHUNKS, sources=True).hits)

    def open(self, path: str, around: str = "", page: int | None = None) -> None:
        """Read something by name. A name that leads nowhere adds nothing."""
        self._take("page", [Hit(path, "", 0, around, page=page)], share=4)

    def _take(self, kind: str, hits: Iterable[Hit], share: int = 12) -> None:
        for hit in hits:
            with suppress(LoreError, OSError):  # it went away, or was never there
                document = load(self._access, hit.path)
                size = min(max(self._size // share, _SMALLEST_PASSAGE), self._bytes_left)
                if size >= _SMALLEST_PASSAGE:
                    self._add(document, _evidence(document, kind, hit, size))

    def _add(self, document: Document, new: Evidence) -> None:
        same = (one.text for one in self._found if one.path == new.path)
        if new.text and not any((_anchor(new.best) or new.text) in text for text in same):
            self.documents.setdefault(document.path, document)
            self._found.append(new)
            self._bytes_left -= len(new.text.encode())


def _evidence(document: Document, kind: str, hit: Hit, size: int) -> Evidence:
    text, number = document.text, None
    if document.kind == "source":
        pages = pages_of(document.quotable)
        page = next((one for one in pages if one.number == hit.page), pages[0] if pages else None)
        kind, text = "source", MARKER.sub("", page.text) if page else ""
        number = page.number if page and document.is_paged else None
    marks = hit.marks + ("stale",) * bool(document.fields.get("stale"))
    window = _window(text.strip(), _anchor(hit.snippet), size)
    return Evidence(document.path, document.title, kind, number, marks, window, hit.snippet)


def _anchor(snippet: str) -> str:
    """A snippet's lines are the text's own, though the gaps between them are not."""
    return max(snippet.split("\n"), key=len)


def _window(text: str, anchor: str, size: int) -> str:
    """One unbroken stretch, so that a quote cannot join words that stand apart."""
    if len(text[: size + 1].encode()) <= size:
        return text
    at = max(text.find(anchor), 0)
    spare = max(size - len(anchor.encode()), 0) // 3
    lead = text[max(at - spare, 0) : at].encode()[-spare:].decode(errors="ignore") if spare else ""
    if len(lead) < at:
        lead = lead.partition("\n" if "\n" in lead else " ")[2]
    return first_bytes(text[at - len(lead) : at + size + 1], size).strip()
