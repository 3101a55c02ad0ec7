"""A wiki's size and health, as far as this machine may see it."""

from collections import Counter
from typing import NamedTuple

from loregate.gate.lint import lint
from loregate.upkeep.remove import live_sources
from loregate.upkeep.review import waiting
from loregate.upkeep.verify import due_in
from vault import layout
from vault.links.graph import link_graph
from vault.pages.cards import visible_cards
from vault.snapshot import committed, working_tree
from vault.wiki import Wiki


class Stats(NamedTuple):
    """The counts that `lore stats` prints."""

    pages: int
    types: dict[str, int]
    projects: int
    rules: int
    sources: int
    links: int
    orphans: int
    wanted: int
    overdue: int
    stale: int
    in_review: int
    uncommitted: int
    errors: int
    warnings: int


def stats(wiki: Wiki) -> Stats:
    """Count the working tree's pages, links and findings."""
    snapshot = working_tree(wiki)
    pages = visible_cards(snapshot)
    graph = link_graph(snapshot)
    types = Counter(card.type or "untyped" for card in pages.values())
    rechecks = Counter(finding.rule for finding in due_in(snapshot))
    severities = Counter(finding.severity for finding in lint(wiki))
    changed = snapshot.differences(committed(wiki))
    shared = (path for path in snapshot.files if path not in snapshot.ignored)
    return Stats(
        pages=len(pages),
        types=dict(types.most_common()),
        projects=types["project-index"],
        rules=sum(layout.is_feedback(path) and not card.is_retired for path, card in pages.items()),
        sources=len(live_sources(snapshot, shared)),
        links=len(graph.edges),
        orphans=len(graph.orphans()),
        wanted=len(graph.wanted()),
        overdue=rechecks["overdue"],
        stale=rechecks["stale"],
        in_review=len(waiting(wiki)),
        uncommitted=sum(path not in snapshot.ignored for path in changed),
        errors=severities["error"],
        warnings=severities["warning"],
    )
