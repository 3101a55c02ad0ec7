"""How one thing on this machine stands to the wiki, and what to say about it."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loregate.agents.steps import Diagnosis, how_to_run, ok_or_reinstall
from loregate.rules.conflicts import CONFLICT
from vault.files import write_atomic
from vault.machine import data_dir
from vault.secrets import mask
from vault.snapshot import blob_id
from vault.text import decode
from vault.wiki import Wiki

IN_STEP = "in step"
BEHIND = "behind"  # as we left it, so it may be brought up to date
EDITED = "edited"  # here, while the wiki's is the same as before
DIVERGED = "diverged"  # changed on both sides, or never ours
BLOCKED = "blocked"  # by a fault that only the user can mend
ORPHAN = "orphan"  # gone from the wiki, and still here
CONFLICTS = (EDITED, DIVERGED)

_DIFF_LINES = 40
_DIFF_BYTES = 200_000


class Item(NamedTuple):
    name: str  # as `lore capture` takes it
    state: str
    place: str
    cause: str = ""
    hint: str = ""
    sides: tuple[bytes, bytes] | None = None  # the wiki's and this machine's, where they differ

    @property
    def message(self) -> str:
        label = f"{CONFLICT}: " if self.state in CONFLICTS else ""
        return f"{self.place}: {label}{self.cause}"

    @property
    def remedy(self) -> str:
        name = shlex.quote(self.name)
        keep = f"`lore capture {'--force ' * (self.state == DIVERGED)}{name}`"
        drop = f"`lore capture --discard {name}`"
        remedies = {
            EDITED: f"{keep} puts the edit in the wiki, and {drop} drops it.",
            DIVERGED: f"{keep} replaces the wiki's with it, and {drop} takes the wiki's.",
            ORPHAN: f"{keep} puts it back, and {drop} removes it.",
        }
        return self.hint or remedies.get(self.state, "")


def notes_of(items: Iterable[Item]) -> list[str]:
    stuck = (item for item in items if item.state in (*CONFLICTS, BLOCKED))
    return [mask(f"{item.message} {item.remedy}") for item in stuck]


def diagnoses_of(wiki: Wiki, items: list[Item], well: str) -> Iterator[Diagnosis]:
    for item in items:
        if item.state == BEHIND:
            yield Diagnosis(
                "error", f"{item.place} is behind the wiki.", how_to_run(wiki, "install")
            )
        elif item.state != IN_STEP:
            remedy = "\n".join([*_diff(item), item.remedy])
            severity = "warning" if item.state == ORPHAN else "error"
            yield Diagnosis(severity, mask(item.message), mask(remedy))
    if all(item.state == IN_STEP for item in items):
        yield ok_or_reinstall(wiki, True, well, "")


def keep_copy(file: Path) -> Path:
    """Copy a file that is about to be overwritten. The copy outlives the wiki and the install."""
    data = file.read_bytes()
    copy = data_dir() / "discarded" / blob_id(data)[:12] / file.name
    write_atomic(copy, data, mode=0o600 | file.stat().st_mode & 0o100)
    return copy


def _diff(item: Item) -> list[str]:
    import difflib

    if not item.sides or any(len(side) > _DIFF_BYTES or b"\0" in side for side in item.sides):
        return []
    theirs, ours = (mask(decode(side).readable).splitlines() for side in item.sides)
    lines = difflib.unified_diff(theirs, ours, "the wiki", "this machine", lineterm="", n=1)
    return list(lines)[:_DIFF_LINES]
