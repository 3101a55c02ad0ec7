"""What a search gives back, and how a ranked document becomes it."""

import json
import time
from itertools import islice
from typing import NamedTuple

from loregate.search import tables
from loregate.search.index import PAGES, SOURCES, Index, Progress, View
from vault.text import fold, well_formed
from vault.wiki import Wiki

_DEMOTION = {"superseded": 0.5, "deprecated": 0.5, "archived": 0.6, "overdue": 0.8}

# Only a file that could not be read has no title.
_ALL_PAGES = "FROM documents WHERE title != ''"
_OWN = tables.in_project(":project")
_PAGES_IN_FORCE = f"""{_ALL_PAGES} AND NOT {tables.IS_RETIRED}
    AND (type != 'feedback' OR projects = '' OR {_OWN})"""
_NEWEST_FIRST = "updated DESC, path"
_OWN_FIRST = f"""{_OWN} DESC, {_OWN} AND type IN ('adr', 'learning', 'postmortem', 'playbook') DESC,
    projects = '' DESC, type = 'session-log', {_NEWEST_FIRST}"""


class Hit(NamedTuple):
    """A page, or a chunk of a source, that a search found."""

    path: str
    title: str
    score: float
    snippet: str
    type: str = ""
    marks: tuple[str, ...] = ()  # superseded, deprecated, archived, overdue, code changed
    page: int | None = None  # of a source
    why: str = ""  # for a hit that a link brought in


class Listed(NamedTuple):
    """A page as a list shows it."""

    path: str
    title: str
    type: str
    updated: str


def hit_for(view: View, key: int, score: float) -> Hit:
    """Return a document as a hit with no snippet. Its score is lowered if it is out of date."""
    sql = "SELECT path, title, type, page, status, replaced, verify_by FROM documents WHERE id = ?"
    path, title, kind, page, *state = view.db.execute(sql, (key,)).fetchone()
    marks = _marks(*state)
    score *= min((_DEMOTION[mark] for mark in marks), default=1)
    return Hit(path, title, round(score, 4), "", kind, marks, page)


def with_code_marks(wiki: Wiki, view: View, hits: list[Hit], folder: str = "") -> list[Hit]:
    """Mark the hits whose cited code is gone from its checkout, or from the one at `folder`."""
    sql = "SELECT code FROM documents WHERE path = ?"
    cited = [view.db.execute(sql, (hit.path,)).fetchone()[0] for hit in hits]
    if not any(cited):
        return hits
    from loregate.sources.code import CODE_CHANGED, Checkouts  # late: most pages cite no code

    checkouts = Checkouts(wiki, folder)
    return [
        hit._replace(marks=(*hit.marks, CODE_CHANGED))
        if code and checkouts.has_changed(json.loads(code))
        else hit
        for hit, code in zip(hits, cited, strict=True)
    ]


def passages_of(view: View, key: int) -> list[str]:
    """Return a document's passages."""
    (text,) = view.db.execute("SELECT passages FROM texts WHERE id = ?", (key,)).fetchone()
    return str(text).split(tables.PASSAGE_BREAK)


def _marks(status: str, replaced: int, verify_by: str) -> tuple[str, ...]:
    overdue = verify_by and verify_by < time.strftime("%Y-%m-%d")
    held = {status, "superseded" if replaced else "", "overdue" if overdue else ""}
    return tuple(mark for mark in _DEMOTION if mark in held)


class Listing(NamedTuple):
    """The newest pages, and how many there are in all."""

    pages: list[Listed]
    total: int
    rebuild_due: bool


class Indexed(NamedTuple):
    """How many files each index holds."""

    pages: int
    sources: int


def list_pages(
    wiki: Wiki, limit: int | None = None, *, wait: bool = True, project: str | None = None
) -> Listing:
    """The most recently updated pages first. Unless `wait`, a stale index gives what it has.

    With a session's `project`, even an empty one, it lists only what is in force there: the
    project's decisions and lessons, its other pages, the general ones, and then the rest.
    """
    pages, order = (_ALL_PAGES, _NEWEST_FIRST) if project is None else (_PAGES_IN_FORCE, _OWN_FIRST)
    values = {"project": well_formed(fold(project or ""))}

    def answer(view: View) -> Listing:
        (total,) = view.db.execute(f"SELECT count(*) {_ALL_PAGES}").fetchone()
        sql = f"SELECT path, title, type, updated {pages} ORDER BY {order}"
        rows = (Listed(*row) for row in view.db.execute(sql, values) if row[0] not in view.outdated)
        return Listing(list(islice(rows, limit)), total, view.rebuild_due)

    return Index(wiki).ask(answer, wait=wait)


def refresh(wiki: Wiki, *, anew: bool = False, progress: Progress | None = None) -> Indexed:
    """Bring both indexes up to date, and count their files. `anew` reads every file again."""
    indexes = [Index(wiki, corpus, progress) for corpus in (PAGES, SOURCES)]
    if anew:
        for index in indexes:
            index.discard()
    indexed = Indexed(*(index.ask(_count_files) for index in indexes))
    indexes[0].note_sweep()
    return indexed


def _count_files(view: View) -> int:
    return int(view.db.execute("SELECT count(DISTINCT path) FROM documents").fetchone()[0])
