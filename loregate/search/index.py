"""Open an index that is up to date. It is only a cache, so a damaged one is made again."""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from loregate.search import language, manifest, tables
from vault import layout
from vault.cache import code_stamp
from vault.files import read_optional
from vault.locks import Busy
from vault.machine import cache_dir, device
from vault.wiki import Wiki

Answer = TypeVar("Answer")
Progress = Callable[[int, int], None]

PAGES, SOURCES = "pages", "sources"
# Damage inside a row is not SQLite's to notice: it shows as a value of the wrong shape.
_DAMAGE = (sqlite3.DatabaseError, LookupError, TypeError, ValueError, AttributeError)
_LONG_WAIT_SECONDS = 60.0
_SHORT_WAIT_SECONDS = 0.05
# A hook leaves a wiki with more files than this to be scanned in the background.
_MOST_SCANNED_IN_A_HOOK = 3_000
_SWEEP_SECONDS = 300


class View(NamedTuple):
    """An open index. Documents of `outdated` files must not be shown."""

    db: sqlite3.Connection
    outdated: manifest.Outdated | tuple[()] = ()
    behind: bool = False

    @property
    def rebuild_due(self) -> bool:
        """Whether the caller should have the index brought up to date in the background."""
        return self.behind or (not isinstance(self.outdated, tuple) and self.outdated.any_found)


class Index:
    """The index of a wiki's pages, or of its sources."""

    def __init__(self, wiki: Wiki, corpus: str = PAGES, progress: Progress | None = None) -> None:
        self.wiki, self.corpus, self.progress = wiki, corpus, progress
        self.file = index_file(wiki, corpus)
        self.identity = _identity(wiki, corpus)

    def ask(self, question: Callable[[View], Answer], *, wait: bool = True) -> Answer:
        """Answer from the index. Unless `wait`, do only a little work to bring it up to date."""
        try:
            return self._ask(question, wait)
        except _DAMAGE as error:
            if not tables.is_busy(error):
                self.discard()
            elif wait:
                raise Busy("The search index is in use.", "Try again in a moment.") from error
        return self._ask(question, wait) if wait else _answer(question, empty_view())

    def _ask(self, question: Callable[[View], Answer], wait: bool) -> Answer:
        db = self.open(wait)
        if db:
            with closing(db):
                if view := self._if_current(db) if wait else self._if_good_enough(db):
                    return question(view)
        from loregate.search import update  # it loads the page parser, which is slow

        view = update.update_fully(self) if wait else update.update_if_quick(self)
        return _answer(question, view)

    def _if_current(self, db: sqlite3.Connection) -> View | None:
        return View(db) if manifest.is_current(db, self.wiki.root) else None

    def _if_good_enough(self, db: sqlite3.Connection) -> View | None:
        """The index as it stands, unless it is known to be behind and a scan would be quick."""
        entries = tables.meta(db)["entries"]
        if entries <= manifest.SHORT_LENGTH:
            return self._if_current(db)
        changed = not manifest.is_current(db, self.wiki.root, manifest.SHORT)
        if changed and entries <= _MOST_SCANNED_IN_A_HOOK:
            return None
        return View(db, manifest.Outdated(db, self.wiki.root), changed or self._is_sweep_due())

    def _is_sweep_due(self) -> bool:
        """An edit in place changes no folder, so every file is looked at from time to time."""
        return abs(time.time() - self.file.stat().st_mtime) > _SWEEP_SECONDS

    def note_sweep(self) -> None:
        """Record, as the time of the index's file, that it has been compared with every file."""
        with suppress(OSError):
            os.utime(self.file)

    def open(self, wait: bool = True) -> sqlite3.Connection | None:
        """The index inside a transaction, or None if there is none from this code and settings."""
        if not self.file.exists():
            return None
        db = sqlite3.connect(self.file, timeout=_LONG_WAIT_SECONDS if wait else _SHORT_WAIT_SECONDS)
        try:
            db.execute("BEGIN")
            if tables.meta(db)["identity"] == self.identity:
                return db
        except BaseException:
            db.close()
            raise
        db.close()
        return None

    def discard(self) -> None:
        """Delete the index, so that the next question builds it again."""
        with suppress(OSError):
            self.file.unlink()

    def wants(self, path: str) -> bool:
        """Whether a file, or a folder ending in a slash, can matter to this index."""
        if self.corpus == SOURCES:
            return layout.is_source(path)
        return layout.is_page(path + "page.md" if path[-1] == "/" else path)


def empty_view() -> View:
    """Return an empty index, in place of one that cannot be had without waiting."""
    db = sqlite3.connect(":memory:")
    tables.create(db)
    tables.count(db)
    return View(db, behind=True)


def _answer(question: Callable[[View], Answer], view: View) -> Answer:
    with closing(view.db):
        return question(view)


def index_file(wiki: Wiki, name: str) -> Path:
    """Return where an index lies: with the wiki's state, or in the cache if that is read-only."""
    folder = wiki.state / "index"
    if not os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK):
        folder = cache_dir() / "indexes" / f"{zlib.crc32(bytes(wiki.root)):08x}"
    return folder / f"{name}.db"


def _identity(wiki: Wiki, corpus: str) -> str:
    """Everything but the files themselves that decides what an index holds."""
    settings = wiki.settings
    code = ["loregate/search", "loregate/sources"] if corpus == SOURCES else ["loregate/search"]
    versions = code_stamp(*code), language.VERSION
    ignored = read_optional(wiki.root / layout.IGNORE_FILE)
    folders = os.walk(wiki.root / "types")
    files = sorted(Path(folder, name) for folder, _, names in folders for name in names)
    types = [(file.name, read_optional(file)) for file in files if file.suffix == ".json"]
    return ascii(
        (versions, device(), settings["wiki"]["language"], settings["pages"], ignored, types)
    )
