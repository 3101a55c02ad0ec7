"""The one read of a page or of a source's text: whole, or a part at a time."""

from functools import lru_cache
from typing import NamedTuple

from loregate.search.access import Access, Redactor
from loregate.search.documents import MAX_SOURCE_BYTES
from loregate.sources.quotes import pages_of, passage
from loregate.sources.text import Provenance, SourceText, parse_source
from loregate.sources.verify import cited_page
from vault import layout
from vault.errors import LoreError, UsageError
from vault.layout import TEXT_SUFFIX
from vault.links.names import split_link
from vault.pages.cards import shown
from vault.pages.page import Fields
from vault.secrets import mask
from vault.snapshot import blob_id
from vault.text import text_of
from vault.wiki import Wiki

# Counted in bytes, which follow a model's tokens more closely than characters do.
PART_BYTES = 24_000


class Document(NamedTuple):
    path: str  # what a link names: for a source, its original
    file: str  # what was read
    kind: str  # page, root or source
    title: str
    version: str
    text: str  # masked, with LF line ends; a page's has its front matter, a source's has none
    exact: bool  # nothing in `text` is masked, left out or undecodable
    fields: Fields  # tidied and not masked: for decisions, not for showing
    provenance: Provenance | None = None

    @property
    def quotable(self) -> SourceText:
        """The text as `loregate.sources.quotes` takes it."""
        return SourceText(self.provenance, self.text)

    @property
    def is_paged(self) -> bool:
        return self.kind == "source" and len(pages_of(self.quotable)) > 1


class Reading(NamedTuple):
    """One part of a page or source, and where the next begins."""

    cite: str
    path: str
    title: str
    version: str
    whole: bool  # `text` is the entire file, unmasked, so it may be written back
    next_offset: int | None
    text: str


def load(access: Access, name: str) -> Document:
    """`name` is a path, a page's name or a wikilink. It raises `NotFound`."""
    file = access.locate(name)
    with open(access.wiki.root / file, "rb") as opened:
        if opened.seek(0, 2) > MAX_SOURCE_BYTES:
            raise LoreError(f"{file} is larger than {MAX_SOURCE_BYTES >> 20} MiB.", "Split it.")
        opened.seek(0)
        data = opened.read()
    return (_source if layout.is_source(file) else _page)(access, file, data)


def read(wiki: Wiki, name: str, offset: int = 0, page: int | None = None) -> Reading:
    """One part, from `offset` or else from the top of a source's `page`."""
    document = load(Access(wiki), name)
    page = cited_page(split_link(name)[1]) if page is None else page
    start = offset or (_start_of(document, page) if page is not None else 0)
    if not 0 <= start <= len(document.text):
        raise UsageError(f"{document.path} has no offset {offset}.", "Read it again from 0.")
    text = first_bytes(document.text[start : start + PART_BYTES + 1], PART_BYTES)
    end = start + len(text)
    number = passage(document.quotable, start, start + 1).page if document.is_paged else None
    return Reading(
        cite=citation_link(document.path, number),
        path=document.path,
        title=document.title,
        version=document.version,
        whole=is_read_whole(document) and not start,
        next_offset=end if end < len(document.text) else None,
        text=text,
    )


def is_read_whole(document: Document) -> bool:
    """Whether one read shows all of it as it is."""
    return document.exact and len(document.text[: PART_BYTES + 1].encode()) <= PART_BYTES


def version_of(data: bytes) -> str:
    return blob_id(data)[:16]


def citation_link(path: str, page: int | None = None) -> str:
    """Return the wikilink that cites a page or source."""
    target = path if layout.is_source(path) else path[:-3]
    return f"[[{target}#page={page}]]" if page else f"[[{target}]]"


def first_bytes(text: str, size: int) -> str:
    """As much as fits, ending at the end of a line if one is near."""
    start = text[:size].encode()[:size].decode(errors="ignore")
    line_end = start.rfind("\n", len(start) // 2) + 1
    return start[:line_end] if line_end and len(start) < len(text) else start


def _page(access: Access, file: str, data: bytes) -> Document:
    fields = access.fields_of(data)
    text = _masked(text_of(data), _allowed(access.wiki))
    if file == layout.LOG_FILE:
        text = Redactor(access).without_hidden_lines(text)
    kind = "root" if layout.is_root_file(file) else "page"
    title = shown(fields.get("title")) or shown(layout.stem(file))
    exact = text == text_of(data, keep_invalid=True)
    return Document(file, file, kind, title, version_of(data), text, exact, fields)


def _source(access: Access, file: str, data: bytes) -> Document:
    about, body = parse_source(data)
    path = file.removesuffix(TEXT_SUFFIX) if about else file
    about = about and Provenance(*map(mask, about))
    title = shown(about and about.title) or shown(layout.stem(path))
    text = _masked(body, _allowed(access.wiki))
    return Document(path, file, "source", title, version_of(data), text, text == body, {}, about)


def _allowed(wiki: Wiki) -> tuple[str, ...]:
    return tuple(wiki.settings["secrets"]["allow"])


@lru_cache(maxsize=2)
def _masked(text: str, allowed: tuple[str, ...]) -> str:
    """A secret may span two parts, so the whole is masked, once for all its parts."""
    return mask(text, allowed)


def _start_of(document: Document, number: int) -> int:
    pages = pages_of(document.quotable) if document.kind == "source" else []
    if found := next((page for page in pages if page.number == number), None):
        return found.start
    hint = f"Its last page is {pages[-1].number}." if pages else "Only a source has pages."
    raise UsageError(f"{document.path} has no such page.", hint)
