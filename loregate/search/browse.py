"""Look around a wiki: its pages and sources, what is linked to one, and what is wrong."""

from collections.abc import Iterator
from typing import NamedTuple

from loregate.gate.check import SEVERITIES, Finding, errors
from loregate.gate.lint import lint
from loregate.search.access import Access, Redactor
from loregate.search.hits import Listed, list_pages
from loregate.sources.library import Library
from vault import layout
from vault.links.graph import link_graph
from vault.pages.cards import shown
from vault.text import fold
from vault.wiki import Wiki


class Entries(NamedTuple):
    """One part of a list of pages or sources."""

    entries: list[Listed]
    total: int
    next_offset: int | None


class Neighbour(NamedTuple):
    """A page or source near another in the link graph."""

    path: str
    title: str
    type: str
    distance: int
    outgoing: list[str]  # the kinds of link that lead to it from the page
    incoming: list[str]


class Neighbours(NamedTuple):
    """The nearest neighbours of a page, and how many there are in all."""

    path: str
    neighbours: list[Neighbour]
    total: int


class Findings(NamedTuple):
    """One part of the list of lint findings."""

    findings: list[Finding]
    errors: int
    total: int
    next_offset: int | None


def list_entries(
    wiki: Wiki, folder: str = "", type: str = "", offset: int = 0, limit: int = 100
) -> Entries:
    """Pages, newest first. Sources are listed for the folder `sources`, or one inside it."""
    prefix = _prefix(folder)
    every = _sources(wiki) if prefix.startswith("sources/") else list_pages(wiki).pages
    inside = (one for one in every if fold(one.path).startswith(prefix))
    found = [one for one in inside if fold(type.strip()) in ("", one.type)]
    return Entries(found[offset : offset + limit], len(found), _next(offset + limit, len(found)))


def neighbours(wiki: Wiki, name: str, depth: int = 1, limit: int = 100) -> Neighbours:
    """What is within `depth` links in either direction, nearest first."""
    access = Access(wiki)
    file, graph = access.locate(name), link_graph(access.snapshot)
    out, back = graph.outgoing(file), graph.backlinks(file)
    near = Redactor(access).visible(graph.neighbours(file, depth))
    found = [
        Neighbour(
            *graph.node(path),
            distance=distance,
            outgoing=[edge.kind for edge in out if edge.target == path],
            incoming=[edge.kind for edge in back if edge.source == path],
        )
        for path, distance in list(near.items())[:limit]
    ]
    return Neighbours(Library(access.snapshot).original_of(file), found, len(near))


def visible_findings(wiki: Wiki, under: str = "", offset: int = 0, limit: int = 100) -> Findings:
    """What `lore lint` finds in a file or a folder, errors first."""
    inside = (one for one in lint(wiki) if fold(f"{one.path}/").startswith(_prefix(under)))
    found = Redactor(Access(wiki)).findings(inside)
    found.sort(key=lambda one: SEVERITIES.index(one.severity))
    part = found[offset : offset + limit]
    return Findings(part, len(errors(found)), len(found), _next(offset + limit, len(found)))


def _prefix(folder: str) -> str:
    name = fold(folder.strip().removeprefix("./").strip("/"))
    return "" if name in ("", ".") else f"{name}/"


def _next(offset: int, total: int) -> int | None:
    return offset if offset < total else None


def _sources(wiki: Wiki) -> list[Listed]:
    return sorted(_each_source(Access(wiki)), key=lambda one: one.updated, reverse=True)


def _each_source(access: Access) -> Iterator[Listed]:
    library = Library(access.snapshot)
    for file in filter(access.shows, sorted(filter(layout.is_source, access.snapshot.files))):
        about, path = library.provenance(file), library.original_of(file)
        if not library.is_tombstone(file):
            title = shown(about and about.title) or shown(layout.stem(path))
            yield Listed(path, title, "source", shown(about and about.ingested)[:10])
