"""Parsed pages by blob id, in SQLite. A damaged or unwritable store is the same as an empty one."""

import contextlib
import gc
import json
import pickle
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from vault.cache import code_stamp
from vault.links.resolver import link_name
from vault.pages.page import Page
from vault.text import well_formed

_MAX_IDLE_ROWS = 20_000


class PageStore:
    def __init__(self, state: Path) -> None:
        self.file = state / "pages.sqlite"

    def get(self, blobs: list[str]) -> dict[str, Page]:
        query = "SELECT blob, page FROM pages WHERE blob IN (SELECT value FROM json_each(?))"
        with self._open() as db, _collector_paused():
            return {
                blob: pickle.loads(page) for blob, page in db.execute(query, [json.dumps(blobs)])
            }
        return {}

    def not_linking_to(self, names: Iterable[str]) -> set[str]:
        """The stored pages with no link by any of these names. See `link_name`."""
        wanted = set(map(well_formed, names))
        with self._open() as db:
            rows = db.execute("SELECT blob, names FROM pages")
            return {blob for blob, linked in rows if wanted.isdisjoint(linked.split("/"))}
        return set()

    def put(self, pages: dict[str, Page], in_use: Collection[str]) -> None:
        """Add pages. Rows that are not `in_use` go once there are many of them."""
        with self._open() as db, db:
            rows = ((blob, _link_names(page), pickle.dumps(page)) for blob, page in pages.items())
            db.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", rows)
            (total,) = db.execute("SELECT count(*) FROM pages").fetchone()
            if total > len(in_use) + _MAX_IDLE_ROWS:
                idle = "DELETE FROM pages WHERE blob NOT IN (SELECT value FROM json_each(?))"
                db.execute(idle, [json.dumps(list(in_use))])

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with contextlib.closing(self._connect()) as db:
            try:
                yield db
            except sqlite3.OperationalError:
                pass  # busy, read-only or a full disk
            except Exception:  # damaged bytes can make pickle raise anything
                self._discard()

    def _connect(self) -> sqlite3.Connection:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            return _prepared(sqlite3.connect(self.file, timeout=2))
        except (sqlite3.OperationalError, OSError):
            pass
        except sqlite3.DatabaseError:
            self._discard()
        return _prepared(sqlite3.connect(":memory:"))

    def _discard(self) -> None:
        with contextlib.suppress(OSError):
            self.file.unlink()


def _link_names(page: Page) -> str:
    return well_formed("/".join({link_name(link.target) for link in page.links}))


def _prepared(db: sqlite3.Connection) -> sqlite3.Connection:
    version = zlib.crc32(code_stamp().encode()) % 2**31
    db.execute("PRAGMA synchronous = OFF")
    if db.execute("PRAGMA user_version").fetchone()[0] != version:
        db.executescript(
            "BEGIN IMMEDIATE; DROP TABLE IF EXISTS pages;"
            "CREATE TABLE pages (blob TEXT PRIMARY KEY, names TEXT, page BLOB);"
            "CREATE INDEX without_the_pages ON pages (names, blob);"
            f"PRAGMA user_version = {version}; COMMIT"
        )
    return db


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many tuples and no cycles; collecting meanwhile would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
