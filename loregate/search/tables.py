"""The index's tables, and how a document is written to them."""

import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from loregate.search.language import Analyzer
from vault.errors import LoreError
from vault.machine import cache_dir
from vault.text import well_formed

# `terms` holds text already analysed, so its tokeniser only has to split at spaces.
_TABLES = """
CREATE TABLE meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE documents(
    id INTEGER PRIMARY KEY, path TEXT, page INTEGER, title TEXT, type TEXT, updated TEXT,
    status TEXT, verify_by TEXT, projects TEXT, tags TEXT, supersedes TEXT, problem TEXT,
    length INTEGER, replaced INTEGER DEFAULT 0);
CREATE INDEX by_path ON documents(path);
CREATE INDEX with_problem ON documents(path) WHERE problem != '';
CREATE TABLE texts(id INTEGER PRIMARY KEY, passages TEXT);
CREATE TABLE links(id INTEGER PRIMARY KEY, lines TEXT);
CREATE TABLE manifest(paths BLOB, stamps BLOB);
CREATE VIRTUAL TABLE terms USING fts5(names, labels, body, tokenize=ascii);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(terms, row);
"""
PASSAGE_BREAK = "\x1e"


class Facts(NamedTuple):
    """What is known of a page, or of a chunk of a source, apart from its text."""

    path: str
    page: int | None = None
    title: str = ""
    type: str = ""
    updated: str = ""
    status: str = ""
    verify_by: str = ""
    projects: str = ""  # folded, each between a line break and a slash
    tags: str = ""  # likewise
    supersedes: str = ""  # link targets, one a line
    problem: str = ""


class Document(NamedTuple):
    """A page, or a chunk of a source, ready to be stored."""

    facts: Facts
    passages: str  # masked, joined by PASSAGE_BREAK
    names: str  # terms of the title, aliases and file name, one name a line
    labels: str  # terms of the tags and headings
    body: str  # terms of the passages, one passage a line
    links: str = ""  # a line each: name, target, `m` if in Markdown style, property


def document(
    analyzer: Analyzer, facts: Facts, names: list[str], labels: str, passages: list[str]
) -> Document:
    return Document(
        Facts._make(well_formed(fact) if isinstance(fact, str) else fact for fact in facts),
        well_formed(PASSAGE_BREAK.join(text.replace(PASSAGE_BREAK, " ") for text in passages)),
        " \n ".join(dict.fromkeys(map(analyzer.terms, names))),
        analyzer.terms(labels),
        " \n ".join(map(analyzer.terms, passages)),
    )


def create(db: sqlite3.Connection) -> None:
    """Create the tables in an empty database."""
    try:
        db.executescript(_TABLES)
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        raise LoreError(
            f"Search needs SQLite's FTS5 module, and this Python's SQLite "
            f"{sqlite3.sqlite_version} was built without it.",
            hint="Set LORE_PYTHON to a Python from python.org, Homebrew or uv, and delete "
            f"{cache_dir() / 'environments'}.",
        ) from error


def add(db: sqlite3.Connection, documents: Iterable[Document]) -> None:
    """Store documents."""
    insert = f"INSERT INTO documents VALUES (NULL, {'?, ' * len(Facts._fields)}?, 0)"
    for facts, passages, names, labels, body, links in documents:
        key = db.execute(insert, (*facts, len(body))).lastrowid
        db.execute("INSERT INTO texts VALUES (?, ?)", (key, passages))
        db.execute("INSERT INTO links VALUES (?, ?)", (key, well_formed(links)))
        db.execute(
            "INSERT INTO terms(rowid, names, labels, body) VALUES (?, ?, ?, ?)",
            (key, names, labels, body),
        )


def remove(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    """Delete the documents of these files."""
    for path in paths:
        keys = db.execute("SELECT id FROM documents WHERE path = ?", (path,)).fetchall()
        for table in ("documents", "texts", "links", "terms"):
            db.executemany(f"DELETE FROM {table} WHERE rowid = ?", keys)


def count(db: sqlite3.Connection) -> None:
    """Keep the totals that ranking needs, so that no query has to scan for them."""
    total, length = db.execute("SELECT count(*), avg(length) FROM documents").fetchone()
    remember(db, total=total, mean_length=length or 1.0)


def remember(db: sqlite3.Connection, **values: object) -> None:
    db.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())


def meta(db: sqlite3.Connection) -> dict[str, Any]:
    return dict(db.execute("SELECT key, value FROM meta"))


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
