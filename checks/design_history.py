"""Advice: a project's design history keeps up with its sessions."""

import re
from collections.abc import Iterator

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope

_RULE = "stale-design-history"
_DAY = r"\d{4}-\d\d-\d\d"


def run(scope: Scope) -> Iterator[Finding]:
    from vault.pages.cards import visible_cards

    pages, latest = visible_cards(scope.now), dict[str, str]()
    for path in (path for path in pages if path.startswith("projects/")):
        project, is_log, name = path.partition("/session-log")
        if is_log:
            day = max([pages[path].updated, *re.findall(_DAY, name)])
            latest[project] = max(latest.get(project, ""), day)
    for project, session in latest.items():
        path, index = f"{project}/design-history.md", pages.get(f"{project}/index.md")
        if path in pages and not (index and index.is_retired):
            headings = " ".join(heading.text for heading in scope.now.page(path).headings)
            if (day := max([pages[path].updated, *re.findall(_DAY, headings)])) < session:
                message = f"This ends on {day or 'no date'}, but there was a session on {session}."
                hint = "Add what changed in the design. If nothing did, set `updated` to today."
                yield Finding(path, scope.now.page(path).line_of("updated"), _RULE, message, hint)


CHECK = Check(
    ADVICE,
    {_RULE: Rule("info", "A design history is older than its project's latest session log.")},
    run,
)
