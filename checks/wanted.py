"""Advice: a page that several others link to is worth writing."""

from collections.abc import Iterator
from shlex import quote

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from vault.links.graph import link_graph


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each unwritten page that several others link to."""
    for name, places in link_graph(scope.now).wanted().items():
        if len(places) > 1:
            message = f"{len(places)} pages link to [[{name}]], which is not written yet."
            hint = f"Write it: lore new concept {quote(name)}"
            path, line = next(iter(places.items()))
            yield Finding(path, line, "wanted-page", message, hint)


CHECK = Check(
    ADVICE,
    {"wanted-page": Rule("info", "Two or more pages link to a page that is not written yet.")},
    run,
)
