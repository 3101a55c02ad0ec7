"""Write an OKF bundle, whole or not at all: the files that may leave, and their listings."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from loregate.gate.check import Scope
from loregate.gate.engine import all_checks
from loregate.scaffold.export.concept import Linker, address, page_concept, source_concept
from loregate.scaffold.export.stand_ins import is_reserved, sealed
from vault import layout
from vault.dates import today
from vault.errors import LoreError
from vault.files import is_vacant, write_atomic
from vault.layout import TEXT_SUFFIX, is_markdown, is_source, stem
from vault.links.editing import targets
from vault.pages.cards import cards
from vault.pages.escape import as_text, unused_path
from vault.pages.parser import parse_page
from vault.pages.writer import mend_quoting
from vault.regions import fill_region
from vault.snapshot import Snapshot, working_tree
from vault.text import fold
from vault.visibility import is_shared
from vault.wiki import Wiki

_FOR_READERS = ("hot", "index", "overview", "readme", "schema")

_OKF_VERSION = "0.2"


class ExportReport(NamedTuple):
    """What an export wrote, and what it left behind."""

    pages: list[str]
    files: list[str]  # sources, attachments and the root's own files
    renamed: dict[str, str]
    private: list[str]
    faulty: dict[str, str]


class _Selection(NamedTuple):
    """The files that may leave the wiki, and those that stay behind."""

    now: Snapshot  # the working tree, with quotes added to front matter that lacks them
    pages: list[str]  # with the root's own files
    others: list[str]  # the sources and attachments that those link to, and the wiki's types
    private: list[str]
    faulty: dict[str, str]  # and why

    def linker(self) -> Linker:
        """Return what rewrites links for a bundle of these files."""
        return Linker(self.now, {*self.pages, *self.others})


def export_okf(wiki: Wiki, folder: Path, *, dry_run: bool = False) -> ExportReport:
    """Write the wiki as a bundle in `folder`, which must be new or empty."""
    _require_empty_outside(wiki, folder)
    with wiki.lock():
        chosen = _select(working_tree(wiki))
        concepts, chosen = _concepts(chosen)
        paths = [*chosen.pages, *chosen.others]
        renamed = {
            path: unused_path(f"{path.removesuffix('.md')}-page", ".md", chosen.now.files)
            for path in filter(is_reserved, paths)
        }
        if not dry_run:
            _write(folder, _files(chosen, concepts, renamed))
    pages = list(filter(chosen.now.is_page, chosen.pages))
    return ExportReport(
        pages, sorted(set(paths) - set(pages)), renamed, chosen.private, chosen.faulty
    )


def _require_empty_outside(wiki: Wiki, folder: Path) -> None:
    if folder.is_relative_to(wiki.root):
        hint = "Name a folder outside it: every page would be there twice."
        raise LoreError(f"{folder} is inside the wiki.", hint)
    if not is_vacant(folder):
        hint = "Name a new or empty folder. An export never overwrites anything."
        raise LoreError(f"{folder} already exists, and is not an empty folder.", hint)


def _select(now: Snapshot) -> _Selection:
    """Choose the files to export: none that is private, ignored, unreadable or holds a secret."""
    candidates = [*now.page_paths, *(path for path in now.files if _is_for_readers(now, path))]
    now = now.changed(_with_quoting_mended(now, candidates))
    private = [path for path in now.pages(candidates) if _is_private(now, path)]
    shared = sorted(set(candidates).difference(private))
    faulty = {
        path: f"line {page.problems[0].line}: {page.problems[0].message}"
        for path, page in now.pages(shared).items()
        if page.problems
    }
    faulty |= _with_secrets(now, shared)
    pages = [path for path in shared if path not in faulty]
    others = {*_linked(now, pages), *filter(layout.is_type_schema, now.files)}
    others = {path for path in others if path not in now.symlinks and not _is_ignored(now, path)}
    faulty |= _with_secrets(now, others)
    # A document holds whatever its text holds.
    clean = (path for path in others if faulty.keys().isdisjoint((path, path + TEXT_SUFFIX)))
    return _Selection(now, pages, sorted(clean), private, faulty)


def _is_for_readers(now: Snapshot, path: str) -> bool:
    """Return whether a path is one of the root's own files that a person would read."""
    is_own = layout.is_root_file(path) and layout.stem(path).lower() in _FOR_READERS
    return is_own and path not in now.symlinks and path not in now.ignored


def _with_quoting_mended(now: Snapshot, paths: list[str]) -> dict[str, bytes]:
    """Return the pages whose front matter can be read once quotes are added, mended."""
    unreadable = now.read_many(path for path, page in now.pages(paths).items() if page.problems)
    mended = ((path, mend_quoting(data)) for path, data in unreadable)
    return {path: data for path, data in mended if data and not parse_page(data).problems}


def _is_private(now: Snapshot, path: str) -> bool:
    fields = now.fields(path)
    return not is_shared(fields) or str(fields.get("sensitivity")).lower() == "private"


