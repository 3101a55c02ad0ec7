"""Advice: pages that draw on one source usually have something to say to each other."""

from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from vault.links.graph import link_graph, needs_links

_RULE = "missing-cross-reference"


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each page that is linked with none of the others that cite its source."""
    graph = link_graph(scope.now)
    citers: dict[str, dict[str, int]] = {}
    for page, source, kind, line in graph.edges:
        if kind == "cites" and source.startswith("sources/") and needs_links(page):
            citers.setdefault(source, {})[page] = line
    shared = {source: pages for source, pages in citers.items() if len(pages) > 1}
    for source, pages in shared.items():
        for page, line in pages.items():
            if not any(near in pages for near in graph.adjacent(page)):
                other = next(other for other in pages if other != page)
                message = f"This page is linked with no other that cites {source}."
                hint = f"If they are related, link to [[{scope.now.resolver.shortest(other)}]]."
                yield Finding(page, line, _RULE, message, hint)


CHECK = Check(
    ADVICE,
    {_RULE: Rule("info", "A page is linked with none of the others that cite the same source.")},
    run,
)
