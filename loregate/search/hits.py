"""What a search gives back, and how a ranked document becomes it."""

import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple

from loregate.search import tables
from loregate.search.index import PAGES, SOURCES, Index, Progress, View
from loregate.search.query import Query, Term
from loregate.search.ranking import Candidate, Ranker
from vault.wiki import Wiki

_DEMOTION = {"superseded": 0.5, "deprecated": 0.5, "archived": 0.6, "overdue": 0.8}


_MOST_WORDS = 6
_SHORTEST = 3
_LIKENESS = 0.72

# Only a file that could not be read has no title.
_NEWEST_FIRST = """SELECT path, title, type, updated FROM documents WHERE title != ''
    ORDER BY updated DESC, path"""


class Hit(NamedTuple):
    """A page, or a chunk of a source, that a search found."""

    path: str
    title: str
    score: float
    snippet: str
    type: str = ""
    marks: tuple[str, ...] = ()  # superseded, deprecated, archived, overdue
    page: int | None = None  # of a source
    why: str = ""  # for a hit that a link brought in


class Listed(NamedTuple):
    """A page as a list shows it."""

    path: str
    title: str
    type: str
    updated: str


def ranked(view: View, found: Iterable[Candidate], limit: int) -> list[tuple[Hit, Candidate]]:
    """The best of the candidates, once those that are out of date have been ranked lower."""
    pairs = [(_hit(view, candidate), candidate) for candidate in found]
    pairs = [pair for pair in pairs if pair[0].path not in view.outdated]
    pairs.sort(key=lambda pair: (-pair[0].score, pair[0].path, pair[1].id))
    return [(hit._replace(snippet=_passage(view, one)), one) for hit, one in pairs[:limit]]


def _hit(view: View, candidate: Candidate) -> Hit:
    sql = "SELECT path, title, type, page, status, replaced, verify_by FROM documents WHERE id = ?"
    path, title, kind, page, *state = view.db.execute(sql, (candidate.id,)).fetchone()
    marks = _marks(*state)
    score = candidate.score * min((_DEMOTION[mark] for mark in marks), default=1)
    return Hit(path, title, round(score, 4), "", kind, marks, page)


def _marks(status: str, replaced: int, verify_by: str) -> tuple[str, ...]:
    overdue = verify_by and verify_by < time.strftime("%Y-%m-%d")
    held = {status, "superseded" if replaced else "", "overdue" if overdue else ""}
    return tuple(mark for mark in _DEMOTION if mark in held)


def _passage(view: View, candidate: Candidate) -> str:
    (text,) = view.db.execute("SELECT passages FROM texts WHERE id = ?", (candidate.id,)).fetchone()
    return str(text.split(tables.PASSAGE_BREAK)[candidate.passage])


def listed(hit_ids: Iterable[int], view: View) -> list[Listed]:
    """Return the pages with these ids, without those that have changed on disk."""
    sql = "SELECT path, title, type, updated FROM documents WHERE id = ?"
    pages = (Listed(*view.db.execute(sql, (key,)).fetchone()) for key in hit_ids)
    return [page for page in pages if page.path not in view.outdated]


def closest_pages(view: View, query: Query, limit: int, shared_letters: int = 1) -> list[Listed]:
    """A longer shared start reads less of the vocabulary, and forgives fewer slips."""
    terms = [term._replace(selects=True) for term in query.terms if not term.prefix]
    words = [word.terms[-1] for word in query.words if word.size == 1][:_MOST_WORDS]
    for word in words:
        terms += (Term(near, 0.8) for near in _spelt_like(view.db, word, shared_letters))
    found = Ranker(view.db, query._replace(terms=terms)).best(4 * limit)
    return listed((candidate.id for candidate in found), view)[:limit]


def _spelt_like(db: sqlite3.Connection, word: str, shared_letters: int) -> list[str]:
    if len(word) < _SHORTEST:
        return []
    start = word[:shared_letters]
    sql = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
    known = [term for (term,) in db.execute(sql, (start, start + "\U0010ffff"))]
    if word in known:
        return []
    import difflib  # only a miss needs it, and the prompt hook imports this module

    longer = sorted((term for term in known if term.startswith(word)), key=len)
    return list(dict.fromkeys(longer[:2] + difflib.get_close_matches(word, known, 1, _LIKENESS)))


class Listing(NamedTuple):
    """The newest pages, and how many there are in all."""

    pages: list[Listed]
    total: int
    rebuild_due: bool


class Indexed(NamedTuple):
    """How many files each index holds."""

    pages: int
    sources: int


def list_pages(wiki: Wiki, limit: int | None = None, *, wait: bool = True) -> Listing:
    """The most recently updated pages first. Unless `wait`, a stale index gives what it has."""

    def answer(view: View) -> Listing:
        rows = [row for row in view.db.execute(_NEWEST_FIRST) if row[0] not in view.outdated]
        return Listing(list(map(Listed._make, rows[:limit])), len(rows), view.rebuild_due)

    return Index(wiki).ask(answer, wait=wait)


def refresh(wiki: Wiki, *, anew: bool = False, progress: Progress | None = None) -> Indexed:
    """Bring both indexes up to date, and count their files. `anew` reads every file again."""
    indexes = [Index(wiki, corpus, progress) for corpus in (PAGES, SOURCES)]
    if anew:
        for index in indexes:
            index.discard()
    return Indexed(*(index.ask(_count_files) for index in indexes))


def _count_files(view: View) -> int:
    return int(view.db.execute("SELECT count(DISTINCT path) FROM documents").fetchone()[0])
