"""Bring an index up to date. One process writes at a time, and readers never see half of it."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from loregate.search import manifest, tables
from loregate.search.documents import MAX_SOURCE_BYTES, page_document, source_documents
from loregate.search.index import SOURCES, Index, View, empty_view
from loregate.search.language import Analyzer
from loregate.search.manifest import Manifest
from loregate.search.tables import Document, Facts
from loregate.search.workers import in_batches
from vault.layout import TEXT_SUFFIX
from vault.links.resolver import Resolver
from vault.locks import Busy, locked
from vault.pages.parser import MAX_PAGE_BYTES, parse_page
from vault.pages.types import PageTypes
from vault.text import well_formed
from vault.visibility import Visibility, is_page_for_this_machine

_QUICK_FILES, _QUICK_BYTES = 30, 300_000
_LONGEST_WAIT = 600
_CANNOT_WRITE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
)


def update_fully(index: Index) -> View:
    """Apply every change and open the index. If the disk takes no writes, build it in memory."""
    try:
        with locked(index.file.with_suffix(".lock"), _LONGEST_WAIT):
            return _apply(index, *_old_and_new_manifests(index, wait=True))
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
            raise
    except OSError:
        pass
    db = sqlite3.connect(":memory:")
    _fill(index, db, manifest.scan(index.wiki.root, index.wants))
    return View(db)


def update_if_quick(index: Index) -> View:
    """Apply a small change at once. Otherwise answer from the files that have not changed."""
    with suppress(Busy, OSError), locked(index.file.with_suffix(".lock"), 0):
        old, new = _old_and_new_manifests(index, wait=False)
        if _is_small(index.wiki.root, manifest.changes(old, new), new):
            return _apply(index, old, new, wait=False)
    db = index.open(wait=False)
    if db is None:
        return empty_view()
    return View(db, manifest.Outdated(db, index.wiki.root), behind=True)


def _old_and_new_manifests(index: Index, wait: bool) -> tuple[Manifest, Manifest]:
    old: Manifest = {}
    if db := index.open(wait):
        with closing(db):
            old = manifest.load(db)
    return old, manifest.scan(index.wiki.root, index.wants)


def _is_small(root: Path, changed: list[str], new: Manifest) -> bool:
    sizes = (os.path.getsize(root / path) for path in changed if path in new)
    return len(changed) <= _QUICK_FILES and sum(sizes) <= _QUICK_BYTES


def _apply(index: Index, old: Manifest, new: Manifest, wait: bool = True) -> View:
    """Write the changes between two manifests, or rebuild if most files changed."""
    changed = manifest.changes(old, new)
    if not old or len(changed) > max(len(new) // 2, _QUICK_FILES):
        _build(index, new)
    elif changed or old != new:
        db = index.open(wait)
        if db is None:
            return _apply(index, {}, new)
        with closing(db):
            _write(index, db, changed, new)
    db = index.open(wait)
    if db is None:
        raise FileNotFoundError(index.file)
    return View(db)


def _build(index: Index, new: Manifest) -> None:
    """Build beside the index, so that it answers until the new one is whole."""
    draft = index.file.with_suffix(".new")
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as db:
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            _fill(index, db, new)
        # SQLite would roll the journal of a killed update back into the new file.
        Path(f"{index.file}-journal").unlink(missing_ok=True)
        os.replace(draft, index.file)
    finally:
        draft.unlink(missing_ok=True)


def _fill(index: Index, db: sqlite3.Connection, new: Manifest) -> None:
    tables.create(db)
    tables.remember(db, identity=index.identity)
    _write(index, db, manifest.changes({}, new), new)


def _write(index: Index, db: sqlite3.Connection, changed: list[str], new: Manifest) -> None:
    if changed:
        _index_files(index, db, changed, new)
    tables.count(db)
    tables.remember(db, entries=len(new))
    manifest.save(db, new)
    db.commit()


def _index_files(index: Index, db: sqlite3.Connection, changed: list[str], files: Manifest) -> None:
    """Replace the documents of the changed files."""
    if index.corpus == SOURCES:
        # An original stops being its own text when a text appears beside it.
        changed = sorted({*changed, *(path.removesuffix(TEXT_SUFFIX) for path in changed)})
    writer = tables.Writer(db)
    writer.remove(map(well_formed, changed))
    present, done = [path for path in changed if path in files], 0
    for size, documents in in_batches(_DocumentReader(index, files), present):
        writer.add(documents, files)
        done += size
        if index.progress:
            index.progress(done, len(present))
    writer.save_counts()
    _mark_replaced(db)


class _DocumentReader:
    """Turns a batch of paths into the documents that this machine may show."""

    def __init__(self, index: Index, files: Manifest) -> None:
        self.root, self.files = index.wiki.root, files
        self.documents = self._source if index.corpus == SOURCES else self._page
        self.analyzer = Analyzer(index.wiki.settings["wiki"]["language"])
        self.dialect = index.wiki.settings["pages"]["dialect"]
        self.visibility = Visibility(index.wiki)
        self.types = PageTypes.on_disk(self.root)

    def __call__(self, paths: Sequence[str]) -> list[Document]:
        return [document for path in paths for document in self._readable(path)]

    def _readable(self, path: str) -> list[Document]:
        try:
            return self.documents(path)
        except OSError as error:
            if error.filename != str(self.root / path):
                raise
            if isinstance(error, FileNotFoundError):
                return []
            # Its scope is unknown, so it is named in a warning and shown nowhere.
            problem = f"It cannot be read ({error.strerror}), so it is not searched."
            return [Document(Facts(well_formed(path), problem=problem), "", "", "", "")]

    def _page(self, path: str) -> list[Document]:
        if not self.visibility.allows_page(path):
            return []
        data = self._read(path, MAX_PAGE_BYTES)
        page = parse_page(data, self.dialect)
        if not is_page_for_this_machine(page):
            return []
        fields = self.types.tidy(page.given)
        return [page_document(path, data, page, fields, self.analyzer, self.dialect)]

    def _source(self, path: str) -> list[Document]:
        if not self.visibility.allows_source_text(path, self.files):
            return []
        return list(source_documents(path, self._read(path, MAX_SOURCE_BYTES), self.analyzer))

    def _read(self, path: str, limit: int) -> bytes:
        """Just past the limit, so that the parser sees it, and whole UTF-16 units."""
        with open(self.root / path, "rb") as file:
            size = file.seek(0, 2)
            file.seek(0)
            return file.read(min(size, limit + 2))


def _mark_replaced(db: sqlite3.Connection) -> None:
    """Flag each document that another names in `supersedes`."""
    db.execute("UPDATE documents SET replaced = 0 WHERE replaced")
    sql = "SELECT DISTINCT path, supersedes FROM documents WHERE supersedes != ''"
    if claims := db.execute(sql).fetchall():
        resolver = Resolver(path for (path,) in db.execute("SELECT DISTINCT path FROM documents"))
        for path, targets in claims:
            old = {resolver.find(target, path) for target in targets.split("\n")} - {path, None}
            db.executemany("UPDATE documents SET replaced = 1 WHERE path = ?", zip(old))
