"""Answer questions about the link graph, and draw it in Mermaid or DOT."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vault.links.graph import Edge, Graph, Node, link_graph
from vault.links.names import NoSuchFile, find_file
from vault.snapshot import working_tree
from vault.wiki import Wiki

ABOUT_A_PAGE = ("backlinks", "neighbours")
VIEWS = ("all", *ABOUT_A_PAGE, "hubs", "orphans")


class GraphAnswer(NamedTuple):
    """The part of the graph that answers a question."""

    nodes: list[Node]
    edges: list[Edge]
    notes: dict[str, str]  # by path, why each node that was asked for is in the answer


def ask_graph(
    wiki: Wiki, view: str, page: str = "", depth: int = 1, limit: int = 10
) -> GraphAnswer:
    """Return one of the `VIEWS` of the working tree's link graph."""
    snapshot = working_tree(wiki)
    graph = link_graph(snapshot)
    if view in ABOUT_A_PAGE:
        if (path := find_file(snapshot, page)) not in graph:
            raise NoSuchFile(f"{page} is not a page or a source that is shown on this machine.")
        return _backlinks(graph, path) if view == "backlinks" else _around(graph, path, depth)
    if view == "hubs":
        return _among(graph, {path: f"linked from {total}" for path, total in graph.hubs(limit)})
    if view == "orphans":
        return _among(graph, dict.fromkeys(graph.orphans(), ""))
    return GraphAnswer(graph.nodes(), graph.edges, {})


def _backlinks(graph: Graph, path: str) -> GraphAnswer:
    """Return what links to a file, with the kind and line of each link."""
    edges = graph.backlinks(path)
    notes = dict[str, list[str]]()
    for edge in edges:
        notes.setdefault(edge.source, []).append(f"{edge.kind}, line {edge.line}")
    nodes = [graph.node(each) for each in (path, *notes)]
    return GraphAnswer(nodes, edges, {source: "; ".join(ways) for source, ways in notes.items()})


def _around(graph: Graph, path: str, depth: int) -> GraphAnswer:
    """Return what lies within `depth` links of a file."""
    distances = graph.neighbours(path, depth)
    return _among(graph, {near: f"{steps} away" for near, steps in distances.items()}, path)


def _among(graph: Graph, notes: dict[str, str], *centre: str) -> GraphAnswer:
    """Return the noted nodes and the `centre`, with the links between them."""
    nodes = [graph.node(path) for path in (*centre, *notes)]
    paths = {node.path for node in nodes}
    return GraphAnswer(nodes, [edge for edge in graph.edges if paths.issuperset(edge[:2])], notes)


def as_mermaid(nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    """Return a graph as a Mermaid flowchart."""
    ids = {node.path: f"n{number}" for number, node in enumerate(nodes)}
    lines = [f'  {ids[node.path]}["{_entities(node.title)}"]' for node in nodes]
    for source, target, kind, _ in edges:
        label = "" if kind == "links_to" else f"|{kind}|"
        lines.append(f"  {ids[source]} -->{label} {ids[target]}")
    return "\n".join(["flowchart LR", *lines])


def as_dot(nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    """Return a graph in Graphviz's DOT language."""
    titles = {node.path: node.title.replace("&", "&amp;") for node in nodes}  # it reads entities
    lines = [f"  {_quoted(path)} [label={_quoted(title)}];" for path, title in titles.items()]
    for source, target, kind, _ in edges:
        label = "" if kind == "links_to" else f" [label={kind}]"
        lines.append(f"  {_quoted(source)} -> {_quoted(target)}{label};")
    return "\n".join(["digraph wiki {", *lines, "}"])


def _entities(title: str) -> str:
    return re.sub(r"[^\w .,'\x80-\U0010ffff-]", lambda found: f"#{ord(found[0])};", title) or " "


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
