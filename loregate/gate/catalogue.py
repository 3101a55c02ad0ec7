"""The catalogue in index.md and the project table in hot.md. Pages alone decide their text."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from urllib.parse import quote

from vault.layout import is_log
from vault.pages.cards import Card, cards, shown
from vault.pages.escape import as_text, link_label
from vault.pages.page import OBSIDIAN
from vault.regions import fill_region, generated_lines
from vault.secrets import mask
from vault.snapshot import Snapshot
from vault.text import fold

MAX_LISTED = 1000
MAX_PROJECT_ROWS = 12

Cards = Mapping[str, Card]


def generated_files(snapshot: Snapshot, earlier: Sequence[Snapshot] = ()) -> dict[str, bytes]:
    """Return index.md and hot.md as they should be, if they differ. An absent one stays absent.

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
    """Return a file with its region emptied, for a three-way merge. Any other stays as it is.

    `snapshots` are those that it may have been generated from.
    """
    if path.lower() not in _REGIONS:
        return data
    name, _ = _REGIONS[path.lower()]
    return fill_region(data, name, None, partial(_known_lines, path, snapshots))


def generated_paths(snapshot: Snapshot) -> list[str]:
    """Return the paths of index.md and hot.md as this wiki spells them, if we may write them."""
    paths = []
    for name in _REGIONS:
        bare = name.removesuffix(".md")
        spellings = (name, f"{bare.title()}.md", f"{bare.upper()}.md")
        path = next((each for each in spellings if each in snapshot.files), None)
        if path and path not in snapshot.symlinks and path not in snapshot.ignored:
            paths.append(path)
    return paths


def page_link(path: str, title: str, bar: str = "|") -> str:
    """Return a link to a page by its whole path.

    A shorter form would depend on files that only this machine has.
    """
    if re.search(r"[\[\]|#^`<>\\]|%%", path) or shown(path) != path:
        return _markdown_link(path, title)
    label = link_label(title)
    return f"[[{path[:-3]}{bar}{label}]]" if label else f"[[{path[:-3]}]]"


def _markdown_link(path: str, title: str) -> str:
    """Return a link to a page that means the same in every dialect."""
    return f"[{as_text(title)}]({quote(path, errors='replace')})"


def _lines(path: str, snapshot: Snapshot) -> list[str]:
    """Return the lines of a file's region, made from the pages that every machine sees."""
    _, render = _REGIONS[path.lower()]
    shared = {page: card for page, card in cards(snapshot).items() if not card.scope}
    # Masked as a whole too: a title and the words after it can look like a secret together.
    return mask("\n".join(render(shared, snapshot.dialect))).strip("\n").splitlines()


def _known_lines(path: str, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    """Yield every line that we wrote, or would have written, in any of the snapshots."""
    for snapshot in snapshots:
        yield from generated_lines(snapshot.read(path) or b"")
        yield from _lines(path, snapshot)


def _catalogue(pages: Cards, dialect: str) -> Iterator[str]:
    """Yield index.md's list of pages, under a heading for each type."""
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
            yield from (_catalogue_line(path, pages[path], dialect) for path in ordered)
        if here and len(here) < len(paths):
            yield f"\n*…and {len(paths) - len(here):,} older; `lore search` finds them.*"


def _catalogue_line(path: str, card: Card, dialect: str) -> str:
    link = page_link if dialect == OBSIDIAN else _markdown_link
    state = f" ({card.status.lower()})" if card.is_retired else ""
    about = f" — {as_text(card.description)}" if card.description else ""
    return f"- {link(path, card.name(path))}{state}{about}"


def _project_table(pages: Cards, _dialect: str) -> Iterator[str]:
    """Yield hot.md's table of current projects, the latest first."""
    latest: dict[str, str] = {}
    for path in pages:
        if not path.startswith("projects/"):
            continue
        folder = "/".join(path.split("/")[:2])
        if (index := pages.get(f"{folder}/index.md")) and not index.is_retired:
            latest[folder] = max(latest.get(folder, ""), pages[path].updated)
    folders = sorted(latest, key=latest.__getitem__, reverse=True)
    if folders:
        yield "| Project | Status | Last change | Resume from |\n|---|---|---|---|"
    yield from (
        _project_row(pages, folder, latest[folder]) for folder in folders[:MAX_PROJECT_ROWS]
    )
    if len(folders) > MAX_PROJECT_ROWS:
        yield f"\n*…and {len(folders) - MAX_PROJECT_ROWS:,} older, in projects/.*"


def _project_row(pages: Cards, folder: str, latest: str) -> str:
    index = pages[f"{folder}/index.md"]
    title = (index.title or shown(folder.partition("/")[2]))[:60]
    parts = [name for name in ("hot", "session-state") if f"{folder}/{name}.md" in pages]
    resume = ", ".join(page_link(f"{folder}/{name}.md", name, "\\|") for name in parts)
    link = page_link(f"{folder}/index.md", title, "\\|")
    return f"| {link} | {as_text(index.status[:20])} | {latest} | {resume} |"


# For each file, the name of its region and what writes the lines in it.
_REGIONS: dict[str, tuple[str, Callable[[Cards, str], Iterator[str]]]] = {
    "index.md": ("CATALOGUE", _catalogue),
    "hot.md": ("PROJECTS", _project_table),
}
