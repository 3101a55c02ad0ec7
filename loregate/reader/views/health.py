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
_SHOWN_ELSEWHERE = ("overdue", "stale", "code-changed", "waiting-for-review")
_DRIFT = {"add": "not written yet", "update": "out of date", "remove": "to be removed"}


class RuleRow(NamedTuple):
    """A rule, the files that hold it, and why any leaves it out."""

    path: str
    rule: Rule | None  # None if its page is not a valid rule
    places: list[tuple[TargetReport, str]]  # each file, and how the rule stands in it
    skipped: list[Skipped]


def health(visit: Visit) -> Response:
    """Show the wiki's health."""
    redactor = Redactor(visit.access)
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in visible_findings(visit.wiki, limit=10**9).findings:
        if finding.rule not in _SHOWN_ELSEWHERE:
            groups.setdefault((finding.severity, finding.rule), []).append(finding)
    sync = last_report(visit.wiki)
    if sync:
        sync = sync._replace(notices=redactor.scrubbed(list(sync.notices)))
    return visit.show(
        "health.html",
        stats=visit.tree.once(("stats", commit_id(visit.wiki)), lambda: stats(visit.wiki)),
        groups=groups,
        totals=Counter(finding.severity for group in groups.values() for finding in group),
        limits=(MAX_SHOWN, MAX_OF_ONE_KIND),
        due=redactor.findings(due_in(visit.snapshot)),
        sync=sync,
        **_rules(visit, redactor),
    )


def _rules(visit: Visit, redactor: Redactor) -> dict[str, Any]:
    """Return the template's values for the section on rules."""
    try:
        book = rulebook_of(visit.snapshot)
        report = project_rules(visit.wiki)
    except LoreError as error:
        return {"rules": [], "cap": None, "notices": [error.with_hint]}
    valid = {rule.path: rule for rule in book.rules if rule.status == "active"}
    paths = [path for path in valid if path in visit.cards]
    for path, card in visit.cards.items():
        if layout.is_feedback(path) and not card.is_retired and path not in valid:
            paths.append(path)
    # Each rule's own row says why it was skipped, so the notices need not.
    targets = [target._replace(skipped=()) for target in report.targets]
    return {
        "rules": [_rule_row(path, valid.get(path), report) for path in paths],
        "drifted": report.drifted,
        "cap": (sum(rule.is_global for rule in book.rules), book.cap),
        "notices": redactor.scrubbed(ProjectionReport(targets, []).notices()),
    }


def _rule_row(path: str, rule: Rule | None, report: ProjectionReport) -> RuleRow:
    slug = slug_of(path)
    places = []
    skipped = list(report.skipped)
    for target in report.targets:
        if state := _state(slug, target):
            places.append((target, state))
        skipped += target.skipped
    reasons = [reason for reason in dict.fromkeys(skipped) if reason.rule == slug]
    return RuleRow(path, rule, places, reasons)


def _state(slug: str, target: TargetReport) -> str:
    """Return how a rule stands in a file now, which the next projection may change."""
    if any(conflict.rule == slug for conflict in target.conflicts):
        return "edited by hand"
    action = next((drift.action for drift in target.drift if drift.rule == slug), "")
    return _DRIFT.get(action) or ("live" if slug in target.live else "")
