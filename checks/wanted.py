"""Advice: a page that several others link to is worth writing."""

from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope


def run(scope: Scope) -> Iterator[Finding]:
    from shlex import quote

    from vault.links.graph import link_graph

    for name, places in link_graph(scope.now).wanted().items():
        if len(places) > 1:
            message = f"{len(places)} pages link to [[{name}]], which is not written yet."
            hint = f"Write it: lore new concept {quote(name)}"
            yield Finding(*next(iter(places.items())), "wanted-page", message, hint)


CHECK = Check(
    ADVICE,
    {"wanted-page": Rule("info", "Two or more pages link to a page that is not written yet.")},
    run,
)
