"""Advice: hot.md opens every session, and only its start fits."""

from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from vault.layout import HOT_FILE, MAX_HOT_CHARACTERS


def run(scope: Scope) -> Iterator[Finding]:
    """Yield a finding if hot.md is too long."""
    size = len(scope.now.text(HOT_FILE))
    if size > MAX_HOT_CHARACTERS:
        message = f"This has {size:,} characters; a session is given {MAX_HOT_CHARACTERS:,}."
        hint = "Move what is settled into pages, and link to them."
        yield Finding(HOT_FILE, 1, "hot-too-long", message, hint)


CHECK = Check(
    ADVICE,
    {"hot-too-long": Rule("warning", "hot.md is longer than what a session is given of it.")},
    run,
)
