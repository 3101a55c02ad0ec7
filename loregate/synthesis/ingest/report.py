"""What an ingest tells its caller, while it runs and at its end."""

from collections.abc import Callable
from typing import NamedTuple

from loregate.sources.outcome import SourceOutcome

ShowProgress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much


class IngestStep(NamedTuple):
    """How far an ingest has come."""

    input: str
    number: int  # of the input, counted from 1
    inputs: int
    stage: str  # extracting, reading, writing or saving
    done: int
    total: int


class IngestReport(NamedTuple):
    """The result of each input, and notes on the whole run."""

    sources: list[SourceOutcome]
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether no input was refused or met an error."""
        return not any(each.status == "refused" or each.error for each in self.sources)
