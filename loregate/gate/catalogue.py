"""The catalogue in index.md and the project table in hot.md. Pages alone decide their text."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from loregate.gate.check import errors
from loregate.gate.engine import gate
from vault.files import is_read_only
from vault.layout import is_log
from vault.pages.cards import Card, cards, shown
from vault.pages.escape import as_text, link_label
from vault.regions import fill_region, generated_lines
from vault.secrets import mask
from vault.snapshot import Snapshot, committed
from vault.text import fold, one_line

if TYPE_CHECKING:
    from loregate.gate.change import Change


MAX_LISTED = 1000
MAX_PROJECT_ROWS = 12

Cards = Mapping[str, Card]


def generated_files(snapshot: Snapshot, earlier: Sequence[Snapshot] = ()) -> dict[str, bytes]:
    """index.md and hot.md as they should be, if they differ. One that is absent stays absent.

    `earlier` snapshots help to tell our old lines from those that a person typed among them.
    """
    fresh = {}
    for path, data in snapshot.read_many(generated_paths(snapshot)):
        name, _ = _REGIONS[path.lower()]
        known = partial(_known_lines, path, [snapshot, *earlier])
        if (filled := fill_region(data, name, _lines(path, snapshot), known)) != data:
            fresh[path] = filled
    return fresh


def blank_regions(path: str, data: bytes, snapshots: Sequence[Snapshot]) -> bytes:
    """A file with its region emptied, for a three-way merge. Any other file comes back as it is.

    `snapshots` are those that it may have been generated from.
    """
    if path.lower() not in _REGIONS:
        return data
    name, _ = _REGIONS[path.lower()]
    return fill_region(data, name, None, partial(_known_lines, path, snapshots))


def generated_paths(snapshot: Snapshot) -> list[str]:
    spellings = [(name, f"{name[:-3].title()}.md", f"{name[:-3].upper()}.md") for name in _REGIONS]
    found = (next(filter(snapshot.files.__contains__, each), "") for each in spellings)
    usable = (path for path in found if path and path not in snapshot.symlinks)
    return [path for path in usable if path not in snapshot.ignored]


def page_link(path: str, title: str, bar: str = "|") -> str:
    """By whole path: a shorter form would depend on files that only this machine has."""
    if re.search(r"[\[\]|#^`<>\\]|%%", path) or shown(path) != path:
        return f"[{as_text(title)}]({quote(path, errors='replace')})"
    label = link_label(title)
    return f"[[{path[:-3]}{bar}{label}]]" if label else f"[[{path[:-3]}]]"


def _lines(path: str, snapshot: Snapshot) -> list[str]:
    _, render = _REGIONS[path.lower()]
    shared = {page: card for page, card in cards(snapshot).items() if not card.scope}
    # Masked as a whole too: a title and the words after it can look like a secret together.
    return mask("\n".join(render(shared))).strip("\n").splitlines()


def _known_lines(path: str, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    for snapshot in snapshots:
        yield from generated_lines(snapshot.read(path) or b"")
        yield from _lines(path, snapshot)


def _catalogue(pages: Cards) -> Iterator[str]:
    by_type: dict[str, list[str]] = {}
    for path in sorted(pages, key=lambda path: pages[path].updated, reverse=True):
        if not is_log(path):
            by_type.setdefault(pages[path].type or "untyped", []).append(path)
    # Types take turns, newest first, so that a large one cannot crowd out a small one.
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*by_type.values()))
    listed = set(itertools.islice(filter(None, in_turn), MAX_LISTED))
    for kind, paths in sorted(by_type.items()):
        if here := listed.intersection(paths):
            yield f"\n## {as_text(kind)}\n"
            ordered = sorted(here, key=lambda path: (fold(pages[path].name(path)), path))
            yield from (_entry(path, pages[path]) for path in ordered)
        if here and len(here) < len(paths):
            yield f"\n*…and {len(paths) - len(here):,} older; `lore search` finds them.*"


def _entry(path: str, card: Card) -> str:
    state = f" ({card.status.lower()})" if card.is_retired else ""
    about = f" — {as_text(card.description)}" if card.description else ""
    return f"- {page_link(path, card.name(path))}{state}{about}"


def _project_table(pages: Cards) -> Iterator[str]:
    latest: dict[str, str] = {}
    for path in (path for path in pages if path.startswith("projects/")):
        folder = "/".join(path.split("/")[:2])
        if (index := pages.get(f"{folder}/index.md")) and not index.is_retired:
            latest[folder] = max(latest.get(folder, ""), pages[path].updated)
    folders = sorted(latest, key=latest.__getitem__, reverse=True)
    if folders:
        yield "| Project | Status | Last change | Resume from |\n|---|---|---|---|"
    yield from (_row(pages, folder, latest[folder]) for folder in folders[:MAX_PROJECT_ROWS])
    if len(folders) > MAX_PROJECT_ROWS:
        yield f"\n*…and {len(folders) - MAX_PROJECT_ROWS:,} older, in projects/.*"


def _row(pages: Cards, folder: str, latest: str) -> str:
    index = pages[f"{folder}/index.md"]
    title = (index.title or shown(folder.partition("/")[2]))[:60]
    parts = [name for name in ("hot", "session-state") if f"{folder}/{name}.md" in pages]
    resume = ", ".join(page_link(f"{folder}/{name}.md", name, "\\|") for name in parts)
    link = page_link(f"{folder}/index.md", title, "\\|")
    return f"| {link} | {as_text(index.status[:20])} | {latest} | {resume} |"


_REGIONS: dict[str, tuple[str, Callable[[Cards], Iterator[str]]]] = {
    "index.md": ("CATALOGUE", _catalogue),
    "hot.md": ("PROJECTS", _project_table),
}


MAX_LOG_ENTRY = 300


def log_entry(entry: str, words: str = "") -> str:
    """A line of log.md: `entry` is our own Markdown, and `words` are a user's, which stay text."""
    # Masking comes first, since a backslash in a secret would disguise it.
    entry, words = one_line(mask(entry)), one_line(mask(words))
    if len(entry) > MAX_LOG_ENTRY:
        # The cut may fall in a code span, and set free what it holds.
        return as_text(entry[:MAX_LOG_ENTRY])
    # A comment left open would hide every later line.
    entry = entry.replace("<!--", "&lt;!--").replace("%%", "%")
    room = max(0, MAX_LOG_ENTRY - len(entry) - 1)
    return f"{entry} {as_text(words[:room])}".strip()


def regenerate(change: "Change") -> None:
    """Add index.md and hot.md to a change that has passed the gate, where that is safe."""
    after = change.after
    if not (paths := generated_paths(after)):
        return
    head = committed(change.wiki)
    held = _held_back(change, head, after)
    # A held-back page counts as it was last committed, which is what other machines see.
    pages = held.difference(paths)
    shareable = after.changed(dict.fromkeys(pages) | dict(head.read_many(pages)))
    for path, data in generated_files(shareable, [change.before, head]).items():
        # Rewriting a file that is itself held back would draw it into this change's commit.
        stays_held = path in held and _still_fails(head, after, path, data)
        if not (stays_held or is_read_only(change.wiki.root / path)):
            change.write(path, data)


def _held_back(change: "Change", head: Snapshot, after: Snapshot) -> set[str]:
    """Uncommitted pages and root files that the gate would refuse."""
    edited = [path for path in change.before.differences(head) if after.has_links(path)]
    if not edited:
        return set()
    failing = {finding.path for finding in errors(gate(head, after))}
    return failing.intersection(edited)


def _still_fails(head: Snapshot, after: Snapshot, path: str, data: bytes) -> bool:
    return any(each.path == path for each in errors(gate(head, after.changed({path: data}))))
