"""Ways to find a page: the front page, the lists, search and the graph."""

import json
from collections import Counter
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from loregate.reader.markup.highlight import snippet
from loregate.reader.markup.render import render
from loregate.reader.visit import Visit
from loregate.search.browse import list_entries
from loregate.search.hits import Hit, list_pages
from loregate.search.index import completed
from loregate.search.language import Analyzer
from loregate.search.query import LONGEST, parse
from loregate.search.reading import load
from loregate.search.search import closest, search
from vault import layout
from vault.links.graph import link_graph
from vault.pages.parser import parse_page
from vault.text import fold

PER_PAGE = 100
_RECENT, _HUBS = 8, 8


def home(visit: Visit) -> Response:
    """Show the wiki's home page."""
    now, snapshot = None, visit.snapshot
    if visit.access.shows(layout.HOT_FILE):
        text = load(visit.access, layout.HOT_FILE).text
        now = render(visit, layout.HOT_FILE, text[parse_page(text.encode()).body_start :], title="")
    graph = link_graph(snapshot)
    return visit.show(
        "home.html",
        now=now,
        recent=[path for path in _newest_first(visit) if not layout.is_log(path)][:_RECENT],
        hubs=visit.tree.once("hubs", lambda: graph.hubs(_HUBS)),
        links=len(graph.edges),
        roots=sorted(filter(visit.access.shows, filter(layout.is_root_file, snapshot.files))),
    )


def pages(visit: Visit) -> Response:
    """List the pages."""
    cards, paths = visit.cards, _newest_first(visit)
    if tag := fold(visit["tag"]):
        visit.snapshot.pages(paths)
        paths = [path for path in paths if _has_tag(visit, path, tag)]
    if folder := visit["folder"]:
        paths = [path for path in paths if path.startswith(f"{folder}/")]
    types, total = Counter(cards[path].type or "untyped" for path in paths), len(paths)
    if kind := visit["type"]:
        paths = [path for path in paths if (cards[path].type or "untyped") == kind]
    start = visit.number("start") or 0
    listed = {"paths": paths[start : start + PER_PAGE], "types": types.most_common(), "all": total}
    return visit.show("pages.html", start=start, step=PER_PAGE, total=len(paths), **listed)


def sources(visit: Visit) -> Response:
    """List the sources."""
    start = visit.number("start") or 0
    found = list_entries(visit.wiki, "sources", offset=start, limit=PER_PAGE)
    cited = Counter(it.target for it in link_graph(visit.snapshot).edges if it.kind == "cites")
    listed = {"sources": found.entries, "cited": cited}
    return visit.show("sources.html", start=start, step=PER_PAGE, total=found.total, **listed)


def _newest_first(visit: Visit) -> list[str]:
    cards = visit.cards
    return sorted(cards, key=lambda path: cards[path].updated, reverse=True)


def _has_tag(visit: Visit, path: str, tag: str) -> bool:
    tags = visit.snapshot.fields(path).get("tags")
    return isinstance(tags, list) and any(f"{fold(str(it))}/".startswith(f"{tag}/") for it in tags)


def graph(visit: Visit) -> Response:
    """Show the link graph."""
    return visit.show("graph.html")


def graph_data(visit: Visit) -> Response:
    """Return the link graph as JSON."""
    return Response(visit.tree.once("graph", lambda: _json(visit)), media_type="application/json")


def _json(visit: Visit) -> str:
    """The root's own files are left out: an index links to everything, and so hides all shape."""
    graph = link_graph(visit.snapshot)
    nodes = [
        (node.path, visit.title(node.path), node.type or "untyped")
        for node in graph.nodes()
        if node.type != "root" and visit.shows(node.path)
    ]
    numbers = {node[0]: number for number, node in enumerate(nodes)}
    inside = (edge for edge in graph.edges if edge.source in numbers and edge.target in numbers)
    links = sorted({tuple(sorted((numbers[it.source], numbers[it.target]))) for it in inside})
    return json.dumps({"nodes": nodes, "links": links}, separators=(",", ":"))


_WHILE_TYPING, _ON_A_PAGE = (7, 3), (40, 15)  # pages, and passages of sources
_SPARE = 10


class Found(NamedTuple):
    hit: Hit
    words: Markup


def search_results(visit: Visit) -> Response:
    """Show the hits of a search."""
    query, is_typing = visit["q"].lstrip()[: LONGEST // 2], bool(visit["fragment"])
    most_pages, most_sources = _WHILE_TYPING if is_typing else _ON_A_PAGE
    pages, sources, others = [], [], []
    if query:
        pages = _search(visit, query, most_pages, sources=False)
        sources = _search(visit, query, most_sources, sources=True)
        others = [] if pages else closest(visit.wiki, query)
    else:
        others = list_pages(visit.wiki, most_pages).pages
    template = "hits.html" if is_typing else "search.html"
    return visit.show(template, query=query, pages=pages, sources=sources, others=others)


def _search(visit: Visit, query: str, limit: int, sources: bool) -> list[Found]:
    """A page whose title has the very letters typed comes first: it is probably the one meant."""
    typed, query = fold(query.strip()), completed(visit.wiki, query, sources=sources)
    analyzer = Analyzer(visit.wiki.settings["wiki"]["language"])
    terms = {term.text for term in parse(analyzer, query).terms if term.selects}
    hits = search(visit.wiki, query, limit + _SPARE, sources=sources).hits
    hits.sort(key=lambda hit: bool(hit.marks) or typed not in fold(hit.title))
    return [Found(hit, snippet(hit.snippet, terms, analyzer)) for hit in hits[:limit]]
