"""What an ingest tells its caller, the log and git."""

from collections.abc import Callable
from typing import NamedTuple

from loregate.sources.outcome import SourceOutcome
from vault.text import clipped

_MAX_SUBJECT = 72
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


def log_entry(result: SourceOutcome) -> str:
    """Return a document's line in log.md."""
    entry = f"[[{result.path}]]"
    if result.summary:
        verb = "drafted" if result.synthesis == "draft" else "summarised"
        entry += f", {verb} in [[{result.summary[:-3]}]]"
    counts = {"pages written": len(result.pages), "for review": len(result.review)}
    return entry + "".join(f"; {name}: {count}" for name, count in counts.items() if count)


def commit_message(result: SourceOutcome, model: str) -> str:
    """Return the message of a document's commit."""
    verb = "Summarise" if result.synthesis else "Revisit"
    head = clipped(f"{'Ingest' if result.status == 'added' else verb} {result.title}", _MAX_SUBJECT)
    lines = [f"Source: {result.path}"]
    if result.synthesis == "model":
        lines.append(f"Summary: {result.summary}, written by {model}")
    elif result.synthesis:
        lines.append(f"Summary: {result.summary}, a draft of verbatim passages")
    lines += [f"Written: {path}" for path in result.pages]
    lines += [f"For review: {path}" for path in result.review]
    return "\n".join([head, "", *lines, *result.notes])
