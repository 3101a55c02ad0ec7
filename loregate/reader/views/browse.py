"""Ways to find a page: the lists, search and the graph."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from loregate.reader.markup.highlight import snippet
from loregate.reader.visit import Visit
from loregate.search.browse import list_entries
from loregate.search.finder import Found, find_pages, find_sources
from loregate.search.hits import Hit
from loregate.search.language import Analyzer
from loregate.search.query import LONGEST, parse
from loregate.search.search import closest
from vault.layout import is_log, parents, stem
from vault.links.graph import link_graph
from vault.pages.body import body_of
from vault.pages.cached import per_page
from vault.pages.cards import shown
from vault.pages.tags import tags_of
from vault.text import fold

PER_PAGE = 100
# How many pages a search shows, and how many passages of sources.
_HITS_WHILE_TYPING = (7, 3)
_HITS_ON_A_PAGE = (40, 15)


class ShownHit(NamedTuple):
    """A hit as the list shows it."""

    hit: Hit
    words: Markup  # its snippet, with the query's words marked
    url: str
    alias: str  # if that is what was typed


def pages(visit: Visit) -> Response:
    """List the pages, newest first, or only those of one tag, folder or type."""
    cards = visit.cards
    tags = _tags(visit)
    paths = list(visit.last_edits)
    if tag := visit["tag"].strip("#/ "):
        paths = [path for path in paths if any(_is_within(own, tag) for own in tags[path])]
    if folder := visit["folder"].strip("/"):
        paths = [path for path in paths if _is_within(path, folder)]
    types = Counter(cards[path].type or "untyped" for path in paths)
    if kind := visit["type"]:
        paths = [path for path in paths if (cards[path].type or "untyped") == kind]
    start = visit.number("start") or 0
    return visit.show(
        "pages.html",
        paths=paths[start : start + PER_PAGE],
        within={"tag": tag, "folder": folder, "type": kind},
        folders=_next_level(([path.rpartition("/")[0]] for path in paths), folder),
        tags=_next_level((tags[path] for path in paths), tag),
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
    template = "hits.html" if is_typing else "search.html"
    if not query:
        recent = [path for path in visit.last_edits if not is_log(path)]
        return visit.show(template, query="", recent=recent[:most_pages])
    found = find_pages(visit.wiki, query, most_pages)
    in_sources = find_sources(visit.wiki, found.corrected or query, most_sources)
    return visit.show(
        template,
        query=query,
        corrected=found.corrected,
        tags=_tags_beginning(visit, query[1:].strip())[:most_pages] if query[0] == "#" else [],
        pages=_shown(visit, found),
        sources=_shown(visit, in_sources),
        closest=[] if found.hits else closest(visit.wiki, query),
    )


def _tags(visit: Visit) -> dict[str, list[str]]:
    """Return the tags of every page."""
    now = visit.snapshot

    def read(paths: list[str]) -> dict[str, list[str]]:
        now.pages(paths)  # parses them in one go
        found = {}
        for path, data in now.read_many(paths):
            names = map(shown, tags_of(now.fields(path), body_of(data), now.dialect))
            found[path] = list(dict.fromkeys(filter(None, names)))
        return found

    return visit.tree.once("tags", lambda: per_page(now, "tags", now.page_paths, read))


def _tags_beginning(visit: Visit, typed: str) -> list[str]:
    """Return the tags of visible pages, and the tags above them, that begin so."""
    tags = _tags(visit)
    used = {fold(tag) for path in visit.cards for tag in tags[path]}
    used |= {parent for tag in used for parent in parents(tag)}
    return sorted(tag for tag in used if tag.startswith(fold(typed)))


def _is_within(name: str, parent: str) -> bool:
    """Whether a tag or a path is `parent`, or is nested below it."""
    return f"{fold(name)}/".startswith(f"{fold(parent)}/")


def _next_level(names_by_page: Iterable[list[str]], parent: str) -> list[tuple[str, int]]:
    """Return the tags or folders just below `parent`, each with its number of pages."""
    depth = parent.count("/") + 2 if parent else 1
    spellings: dict[str, str] = {}
    pages = Counter[str]()
    for names in names_by_page:
        below = set()
        for name in names:
            parts = name.split("/")
            if name and len(parts) >= depth and (not parent or _is_within(name, parent)):
                child = "/".join(parts[:depth])
                below.add(spellings.setdefault(fold(child), child))
        pages.update(below)
    return sorted(pages.items(), key=lambda item: (-item[1], fold(item[0])))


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


def _shown(visit: Visit, found: Found) -> list[ShownHit]:
    """Return the hits with their snippets. One that was found by its text opens at the match."""
    analyzer = Analyzer(visit.wiki.settings["wiki"]["language"])
    terms = {term.text for term in parse(analyzer, found.query).terms if term.selects}
    # A snippet is only one passage, and leaves out footnotes.
    typed = [word for word in found.query.split() if terms & set(analyzer.terms(word).split())]
    shown = []
    for hit in found.hits:
        part = snippet(hit.snippet, terms, analyzer)
        if name := found.names.get(hit.path):
            alias = "" if name in (hit.title, stem(hit.path)) else name
            shown.append(ShownHit(hit, part.html, visit.link(hit.path), alias))
        else:
            words = " ".join(dict.fromkeys(part.marked + typed))
            url = visit.link(hit.path, page=hit.page, find=words, near=" ".join(part.near))
            shown.append(ShownHit(hit, part.html, url, ""))
    return shown
