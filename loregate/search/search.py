"""Search a wiki's pages or sources."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loregate.search import ranking
from loregate.search.hits import Hit, Listed, hit_for, passages_of, with_code_marks
from loregate.search.index import PAGES, SOURCES, Index, Progress, View
from loregate.search.language import Analyzer
from loregate.search.meaning import nearness
from loregate.search.query import LONGEST, Query, Term, parse
from loregate.search.ranking import Candidate, Filter, Ranker
from loregate.search.tables import in_project
from vault.errors import UsageError
from vault.layout import is_log
from vault.links.resolver import Resolver
from vault.text import fold, well_formed
from vault.wiki import Wiki

_STRONG_HITS, _STRONG_SHARE = 3, 0.6
_MOST_ADDED, _MOST_CONSIDERED = 5, 100
# How a neighbour stands to a hit: when the hit holds the link, and when the neighbour does.
_LINKED = ("linked from", "links to")
_RELATIONS = {
    "related": ("related to", "related to"),
    "supersedes": ("superseded by", "supersedes"),
    "contradicts": ("contradicted by", "contradicts"),
}
_LINKS = "SELECT path, lines FROM links JOIN documents USING (id) WHERE "


_SPARE_CANDIDATES = 20
_MOST_HITS = 10**6

_CLOSEST = 3
_MOST_WORDS = 6
_SHORTEST = 3
LIKENESS = 0.72


class Unread(NamedTuple):
    """A file that could be indexed only in part."""

    path: str
    message: str


class Results(NamedTuple):
    """The hits of a search, and the files that it could not read whole."""

    hits: list[Hit]
    warnings: list[Unread]


def search(
    wiki: Wiki,
    query: str,
    limit: int = 10,
    type: str | None = None,
    tag: str | None = None,
    project: str | None = None,
    sources: bool = False,
    expand: bool = False,
    progress: Progress | None = None,
) -> Results:
    """The best pages, or the best chunks of `sources`. `expand` adds linked pages after them."""
    where = _filter(type, tag, project)
    _refuse_misuse(query, sources and bool(where.sql or expand))
    limit = max(0, min(limit, _MOST_HITS))
    analyzer = Analyzer(wiki.settings["wiki"]["language"])

    near = {} if sources else nearness(wiki, query)

    def answer(view: View) -> Results:
        ranker = Ranker(view.db, parse(analyzer, query))
        found = ranker.best(limit + _SPARE_CANDIDATES, where)
        if ranking.is_topical(ranker, found):
            ranking.add_shared_words(ranker, found, analyzer)
            found = ranker.best(limit + _SPARE_CANDIDATES, where)
        if (
            len(found) < limit
            and analyzer.code in ranking.COMPOUNDING_LANGUAGES
            and ranking.add_compounds(ranker)
        ):
            found = ranker.best(limit + _SPARE_CANDIDATES, where)
        if near:
            from loregate.search.fusion import fused_candidates  # late: most wikis need none

            found = fused_candidates(view, ranker, found, near, where, limit)
        hits = _ranked(view, found, limit)
        if expand:
            hits += _linked_pages(wiki, view, ranker, hits, where)
        return Results(with_code_marks(wiki, view, hits), _unread(view))

    return Index(wiki, SOURCES if sources else PAGES, progress).ask(answer)


def closest(wiki: Wiki, query: str) -> list[Listed]:
    """The pages to name after a miss. None, if no page has a word like one in the query."""
    parsed = parse(Analyzer(wiki.settings["wiki"]["language"]), query)
    return Index(wiki).ask(lambda view: _closest_pages(view, parsed))


def _closest_pages(view: View, query: Query) -> list[Listed]:
    """The best pages for the query's words, and for words that are spelt like them."""
    terms = [term._replace(selects=True) for term in query.terms if not term.prefix]
    words = [word.terms[-1] for word in query.words if word.size == 1][:_MOST_WORDS]
    for word in words:
        terms += (Term(near, 0.8) for near in spelt_like(view.db, word))
    found = Ranker(view.db, query._replace(terms=terms)).best(4 * _CLOSEST)
    sql = "SELECT path, title, type, updated FROM documents WHERE id = ?"
    return [Listed(*view.db.execute(sql, (one.id,)).fetchone()) for one in found[:_CLOSEST]]


def spelt_like(db: sqlite3.Connection, word: str) -> list[str]:
    """Return the terms that a word which the index lacks may stand for."""
    if len(word) < _SHORTEST:
        return []
    start = word[0]
    sql = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
    known = [term for (term,) in db.execute(sql, (start, start + "\U0010ffff"))]
    if word in known:
        return []
    import difflib  # only a miss needs it

    longer = sorted((term for term in known if term.startswith(word)), key=len)
    return list(dict.fromkeys(longer[:2] + difflib.get_close_matches(word, known, 1, LIKENESS)))


