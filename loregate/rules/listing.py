"""List the rules, with the files on this machine in which each is live."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from loregate.rules.denials import enforcement
from loregate.rules.projection import ProjectionReport
from loregate.rules.rule import GLOBAL, Rule
from loregate.rules.rulebook import Rulebook, read_rulebook
from loregate.rules.targets import installed_agents
from vault.layout import FEEDBACK_FOLDER
from vault.machine import installed_wiki
from vault.secrets import mask
from vault.wiki import Wiki


class ListedRule(NamedTuple):
    """One rule, and what this machine's agents have of it."""

    name: str
    path: str
    summary: str
    status: str  # the page's; or invalid, private or elsewhere for a page that is not read
    scope: str
    live: list[str]  # the files that hold its words, and the hooks that give them
    deny: list[str]  # its patterns that work
    enforced: list[str]  # the files that hold its deny patterns
    notes: list[str]  # why it is not live, or not enforced, where its page asks to be


def list_rules(
    wiki: Wiki, report: ProjectionReport, live: Mapping[str, list[str]]
) -> list[ListedRule]:
    """Return every rule: the active ones first, the strongest at the top.

    `live` names the files and the hooks that give each rule to a model.
    """
    book = read_rulebook(wiki)
    rules = sorted(book.rules, key=lambda rule: rule.status != "active")
    listed = [_listed(wiki, book, report, rule, live.get(rule.slug, [])) for rule in rules]
    names = {rule.slug for rule in rules}
    for item in book.skipped:
        if item.rule not in names:
            path = f"{FEEDBACK_FOLDER}{item.rule}.md"
            listed.append(ListedRule(item.rule, path, "", item.kind, "", [], [], [], [item.reason]))
    return listed


def deny_warnings(wiki: Wiki, path: str) -> list[str]:
    """Return a line for each place in which the rule at `path` is not enforced as it asks."""
    book = read_rulebook(wiki)
    rule = next((rule for rule in book.rules if rule.path == path), None)
    return _enforcement(wiki, book, rule)[1] if rule else []


def _listed(
    wiki: Wiki, book: Rulebook, report: ProjectionReport, rule: Rule, live: list[str]
) -> ListedRule:
    notes = list(dict.fromkeys(_why_not_live(report, rule)))
    if rule.status == "active" and not (rule.is_global or rule.is_remembered or notes):
        notes.append("It is not promoted, and `targets` lacks `project-memory`.")
    if rule.status == "active" and not (live or notes):
        notes.append("No connected agent reads it. `lore doctor` checks the install.")
    enforced, warnings = _enforcement(wiki, book, rule)
    summary = rule.summary(GLOBAL) if rule.is_global else rule.memory_summary
    deny = [mask(pattern) for pattern in rule.working_patterns]
    if rule.status == "active":
        notes += [mask(f"{dead.message} {dead.hint}") for dead in rule.dead_patterns]
    return ListedRule(
        rule.slug,
        rule.path,
        summary,
        rule.status,
        rule.scope,
        live,
        deny,
        enforced,
        notes + warnings,
    )


def _why_not_live(report: ProjectionReport, rule: Rule) -> Iterator[str]:
    """Yield what projection says against a rule."""
    skipped = list(report.skipped)
    for target in report.targets:
        skipped += target.skipped
        if target.error and rule.reaches(target.layer) and rule.project in ("", *target.projects):
            yield f"{target.path}: {target.error}"
        if any(change.rule == rule.slug for change in target.drift):
            yield f"{target.path} is out of date. `lore feedback-sync --write` updates it."
        for conflict in target.conflicts:
            if conflict.rule == rule.slug:
                yield f"{target.path}:{conflict.line}: {conflict.message}"
    for item in skipped:
        if item.rule == rule.slug:
            yield f"{item.reason} {item.hint}".strip()


def _enforcement(wiki: Wiki, book: Rulebook, rule: Rule) -> tuple[list[str], list[str]]:
    """Return the files that enforce a rule, and a warning for each place where none does."""
    if not rule.working_patterns or rule.status != "active":
        return [], []
    files, causes = enforcement(book, rule)
    if causes and (cause := _why_nothing_is_enforced(wiki)):
        causes = [cause]
    return files, [f"Its deny pattern is not enforced. {cause}" for cause in causes]


def _why_nothing_is_enforced(wiki: Wiki) -> str:
    if installed_wiki() != wiki.root:
        return "This wiki is not installed on this machine. Run `lore install`."
    if "claude" not in installed_agents():
        return "Only Claude Code takes deny patterns, and it is not connected."
    if not wiki.settings["hooks"]["deny"]:
        return "`deny` is off under `[hooks]` in the wiki's settings."
    return ""
