"""Search by meaning: a vector for each part of each page, and the pages nearest to a text.

It is an option, which `lore install --meaning` sets up. The vectors are made from the index of
pages, and lie beside it in a file of their own, since they take far longer to make again. Only
`update_vectors` makes them, so no search or hook waits for them.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from loregate.search import tables
from loregate.search.embedding import Embedder, installed_model, load_model
from loregate.search.index import PAGES, Index, Progress, View, index_file
from vault.errors import LoreError
from vault.locks import Busy, locked
from vault.text import well_formed
from vault.wiki import Wiki

_PART_CHARACTERS = 900  # about what the model reads at once
_MOST_PARTS = 12  # the rest of a very long page is found by its words
_LONGEST_TEXT = 4_000  # of a prompt; the model reads less still
_SCALE = 127  # each number of a vector is stored in one byte
_PAGES_PER_COMMIT = 20
_LONGEST_WAIT_SECONDS = 86_400
_TABLES = """
CREATE TABLE IF NOT EXISTS meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vectors(path TEXT PRIMARY KEY, checksum INTEGER, parts BLOB);
"""
_PAGE_TEXTS = "SELECT path, title, passages FROM documents JOIN texts USING (id) WHERE title != ''"


class Nearness(NamedTuple):
    """How near a page is to a text in meaning."""

    cosine: float  # of its nearest part: about 0 if unrelated, and 1 if the same
    part: int  # the number of that part


class _Part(NamedTuple):
    """Passages that the model reads together."""

    first_passage: int
    text: str


def nearness(wiki: Wiki, text: str) -> dict[str, Nearness]:
    """Return how near each page is to a text, by path. Empty with no working model or no vectors.

    A page that has since changed or gone may be among them, so look each up in the index.
    """
    folder = installed_model(wiki)
    if folder is None or not _vector_file(wiki, folder).exists():
        return {}
    try:
        with closing(sqlite3.connect(_vector_file(wiki, folder), timeout=0.2)) as db:
            rows = db.execute("SELECT path, parts FROM vectors").fetchall()
        return _compare(load_model(folder), text, rows) if rows else {}
    except (LoreError, sqlite3.Error, ValueError):
        return {}  # words still answer, and `lore doctor` names the cause


def nearest_passage(view: View, page_id: int, near: Nearness) -> int:
    """Return the number of the passage with which a page's nearest part begins."""
    _, title, passages = view.db.execute(f"{_PAGE_TEXTS} AND id = ?", (page_id,)).fetchone()
    parts = _parts(title, passages)
    # The page may have been shortened since its vectors were made.
    return parts[min(near.part, len(parts) - 1)].first_passage


def vectors_are_due(wiki: Wiki) -> bool:
    """Return whether the index has changed since the vectors were made, and nobody is at it."""
    folder = installed_model(wiki)
    if folder is None:
        return False
    file = _vector_file(wiki, folder)
    try:
        with locked(file.with_suffix(".lock"), 0), closing(sqlite3.connect(file)) as db:
            return bool(tables.meta(db).get("made_from") != _index_stamp(wiki))
    except (Busy, OSError):
        return False
    except sqlite3.DatabaseError:
        return True


def update_vectors(wiki: Wiki, progress: Progress | None = None) -> None:
    """Make the vectors that are missing or out of date. A run that is cut short keeps its work."""
    folder = installed_model(wiki)
    if folder is None:
        return
    file = _vector_file(wiki, folder)
    with locked(file.with_suffix(".lock"), _LONGEST_WAIT_SECONDS):
        if not _is_sound(file):
            file.unlink()  # it is only a cache
        stamp, pages = Index(wiki).ask(lambda view: (_index_stamp(wiki), dict(_page_parts(view))))
        with closing(sqlite3.connect(file)) as db:
            db.executescript(_TABLES)
            _store(db, load_model(folder), pages, progress)
            tables.remember(db, made_from=stamp)
            db.commit()


def _store(
    db: sqlite3.Connection,
    model: Embedder,
    pages: dict[str, list[_Part]],
    progress: Progress | None,
) -> None:
    """Make the stored vectors those of exactly these pages, embedding only what has changed."""
    stored = dict(db.execute("SELECT path, checksum FROM vectors"))
    db.executemany("DELETE FROM vectors WHERE path = ?", zip(stored.keys() - pages.keys()))
    due = [path for path, parts in pages.items() if stored.get(path) != _checksum(parts)]
    for done, path in enumerate(due, 1):
        vectors = model.embed([part.text for part in pages[path]])
        packed = (vectors * _SCALE).round().astype("int8").tobytes()
        db.execute("REPLACE INTO vectors VALUES (?, ?, ?)", (path, _checksum(pages[path]), packed))
        if done % _PAGES_PER_COMMIT == 0:
            db.commit()
        if progress:
            progress(done, len(due))


def _compare(model: Embedder, text: str, rows: list[tuple[str, bytes]]) -> dict[str, Nearness]:
    """Return the nearest part of each page, from rows of its path and its packed vectors."""
    import numpy  # the model has loaded it

    asked = model.embed([well_formed(text[:_LONGEST_TEXT])])[0]
    stored = numpy.frombuffer(b"".join(packed for _, packed in rows), dtype="int8")
    cosines = (numpy.einsum("ij,j->i", stored.reshape(-1, len(asked)), asked) / _SCALE).tolist()
    found = {}
    start = 0
    for path, packed in rows:
        end = start + len(packed) // len(asked)
        of_page = cosines[start:end]
        best = max(of_page)
        found[path] = Nearness(best, of_page.index(best))
        start = end
    return found


def _page_parts(view: View) -> Iterator[tuple[str, list[_Part]]]:
    for path, title, passages in view.db.execute(_PAGE_TEXTS):
        yield path, _parts(title, passages)


def _parts(title: str, passages: str) -> list[_Part]:
    """Join a page's stored passages into parts, each of which opens with the page's title."""
    parts: list[_Part] = []
    for number, passage in enumerate(passages.split(tables.PASSAGE_BREAK)):
        if parts and len(parts[-1].text) + len(passage) <= _PART_CHARACTERS:
            last = parts.pop()
            parts.append(_Part(last.first_passage, f"{last.text} {passage}"))
        elif len(parts) < _MOST_PARTS:
            parts.append(_Part(number, f"{title}. {passage}"))
        else:
            break
    return parts


def _checksum(parts: list[_Part]) -> int:
    return zlib.crc32("\n".join(part.text for part in parts).encode())


def _is_sound(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as db:
            return bool(db.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


def _vector_file(wiki: Wiki, model_folder: Path) -> Path:
    """Return where a model's vectors lie. Those of two models cannot be compared."""
    return index_file(wiki, f"vectors-{zlib.crc32(bytes(model_folder)):08x}")


def _index_stamp(wiki: Wiki) -> str:
    """Return a text that changes whenever the index of pages is written."""
    try:
        status = index_file(wiki, PAGES).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
