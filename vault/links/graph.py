"""The link graph of what this machine may show. Logs and generated regions add no edge."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from vault import layout
from vault.layout import TEXT_SUFFIX
from vault.links.resolver import RELATIONS, SOURCE_FIELDS, find_named, link_name, named_targets
from vault.pages.cards import cards, shown
from vault.pages.page import DENDRON, Link, Page
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot

KINDS = ("links_to", "cites", *RELATIONS)

STARTER_PAGE = "pages/getting-started.md"
_PROJECT_PARTS = ("index.md", "hot.md", "session-state.md", "design-history.md", "decisions")


class Edge(NamedTuple):
    """A link from one node to another. `kind` is one of `KINDS`."""

    source: str
    target: str
    kind: str
    line: int  # of the first such link in `source`


class Node(NamedTuple):
    """A page, a root file or a source."""

    path: str
    title: str
    type: str


class Graph:
    """The links between pages, the root's own files and the sources that they cite."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._resolver = snapshot.resolver
        self._dialect = snapshot.dialect
        self._cards = cards(snapshot)
        self.pages = [path for path, card in self._cards.items() if card.is_visible]
        self.dangling: list[tuple[str, Link]] = []  # links that lead to no file, and should
        roots = sorted(filter(snapshot.has_links, filter(layout.is_root_file, snapshot.files)))
        self._nodes = {path: path for path in (*self.pages, *roots)} | _sources(snapshot)
        linkers = snapshot.pages(
            [*roots, *(path for path in self.pages if not layout.is_log(path))]
        )
        self.edges = [edge for path, page in linkers.items() for edge in self._edges(path, page)]

    def __contains__(self, path: str) -> bool:
        return path in self._nodes

    def node(self, path: str) -> Node:
        """Return the node of a file. A source's text gives its source's."""
        path = self._nodes.get(path, path)
        if card := self._cards.get(path):
            return Node(path, card.name(path), card.type)
        return Node(path, shown(layout.stem(path)), "source" if layout.is_source(path) else "root")

    def nodes(self) -> list[Node]:
        """Return every page but the logs, and whatever else has a link."""
        linked = {path for edge in self.edges for path in edge[:2]}
        pages = (path for path in self.pages if not layout.is_log(path))
        return [self.node(path) for path in sorted(linked.union(pages))]

    def backlinks(self, path: str) -> list[Edge]:
        """Return the links that lead to a file."""
        target = self._nodes.get(path)
        return [edge for edge in self.edges if edge.target == target]

    def outgoing(self, path: str) -> list[Edge]:
        """Return the links that a page makes."""
        return [edge for edge in self.edges if edge.source == path]

    def neighbours(self, path: str, depth: int = 1) -> dict[str, int]:
        """What is within `depth` links, in either direction, and how far away."""
        frontier = {self._nodes.get(path, path)}
        distances = dict.fromkeys(frontier, 0)
        for distance in range(1, depth + 1):
            frontier = {near for far in frontier for near in self.adjacent(far)}
            if not (frontier := frontier - distances.keys()):
                break
            distances |= dict.fromkeys(sorted(frontier), distance)
        return {near: distance for near, distance in distances.items() if distance}

    def adjacent(self, path: str) -> set[str]:
        """Return what is one link away, in either direction."""
        return self._adjacent.get(path, set())

    def wanted(self) -> dict[str, dict[str, int]]:
        """By each name that no file has, the pages that link to it and the line where they do."""
        spelled: dict[str, str] = {}
        wanted: dict[str, dict[str, int]] = {}
        for path, link in self.dangling:
            if not (link.markdown or link.embed or link.target.startswith("sources/")):
                name = spelled.setdefault(link_name(link.target), layout.stem(link.target))
                wanted.setdefault(name, {}).setdefault(path, link.line)
        return wanted

    def hubs(self, limit: int = 10) -> list[tuple[str, int]]:
        """The pages that the most others link to."""
        totals = Counter(target for _, target in {edge[:2] for edge in self.edges})
        ranked = sorted((-total, path) for path, total in totals.items() if path in self._cards)
        return [(path, -negated) for negated, path in ranked[:limit]]

    def orphans(self) -> list[str]:
        """Pages that nothing links to, less those that are found in another way."""
        if self._dialect == DENDRON:  # its hierarchy leads to every note
            return []
        reached = {edge.target for edge in self.edges}
        summaries = {path for path in self.pages if self._cards[path].type == SUMMARY_TYPE}
        cites = [edge for edge in self.edges if edge.kind == "cites"]
        in_use = {edge.target for edge in cites if edge.source not in summaries}
        reached |= summaries & {edge.source for edge in cites if edge.target in in_use}
        alone = (path for path in self.pages if path not in reached and needs_links(path))
        return [path for path in alone if not self._cards[path].is_retired]

    @cached_property
    def _adjacent(self) -> dict[str, set[str]]:
        adjacent: dict[str, set[str]] = {}
        for source, target, _, _ in self.edges:
            adjacent.setdefault(source, set()).add(target)
            adjacent.setdefault(target, set()).add(source)
        return adjacent

    def _edges(self, path: str, page: Page) -> Iterator[Edge]:
        """Yield a page's edges: one for each target and kind, and none to itself."""
        seen = set()
        for found, field, line in self._targets(path, page):
            if (target := self._nodes.get(found, path)) != path:
                kind = _kind(field, target)
                if (target, kind) not in seen:
                    seen.add((target, kind))
                    yield Edge(path, target, kind, line)

    def _targets(self, path: str, page: Page) -> Iterator[tuple[str, str, int]]:
        """Yield the file, property and line of each link, and note those that lead nowhere."""
        resolver = self._resolver
        for link in page.links:
            if found := resolver.resolve(link, path):
                yield found, link.field, link.line
            elif resolver.needs_no_file(link):
                yield from ((each, link.field, link.line) for each in resolver.matches(link))
            else:
                self.dangling.append((path, link))
        for field, name in named_targets(page):
            if found := find_named(resolver, field, name, path):
                yield found, field, page.line_of(field)


_graphs: WeakKeyDictionary[Snapshot, Graph] = WeakKeyDictionary()


def link_graph(snapshot: Snapshot) -> Graph:
    """Return a snapshot's graph. It is built once, since several checks ask for it."""
    if snapshot not in _graphs:
        _graphs[snapshot] = Graph(snapshot)
    return _graphs[snapshot]


def needs_links(path: str) -> bool:
    """Return whether a page is found only by links, unlike a rule, a log or a journal."""
    parts = path.split("/")
    in_project = parts[0] == "projects" and len(parts) > 2 and parts[2] in _PROJECT_PARTS
    found_anyway = in_project or parts[0] in ("journal", "journals") or path == STARTER_PAGE
    return not (found_anyway or layout.is_feedback(path) or layout.is_log(path))


def _kind(field: str, target: str) -> str:
    """Return the kind of a link, from the property that holds it and where it leads."""
    if field in RELATIONS:
        return field
    if field in SOURCE_FIELDS or target.startswith("sources/"):
        return "cites"
    return "links_to"


def _sources(snapshot: Snapshot) -> dict[str, str]:
    """Return the node of each file in sources/. A source and its text are one node."""
    paths = {p for p in snapshot.files if layout.is_source(p)}
    originals = {path: path.removesuffix(TEXT_SUFFIX) for path in paths}
    return {
        path: original if original in paths else path
        for path, original in originals.items()
        if path not in snapshot.ignored
    }
