"""How one thing on this machine stands to the wiki, and what to tell the user about it."""

import difflib
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loregate.agents.companion.files import uncommitted
from loregate.agents.steps import Diagnosis, how_to_run
from loregate.rules.conflicts import CONFLICT
from vault.files import write_atomic
from vault.machine import data_dir
from vault.reconcile import BEHIND, CONFLICTS, DIVERGED, EDITED, IN_STEP
from vault.secrets import mask
from vault.snapshot import blob_id
from vault.text import text_of
from vault.wiki import Wiki

# Two states beside those of `vault.reconcile`.
BLOCKED = "blocked"  # by a problem that only the user can mend
ORPHAN = "orphan"  # gone from the wiki, and still here

_DIFF_LINES = 40
_DIFF_BYTES = 200_000


class Status(NamedTuple):
    """The state of one extension, registration, block of text or setting."""

    name: str  # as `lore capture` takes it
    state: str
    place: str
    cause: str = ""
    hint: str = ""  # in place of the usual remedy for its state
    sides: tuple[bytes, bytes] | None = None  # the wiki's and this machine's, where they differ

    @property
    def message(self) -> str:
        """Where it is, and what is wrong with it."""
        label = f"{CONFLICT}: " if self.state in CONFLICTS else ""
        return f"{self.place}: {label}{self.cause}"

    @property
    def remedy(self) -> str:
        """What the user can do about it."""
        name = shlex.quote(self.name)
        keep = f"`lore capture {name}`"
        force = f"`lore capture --force {name}`"
        drop = f"`lore capture --discard {name}`"
        remedies = {
            EDITED: f"{keep} puts the edit in the wiki, and {drop} drops it.",
            DIVERGED: f"{force} replaces the wiki's with it, and {drop} takes the wiki's.",
            ORPHAN: f"{keep} puts it back, and {drop} removes it.",
        }
        return self.hint or remedies.get(self.state, "")

    @property
    def note(self) -> str:
        """The message and the remedy as one text."""
        return f"{self.message} {self.remedy}"


def notes_of(statuses: Iterable[Status]) -> list[str]:
    """Return a line for each thing that waits for the user, with any credential masked."""
    return [mask(status.note) for status in statuses if status.state in (*CONFLICTS, BLOCKED)]


def diagnoses_of(wiki: Wiki, statuses: list[Status], ok: str) -> Iterator[Diagnosis]:
    """Yield a diagnosis for each thing that is not in step, or the message `ok` if all are."""
    for status in statuses:
        if status.state == BEHIND:
            message = f"{status.place} is behind the wiki."
            yield Diagnosis("error", message, how_to_run(wiki, "install"))
        elif status.state != IN_STEP:
            remedy = "\n".join([*_diff(status), status.remedy])
            severity = "warning" if status.state == ORPHAN else "error"
            yield Diagnosis(severity, mask(status.message), mask(remedy))
    if all(status.state == IN_STEP for status in statuses):
        yield Diagnosis("ok", ok)


def diagnose_uncommitted(wiki: Wiki, folder: str) -> Iterator[Diagnosis]:
    """Yield a warning for each change in a folder that is not committed."""
    for path in uncommitted(wiki, folder):
        message = f"{path} has a change that is not committed, and so not in use."
        yield Diagnosis("warning", message, how_to_run(wiki, "sync"))


def back_up(file: Path) -> Path:
    """Copy a file that is about to be overwritten. The copy outlives the wiki and the install."""
    data = file.read_bytes()
    copy = data_dir() / "discarded" / blob_id(data)[:12] / file.name
    write_atomic(copy, data, mode=0o700 if is_executable(file) else 0o600)
    return copy


def is_executable(file: Path) -> bool:
    """Return whether a file's owner may run it."""
    return bool(file.stat().st_mode & 0o100)


def _diff(status: Status) -> list[str]:
    """Return the first lines of a diff of the two sides, unless one is large or is no text."""
    if not status.sides or any(len(side) > _DIFF_BYTES or b"\0" in side for side in status.sides):
        return []
    in_wiki, here = (mask(text_of(side)).splitlines() for side in status.sides)
    lines = difflib.unified_diff(in_wiki, here, "the wiki", "this machine", lineterm="", n=1)
    return list(lines)[:_DIFF_LINES]
