"""What upkeep commands share: the file that a person means, and the report of what was done."""

import re
from typing import NamedTuple

from loregate.gate.change import Change, Outcome
from loregate.gate.check import Finding
from vault import layout
from vault.errors import LoreError, did_you_mean
from vault.layout import LOG_FILE, text_path
from vault.links.resolver import Resolver
from vault.pages.escape import as_code
from vault.snapshot import Snapshot

_RECENT_LOG = 4000


class Report(NamedTuple):
    steps: list[str]  # the plan, one sentence for each file
    left: list[str]  # what is affected but was not changed, for a person to look at
    written: list[str]
    removed: list[str]
    findings: list[Finding]

    @classmethod
    def of(cls, steps: list[str], left: list[str], outcome: Outcome) -> "Report":
        return cls(steps, left, outcome.written, outcome.removed, outcome.findings)


def done_already(change: Change, kind: str, name: str) -> Report | None:
    """For a rerun. Opening the change has finished an interrupted one, and the log shows it."""
    recent = change.text(LOG_FILE)[-_RECENT_LOG:]
    found = re.findall(rf" {kind}: (`+)(.+?)\1(.*)", recent)
    entries = {logged.strip(): rest for _, logged, rest in found}
    path = name if name in entries else Resolver(entries).find(name)
    if path is None or change.read(path) is not None or (change.wiki.root / path).is_dir():
        return None
    return Report([], [f"Done already: {kind} {as_code(path)}{entries[path].rstrip()}"], [], [], [])


def on_lines(verb: str, path: str, lines: list[int]) -> str:
    numbers = sorted(set(lines))
    return f"{verb} {path}, line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


class NotFound(LoreError):
    """No file has that name."""


def find_file(snapshot: Snapshot, name: str) -> str:
    """By its path, or as a link would name it, provided that only one file fits."""
    if exact := next(filter(snapshot.files.__contains__, (name, f"{name}.md")), None):
        return exact
    namesakes = set(snapshot.resolver.namesakes(name))
    if texts := namesakes & {text_path(path) for path in namesakes if layout.is_source(path)}:
        namesakes -= texts  # a source and its text are one thing
        if len(namesakes) == 1:
            return namesakes.pop()
    if "/" not in name and len(namesakes) > 1:
        raise LoreError(f"`{name}` fits {', '.join(sorted(namesakes))}.", "Give the whole path.")
    if name and (found := snapshot.resolver.find(name)):
        return found
    near = did_you_mean(layout.stem(name), map(layout.stem, snapshot.page_paths))
    raise NotFound(f"{name} is not in the wiki.", f"{near}`lore search` finds pages.")


def find_page(snapshot: Snapshot, name: str) -> str:
    path = find_file(snapshot, name)
    if not snapshot.is_page(path):
        raise LoreError(f"{path} is not a page.", "Name a Markdown page, such as pages/kiln.md.")
    return path


def files_in(snapshot: Snapshot, folder: str) -> list[str]:
    return sorted(path for path in snapshot.files if path.startswith(f"{folder}/"))


def refuse_own_file(path: str) -> None:
    """The wiki finds these by their place."""
    is_fixed = path in (layout.SETTINGS_FILE, layout.LOG_FILE, "index.md", "hot.md")
    if is_fixed or path.startswith("."):
        raise LoreError(f"{path} is one of the wiki's own files.", "Leave it where it is.")
