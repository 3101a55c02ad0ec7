"""Advice: a project's design history keeps up with its sessions."""

import re
from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from vault.pages.cards import Card, visible_cards

_RULE = "stale-design-history"
_DAY = r"\d{4}-\d\d-\d\d"


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each current project's design history that ends before its latest session."""
    pages = visible_cards(scope.now)
    for project, session in _latest_sessions(pages).items():
        path = f"{project}/design-history.md"
        index = pages.get(f"{project}/index.md")
        if path not in pages or (index and index.is_retired):
            continue
        page = scope.now.page(path)
        headings = " ".join(heading.text for heading in page.headings)
        day = max([pages[path].updated, *re.findall(_DAY, headings)])
        if day < session:
            message = f"This ends on {day or 'no date'}, but there was a session on {session}."
            hint = "Add what changed in the design. If nothing did, set `updated` to today."
            yield Finding(path, page.line_of("updated"), _RULE, message, hint)


def _latest_sessions(pages: dict[str, Card]) -> dict[str, str]:
    """Return the day of the latest session log in each project's folder."""
    latest: dict[str, str] = {}
    for path, card in pages.items():
        project, is_log, name = path.partition("/session-log")
        if is_log and path.startswith("projects/"):
            latest[project] = max(latest.get(project, ""), card.updated, *re.findall(_DAY, name))
    return latest


CHECK = Check(
    ADVICE,
    {_RULE: Rule("info", "A design history is older than its project's latest session log.")},
    run,
)
