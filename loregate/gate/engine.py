"""Find the checks and run them on a change, which answers only for the errors that it brings in."""

import importlib
import os
from collections import Counter
from collections.abc import Iterator
from functools import cache

from loregate.gate.check import HOOKS, SEVERITIES, Check, Finding, Rule, Scope, errors
from vault.layout import is_feedback
from vault.secrets import mask
from vault.settings import Settings
from vault.snapshot import Snapshot

# What the agent's files hold must not stop a write to the wiki, only a commit of rules.
WRITE_HOOKS = tuple(hook for hook in HOOKS if hook != "managed-block")
# Each new version of an ignored file would be a new leak. On macOS, a name that clashes shows its
# twin's text, which would be committed over its own.
_NEVER_OLD = ("ignored-path", "name-clash")

FaultKey = tuple[str, str, str]  # the path, rule and message, which stay when lines move


@cache
def all_checks() -> dict[str, Check]:
    """Return the `CHECK` of each module in checks/, by the name of the module."""
    files = sorted(os.listdir(importlib.import_module("checks").__path__[0]))
    names = [file[:-3] for file in files if file.endswith(".py") and file != "__init__.py"]
    return {name: importlib.import_module(f"checks.{name}").CHECK for name in names}


def all_rules() -> dict[str, Rule]:
    """Return the rules of all checks, by id."""
    return {name: rule for check in all_checks().values() for name, rule in check.rules.items()}


def run_check(check: Check, scope: Scope, settings: Settings) -> list[Finding]:
    """Return a check's findings, with their severity settled and no secret in their text."""
    findings = []
    for finding in dict.fromkeys(check.run(scope)):
        usual = finding.severity or check.rules[finding.rule].severity
        if (severity := settings["severity"].get(finding.rule, usual)) != "off":
            message, hint = mask(finding.message), mask(finding.hint)
            findings.append(finding._replace(severity=severity, message=message, hint=hint))
    return findings


def in_order(findings: list[Finding]) -> list[Finding]:
    """Sort findings by severity, then by file and line."""
    return sorted(findings, key=lambda finding: (SEVERITIES.index(finding.severity), finding))


def gate(
    before: Snapshot,
    after: Snapshot,
    hooks: tuple[str, ...] = WRITE_HOOKS,
    merged: Snapshot | None = None,
) -> list[Finding]:
    """Return the findings on a change. In a merge, what was wrong in `merged` is old too."""
    scope = Scope(after, before, merged=merged)
    parents = [before, merged] if merged else [before]
    checks = [check for check in all_checks().values() if check.hook in hooks]
    return in_order(
        [finding for check in checks for finding in _new_findings(check, scope, parents)]
    )


def gate_merge(
    ours: Snapshot, theirs: Snapshot, after: Snapshot, hooks: tuple[str, ...]
) -> list[Finding]:
    """Return the findings on a merge.

    A link that worked on their side looks merely unwritten from ours, so both sides are asked.
    """
    from_theirs = errors(gate(theirs, after, hooks, ours)) if "integrity" in hooks else []
    broken = {(f.path, f.line): f for f in from_theirs if f.rule == "broken-link"}
    others = [
        finding
        for finding in gate(ours, after, hooks, theirs)
        if finding.rule != "broken-link" or (finding.path, finding.line) not in broken
    ]
    return in_order([*others, *broken.values()])


def _new_findings(check: Check, scope: Scope, parents: list[Snapshot]) -> Iterator[Finding]:
    """Yield a check's findings on what the change brings in.

    An error that a parent had too becomes a warning in a file that the change touches. In other
    files, whatever a parent had is left out.
    """
    findings = run_check(check, scope, scope.now.settings)
    if check.external:
        yield from findings
        return
    maybe_old = {*errors(findings), *(each for each in findings if each.path not in scope.changed)}
    old = Counter[FaultKey]()
    if paths := {finding.path for finding in maybe_old}:
        for parent in parents:
            old |= _old_faults(check, Scope(scope.now, parent), paths)
    for finding in findings:
        key = (finding.path, finding.rule, finding.message)
        touched = finding.path in scope.changed
        is_strict = touched and (is_feedback(finding.path) or finding.rule in _NEVER_OLD)
        if finding not in maybe_old or not old[key] or is_strict:
            yield finding
            continue
        old[key] -= 1
        if touched:
            message = f"{finding.message} (This was so before your change.)"
            yield finding._replace(severity="warning", message=message)


def _old_faults(check: Check, scope: Scope, paths: set[str]) -> Counter[FaultKey]:
    """Count what the check finds in these files as they were, under their present names."""
    present = {origin: path for path in paths if (origin := scope.origin(path))}
    if not present:
        return Counter()
    findings = run_check(check, Scope(scope.before, scope.before, present), scope.now.settings)
    return Counter((present.get(f.path, f.path), f.rule, f.message) for f in findings)
