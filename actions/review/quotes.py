"""Hold a model's pages to the check that sent them to review: they quote only their source."""

import re

from actions.change import Change
from actions.ingest.citations import invented_quotes
from actions.review.format import Proposal
from vault.errors import LoreError
from vault.layout import is_markdown, is_source
from vault.pages.edits import body_of
from vault.snapshot import Snapshot
from vault.sources.library import Library
from vault.sources.text import SourceText

INGEST = "ingest"  # the origin of a proposal that an ingest made
# The model writes the overview in a marked region, which would not be read as prose.
_REGION_MARKER = re.compile(r"<!-- LORE:.*?-->")


def check_quotes(change: Change, proposal: Proposal, file: str) -> None:
    """Raise if a page would gain a quotation that no source of the proposal has."""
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
