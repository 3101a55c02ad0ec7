"""A page or a source, with its properties, backlinks and history; and the pictures in it."""

from typing import Any, NamedTuple

from markupsafe import Markup
from starlette.responses import FileResponse, Response

from loregate.reader.history import changes, revisions
from loregate.reader.markup.diffs import diff_rows
from loregate.reader.markup.highlight import plain, sentence, shortened
from loregate.reader.markup.links import element_id, is_image, judge
from loregate.reader.markup.render import property_value, render
from loregate.reader.visit import Visit
from loregate.search.access import NotFound
from loregate.search.reading import Document, load
from loregate.sources.quotes import Passage, find_quote, pages_of, passage
from loregate.sources.text import SourceText
from vault.errors import LoreError
from vault.layout import text_path
from vault.links.graph import Edge, link_graph
from vault.pages.cards import shown
from vault.pages.page import Fields
from vault.pages.parser import parse_page
from vault.secrets import scan
from vault.text import decode

MAX_BACKLINKS, _WITH_CONTEXT = 200, 12
_CONTEXT = 130


class Backlink(NamedTuple):
    path: str
    kind: str
    context: str


def backlinks(visit: Visit, path: str) -> dict[str, object]:
    by_page = {edge.source: edge for edge in link_graph(visit.snapshot).backlinks(path)}
    edges = [edge for edge in by_page.values() if visit.shows(edge.source)]
    found = [
        Backlink(edge.source, edge.kind, _context(visit, edge) if at < _WITH_CONTEXT else "")
        for at, edge in enumerate(edges[:MAX_BACKLINKS])
    ]
    return {"backlinks": found, "linked_from": len(edges)}


def _context(visit: Visit, edge: Edge) -> str:
    """The sentence that holds the link. None from a page with a secret, which a cut could split."""
    snapshot, targets = visit.snapshot, (edge.target, text_path(edge.target))
    text = decode(snapshot.read(edge.source) or b"").readable
    if visit.tree.once(("has a secret", edge.source), lambda: bool(scan(text))):
        return ""
    for link in snapshot.page(edge.source).links:
        if not link.field and snapshot.resolver.resolve(link, edge.source) in targets:
            words = shortened(sentence(text, link.span[0]), _CONTEXT)
            return "" if words == plain(text[slice(*link.span)]) else words
    return ""


PART = 40_000  # characters; a longer page is shown in parts
_LEAD = 2000


class Place(NamedTuple):
    start: int
    end: int
    page: int
    pages: int
    previous: str
    next: str


def show(visit: Visit, document: Document, about: dict[str, Any]) -> Response:
    quote, number = visit["quote"], visit.number("page")
    source = document.quotable
    found = quote and (find_quote(source, quote, number) or find_quote(source, quote))
    if quote or visit["fragment"]:
        anchor = f"page={visit['page']}" if visit["page"] else ""
        about = about | {"verdict": judge(visit, document.path, anchor, quote)}
    place = _place(visit, document, found or None)
    highlight = (found.start - place.start, found.end - place.start) if found else None
    words = document.text[place.start : place.end]
    text = render(visit, document.path, words, title=document.title, highlight=highlight)
    template = "passage.html" if visit["fragment"] else "source.html"
    return visit.show(template, text=text, place=place, **about)


def _place(visit: Visit, document: Document, found: Passage | None) -> Place:
    text, pages = document.text, pages_of(document.quotable)
    if not pages:  # a tombstone
        return Place(0, len(text), 1, 1, "", "")
    offset = min(visit.number("offset") or 0, max(len(text) - 1, 0))
    number = passage(document.quotable, offset, offset + 1).page if offset else visit.number("page")
    numbers = [page.number for page in pages]
    first = numbers.index(found.page if found else number if number in numbers else numbers[0])
    last = numbers.index(found.last_page) if found else first
    top, bottom = pages[first].start, pages[last].start + len(pages[last].text)
    start = min(max(offset, top), bottom)
    if found:
        start = top if found.end - top <= PART else _break(text, top, found.start - _LEAD)
        start, bottom = min(start, found.start), max(bottom, found.end)
    reach = max(start + PART, found.end + _LEAD if found else 0)
    end = bottom if bottom <= reach else _break(text, found.end if found else start + 1, reach)

    def link(at: int, offset: int | None = None) -> str:
        is_there = 0 <= at < len(pages)
        return visit.link(document.path, page=numbers[at], offset=offset) if is_there else ""

    previous = link(first, _break(text, top, start - PART)) if start > top else link(first - 1)
    following = link(last, end) if end < bottom else link(last + 1)
    return Place(start, end, numbers[first], numbers[-1], previous, following)


def _break(text: str, low: int, near: int) -> int:
    """The start of a paragraph or a line shortly before `near`, and not before `low`."""
    near = max(near, low)
    places = (text.rfind(gap, max(near - _LEAD, low), near) + 1 for gap in ("\n\n", "\n", " "))
    return next(filter(None, places), near)


_IN_THE_HEADER = ("title", "type", "updated", "tags", "status", "stale", "description")


def read(visit: Visit) -> Response:
    """Show a page or a source's text."""
    document = load(visit.access, visit["path"])
    about: dict[str, object] = {"document": document, "verdict": None}
    about |= {} if visit["fragment"] else backlinks(visit, document.path)
    if document.kind == "source":
        return show(visit, document, about)
    page = parse_page(document.text.encode())
    body = document.text[page.body_start :]
    found = find_quote(SourceText(None, body), visit["quote"])
    if visit["quote"]:
        about["verdict"] = judge(visit, document.path, "", visit["quote"])
    title = shown(document.fields.get("title"))
    text = render(
        visit, document.path, body, title=title, highlight=found and (found.start, found.end)
    )
    if visit["fragment"]:
        return visit.show("passage.html", text=text, place=None, **about)
    tags = document.fields.get("tags")
    return visit.show(
        "page.html",
        text=text,
        title=title or text.title or document.title,
        title_id=element_id(text.title or title),
        card=visit.cards.get(document.path),
        tags=list(filter(None, map(shown, tags))) if isinstance(tags, list) else [],
        properties=_properties(visit, document.path, page.written),
        problems=page.problems,
        **about,
    )


def history(visit: Visit) -> Response:
    """Show a file's history."""
    document = load(visit.access, visit["path"])
    found = revisions(visit.access, document.file)
    chosen = next((it for it in found if it.commit == visit["commit"]), found[0] if found else None)
    rows, refusal = [], ""
    try:
        rows = diff_rows(changes(visit.access, document.file, chosen)) if chosen else []
    except LoreError as error:
        refusal = error.with_hint
    values = {"revisions": found, "chosen": chosen, "rows": rows, "refusal": refusal}
    return visit.show("history.html", document=document, **values)


def image(visit: Visit) -> Response:
    """Serve an image of the wiki."""
    if not is_image(visit, path := visit["path"]):
        raise NotFound(path)
    kind = path.rpartition(".")[2].lower().replace("jpg", "jpeg")
    return FileResponse(visit.wiki.root / path, media_type=f"image/{kind}")


def _properties(visit: Visit, path: str, written: Fields) -> dict[str, list[Markup]]:
    return {
        key.replace("_", " "): [property_value(visit, path, key, it[:2000]) for it in items]
        for key, value in written.items()
        if key.lower() not in _IN_THE_HEADER and (items := _items(value))
    }


def _items(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {', '.join(_items(item))}" for key, item in value.items()]
    if isinstance(value, list):
        return [words for item in value for words in _items(item)]
    return [] if value in (None, "") else [str(value)]
