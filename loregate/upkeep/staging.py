"""What accepting or rejecting one item of the review queue writes."""

import re
from shlex import quote

from loregate.gate.change import Change
from loregate.sources.library import Library
from loregate.sources.text import SourceText
from loregate.upkeep import review
from loregate.upkeep.proposal import Proposal, read_proposal
from loregate.upkeep.review import ACCEPTED, CUES, FRONT_MATTER, INGEST, REJECTED, ReviewItem
from vault.errors import LoreError
from vault.layout import is_markdown, is_source
from vault.pages.body import body_of
from vault.pages.escape import as_code
from vault.snapshot import Snapshot

# The model writes the overview in a marked region, which would not be read as prose.
_REGION_MARKER = re.compile(r"<!-- LORE:.*?-->")


def stage_acceptance(change: Change, item: ReviewItem, *, settings: bool = False) -> None:
    """Add a proposal's edits to a change. Only with `settings` may it change code or settings."""
    proposal = read_proposal(item.path, change.read(item.path) or b"")
    if proposal is None:
        raise LoreError(f"{item.path} is a plain file, not a proposal.", item.reason)
    for edit in proposal.edits:
        review.check_target(change.wiki, edit.path)
        if review.is_setting(edit.path) and not settings:
            hint = f"Read its diff, then run: lore review accept {quote(item.id)} --settings"
            raise LoreError(f"This would change {edit.path}, a setting or code.", hint)
        if (new := review.rebased(edit, change.read(edit.path))) is None:
            change.delete(edit.path)
        else:
            change.write(edit.path, new)
    if proposal.origin == INGEST:
        _check_quotes(change, proposal, item.path)
    change.delete(item.path)
    change.log("review", f"{ACCEPTED} `{item.id}`")


def stage_rejection(change: Change, item: ReviewItem) -> None:
    """Add an item's removal to a change, with the log's record of it."""
    change.delete(item.path)
    change.log("review", f"{REJECTED} `{item.id}`")
    if item.origin in (CUES, FRONT_MATTER):
        # The next run would group the pages differently, so each is remembered by itself.
        for path in item.files:
            change.log("review", f"{REJECTED} {item.origin} for {as_code(path)}")


def _check_quotes(change: Change, proposal: Proposal, file: str) -> None:
    """Raise if a page would gain a quotation that no source of the proposal has."""
    from loregate.sources.verify import invented_quotes  # slow to import, and listing needs none

    after = change.after
    paths = [it.path for it in proposal.edits if is_markdown(it.path) and it.path in after.files]
    sources = _sources(after, paths, proposal.reason)
    titles = [source.provenance.title for source in sources if source.provenance]
    for path in paths:
        known = SourceText(None, "\n\n".join([*titles, body_of(change.before.read(path) or b"")]))
        body = _REGION_MARKER.sub("", body_of(after.read(path) or b""))
        for problem in invented_quotes(body, *sources, known):
            hint = f"In {file}, correct the words or take off the quotation marks; then accept it."
            raise LoreError(f"{path} would hold an invented quote. {problem}", hint)


def _sources(after: Snapshot, paths: list[str], reason: str) -> list[SourceText]:
    """The sources that the reason names, and then those that the pages link to."""
    named = [path for path in filter(is_source, after.files) if path.removesuffix(".md") in reason]
    linked = [after.resolver.resolve(it, path) for path in paths for it in after.page(path).links]
    cited = dict.fromkeys(path for path in (*named, *linked) if path and is_source(path))
    return list(filter(None, map(Library(after).text, cited)))
