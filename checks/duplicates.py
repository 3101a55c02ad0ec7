"""Advice: two pages that say nearly the same will drift apart."""

from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from vault.snapshot import Snapshot


def duplicate_pairs(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    from loregate.upkeep.duplicates import near_duplicates
    from vault.links.graph import needs_links
    from vault.pages.cards import visible_cards

    current = (path for path, card in visible_cards(snapshot).items() if not card.is_retired)
    # The shorter name comes first and so stays: kiln.md, not kiln-copy.md.
    return near_duplicates(snapshot, sorted(filter(needs_links, current), key=len))


def run(scope: Scope) -> Iterator[Finding]:
    from shlex import join

    for path, twin in duplicate_pairs(scope.now):
        hint = f"If they are one subject: {join(['lore', 'merge', path, twin])}"
        yield Finding(path, 1, "near-duplicate", f"This says nearly the same as {twin}.", hint)


CHECK = Check(ADVICE, {"near-duplicate": Rule("info", "Two pages have nearly the same text.")}, run)
