"""Ways to find a page: the lists, search and the graph."""

import json
from collections import Counter
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from loregate.reader.markup.highlight import snippet
from loregate.reader.visit import Visit
from loregate.search.browse import list_entries
from loregate.search.hits import Hit, list_pages
from loregate.search.index import completed
from loregate.search.language import Analyzer
from loregate.search.query import LONGEST, parse
from loregate.search.search import closest, search
from vault.links.graph import link_graph
from vault.text import fold

PER_PAGE = 100
# How many pages a search shows, and how many passages of sources.
_HITS_WHILE_TYPING = (7, 3)
_HITS_ON_A_PAGE = (40, 15)
_SPARE_HITS = 10  # fetched beyond the limit, so that one with a matching title can move up


class ShownHit(NamedTuple):
    """A hit, and its snippet with the query's words marked."""

    hit: Hit
    words: Markup


def pages(visit: Visit) -> Response:
    """List the pages, newest first, or only those of one tag, folder or type."""
    cards = visit.cards
    paths = newest_first(visit)
    if tag := fold(visit["tag"]):
        visit.snapshot.pages(paths)  # parses them in one go
        paths = [path for path in paths if _has_tag(visit, path, tag)]
    if folder := visit["folder"]:
        paths = [path for path in paths if path.startswith(f"{folder}/")]
    types = Counter(cards[path].type or "untyped" for path in paths)
    if kind := visit["type"]:
        paths = [path for path in paths if (cards[path].type or "untyped") == kind]
    start = visit.number("start") or 0
    return visit.show(
        "pages.html",
        paths=paths[start : start + PER_PAGE],
        types=types.most_common(),
        all=types.total(),
        start=start,
        step=PER_PAGE,
        total=len(paths),
    )


def sources(visit: Visit) -> Response:
    """List the sources."""
    start = visit.number("start") or 0
    found = list_entries(visit.wiki, "sources", offset=start, limit=PER_PAGE)
    edges = link_graph(visit.snapshot).edges
    return visit.show(
        "sources.html",
        sources=found.entries,
        cited=Counter(edge.target for edge in edges if edge.kind == "cites"),
        start=start,
        step=PER_PAGE,
        total=found.total,
    )


def graph(visit: Visit) -> Response:
    """Show the link graph."""
    return visit.show("graph.html")


def graph_data(visit: Visit) -> Response:
    """Return the link graph as JSON."""
    content = visit.tree.once("graph", lambda: _graph_json(visit))
    return Response(content, media_type="application/json")


def search_results(visit: Visit) -> Response:
    """Show the hits of a search."""
    query = visit["q"].lstrip()[: LONGEST // 2]
    is_typing = bool(visit["fragment"])
    most_pages, most_sources = _HITS_WHILE_TYPING if is_typing else _HITS_ON_A_PAGE
    pages, sources, others = [], [], []
    if query:
        pages = _search(visit, query, most_pages, sources=False)
        sources = _search(visit, query, most_sources, sources=True)
        others = [] if pages else closest(visit.wiki, query)
    else:
        others = list_pages(visit.wiki, most_pages).pages
    template = "hits.html" if is_typing else "search.html"
    return visit.show(template, query=query, pages=pages, sources=sources, others=others)


def newest_first(visit: Visit) -> list[str]:
    """Return the paths of all pages that may be shown, the newest first."""
    cards = visit.cards
    return sorted(cards, key=lambda path: cards[path].updated, reverse=True)


def _has_tag(visit: Visit, path: str, tag: str) -> bool:
    """Whether a page has this tag, or one nested below it."""
    tags = visit.snapshot.fields(path).get("tags")
    if not isinstance(tags, list):
        return False
    return any(f"{fold(str(own))}/".startswith(f"{tag}/") for own in tags)


def _graph_json(visit: Visit) -> str:
    """Return the nodes, and each link as a pair of their numbers.

    The root's own files are left out: an index links to everything, and so hides all shape.
    """
    graph = link_graph(visit.snapshot)
    nodes = [
        (node.path, visit.title(node.path), node.type or "untyped")
        for node in graph.nodes()
        if node.type != "root" and visit.shows(node.path)
    ]
    numbers = {node[0]: number for number, node in enumerate(nodes)}
    links = set()
    for edge in graph.edges:
        if edge.source in numbers and edge.target in numbers:
            ends = (numbers[edge.source], numbers[edge.target])
            links.add((min(ends), max(ends)))
    return json.dumps({"nodes": nodes, "links": sorted(links)}, separators=(",", ":"))


def _search(visit: Visit, query: str, limit: int, sources: bool) -> list[ShownHit]:
    """Search, with a half-typed last word completed.

    A page whose title has the very letters typed comes first: it is probably the one meant.
    """
    typed = fold(query.strip())
    query = completed(visit.wiki, query, sources=sources)
    analyzer = Analyzer(visit.wiki.settings["wiki"]["language"])
    terms = {term.text for term in parse(analyzer, query).terms if term.selects}
    hits = search(visit.wiki, query, limit + _SPARE_HITS, sources=sources).hits
    hits.sort(key=lambda hit: bool(hit.marks) or typed not in fold(hit.title))
    return [ShownHit(hit, snippet(hit.snippet, terms, analyzer)) for hit in hits[:limit]]