def _ranked(view: View, found: Iterable[Candidate], limit: int) -> list[Hit]:
    """The best of the candidates, once those that are out of date have been ranked lower."""
    pairs = [(hit_for(view, candidate.id, candidate.score), candidate) for candidate in found]
    pairs.sort(key=lambda pair: (-pair[0].score, pair[0].path, pair[1].id))
    return [
        hit._replace(snippet=passages_of(view, one.id)[one.passage]) for hit, one in pairs[:limit]
    ]


def _refuse_misuse(query: str, filtered_sources: bool) -> None:
    if not query.strip():
        raise UsageError("The query is empty.", "Give a few words to look for.")
    if len(query) > LONGEST:
        raise UsageError(f"The query is longer than {LONGEST:,} characters.", "Shorten it.")
    if filtered_sources:
        message = "Sources have no type, tag, project or links."
        raise UsageError(message, "Search them without a filter and without expanding.")


def _filter(kind: str | None, tag: str | None, project: str | None) -> Filter:
    # A tag also stands for those nested under it, as in Obsidian.
    asked = {
        "type = ?": kind,
        "instr(tags, char(10) || ? || '/')": tag and tag.lstrip("#").rstrip("/"),
        in_project("?"): project,
    }
    given = {sql: well_formed(fold(value.strip())) for sql, value in asked.items() if value}
    return Filter(" AND ".join(given), tuple(given.values()))


def _unread(view: View) -> list[Unread]:
    sql = "SELECT DISTINCT path, problem FROM documents WHERE problem != '' ORDER BY path"
    return [Unread(*row) for row in view.db.execute(sql)]


def _linked_pages(
    wiki: Wiki, view: View, ranker: Ranker, hits: list[Hit], where: Filter
) -> list[Hit]:
    """Each says why it is there. Those tied to more hits, or nearer the query, come first."""
    ids = dict(view.db.execute("SELECT path, id FROM documents WHERE title != ''"))
    allowed = view.db.execute(f"SELECT path FROM documents WHERE {where.sql or 1}", where.values)
    fresh = {path for (path,) in allowed if path in ids} - {hit.path for hit in hits}
    resolver = _resolver(wiki, ids)
    reasons: dict[str, dict[Hit, str]] = {}
    for hit in hits[:_STRONG_HITS]:
        if hit.score < _STRONG_SHARE * hits[0].score:
            continue
        for path, why in _around(view, resolver, hit.path):
            if path in fresh:
                reasons.setdefault(path, {}).setdefault(hit, f"{why} {hit.path}")
    ties = {path: sum(hit.score for hit in by) for path, by in reasons.items()}
    read = {p: ranker.read(ids[p]) for p in sorted(ties, key=lambda p: -ties[p])[:_MOST_CONSIDERED]}
    # Scaled to stay under the last real hit.
    scale = hits[-1].score / (_STRONG_HITS + 2) / hits[0].score if hits and hits[0].score else 0
    found = (one._replace(score=(one.score + ties[path]) * scale) for path, one in read.items())
    best = _ranked(view, found, _MOST_ADDED)
    return [hit._replace(why="; ".join(reasons[hit.path].values())) for hit in best]


def _resolver(wiki: Wiki, paths: Iterable[str]) -> Resolver:
    """Return the resolver for the indexed pages. A dialect's needs more than their paths."""
    if wiki.settings["pages"]["dialect"] == "obsidian":
        return Resolver(paths)
    from vault.snapshot import working_tree  # late: most wikis need none

    return working_tree(wiki).resolver


def _around(view: View, resolver: Resolver, path: str) -> Iterator[tuple[str, str]]:
    for source, lines in view.db.execute(_LINKS + "path = ?", (path,)):
        for target, field in _resolved(resolver, source, lines):
            yield target, _RELATIONS.get(field, _LINKED)[0]
    names = resolver.link_names(path)
    sign = f"\n{names.pop()}\t" if len(names) == 1 else "\n"  # with several names, try every link
    for source, lines in view.db.execute(_LINKS + "instr(lines, ?)", (sign,)):
        for target, field in _resolved(resolver, source, lines):
            if target == path and not is_log(source):
                yield source, _RELATIONS.get(field, _LINKED)[1]


def _resolved(resolver: Resolver, source: str, lines: str) -> Iterator[tuple[str, str]]:
    for line in lines.split("\n")[1:]:
        _, target, markdown, field = line.split("\t")
        if found := resolver.find(target, source, relative_first=bool(markdown)):
            yield found, field
