"""A page or a source, with its properties and backlinks, and the pictures in it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from starlette.responses import FileResponse, Response

from loregate.reader import mermaid
from loregate.reader.guard import SVG_POLICY
from loregate.reader.markup.highlight import WORD, plain, sentence
from loregate.reader.markup.links import check_quote, is_image
from loregate.reader.markup.properties import shown_properties
from loregate.reader.markup.raw_html import following_theme
from loregate.reader.markup.render import render
from loregate.reader.visit import Visit
from loregate.search.access import NotFound
from loregate.search.reading import Document, load
from loregate.sources.quotes import Passage, find_quote, pages_of
from loregate.sources.text import SourcePage, SourceText
from vault.layout import text_path
from vault.links.graph import Edge, link_graph
from vault.pages.cards import shown
from vault.pages.parser import parse_page
from vault.secrets import mask, scan
from vault.text import clipped, text_as_saved, text_of

MAX_BACKLINKS = 200
PART_LENGTH = 40_000  # in characters; a source's longer page is shown in parts
_BACKLINKS_WITH_CONTEXT = 12
_CONTEXT_LENGTH = 130
_MOST_WORDS_NEAR = 8
_MARGIN = 2000  # how far back to look for a place to cut
# A picture or a font within an SVG. Its random letters can look like a secret.
_PACKED_FILE = re.compile(r"(data:(?:image|font|application)/[\w.+-]+;base64,[A-Za-z0-9+/]+)")


class Backlink(NamedTuple):
    """A page that links here, how it does so, and the sentence that holds the link."""

    path: str
    kind: str
    context: str


class SourcePart(NamedTuple):
    """The stretch of a source's text that is shown."""

    start: int
    end: int
    page: int
    pages: int  # the last page's number
    previous: str  # a URL; empty at the beginning
    next: str


def read(visit: Visit) -> Response:
    """Show a page or a source's text. With `fragment`, show only what opens beside a citation."""
    document = load(visit.access, visit["path"])
    values: dict[str, Any] = {"document": document, "verdict": None}
    if not visit["fragment"]:
        values["backlinks"], values["linked_from"] = _backlinks(visit, document.path)
    if document.kind == "source":
        return _show_source(visit, document, values)
    return _show_page(visit, document, values)


def image(visit: Visit) -> Response:
    """Serve an image of the wiki."""
    path = visit["path"]
    if not is_image(visit, path):
        raise NotFound(path)
    kind = path.rpartition(".")[2].lower().replace("jpg", "jpeg")
    if kind != "svg":
        return FileResponse(visit.wiki.root / path, media_type=f"image/{kind}")
    # As a picture, an SVG can run and load nothing. So it is one, even in a tab of its own.
    if visit.request.headers.get("sec-fetch-dest") == "document":
        return visit.show("picture.html", path=path)
    pieces = _PACKED_FILE.split(text_of((visit.wiki.root / path).read_bytes()))
    pieces[::2] = [mask(text, visit.wiki.settings["secrets"]["allow"]) for text in pieces[::2]]
    policy = {"Content-Security-Policy": SVG_POLICY}
    svg = following_theme("".join(pieces))
    return Response(svg, headers=policy, media_type="image/svg+xml; charset=utf-8")


def mermaid_script(_: Visit) -> Response:
    """Serve the script that draws diagrams."""
    return Response(mermaid.script(), media_type="text/javascript")


def _show_page(visit: Visit, document: Document, values: dict[str, Any]) -> Response:
    page = parse_page(document.text.encode())
    body = document.text[page.body_start :]
    quote = visit["quote"]
    if quote:
        values["verdict"] = check_quote(visit, document.path, "", quote)
    found = find_quote(SourceText(None, body), quote)
    highlight = (found.start, found.end) if found else None
    title = shown(document.fields.get("title"))
    text = render(visit, document.path, body, title=title, highlight=highlight)
    if visit["fragment"]:
        return visit.show("passage.html", text=text, place=None, **values)
    tags = document.fields.get("tags")
    return visit.show(
        "page.html",
        text=text,
        title=title or text.title or visit.title(document.path),
        card=visit.cards.get(document.path),
        tags=list(filter(None, map(shown, tags))) if isinstance(tags, list) else [],
        properties=shown_properties(visit, document.path, page.written),
        problems=page.problems,
        **values,
    )


