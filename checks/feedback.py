"""A rule has its fields, is told which gate stops it, and does not overfill the global layer."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from loregate.gate.fields import FIELD_RULES
from loregate.rules import rule as rules
from loregate.rules.rule import PRIVATE, feedback_paths, field_faults, valid_rule
from loregate.rules.rulebook import project_names, scope_key
from vault.errors import did_you_mean
from vault.layout import FEEDBACK_FOLDER, SETTINGS_FILE, is_feedback
from vault.snapshot import Snapshot, merged_revision

_CANDIDATES = 3


def run(scope: Scope) -> Iterator[Finding]:
    """Yield what is wrong with each rule, and with the number of global ones."""
    for path in scope.pages:
        if not scope.now.page(path).problems:
            yield from _page_findings(scope.now, path)
    if scope.is_lint or SETTINGS_FILE in scope.changed or any(map(is_feedback, scope.changed)):
        yield from _cap_findings(scope)


def _page_findings(now: Snapshot, path: str) -> Iterator[Finding]:
    """Yield what is wrong with a page that is a rule by its type or by its folder."""
    page = now.page(path)
    is_rule = is_feedback(path) or "feedback" in str(page.written).lower()  # spares most a tidy
    is_rule = is_rule and now.fields(path).get("type") == "feedback"
    if is_rule != is_feedback(path):
        message = f"Only a page of type feedback in {FEEDBACK_FOLDER} is projected as a rule."
        hint = "Move the page with `lore mv`, or change its type."
        yield Finding(path, page.line_of("type"), "misplaced-rule", message, hint)
    elif is_rule:
        # The schema hook reports the fields that every page has.
        common = {flaw.message for flaw in now.types.common.flaws(now.fields(path))}
        faults = field_faults(now, path)
        yield from (Finding.of(path, fault) for fault in faults if fault.message not in common)
        if rule := valid_rule(now, path):
            yield from _scope_findings(now, rule)
            yield from _deny_findings(now, rule)


def _deny_findings(now: Snapshot, rule: rules.Rule) -> Iterator[Finding]:
    """Yield each deny pattern of an active rule that the client would never apply."""
    if rule.status == "active":
        line = now.page(rule.path).line_of("deny")
        for dead in rule.dead_patterns:
            yield Finding(rule.path, line, "dead-deny-pattern", dead.message, dead.hint)


def _scope_findings(now: Snapshot, rule: rules.Rule) -> Iterator[Finding]:
    """Yield why a valid rule does not reach the global layer or the project that it asks for."""
    page = now.page(rule.path)
    if refusal := rule.why_not_promoted():
        line = page.line_of(next(iter(rule.failed_gates())))
        yield Finding(rule.path, line, "failed-gate", *refusal)
    if rule.project and rule.status == "active" and not now.checked_settings[1]:
        names = project_names(now.wiki)
        if scope_key(rule.project) not in names:
            message = f"There is no project `{rule.project}`, so the rule reaches none."
            hint = did_you_mean(rule.project, names.values()) + "Use a folder name from projects/."
            yield Finding(rule.path, page.line_of("scope"), "unknown-project", message, hint)


def _cap_findings(scope: Scope) -> Iterator[Finding]:
    """Yield the rules that overfill the global layer.

    A change answers only for making it worse, so a wiki that a merge overfilled can mend.
    """
    now = _global_rules(scope.now)
    cap = scope.now.settings["rules"]["global_cap"]
    if len(now) <= cap:
        return
    before = {rule.path for rule in _global_rules(scope.before)}
    is_worse = len(now) - cap > len(before) - scope.before.settings["rules"]["global_cap"]
    if not (is_worse or scope.is_lint):
        return
    message = f"The global layer holds {cap} rules, and this makes {len(now)}."
    weakest = ", ".join(f"{r.slug} (priority {r.priority})" for r in now[::-1][:_CANDIDATES])
    hint = f"Candidates to demote: {weakest}.\n{rules.DEMOTE}"
    severity = "warning" if merged_revision(scope.now.wiki) else ""
    added = [rule for rule in now if rule.path not in before]
    for rule in added or now[cap:]:
        line = scope.now.page(rule.path).line_of("promote_to_global")
        yield Finding(rule.path, line, "over-cap", message, hint, severity)


def _global_rules(snapshot: Snapshot) -> list[rules.Rule]:
    """Return the rules of the global layer, the strongest first."""
    valid = (valid_rule(snapshot, path) for path in feedback_paths(snapshot))
    return rules.ranked(rule for rule in valid if rule and rule.is_global)


CHECK = Check(
    "feedback-gate",
    {
        **FIELD_RULES,
        PRIVATE: Rule("error", "A rule is marked `sensitivity: private`."),
        "over-cap": Rule("error", "More rules ask for the global layer than it holds."),
        "failed-gate": Rule("warning", "A rule asks for the global layer but fails a gate."),
        "unknown-project": Rule("warning", "A rule's scope names no project of this wiki."),
        "dead-deny-pattern": Rule("warning", "A rule's `deny` pattern is one that does nothing."),
        "misplaced-rule": Rule("warning", "A page's type and folder disagree about being a rule."),
    },
    run,
)
