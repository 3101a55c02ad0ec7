"""What needs attention: findings, stale pages, the last sync, and where each rule is live."""

from collections import Counter

from starlette.responses import Response

from loregate.gate.check import Finding
from loregate.reader.views.rules import rules_shown
from loregate.reader.visit import Visit
from loregate.search.browse import visible_findings
from loregate.sync.state import last_report
from loregate.upkeep.stats import stats
from loregate.upkeep.verify import due_in
from vault.snapshot import commit_id

MAX_SHOWN = 50  # of each kind of finding, unless that kind is asked for
MAX_OF_ONE_KIND = 2000
_SHOWN_ELSEWHERE = ("overdue", "stale", "code-changed", "waiting-for-review")


def health(visit: Visit) -> Response:
    """Show the wiki's health."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in visible_findings(visit.wiki, limit=10**9).findings:
        if finding.rule not in _SHOWN_ELSEWHERE:
            groups.setdefault((finding.severity, finding.rule), []).append(finding)
    if sync := last_report(visit.wiki):
        sync = sync._replace(notices=visit.redactor.scrubbed(list(sync.notices)))
    return visit.show(
        "health.html",
        stats=visit.tree.once(("stats", commit_id(visit.wiki)), lambda: stats(visit.wiki)),
        groups=groups,
        totals=Counter(finding.severity for group in groups.values() for finding in group),
        limits=(MAX_SHOWN, MAX_OF_ONE_KIND),
        due=visit.redactor.findings(due_in(visit.snapshot)),
        sync=sync,
        rules=rules_shown(visit),
    )
