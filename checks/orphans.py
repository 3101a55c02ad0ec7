"""Advice: a page that nothing links to is found only by search."""

from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from vault.links.graph import link_graph


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each page that no other links to."""
    for path in link_graph(scope.now).orphans():
        hint = f"Link to it from a related page: [[{scope.now.resolver.shortest(path)}]]"
        yield Finding(path, 1, "orphan", "No other page links to this one.", hint)


CHECK = Check(ADVICE, {"orphan": Rule("info", "No other page links to a page.")}, run)
