"""Rank in two steps: FTS5's BM25 picks candidates, then a closer reading orders them.

The second step is BM25 with field weights, plus credit for words that share a passage or stand
side by side. It reads the stored terms, so nothing is analysed again.
"""

import sqlite3
from collections import Counter
from typing import NamedTuple

from loregate.search import tables
from loregate.search.language import Analyzer
from loregate.search.query import Query, Term, rarity, weigh

_K1, _B = 1.2, 0.75
_NAME_WEIGHT, _LABEL_WEIGHT = 3.0, 1.5
_PASSAGE_WEIGHT, _PHRASE_WEIGHT, _NAMED_WEIGHT = 0.3, 0.25, 0.5
_LEAST_NAME_RARITY = 2.0
_MOST_SCORED = 2000


COMPOUNDING_LANGUAGES = ("da", "de", "et", "fi", "hu", "nl", "no", "sv")
_SHORTEST_COMPOUND_STEM = 5
_MOST_WORDS, _MOST_COMPOUNDS = 6, 20
_COMPOUND_WEIGHT = 0.01  # they only bring a page in: the query's shared start already scores it
_STARTING = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT ?"

_FEWEST_TOPICAL_WORDS = 6
_ANSWERED_COVERAGE = 0.45
_FEEDBACK_PAGES, _TERMS_CONSIDERED, _TERMS_ADDED = 5, 60, 15
_SHARED_WORD_WEIGHT = 0.5
_CHARACTERS_READ = 20_000


class Filter(NamedTuple):
    """A condition on the `documents` table."""

    sql: str = ""
    values: tuple[str, ...] = ()


class Candidate(NamedTuple):
    """A scored document, with its indexed terms."""

    score: float
    id: int
    passage: int  # the number of the best one
    names: str
    labels: str  # with its cues
    body: str

    @property
    def whole(self) -> str:
        return self.names + self.labels + self.body


class Ranker:
    """Ranks the documents of an open index for one query."""

    def __init__(self, db: sqlite3.Connection, query: Query) -> None:
        meta = tables.meta(db)
        self.db, self.query = db, query
        self.total: int = meta["total"]
        self._mean_length: float = meta["mean_length"]
        self._rarities: dict[str, float] = {}
        self._needles: list[tuple[str, float]] = []
        self.terms: list[Term] = []
        self.add(weigh(db, query.terms, self.total))
        # A wiki's own subject is on most of its pages, yet still names one of them.
        whole_terms = (term for term in self.terms if not term.prefix)
        self._asked = {t.text: t.weight * max(t.rarity, _LEAST_NAME_RARITY) for t in whole_terms}
        self._phrases = [
            (needle, min(self._rarities[first], self._rarities[last]))
            for needle, first, last in query.phrases
            if first in self._rarities and last in self._rarities
        ]

    def add(self, terms: list[Term]) -> None:
        self.terms += terms
        self._rarities |= {term.text: term.rarity for term in terms if not term.prefix}
        self._needles += [(term.needle, term.weight * term.rarity) for term in terms]

    def best(self, count: int, where: Filter | None = None) -> list[Candidate]:
        """Up to `count` documents, the best first."""
        keys = self._candidates(count, where or Filter())
        return sorted(map(self.read, keys), key=lambda found: -found.score)

    def read(self, key: int) -> Candidate:
        """Score one document, and find its best passage."""
        sql = "SELECT names, labels || ' ' || cues, body FROM terms WHERE rowid = ?"
        names, labels, body = (f" {field} " for field in self.db.execute(sql, (key,)).fetchone())
        damping = 1 - _B + _B * len(body) / self._mean_length
        passages = body.split("\n")
        shares = [0.0] * len(passages)
        score = 0.0
        for needle, weight in self._needles:
            in_body = body.count(needle)
            in_name = needle in names
            often = in_body / damping + _NAME_WEIGHT * in_name + _LABEL_WEIGHT * (needle in labels)
            score += weight * often * (_K1 + 1) / (often + _K1)
            if in_body:
                _credit(shares, passages, needle, weight)
            elif often:  # a name or label speaks for every passage
                score += _PASSAGE_WEIGHT * weight
        for needle, weight in self._phrases:
            if needle in body or needle in names:
                score += _PHRASE_WEIGHT * weight
                _credit(shares, passages, needle, _PHRASE_WEIGHT * weight)
        share = max(shares)
        score += _PASSAGE_WEIGHT * share + _NAMED_WEIGHT * max(map(self._named, names.split("\n")))
        return Candidate(score, key, shares.index(share), names, labels, body)

    def _named(self, name: str) -> float:
        """Credit for asking for a page by a name: all of a short one beats a bit of a long one."""
        terms = name.split()
        asked = [self._asked[term] for term in terms if term in self._asked]
        return sum(asked) * len(asked) / len(terms) if asked else 0.0

    def coverage(self, text: str) -> float:
        """The share of the query's meaning, from 0 to 1, that these terms hold."""
        found = whole = 0.0
        unknown = rarity(1, self.total)
        for word in self.query.words:
            known = [self._rarities[term] for term in word.terms if term in self._rarities]
            weight = word.size * min(known, default=unknown)
            whole += weight
            found += weight * any(f" {term} " in text for term in word.terms)
        return found / whole if whole else 0.0

    def _candidates(self, count: int, where: Filter) -> list[int]:
        terms = sorted((term for term in self.terms if term.selects), key=lambda term: term.pages)
        if not terms:
            return []
        if where.sql:
            among = f"SELECT id FROM documents WHERE {where.sql}"
            return self._top(terms, count, among, where.values)
        keys = self._by_rarer_terms(terms, count) if self.total > _MOST_SCORED else []
        return keys if len(keys) == count else self._top(terms, count)

    def _by_rarer_terms(self, rarest_first: list[Term], count: int) -> list[int]:
        """Scoring every page that has a common word is slow, and the winners have a rare one."""
        # FTS5 gives no weight to a term that most pages have, yet counts each of its uses.
        weighty = [term for term in rarest_first if term.pages <= self.total / 2]
        if narrow := _narrowed(weighty):
            keys = self._top(weighty, count, "SELECT rowid FROM terms(?)", (narrow,))
            if len(keys) == count:
                return keys
        if sum(term.pages for term in weighty) >= count:
            return self._top(weighty, count)
        return self._top(rarest_first[: len(weighty) + 2], count)

    def _top(
        self, terms: list[Term], count: int, among: str = "", values: tuple[str, ...] = ()
    ) -> list[int]:
        condition = f"WHERE +rowid IN ({among})" if among else ""
        # Names count far more here, so that a page asked for by name is always a candidate.
        order = f"bm25(terms, {4 * _NAME_WEIGHT}, {_LABEL_WEIGHT}, 1, {_LABEL_WEIGHT})"
        sql = f"SELECT rowid FROM terms(?) {condition} ORDER BY {order} LIMIT ?"
        return [key for (key,) in self.db.execute(sql, (_joined(terms, "OR"), *values, count))]


