"""Each rule, and how it stands in the agents' files. Health and a project's view show this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loregate.reader.visit import Visit
from loregate.rules import claude
from loregate.rules.conflicts import REMEDY
from loregate.rules.listing import deny_warnings
from loregate.rules.projection import ProjectionReport, TargetReport, project_rules
from loregate.rules.rule import GLOBAL, Rule, slug_of
from loregate.rules.rulebook import rulebook_of
from vault import layout
from vault.errors import LoreError

LIVE = "live"
_WRITE = "`lore feedback-sync --write`"
# For each kind of drift: what to call it, and what it means.
_DRIFT = {
    "add": ("not written yet", f"Your agent lacks it until {_WRITE} adds it."),
    "update": ("out of date", f"Your agent reads older words until {_WRITE} renews them."),
    "remove": ("to be removed", f"Your agent still reads it until {_WRITE} takes it out."),
}


class Place(NamedTuple):
    """How a rule stands in one file, or why it is in none."""

    state: str
    file: str
    note: str = ""


class RuleRow(NamedTuple):
    """A rule, and its places."""

    path: str
    about: str  # its reach, or why it should be in no file
    places: list[Place]
    warnings: list[str]  # where its deny patterns are not enforced


class ShownRules(NamedTuple):
    """All that the section on rules shows."""

    rows: list[RuleRow]
    notices: Sequence[str]
    cap: tuple[int, int] | None = None  # how many global rules there are, and how many may be


def rules_shown(visit: Visit, project: str = "") -> ShownRules:
    """Return the rules in force, and any other that an agent's file still holds.

    With a `project`, return only those that a session in it gets, or should get.
    """
    try:
        book = rulebook_of(visit.snapshot)
        report = project_rules(visit.wiki)
    except LoreError as error:
        return ShownRules([], [visit.redactor.scrubbed(error.with_hint)])
    if project:
        reaching = [it for it in report.targets if _is_read_in(project, it)]
        report = report._replace(targets=reaching)
    valid = {rule.slug: rule for rule in book.rules}
    paths = {slug_of(path): path for path in visit.cards if layout.is_feedback(path)}
    held = [slug for target in report.targets for slug in _held(target)]
    in_force = [slug for slug in (*valid, *paths) if slug in paths]
    in_force = [slug for slug in in_force if not visit.cards[paths[slug]].is_retired]
    if project:
        in_force = [it for it in in_force if it not in valid or valid[it].project in ("", project)]
    rows = []
    for slug in dict.fromkeys([*in_force, *held]):
        path = paths.get(slug, f"{layout.FEEDBACK_FOLDER}{slug}.md")
        rule = valid.get(slug)
        warnings = deny_warnings(visit.wiki, path) if rule and rule.deny else []
        row = RuleRow(path, _about(visit, path, rule), list(_places(slug, report)), warnings)
        rows.append(visit.redactor.scrubbed(row))
    cap = (sum(rule.is_global for rule in book.rules), book.cap)
    return ShownRules(rows, visit.redactor.scrubbed(list(_notices(report))), cap)


def _is_read_in(project: str, target: TargetReport) -> bool:
    """Whether a session in a project reads this file."""
    is_for_all = target.layer == GLOBAL or bool(claude.shared_memory_dir(claude.config_dir()))
    return is_for_all or project in target.projects


def _held(target: TargetReport) -> list[str]:
    """Return the rules that a file holds, or is about to."""
    named = [*(it.rule for it in target.drift), *(it.rule for it in target.conflicts)]
    return [*target.live, *filter(None, named)]


def _about(visit: Visit, path: str, rule: Rule | None) -> str:
    card = visit.cards.get(path)
    if card is None:
        return "This machine has no page for it."
    if card.is_retired:
        return f"Its page is {card.status}."
    return f"{rule.scope} · {rule.tier} · priority {rule.priority}" if rule else ""


def _places(slug: str, report: ProjectionReport) -> Iterator[Place]:
    """Yield how a rule stands in each file now, and then why any leaves it out."""
    skipped = list(report.skipped)
    for target in report.targets:
        skipped += target.skipped
        conflict = next((it for it in target.conflicts if it.rule == slug), None)
        action = next((it.action for it in target.drift if it.rule == slug), "")
        if conflict:
            yield Place("edited by hand", target.path, f"{conflict.message} {REMEDY}")
        elif action in _DRIFT:
            state, meaning = _DRIFT[action]
            yield Place(state, target.path, meaning)
        elif slug in target.live:
            yield Place(LIVE, target.path)
    for why in dict.fromkeys(skipped):
        if why.rule == slug:
            yield Place("left out", "", f"{why.reason} {why.hint}")


def _notices(report: ProjectionReport) -> Iterator[str]:
    """Yield the faults of a file that belong to no rule's row."""
    for target in report.targets:
        if target.error:
            yield f"{target.path}: {target.error}"
        yield from (f"{target.path}: {note}" for note in target.notes)
        for conflict in target.conflicts:
            if not conflict.rule:
                yield f"{target.path}:{conflict.line}: {conflict.message} {REMEDY}"