def _with_secrets(now: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    """Return the files that hold a secret, each with where."""
    findings = all_checks()["secrets"].run(Scope(now, now, paths))
    found = (each for each in findings if each.rule == "secret")
    return {each.path: f"line {each.line}: {each.message}" for each in found}


def _linked(now: Snapshot, pages: list[str]) -> set[str]:
    """Return the attachments that the pages link to, and both files of each source that they do."""
    found = {each for path in pages for each in targets(now.resolver, now.page(path), path) if each}
    sources = set(filter(layout.is_source, found))
    sources |= {path.removesuffix(TEXT_SUFFIX) for path in sources}
    sources |= {path + TEXT_SUFFIX for path in sources}
    return {path for path in found if not layout.is_markdown(path)} | (sources & now.files.keys())


def _is_ignored(now: Snapshot, path: str) -> bool:
    """Return whether .loreignore names a file, or the original whose text it is."""
    is_text = layout.is_source(path) and path.removesuffix(TEXT_SUFFIX) in now.ignored
    return is_text or path in now.ignored


def _concepts(chosen: _Selection) -> tuple[dict[str, bytes], _Selection]:
    """Return each page as a concept, and the selection that is left.

    A page whose front matter cannot be edited safely stays behind, and its links go.
    """
    linker = chosen.linker()
    concepts = {}
    failed = {}
    for path in chosen.pages:
        if _is_index(path):
            continue
        try:
            concepts[path] = page_concept(linker, path)
        except LoreError as error:
            failed[path] = f"{error.message.removeprefix(f'{path}: ')} {error.hint}"
    if not failed:
        return concepts, chosen
    pages = [path for path in chosen.pages if path not in failed]
    return _concepts(chosen._replace(pages=pages, faulty=chosen.faulty | failed))


def _files(
    chosen: _Selection, concepts: dict[str, bytes], renamed: dict[str, str]
) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the bytes of each file of the bundle."""
    linker = chosen.linker()
    places = {path: renamed.get(path, path) for path in (*chosen.pages, *chosen.others)}
    own_index = next(filter(_is_index, chosen.pages), None)
    yield "index.md", _root_index(linker, own_index, places)
    yield from ((path, _stand_in(linker, path, places)) for path in renamed)
    yield from ((places[path], data) for path, data in concepts.items())
    for path, data in chosen.now.read_many(chosen.others):
        if is_source(path) and is_markdown(path):
            yield places[path], source_concept(data, path, _exported_original(linker, path))
        else:
            yield places[path], data


def _exported_original(linker: Linker, text: str) -> bytes | None:
    """Return a text's original as it is exported, if that is Markdown.

    It gains front matter too, so its text must record the new bytes.
    """
    path = text.removesuffix(TEXT_SUFFIX)
    if not (is_markdown(path) and path in linker.exported):
        return None
    return source_concept(linker.now.read(path) or b"", path)


def _is_index(path: str) -> bool:
    return fold(path) == "index.md"


def _root_index(linker: Linker, own_index: str | None, places: Mapping[str, str]) -> bytes:
    """Return the bundle's index.md: what the wiki's links to by hand, then every page.

    The second part is a generated region, so that its links count for nothing after adoption.
    """
    now = linker.now
    linked = targets(now.resolver, now.page(own_index), own_index) if own_index else ()
    chosen = [path for path in dict.fromkeys(linked) if path and path in linker.exported]
    bullets = "".join(f"{_bullet(linker, path, path)}\n" for path in chosen if path != own_index)
    name = as_text(now.settings["wiki"]["name"])
    head = f'---\nokf_version: "{_OKF_VERSION}"\n---\n\n# {name}\n\n{bullets}'
    lines = list(_by_type(linker, places, places))
    return fill_region(head.encode(), "CATALOGUE", lines[1:], list)


def _stand_in(linker: Linker, path: str, places: Mapping[str, str]) -> bytes:
    """Return the listing at the path of a page that had to be renamed."""
    entry = _bullet(linker, path, places[path])
    if path.endswith("/log.md"):
        card = cards(linker.now).get(path)
        day = card.updated if card and card.updated else today()
        lines = ["# Log", "", f"## {day}", "", entry]
    else:
        folder = path.removesuffix("index.md")
        beside = (other for other in places if other != path and other.startswith(folder))
        lines = [f"# {as_text(folder[:-1])}", "", entry, *_by_type(linker, beside, places)]
    return sealed("\n".join([*lines, "", ""]), places[path]).encode()


def _by_type(linker: Linker, paths: Iterable[str], places: Mapping[str, str]) -> Iterator[str]:
    """Yield the lines of a listing with a section for each type of page."""
    known = cards(linker.now)
    groups: dict[str, list[str]] = {}
    for path in paths:
        if path not in known:
            continue
        kind = known[path].type
        groups.setdefault(kind if kind and "[[" not in kind else "note", []).append(path)
    for kind, group in sorted(groups.items()):
        yield from ("", f"## {as_text(kind)}", "")
        group.sort(key=lambda path: (fold(known[path].name(path)), path))
        yield from (_bullet(linker, path, places[path]) for path in group)


def _bullet(linker: Linker, path: str, place: str) -> str:
    """Return a listing's line for the file `path`, which is at `place` in the bundle."""
    card = cards(linker.now).get(path)
    about = f" - {as_text(card.description)}" if card and card.description else ""
    name = card.name(path) if card else stem(path)
    return f"* [{as_text(name)}]({address(place)}){about}"


def _write(folder: Path, files: Iterator[tuple[str, bytes]]) -> None:
    """Write the files beside their place, then move them in.

    An empty folder that exists is filled, not replaced: a shell may stand in it.
    """
    exists = folder.exists()
    work = (folder if exists else folder.parent) / f".lore-export-{os.urandom(4).hex()}.tmp"
    try:
        for path, data in files:
            write_atomic(work / path, data, durable=False)
        if exists:
            for entry in list(work.iterdir()):
                entry.rename(folder / entry.name)
        else:
            work.rename(folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)
