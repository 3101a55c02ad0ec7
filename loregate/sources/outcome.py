"""What became of one input of an ingest: as a source, and then in the pages."""

from typing import NamedTuple


class ChangedClaim(NamedTuple):
    """A claim of a page that a new source disputes or replaces."""

    page: str
    outcome: str  # disputed, replaced, or proposed if the change waits in review/
    old: str
    old_sources: tuple[str, ...]
    new: str  # what the new source says
    later: str  # which claim has the later source: old, new or unknown


class SourceOutcome(NamedTuple):
    """What became of one input. Storing it fills in the fields up to `stale`."""

    input: str
    status: str  # added, unchanged or refused
    path: str | None = None
    text_path: str | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    title: str = ""
    replaces: str = ""
    stale: tuple[str, ...] = ()  # the pages that cite the version which it replaces
    summary: str | None = None
    synthesis: str | None = None  # what this run wrote: model, draft, or nothing
    pages: tuple[str, ...] = ()  # the other pages that it wrote
    affects: tuple[str, ...] = ()  # with a draft: the pages that probably need an update
    review: tuple[str, ...] = ()
    error: str | None = None  # why the model's part, or the commit, was not done
    date: str = ""  # the document's own, if it has one
    claims: tuple[ChangedClaim, ...] = ()

    def noting(self, *notes: str) -> "SourceOutcome":
        """Return the outcome with more notes."""
        return self._replace(notes=(*self.notes, *notes))
