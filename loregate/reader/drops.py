"""Documents that were dropped on the reader. One thread ingests them, in order."""

import os
import queue
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from loregate.gate.change import confined
from loregate.sources.outcome import SourceOutcome
from loregate.synthesis.ingest.batch import ingest
from loregate.synthesis.ingest.report import IngestStep
from vault.display import count
from vault.errors import LoreError
from vault.failures import explain
from vault.layout import INBOX_FOLDER
from vault.locks import locked
from vault.pages.escape import unused_path
from vault.text import few
from vault.wiki import Wiki

# Hidden, so that a scheduled `lore ingest` does not take the same file.
DROPS_FOLDER = f"{INBOX_FOLDER}.dropped"
UNFINISHED = ".upload-"  # begins the name of a file that is still arriving
_MAX_FINISHED_SHOWN = 50


@dataclass
class Drop:
    """One uploaded document, and how far its ingest has come."""

    name: str
    upload: Path  # under its own name, in a folder of its own
    step: IngestStep | None = None
    result: SourceOutcome | None = None
    notes: list[str] = field(default_factory=list)
    was_seen: bool = False  # whether its result has been on screen

    @property
    def has_failed(self) -> bool:
        """Whether it was refused, or ingested only in part."""
        return bool(self.result and (self.result.status == "refused" or self.result.error))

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

    @property
    def unseen(self) -> list[Drop]:
        """The drops that are under way, or have failed without the user seeing it."""
        return [it for it in self.all if not it.result or (it.has_failed and not it.was_seen)]

    def add(self, drop: Drop) -> None:
        """Queue a document. Only the server's own thread calls this."""
        recent = self.all[:_MAX_FINISHED_SHOWN]
        unseen = [older for older in self.all[_MAX_FINISHED_SHOWN:] if not older.was_seen]
        self.all = [drop, *recent, *unseen]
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
            shutil.rmtree(drop.upload.parent, ignore_errors=True)
            file.unlink(missing_ok=True)
        drop.notes = report.notes
        return report.sources[0]


@contextmanager
def keeping_drops(wiki: Wiki, warn: Callable[[str], None]) -> Iterator[None]:
    """Move the drops that were never ingested to the inbox, before and after, and say so.

    While another reader is running, they may be its own, and are left to it.
    """
    lock = wiki.state / "drops.lock"

    def rescue() -> None:
        with suppress(LoreError, OSError), locked(lock, timeout=0):
            if names := _move_to_inbox(wiki):
                amount = count(len(names), "dropped file")
                warn(f"{amount} not ingested yet: {few(names, 5)}. `lore ingest` finishes that.")

    rescue()
    with ExitStack() as stack:
        stack.callback(rescue)
        with suppress(OSError):  # a wiki that cannot be written can still be read
            stack.enter_context(locked(lock, shared=True))
        yield


def _move_to_inbox(wiki: Wiki) -> list[str]:
    """Empty the folder of drops into the inbox, and return the new paths."""
    folder = confined(wiki, DROPS_FOLDER)
    moved = []
    for file in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if file.is_file() and not file.name.startswith(UNFINISHED):
            name = Path(file.name.lstrip("."))  # the inbox passes over a hidden file
            free = unused_path(name.stem, name.suffix, os.listdir(folder.parent))
            file.rename(folder.parent / free)
            moved.append(INBOX_FOLDER + free)
    shutil.rmtree(folder, ignore_errors=True)
    return moved
