"""The index's tables, and how a document is written to them."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from loregate.search.language import Analyzer
from vault.errors import LoreError
from vault.machine import cache_dir
from vault.text import well_formed

# `terms` holds text already analysed, so its tokeniser only has to split at spaces.
# `counts` says how many pages of each project hold a term, so that a prompt need not count them.
# `names` has each title, alias and file name unstemmed, to be found by its beginning.
_TABLES = """
CREATE TABLE meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE documents(
    id INTEGER PRIMARY KEY, path TEXT, page INTEGER, title TEXT, type TEXT, updated TEXT,
    status TEXT, verify_by TEXT, projects TEXT, tags TEXT, supersedes TEXT, problem TEXT,
    code TEXT, stamp INTEGER, length INTEGER, replaced INTEGER DEFAULT 0);
CREATE INDEX by_path ON documents(path);
CREATE INDEX with_problem ON documents(path) WHERE problem != '';
CREATE TABLE texts(id INTEGER PRIMARY KEY, passages TEXT);
CREATE TABLE links(id INTEGER PRIMARY KEY, lines TEXT);
CREATE TABLE manifest(paths BLOB, stamps BLOB);
CREATE TABLE counts(term TEXT, scope TEXT, pages INTEGER, PRIMARY KEY (term, scope)) WITHOUT ROWID;
CREATE TABLE files(id INTEGER, path TEXT, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX by_file ON files(path);
CREATE TABLE names(
    id INTEGER, name TEXT, folded TEXT, words TEXT, is_file_name INTEGER,
    PRIMARY KEY (id, name)) WITHOUT ROWID;
CREATE VIRTUAL TABLE terms USING fts5(names, labels, body, cues, scopes, tokenize=ascii);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(terms, row);
"""
PASSAGE_BREAK = "\x1e"
EVERY_PAGE = ""  # in `counts`, the term that each page holds
IS_RETIRED = "(replaced OR status IN ('superseded', 'deprecated', 'archived'))"  # of a document
_MOST_UNSAVED_COUNTS = 200_000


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
    code: str = ""  # its citations of code, as JSON: the project, path and quote of each


class Name(NamedTuple):
    """A title, an alias or the file name of a page."""

    name: str
    folded: str
    words: str  # as `name_words` gives them
    is_file_name: bool


class Document(NamedTuple):
    """A page, or a chunk of a source, ready to be stored."""

    facts: Facts
    passages: str  # masked, joined by PASSAGE_BREAK
    names: str  # terms of the title, aliases and file name, one name a line
    labels: str  # terms of the tags and headings
    body: str  # terms of the passages, one passage a line
    cues: str = ""  # their terms, one cue a line
    scopes: str = ""  # the `scope` of each of a page's projects; empty for a source
    links: str = ""  # a line each: name, target, `m` if in Markdown style, property
    files: Sequence[str] = ()  # the paths and file names that it mentions
    known_as: Sequence[Name] = ()


def in_project(parameter: str) -> str:
    """Return the SQL condition that a document is of the project whose folded slug is bound."""
    return f"instr(projects, char(10) || {parameter} || '/') > 0"


def scope(project: str) -> str:
    """The term that marks a project's pages, or with "" the general ones. No text gives it."""
    return f"§{zlib.crc32(project.encode(errors='replace')):x}"


def terms_of(analyzer: Analyzer, text: str) -> str:
    """The terms of `text` in order, then the other spellings of its identifiers."""
    return " ".join([analyzer.terms(text), *analyzer.identifier_terms(text)])


def document(
    analyzer: Analyzer,
    facts: Facts,
    names: list[str],
    labels: str,
    passages: list[str],
    searched: list[str] | None = None,
) -> Document:
    """Analyse a document. `searched` is the text that finds each passage, if not its own."""
    parts_of_names = analyzer.identifier_terms(" ".join(names))
    return Document(
        Facts._make(well_formed(fact) if isinstance(fact, str) else fact for fact in facts),
        well_formed(PASSAGE_BREAK.join(text.replace(PASSAGE_BREAK, " ") for text in passages)),
        " \n ".join(dict.fromkeys(map(analyzer.terms, names))),
        " ".join([terms_of(analyzer, labels), *parts_of_names]),
        " \n ".join(terms_of(analyzer, text) for text in searched or passages),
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


class Writer:
    """Adds and removes documents. Its changes to `counts` are whole once `save_counts` has run."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._changes: dict[str, Counter[str]] = {}  # by scope

    def add(self, documents: Iterable[Document], stamps: Mapping[str, int]) -> None:
        """Store documents, each with the stamp of its file."""
        insert = f"INSERT INTO documents VALUES (NULL, {'?, ' * len(Facts._fields)}?, ?, 0)"
        for one in documents:
            row = (*one.facts, stamps.get(one.facts.path), len(one.body))
            key = self.db.execute(insert, row).lastrowid
            self.db.execute("INSERT INTO texts VALUES (?, ?)", (key, one.passages))
            self.db.execute("INSERT INTO links VALUES (?, ?)", (key, well_formed(one.links)))
            files = ((key, path) for path in one.files)
            self.db.executemany("INSERT INTO files VALUES (?, ?)", files)
            names = ((key, *name) for name in one.known_as)
            self.db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?, ?)", names)
            fields = (one.names, one.labels, one.body, one.cues)
            self.db.execute(
                "INSERT INTO terms(rowid, names, labels, body, cues, scopes)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (key, *fields, one.scopes),
            )
            for name in one.scopes.split():
                self._changes.setdefault(name, Counter()).update(_distinct_terms(fields))
        if sum(map(len, self._changes.values())) > _MOST_UNSAVED_COUNTS:
            self.save_counts()

    def remove(self, paths: Iterable[str]) -> None:
        """Delete the documents of these files."""
        stored = "SELECT scopes, names, labels, body, cues FROM terms WHERE rowid = ?"
        for path in paths:
            keys = self.db.execute("SELECT id FROM documents WHERE path = ?", (path,)).fetchall()
            for key in keys:
                scopes, *fields = self.db.execute(stored, key).fetchone()
                for name in scopes.split():
                    self._changes.setdefault(name, Counter()).subtract(_distinct_terms(fields))
            for table in ("documents", "texts", "links", "files", "names"):
                self.db.executemany(f"DELETE FROM {table} WHERE id = ?", keys)
            self.db.executemany("DELETE FROM terms WHERE rowid = ?", keys)

    def save_counts(self) -> None:
        """Bring `counts` into step with the documents."""
        add = """INSERT INTO counts VALUES (?, ?, ?)
            ON CONFLICT (term, scope) DO UPDATE SET pages = pages + excluded.pages"""
        drop = "DELETE FROM counts WHERE term = ? AND scope = ? AND pages = 0"
        for name, changes in self._changes.items():
            self.db.executemany(add, ((term, name, n) for term, n in changes.items() if n))
            self.db.executemany(drop, ((term, name) for term, n in changes.items() if n < 0))
        self._changes = {}


def _distinct_terms(fields: Iterable[str]) -> set[str]:
    return {EVERY_PAGE, *" ".join(fields).split()}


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
