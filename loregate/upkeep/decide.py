"""Accept or reject many items of the review queue at once. One that fails holds up no other."""

from collections.abc import Callable, Sequence
from functools import partial
from shlex import quote
from typing import NamedTuple

from loregate.gate.change import Change, Outcome, editing
from loregate.gate.check import Finding, Refused, errors
from loregate.gate.journal import keep_uncommitted
from loregate.rules.feedback import Recorded, Undecided, record_feedback
from loregate.rules.projection import project_if_installed
from loregate.rules.rule import GLOBAL
from loregate.upkeep.review import ReviewItem, scope_of_draft
from loregate.upkeep.staging import stage_acceptance, stage_rejection
from vault.errors import LoreError
from vault.pages.page import Fields
from vault.pages.parser import parse_page
from vault.snapshot import read_as_git_does
from vault.wiki import Wiki

Stage = Callable[[Change, ReviewItem], None]  # adds one decision's writes to a change


class Failure(NamedTuple):
    """An item that still waits, and why."""

    id: str
    message: str
    hint: str
    findings: Sequence[Finding] = ()  # the errors, if the checks refused it


class Decisions(NamedTuple):
    """What became of the items. The first four fields are those of an `Outcome`."""

    written: list[str]
    removed: list[str]
    findings: list[Finding]
    not_committed: str
    decided: list[str]  # ids
    failed: list[Failure]
    notes: Sequence[str] = ()  # what each new rule was given, repeats or may contradict


def accept_items(
    wiki: Wiki,
    items: Sequence[ReviewItem],
    *,
    settings: bool = False,
    scope: str = "",
    dry_run: bool = False,
) -> Decisions:
    """Apply proposals, and make rules of drafts. A rule is committed, as any new rule is.

    `scope` is for the drafts that have none.
    """
    notes: list[str] = []
    outcomes = []
    failed: list[Failure] = []
    if proposals := [item for item in items if not item.is_rule]:
        stage = partial(stage_acceptance, settings=settings)
        targets = {path for item in proposals for path in item.files}
        outcome, failed = _in_one_change(wiki, proposals, stage, targets, dry_run=dry_run)
        outcomes.append(outcome)
    for item in (item for item in items if item.is_rule):
        try:
            recorded = _accept_draft(wiki, item.path, scope, dry_run=dry_run)
        except LoreError as error:
            failed.append(_failure(item, error))
        else:
            outcomes.append(recorded.outcome)
            notes += _notes(recorded)
    return _decisions(items, outcomes, failed)._replace(notes=notes)


def project_new_rules(wiki: Wiki, items: Sequence[ReviewItem], done: Decisions) -> list[str]:
    """Give the agents any rule that accepting `items` made, and return what to warn of."""
    if not any(item.is_rule and item.masked().id in done.decided for item in items):
        return []
    notices = project_if_installed(wiki)
    if notices is None:
        return ["Your agent lacks the new rules. Run `lore feedback-sync --write`."]
    return notices


def _accept_draft(wiki: Wiki, path: str, default_scope: str, *, dry_run: bool) -> Recorded:
    """Make a rule of a draft. What the draft leaves open gets its narrowest value."""
    written = parse_page(read_as_git_does(str(wiki.root / path)) or b"").written
    fields: Fields = {}
    if "topic" not in written:  # an edit of a rule keeps that rule's reach
        scope = scope_of_draft(written) or default_scope
        fields["scope"] = scope or None
        if scope == "global" and not written.keys() & {"targets", "promote_to_global"}:
            fields |= {"targets": [GLOBAL], "promote_to_global": True}
    try:
        return record_feedback(wiki, "", fields, draft=path, dry_run=dry_run, project="")
    except Undecided as error:
        if "scope" in error.fields and "topic" not in written:
            hint = "Run `lore review accept` for it with --scope project:SLUG or --scope global."
        else:
            hint = f"Finish it with: lore feedback --draft {quote(path)}"
        raise LoreError(error.message, hint) from None


def _notes(recorded: Recorded) -> list[str]:
    """Return a line for the defaults that a new rule got, and one for each rule that is like it."""
    lines = [other.sentence for other in recorded.related]
    if recorded.decisions:
        taken = (f"{each.field} {_shown(each.value)}" for each in recorded.decisions)
        lines.insert(0, f"By default: {'; '.join(taken)}.")
    return [f"{recorded.path}: {line}" for line in lines]


def _shown(value: object) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)


def reject_items(wiki: Wiki, items: Sequence[ReviewItem], *, dry_run: bool = False) -> Decisions:
    """Remove items from review/, and log that, so that they are not proposed again."""
    paths = {item.path for item in items}
    outcome, failed = _in_one_change(wiki, items, stage_rejection, paths, dry_run=dry_run)
    return _decisions(items, [outcome], failed)


def _in_one_change(
    wiki: Wiki, items: Sequence[ReviewItem], stage: Stage, at_risk: set[str], *, dry_run: bool
) -> tuple[Outcome, list[Failure]]:
    """Stage every item that can be, and write them together.

    Of the files `at_risk`, a copy is kept if git has none.
    """
    with editing(wiki) as change:
        failed = _stage_each(change, items, stage, check=False)
        if errors(change.findings()):
            # Checking after each item is slow, so it is done only to find the ones at fault.
            change.pending = {}
            failed = _stage_each(change, items, stage, check=True)
        if not change.pending:
            return Outcome([], [], []), failed
        if not dry_run:
            keep_uncommitted(wiki, change.pending.keys() & at_risk)
        return change.apply(dry_run=dry_run), failed


def _stage_each(
    change: Change, items: Sequence[ReviewItem], stage: Stage, *, check: bool
) -> list[Failure]:
    """Stage the items, and return those that fail. One that needs another is tried after it."""
    while True:
        failed: list[tuple[ReviewItem, LoreError]] = []
        for item in items:
            earlier = dict(change.pending)
            try:
                if change.read(item.path) is None:
                    raise LoreError(f"{item.path} is no longer waiting.")
                stage(change, item)
                if check and errors(findings := change.findings()):
                    raise Refused(findings)
            except LoreError as error:
                change.pending = earlier
                failed.append((item, error))
        if len(failed) in (0, len(items)):
            return [_failure(item, error) for item, error in failed]
        items = [item for item, _ in failed]


def _failure(item: ReviewItem, error: LoreError) -> Failure:
    findings = errors(error.findings) if isinstance(error, Refused) else []
    return Failure(item.masked().id, error.message, error.hint, findings)


def _decisions(
    items: Sequence[ReviewItem], outcomes: list[Outcome], failed: list[Failure]
) -> Decisions:
    left = {failure.id for failure in failed}
    ids = (item.masked().id for item in items)
    return Decisions(
        written=sorted({path for outcome in outcomes for path in outcome.written}),
        removed=sorted({path for outcome in outcomes for path in outcome.removed}),
        findings=list(dict.fromkeys(each for outcome in outcomes for each in outcome.findings)),
        not_committed=next((each.not_committed for each in outcomes if each.not_committed), ""),
        decided=[name for name in ids if name not in left],
        failed=failed,
    )
