"""Findings, as a person or a program reads them."""

from collections import Counter
from typing import TYPE_CHECKING

from checks.engine.model import Finding
from frontends.cli.output import count, say, warn
from vault.secrets import mask

if TYPE_CHECKING:
    from actions.change import Outcome


def print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        say(str(finding._replace(hint=mask(finding.hint))))  # a hint can repeat the file's name


def summary(findings: list[Finding]) -> str:
    totals = Counter(finding.severity for finding in findings)
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    parts = [count(totals[severity], noun) for severity, noun in nouns.items() if totals[severity]]
    return ", ".join(parts) + "." if parts else "No findings."


def warn_of(outcome: "Outcome") -> None:
    """Show, on stderr, what a write that went through still has to say."""
    for finding in outcome.findings:
        warn(str(finding))
    if outcome.not_committed:
        warn("The files are written, but not committed.", outcome.not_committed)