def _credit(shares: list[float], passages: list[str], needle: str, weight: float) -> None:
    for at, passage in enumerate(passages):
        if needle in passage:
            shares[at] += weight


def _narrowed(rarest_first: list[Term]) -> str:
    """A match for pages that have a rare term, or the three rarest of the others together."""
    budget = _MOST_SCORED
    rare = [term for term in rarest_first if (budget := budget - term.pages) >= 0]
    if len(rare) == len(rarest_first):
        return ""
    common = rarest_first[len(rare) :]
    parts = [_joined(rare, "OR"), _joined(common[:3], "AND")]
    return " OR ".join(f"({part})" for part in parts if part)


def _joined(terms: list[Term], operator: str) -> str:
    return f" {operator} ".join(f'"{term.text}"' for term in terms)


def add_compounds(ranker: Ranker) -> bool:
    """Add the longer words that start with one of the query's. False if there are none."""
    stems = [
        word.terms[-1]
        for word in ranker.query.words
        if len(word.terms[-1]) >= _SHORTEST_COMPOUND_STEM
    ]
    longer = {
        term
        for stem in stems[:_MOST_WORDS]
        for (term,) in ranker.db.execute(_STARTING, (stem, stem + "\U0010ffff", _MOST_COMPOUNDS))
    }
    longer -= {term.text for term in ranker.terms}
    ranker.add(
        weigh(ranker.db, [Term(term, _COMPOUND_WEIGHT) for term in sorted(longer)], ranker.total)
    )
    return bool(longer)


def is_topical(ranker: Ranker, found: list[Candidate]) -> bool:
    """Whether the query is long and no page holds most of it. Feedback harms the others."""
    if (
        len(found) <= _FEEDBACK_PAGES
        or sum(word.size for word in ranker.query.words) < _FEWEST_TOPICAL_WORDS
    ):
        return False
    return ranker.coverage(found[0].whole) < _ANSWERED_COVERAGE


def add_shared_words(ranker: Ranker, found: list[Candidate], analyzer: Analyzer) -> None:
    """Add to the query the words that its best pages share (relevance feedback)."""
    stop_terms = set(analyzer.terms(" ".join(analyzer.stop_words)).split())
    ranker.add(_related_terms(ranker, found, stop_terms))


def _related_terms(ranker: Ranker, found: list[Candidate], stop_terms: set[str]) -> list[Term]:
    """The terms that mark out the best pages, weighted below the query's own."""
    shares: dict[str, float] = {}
    pages: Counter[str] = Counter()
    for page in found[:_FEEDBACK_PAGES]:
        terms = (page.names + page.body[:_CHARACTERS_READ]).split()
        trust = (page.score / found[0].score) ** 2
        for text, count in Counter(terms).items():
            shares[text] = shares.get(text, 0) + trust * count / len(terms)
            pages[text] += 1
    shared = [text for text in shares if pages[text] > 1 and len(text) > 1]
    common = sorted((text for text in shared if text not in stop_terms), key=lambda t: -shares[t])
    weighed = weigh(ranker.db, [Term(text) for text in common[:_TERMS_CONSIDERED]], ranker.total)
    best = sorted(weighed, key=lambda term: -shares[term.text] * term.rarity)[:_TERMS_ADDED]
    whole = sum(shares[term.text] for term in best)
    mass = _SHARED_WORD_WEIGHT * sum(term.weight for term in ranker.terms if term.selects)
    return [term._replace(weight=mass * shares[term.text] / whole) for term in best]
