"""What an ingest tells its caller, while it runs and at its end."""

from collections.abc import Callable
from typing import NamedTuple

from loregate.sources.acquire import SourceOutcome

ShowProgress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much


class IngestStep(NamedTuple):
    """How far an ingest has come."""

    input: str
    number: int  # of the input, counted from 1
    inputs: int
    stage: str  # extracting, reading, writing or saving
    done: int
    total: int


class IngestResult(NamedTuple):
    """What became of one input."""

    input: str
    status: str  # added, unchanged or refused
    path: str | None = None
    text_path: str | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    title: str = ""
    replaces: str = ""
    stale: tuple[str, ...] = ()
    summary: str | None = None
    synthesis: str | None = None  # what this run wrote: model, draft, or nothing
    pages: tuple[str, ...] = ()  # the other pages that it wrote
    affects: tuple[str, ...] = ()  # with a draft: the pages that probably need an update
    review: tuple[str, ...] = ()
    error: str | None = None  # why the model's part, or the commit, was not done

    @classmethod
    def of(cls, outcome: SourceOutcome) -> "IngestResult":
        """Return the result of an input that has only been stored or refused so far."""
        return cls(**outcome._asdict())

    def noting(self, *notes: str) -> "IngestResult":
        """Return the result with more notes."""
        return self._replace(notes=(*self.notes, *notes))


class IngestReport(NamedTuple):
    """The result of each input, and notes on the whole run."""

    sources: list[IngestResult]
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether no input was refused or met an error."""
        return not any(each.status == "refused" or each.error for each in self.sources)
