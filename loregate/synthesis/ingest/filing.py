"""Put a draft or a synthesis into a change: into the wiki where that is safe, or else review/."""

from collections.abc import Container
from contextlib import suppress

from loregate.gate.change import Change
from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.sources.outcome import ChangedClaim, SourceOutcome
from loregate.synthesis.ingest.compose import PageEdits, Synthesis
from loregate.synthesis.ingest.disputes import Dispute
from loregate.synthesis.ingest.draft import Draft, draft_page
from loregate.synthesis.ingest.notes import Notes
from loregate.synthesis.ingest.subject import Subject
from loregate.synthesis.page_access import SEAL_FIELD
from loregate.upkeep.review import propose
from vault.errors import LoreError
from vault.layout import REVIEW_FOLDER, stem
from vault.pages.escape import as_text
from vault.pages.writer import set_fields
from vault.secrets import mask

_ORIGIN = "ingest"
_OUTCOMES = {
    "disputed": "Disputed, and both are kept in",
    "replaced": "Replaced in",
    "proposed": "Disputed, and waits for review, in",
}
# What the page's source and the new one are called, by the side that is the later.
_ORDERS = {
    "old": ("later", "earlier"),
    "new": ("earlier", "later"),
    "unknown": ("on the page", "just added"),
}


def file_draft(
    change: Change, subject: Subject, draft: Draft, result: SourceOutcome
) -> SourceOutcome:
    """Write the draft as the summary.

    A draft never replaces a summary, and never keeps its source from being stored.
    """
    if subject.state != "missing":
        return result._replace(summary=subject.summary)
    now = change.after
    page = draft_page(change, subject, draft)
    if refusals := errors(gate(now, now.changed({subject.summary: page}))):
        return result._replace(error=f"The summary was refused: {refusals[0].message}")
    change.write(subject.summary, page)
    return result._replace(summary=subject.summary, synthesis="draft", affects=tuple(draft.affects))


def file_synthesis(
    change: Change, subject: Subject, synthesis: Synthesis, draft: Draft, result: SourceOutcome
) -> SourceOutcome:
    """Write the model's pages, and propose those that need approval.

    If the answer has any problem, all of it goes to review/ and the draft is written instead.
    """
    plan = PageEdits(change, subject, synthesis)
    notes = synthesis.notes
    if synthesis.remark:
        result = result.noting(synthesis.remark)
    result = _set_aside(change, subject, notes, result)
    if problems := [*notes.problems, *plan.problems]:
        drafted = file_draft(change, subject, draft, result)
        drafted = _naming_claims(change, plan.disputes, plan.files, drafted)
        said = f"The model's pages for {subject.path} did not pass the checks."
        proposed = _propose(change, " ".join([said, *problems[:5]]), plan.files, drafted)
        return proposed._replace(error=f"{said} {problems[0]}")
    result = _naming_claims(change, plan.disputes, plan.held, result)
    direct = [path for path in plan.files if path not in plan.held]
    for path in direct:
        change.write(path, plan.files[path])
    if subject.summary in plan.held:  # it is a person's now, so no later run takes it for a draft
        edited = change.read(subject.summary) or b""
        change.write(subject.summary, set_fields(edited, {SEAL_FIELD: None}, subject.summary))
    for path, why in plan.held.items():
        result = _propose(change, f"From {subject.path}. {why}", {path: plan.files[path]}, result)
    for path, description in plan.descriptions.items():
        page = set_fields(change.read(path) or b"", {"description": description}, path)
        why = f"From {subject.path}. A new description for a page that a person wrote."
        result = _propose(change, why, {path: page}, result)
    pages = tuple(path for path in direct if path != subject.summary)
    return result._replace(summary=subject.summary, synthesis="model", pages=pages)


def retire_older(change: Change, subject: Subject) -> None:
    """Mark the previous version's summary as superseded, for search and lint."""
    path = subject.supersedes
    if path and change.before.fields(path).get("status") in (None, "draft"):
        with suppress(LoreError):  # marking it stale failed too, and has named it
            change.write(path, set_fields(change.read(path) or b"", {"status": "superseded"}, path))


def _naming_claims(
    change: Change, disputes: list[Dispute], waiting: Container[str], result: SourceOutcome
) -> SourceOutcome:
    """Name each disputed or replaced claim in the result, in its notes and in the log."""
    for dispute in disputes:
        if dispute.page in waiting:
            outcome = "proposed"
        else:
            outcome = "disputed" if dispute.old_sources else "replaced"
        paths = tuple(source.path for source in dispute.old_sources)
        new = mask(dispute.new)
        claims = [
            ChangedClaim(dispute.page, outcome, mask(old), paths, new, dispute.later)
            for old in dispute.old
        ]
        result = result._replace(claims=(*result.claims, *claims))
        result = result.noting(f"{_OUTCOMES[outcome]} {dispute.page}:")
        for side in _sides(dispute):
            result = result.noting(f"  {mask(side)}")
            change.log("claim", f"{outcome} in [[{dispute.page[:-3]}]]:", side)
    return result


def _sides(dispute: Dispute) -> list[str]:
    """Return a line for each claim of a dispute, with its source and date. The leader is first."""
    old_order, new_order = _ORDERS[dispute.later]
    cited = ", ".join(source.shown for source in dispute.old_sources)
    old_side = f"{old_order}, {cited}" if cited else "on the page, uncited"
    old = [f"{old_side}: {claim}" for claim in dispute.old]
    new = [f"{new_order}, {dispute.source.shown}: {dispute.new}"]
    return old + new if dispute.old_leads else new + old


def _propose(
    change: Change, reason: str, files: dict[str, bytes], result: SourceOutcome
) -> SourceOutcome:
    path = propose(change, reason, _ORIGIN, files, once=True)
    return result._replace(review=(*result.review, path)) if path else result


def _set_aside(
    change: Change, subject: Subject, notes: Notes, result: SourceOutcome
) -> SourceOutcome:
    """List in review/ the claims whose quotes are not in the source."""
    if not notes.unverified:
        return result
    path = f"{REVIEW_FOLDER}{_ORIGIN}-{stem(subject.summary)}-unverified.md"
    lines = [f"- {as_text(claim)}\n  {as_text(why)}" for claim, why in notes.unverified]
    text = f"# Claims left out of {as_text(subject.title)}\n\n" + "\n".join(lines) + "\n"
    old = change.read(path) or b""  # which a person may have written in
    if text.encode() not in old:
        gap = b"\n" if old else b""
        change.write(path, old + gap + text.encode())
    note = f"Claims left out, as their quotes are not in the source: {len(notes.unverified)}"
    return result.noting(note)._replace(review=(*result.review, path))
