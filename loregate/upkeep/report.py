"""What the commands that move, merge and remove files share, and their report."""

import re
from typing import NamedTuple

from loregate.gate.change import Change, Outcome
from loregate.gate.check import Finding
from loregate.gate.journal import keep_uncommitted
from vault import layout
from vault.errors import LoreError
from vault.layout import LOG_FILE
from vault.links.resolver import Resolver
from vault.pages.escape import as_code
from vault.snapshot import Snapshot
from vault.wiki import Wiki

_RECENT_LOG = 4000


class UpkeepReport(NamedTuple):
    """What a move, a merge or a removal did."""

    steps: list[str]  # the plan, one sentence for each file
    left: list[str]  # what is affected but was not changed, for a person to look at
    written: list[str]
    removed: list[str]
    findings: list[Finding]

    @classmethod
    def of(cls, steps: list[str], left: list[str], outcome: Outcome) -> "UpkeepReport":
        """Return the report of an applied change."""
        return cls(steps, left, outcome.written, outcome.removed, outcome.findings)


def done_already(change: Change, kind: str, name: str) -> UpkeepReport | None:
    """Return a report if the log shows that an earlier run did this, or else None."""
    recent = change.text(LOG_FILE)[-_RECENT_LOG:]
    found = re.findall(rf" {kind}: (`+)(.+?)\1(.*)", recent)
    entries = {logged.strip(): rest for _, logged, rest in found}
    path = name if name in entries else Resolver(entries).find(name)
    if path is None or change.read(path) is not None or (change.wiki.root / path).is_dir():
        return None
    return UpkeepReport(
        [], [f"Done already: {kind} {as_code(path)}{entries[path].rstrip()}"], [], [], []
    )


def keep_copies(wiki: Wiki, paths: list[str]) -> list[str]:
    """Copy the files that git lacks, and return a note on where each copy is."""
    kept = keep_uncommitted(wiki, paths)
    return [f"{path} was not committed; a copy is at {copy}." for path, copy in kept.items()]


def on_lines(verb: str, path: str, lines: list[int]) -> str:
    """Return a phrase such as "update links in a.md, lines 3, 7"."""
    numbers = sorted(set(lines))
    noun = "lines" if len(numbers) > 1 else "line"
    return f"{verb} {path}, {noun} {', '.join(map(str, numbers))}"


def files_in(snapshot: Snapshot, folder: str) -> list[str]:
    """Return the files in a folder and below it."""
    return sorted(path for path in snapshot.files if path.startswith(f"{folder}/"))


def refuse_own_file(path: str) -> None:
    """Raise for a file that the wiki finds by its place, and so cannot do without."""
    is_fixed = path in (layout.SETTINGS_FILE, layout.LOG_FILE, "index.md", "hot.md")
    if is_fixed or path.startswith("."):
        raise LoreError(f"{path} is one of the wiki's own files.", "Leave it where it is.")
