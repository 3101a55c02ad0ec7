"""A page or a source, with its properties and backlinks, and the pictures in it."""

import re
from typing import Any, NamedTuple

from markupsafe import Markup
from starlette.responses import FileResponse, Response

from loregate.reader import mermaid
from loregate.reader.guard import SVG_POLICY
from loregate.reader.markup.highlight import WORD, plain, sentence, shortened
from loregate.reader.markup.links import check_quote, is_image
from loregate.reader.markup.raw_html import following_theme
from loregate.reader.markup.render import property_value, render
from loregate.reader.visit import Visit
from loregate.search.access import NotFound
from loregate.search.reading import Document, load
from loregate.sources.quotes import Passage, find_quote, pages_of, passage
from loregate.sources.text import SourceText
from vault.layout import text_path
from vault.links.graph import Edge, link_graph
from vault.pages.cards import shown
from vault.pages.page import Fields
from vault.pages.parser import parse_page
from vault.secrets import mask, scan
from vault.text import text_as_saved, text_of

MAX_BACKLINKS = 200
PART_LENGTH = 40_000  # in characters; a source's longer page is shown in parts
_BACKLINKS_WITH_CONTEXT = 12
_CONTEXT_LENGTH = 130
_MOST_WORDS_NEAR = 8
_MARGIN = 2000  # how much is shown around a quote, and how far to look for a place to cut
# A picture or a font within an SVG. Its random letters can look like a secret.
_PACKED_FILE = re.compile(r"(data:(?:image|font|application)/[\w.+-]+;base64,[A-Za-z0-9+/]+)")
_IN_THE_HEADER = ("title", "type", "updated", "tags", "status", "stale", "description")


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
        properties=_properties(visit, document.path, page.written),
        problems=page.problems,
        **values,
    )


def _properties(visit: Visit, path: str, written: Fields) -> dict[str, list[Markup]]:
    """Return the values of each property that the page's header does not show, as HTML."""
    properties = {}
    for key, value in written.items():
        if key.lower() not in _IN_THE_HEADER and (texts := _flattened(value)):
            label = key.replace("_", " ")
            properties[label] = [property_value(visit, path, key, text[:2000]) for text in texts]
    return properties


def _flattened(value: object) -> list[str]:
    """Return a property's value as a flat list of texts."""
    if isinstance(value, dict):
        return [f"{key}: {', '.join(_flattened(item))}" for key, item in value.items()]
    if isinstance(value, list):
        return [text for item in value for text in _flattened(item)]
    return [] if value in (None, "") else [str(value)]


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
    """Return the part that holds the quote, or else the offset or the page that was asked for."""
    text = document.text
    pages = pages_of(document.quotable)
    if not pages:  # a tombstone
        return SourcePart(0, len(text), 1, 1, "", "")
    numbers = [page.number for page in pages]
    offset = min(visit.number("offset") or 0, max(len(text) - 1, 0))
    if quote:
        first, last = numbers.index(quote.page), numbers.index(quote.last_page)
    else:
        asked = visit.number("page")
        if offset:
            asked = passage(document.quotable, offset, offset + 1).page
        first = last = numbers.index(asked) if asked in numbers else 0
    top = pages[first].start
    bottom = pages[last].start + len(pages[last].text)
    if quote:
        start, end = _span_around(text, top, bottom, quote)
    else:
        start, end = _span_from(text, top, bottom, offset or _hit_offset(visit, text, top, bottom))

    def link(index: int, offset: int | None = None) -> str:
        if not 0 <= index < len(pages):
            return ""
        return visit.link(document.path, page=numbers[index], offset=offset)

    if start > top:
        previous = link(first, _cut_near(text, top, start - PART_LENGTH))
    else:
        previous = link(first - 1)
    following = link(last, end) if end < bottom else link(last + 1)
    return SourcePart(start, end, numbers[first], numbers[-1], previous, following)


def _hit_offset(visit: Visit, text: str, top: int, bottom: int) -> int:
    """Return where a part must begin to hold a search's hit: at the words `near` its match."""
    words = WORD.findall(visit["near"])[:_MOST_WORDS_NEAR]
    while words and bottom - top > PART_LENGTH:
        if found := re.compile(r"\W+".join(words)).search(text, top, bottom):
            is_in_first_part = found.end() < top + PART_LENGTH - _MARGIN
            return top if is_in_first_part else _cut_near(text, top, found.start() - _MARGIN)
        words.pop()  # markup may stand between two of them
    return top


def _span_from(text: str, top: int, bottom: int, offset: int) -> tuple[int, int]:
    """Return one part of the page from `top` to `bottom`, beginning at `offset`."""
    start = min(max(offset, top), bottom)
    if bottom <= start + PART_LENGTH:
        return start, bottom
    return start, _cut_near(text, start + 1, start + PART_LENGTH)


def _span_around(text: str, top: int, bottom: int, quote: Passage) -> tuple[int, int]:
    """Return the part of the pages from `top` to `bottom` that holds all of a quote."""
    if quote.end - top <= PART_LENGTH:
        start = min(top, quote.start)
    else:
        start = min(_cut_near(text, top, quote.start - _MARGIN), quote.start)
    limit = max(start + PART_LENGTH, quote.end + _MARGIN)
    if bottom <= limit:
        return start, max(bottom, quote.end)
    return start, _cut_near(text, quote.end, limit)


def _cut_near(text: str, earliest: int, near: int) -> int:
    """Return the start of a paragraph, a line or a word shortly before `near`."""
    near = max(near, earliest)
    for gap in ("\n\n", "\n", " "):
        found = text.rfind(gap, max(near - _MARGIN, earliest), near)
        if found >= 0:
            return found + 1
    return near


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
            words = shortened(sentence(text, start), _CONTEXT_LENGTH)
            return "" if words == plain(text[start:end]) else words
    return ""
