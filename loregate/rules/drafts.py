"""The way back into the wiki: what was written in an agent's file becomes a draft in review/."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.rules.blocks import summary_in
from loregate.rules.corrections import gist_of
from loregate.rules.feedback import topic_for
from loregate.rules.handwritten import HandwrittenRule, read_instructions, rules_in_index
from loregate.rules.projection import ProjectionReport, project_rules
from loregate.rules.rule import GLOBAL, Rule
from loregate.rules.rulebook import read_rulebook
from loregate.rules.targets import Destinations, Target, find_targets
from vault.dates import today
from vault.layout import REVIEW_FOLDER
from vault.pages.escape import slugify, unused_path
from vault.pages.page import Fields
from vault.pages.writer import render_page
from vault.secrets import mask
from vault.wiki import Wiki

DRAFTS_FOLDER = f"{REVIEW_FOLDER}feedback/"


class Draft(NamedTuple):
    """What became of one rule that was written in an agent's file."""

    status: str  # drafted, waiting (drafted before), or duplicate (of the page in `path`)
    path: str
    summary: str
    origin: str


def import_edits(
    wiki: Wiki, destinations: Destinations, *, dry_run: bool = False
) -> tuple[list[Draft], ProjectionReport]:
    """Draft each hand edit. Only once the drafts are saved are the blocks put back."""
    report = project_rules(wiki, destinations=destinations)
    rules = {rule.slug: rule for rule in read_rulebook(wiki).rules}
    drafts = []
    with editing(wiki) as change:
        for target in report.targets:
            for conflict in target.conflicts:
                rule = rules.get(conflict.rule)
                summary = summary_in(conflict.found, conflict.rule)
                if summary and not (rule and summary == rule.summary(target.layer)):
                    origin = f"{conflict.path}:{conflict.line}"
                    drafts.append(
                        draft_rule(change, target.layer, summary, origin, topic=conflict.rule)
                    )
        change.apply(dry_run=dry_run, commit="Keep hand edits of rules as drafts")
    return drafts, project_rules(
        wiki, write=not dry_run, destinations=destinations, discard=not dry_run
    )


def bootstrap(wiki: Wiki, destinations: Destinations, *, dry_run: bool = False) -> list[Draft]:
    """Draft each hand-written rule that is not a page yet. The agents' files stay as they are."""
    book = read_rulebook(wiki)
    drafts = []
    with editing(wiki) as change:
        for target in find_targets(book, destinations):
            for summary, line, details in _handwritten(target):
                summary = mask(summary)
                origin = f"{target.path}:{line}"
                if twin := _same_rule(summary, book.rules):
                    drafts.append(Draft("duplicate", twin.path, summary, origin))
                else:
                    drafts.append(
                        draft_rule(change, target.layer, summary, origin, details=details)
                    )
        change.apply(dry_run=dry_run, commit="Draft pages for hand-written rules")
    return drafts


def draft_rule(
    change: Change,
    layer: str,
    summary: str,
    origin: str,
    *,
    topic: str = "",
    details: str = "",
    decided: Fields | None = None,
) -> Draft:
    """Add a rule's draft to a change, unless the same one is waiting.

    Fields of meaning that are not `decided` are left out, for the person who accepts it.
    """
    stem = DRAFTS_FOLDER + (f"{slugify(topic)}-edit" if topic else topic_for(summary))
    field = "global_summary" if layer == GLOBAL else "memory_summary"
    fields = {"title": summary, "type": "feedback", "status": "draft", "topic": topic or None}
    fields |= {field: summary, "source": origin.rpartition("/")[2].partition(":")[0]}
    fields |= decided or {}
    undated = render_page(fields, mask(details) or summary)
    taken = [path for path in (*change.before.files, *change.pending) if path.startswith(stem)]
    for path in taken:
        if re.sub(rb"(?m)^updated: .*\n", b"", change.read(path) or b"") == undated.encode():
            return Draft("waiting", path, summary, origin)
    path = unused_path(stem, ".md", taken)
    change.write(path, render_page(fields | {"updated": today()}, mask(details) or summary))
    return Draft("drafted", path, summary, origin)


def _handwritten(target: Target) -> Iterable[HandwrittenRule]:
    """Return what looks like a rule in a target, outside any block."""
    if target.layer == GLOBAL:
        return read_instructions(target.path).rules
    return rules_in_index(target.path)


def _same_rule(summary: str, rules: list[Rule]) -> Rule | None:
    """Return a rule that says the same in nearly the same words."""
    gist = gist_of(summary)
    for rule in rules:
        if any(gist.restates(gist_of(it)) for it in (rule.memory_summary, rule.global_summary)):
            return rule
    return None
