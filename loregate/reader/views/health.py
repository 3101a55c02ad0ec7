"""What needs attention: findings, stale pages, the last sync, and where each rule is live."""

from collections import Counter
from typing import Any, NamedTuple

from starlette.responses import Response

from loregate.gate.check import Finding
from loregate.reader.visit import Visit
from loregate.rules.projection import ProjectionReport, TargetReport, project_rules
from loregate.rules.rule import Rule, Skipped, slug_of
from loregate.rules.rulebook import rulebook_of
from loregate.search.access import Redactor
from loregate.search.browse import visible_findings
from loregate.sync.state import last_report
from loregate.upkeep.stats import stats
from loregate.upkeep.verify import due_in
from vault import layout
from vault.errors import LoreError
from vault.snapshot import commit_id

MAX_SHOWN = 50  # of each kind of finding, unless that kind is asked for
MAX_OF_ONE_KIND = 2000
_SHOWN_ELSEWHERE = ("overdue", "stale", "waiting-for-review")
_DRIFT = {"add": "not written yet", "update": "out of date", "remove": "to be removed"}


class Placed(NamedTuple):
    path: str
    rule: Rule | None  # None if its page is not a valid rule
    places: list[tuple[TargetReport, str]]  # each file, and how the rule stands in it
    skipped: list[Skipped]


def view(visit: Visit) -> Response:
    """Show the wiki's health."""
    redactor = Redactor(visit.access)
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in visible_findings(visit.wiki, limit=10**9).findings:
        if finding.rule not in _SHOWN_ELSEWHERE:
            groups.setdefault((finding.severity, finding.rule), []).append(finding)
    sync = last_report(visit.wiki)
    return visit.show(
        "health.html",
        stats=visit.tree.once(("stats", commit_id(visit.wiki)), lambda: stats(visit.wiki)),
        groups=groups,
        totals=Counter(it.severity for group in groups.values() for it in group),
        limits=(MAX_SHOWN, MAX_OF_ONE_KIND),
        due=redactor.findings(due_in(visit.snapshot)),
        sync=sync and sync._replace(notices=redactor.scrubbed(list(sync.notices))),
        **_rules(visit, redactor),
    )


def _rules(visit: Visit, redactor: Redactor) -> dict[str, Any]:
    try:
        book, report = rulebook_of(visit.snapshot), project_rules(visit.wiki)
    except LoreError as error:
        return {"rules": [], "cap": None, "notices": [error.with_hint]}
    valid = {rule.path: rule for rule in book.rules if rule.status == "active"}
    pages = (
        path for path, it in visit.cards.items() if layout.is_feedback(path) and not it.is_retired
    )
    paths = [path for path in dict.fromkeys([*valid, *pages]) if path in visit.cards]
    return {
        "rules": [_placed(path, valid.get(path), report) for path in paths],
        "drifted": report.drifted,
        "cap": (sum(rule.is_global for rule in book.rules), book.cap),
        # Each rule's own row says why it was skipped.
        "notices": redactor.scrubbed(
            ProjectionReport([it._replace(skipped=()) for it in report.targets], []).notices()
        ),
    }


def _placed(path: str, rule: Rule | None, report: ProjectionReport) -> Placed:
    slug = slug_of(path)
    places = [(target, state) for target in report.targets if (state := _state(slug, target))]
    everywhere = [*report.skipped, *(it for target in report.targets for it in target.skipped)]
    return Placed(
        path, rule, places, list(dict.fromkeys(it for it in everywhere if it.rule == slug))
    )


def _state(slug: str, target: TargetReport) -> str:
    """What the file holds now, which may not be what the next projection will write."""
    if any(conflict.rule == slug for conflict in target.conflicts):
        return "edited by hand"
    action = next((drift.action for drift in target.drift if drift.rule == slug), "")
    return _DRIFT.get(action) or ("live" if slug in target.live else "")
