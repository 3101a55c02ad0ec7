"""Advice: two pages that say nearly the same will drift apart."""

from collections.abc import Iterator
from shlex import join

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope


def run(scope: Scope) -> Iterator[Finding]:
    """Yield a finding for each page that repeats another."""
    from loregate.upkeep.duplicates import duplicate_pairs  # a commit never runs this check

    for path, twin in duplicate_pairs(scope.now):
        hint = f"If they are one subject: {join(['lore', 'merge', path, twin])}"
        yield Finding(path, 1, "near-duplicate", f"This says nearly the same as {twin}.", hint)


CHECK = Check(ADVICE, {"near-duplicate": Rule("info", "Two pages have nearly the same text.")}, run)
