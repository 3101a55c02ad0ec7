"""Documents that were dropped on the reader. One thread ingests them, in order."""

import queue
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from loregate.gate.change import confined
from loregate.sources.outcome import SourceOutcome
from loregate.synthesis.ingest.batch import ingest
from loregate.synthesis.ingest.report import IngestStep
from vault.errors import LoreError
from vault.failures import explain
from vault.layout import INBOX_FOLDER
from vault.locks import locked
from vault.wiki import Wiki

# Hidden, so that a scheduled `lore ingest` does not take the same file.
DROPS_FOLDER = f"{INBOX_FOLDER}.dropped"
_MAX_FINISHED_SHOWN = 50


@dataclass
class Drop:
    """One uploaded document, and how far its ingest has come."""

    name: str
    upload: Path
    step: IngestStep | None = None
    result: SourceOutcome | None = None
    notes: list[str] = field(default_factory=list)

    def note_step(self, step: IngestStep) -> None:
        """Record the step that the ingest has reached."""
        self.step = step


class Drops:
    """The queue of one wiki's uploaded documents."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.all: list[Drop] = []  # newest first
        self._waiting = queue.SimpleQueue[Drop]()
        self._worker = threading.Thread(target=self._work, daemon=True)

    def add(self, drop: Drop) -> None:
        """Queue a document. Only the server's own thread calls this."""
        recent = self.all[:_MAX_FINISHED_SHOWN]
        unfinished = [older for older in self.all[_MAX_FINISHED_SHOWN:] if not older.result]
        self.all = [drop, *recent, *unfinished]
        self._waiting.put(drop)
        if not self._worker.is_alive():
            self._worker.start()

    def _work(self) -> None:
        while drop := self._waiting.get():
            try:
                drop.result = self._ingest(drop)
            except Exception as error:
                reason = explain(error, name_file=False).with_hint
                drop.result = SourceOutcome(drop.name, "refused", reason=reason)

    def _ingest(self, drop: Drop) -> SourceOutcome:
        """Ingest one document. Its file is only a copy of the user's, so it goes in any case."""
        file = self.root / DROPS_FOLDER / drop.name
        try:
            drop.upload.replace(file)
            report = ingest(Wiki(self.root), [str(file)], progress=drop.note_step)
        finally:
            drop.upload.unlink(missing_ok=True)
            file.unlink(missing_ok=True)
        drop.notes = report.notes
        return report.sources[0]


@contextmanager
def leaving_no_drops(wiki: Wiki) -> Iterator[None]:
    """Clear the folder before and after, unless another reader is running and may be using it."""
    lock = wiki.state / "drops.lock"

    def clear() -> None:
        with suppress(LoreError, OSError), locked(lock, timeout=0):
            shutil.rmtree(confined(wiki, DROPS_FOLDER))

    clear()
    with ExitStack() as stack:
        stack.callback(clear)
        with suppress(OSError):  # a wiki that cannot be written can still be read
            stack.enter_context(locked(lock, shared=True))
        yield