def _show_source(visit: Visit, document: Document, values: dict[str, Any]) -> Response:
    quote = visit["quote"]
    found = None
    if quote:
        on_its_page = find_quote(document.quotable, quote, visit.number("page"))
        found = on_its_page or find_quote(document.quotable, quote)
    if quote or visit["fragment"]:
        anchor = f"page={visit['page']}" if visit["page"] else ""
        values["verdict"] = check_quote(visit, document.path, anchor, quote)
    part = _part_to_show(visit, document, found)
    highlight = (found.start - part.start, found.end - part.start) if found else None
    words = document.text[part.start : part.end]
    text = render(visit, document.path, words, title=document.title, highlight=highlight)
    template = "passage.html" if visit["fragment"] else "source.html"
    return visit.show(template, text=text, place=part, **values)


def _part_to_show(visit: Visit, document: Document, quote: Passage | None) -> SourcePart:
    """Return the parts that hold the quote, or else the offset or the page that was asked for."""
    pages = pages_of(document.quotable)
    if not pages:  # a tombstone
        return SourcePart(0, len(document.text), 1, 1, "", "")
    parts = [part for page in pages for part in _parts_of(page)]
    starts = [part.start for part in parts]

    def index_of(offset: int) -> int:
        return max(bisect_right(starts, offset) - 1, 0)

    def link(index: int) -> str:
        if not 0 <= index < len(parts):
            return ""
        part = parts[index]
        continues = index and parts[index - 1].number == part.number
        return visit.link(document.path, page=part.number, offset=part.start if continues else None)

    if quote:
        first, last = index_of(quote.start), index_of(quote.end - 1)
    else:
        number = visit.number("page")
        asked = next((page for page in pages if page.number == number), pages[0])
        first = last = index_of(visit.number("offset") or _hit_offset(asked, visit["near"]))
    start, end = starts[first], starts[last] + len(parts[last].text)
    number = parts[first].number
    return SourcePart(start, end, number, pages[-1].number, link(first - 1), link(last + 1))


def _parts_of(page: SourcePage) -> Iterator[SourcePage]:
    """Yield a page in parts, each cut after a paragraph, or else a line or a word."""
    start = 0
    while (limit := start + PART_LENGTH) < len(page.text):
        gaps = (page.text.rfind(gap, limit - _MARGIN, limit) for gap in ("\n\n", "\n", " "))
        end = next((found + 1 for found in gaps if found >= 0), limit)
        yield page._replace(start=page.start + start, text=page.text[start:end])
        start = end
    yield page._replace(start=page.start + start, text=page.text[start:])


def _hit_offset(page: SourcePage, near: str) -> int:
    """Return where a page has the words `near` a search's match, or else where it begins."""
    words = WORD.findall(near)[:_MOST_WORDS_NEAR]
    while words:
        if found := re.search(r"\W+".join(words), page.text):
            return page.start + found.start()
        words.pop()  # markup may stand between two of them
    return page.start


def _backlinks(visit: Visit, path: str) -> tuple[list[Backlink], int]:
    """Return the first pages that link to `path`, and how many there are in all."""
    found = visit.tree.once(("backlinks", path), lambda: link_graph(visit.snapshot).backlinks(path))
    by_page = {edge.source: edge for edge in found}
    edges = [edge for edge in by_page.values() if visit.shows(edge.source)]
    backlinks = []
    for index, edge in enumerate(edges[:MAX_BACKLINKS]):
        context = _sentence_of(visit, edge) if index < _BACKLINKS_WITH_CONTEXT else ""
        backlinks.append(Backlink(edge.source, edge.kind, context))
    return backlinks, len(edges)


def _sentence_of(visit: Visit, edge: Edge) -> str:
    """Return the sentence that holds a link, unless the link is all of it."""
    snapshot = visit.snapshot
    text = text_as_saved(snapshot.read(edge.source))
    if visit.tree.once(("has a secret", edge.source), lambda: bool(scan(text))):
        return ""  # a cut could split the secret, which would then escape masking
    targets = (edge.target, text_path(edge.target))
    for link in snapshot.page(edge.source).links:
        if not link.field and snapshot.resolver.resolve(link, edge.source) in targets:
            start, end = link.span
            words = clipped(sentence(text, start), _CONTEXT_LENGTH)
            return "" if words == plain(text[start:end]) else words
    return ""
