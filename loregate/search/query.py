"""A query as weighted terms. It is always plain text: no character or word is an operator."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import log
from typing import NamedTuple

from loregate.search import language
from loregate.search.language import Analyzer, is_syllable

LONGEST = 2000
_MOST_TERMS = 128
_PREFIX_LETTERS, _ENGLISH_PREFIX_LETTERS = 5, 6
_PREFIX_WEIGHT = 0.3
_PLAIN_WEIGHT = 0.2
_LETTER_WEIGHT = 0.7
_IDENTIFIER_WEIGHT = 0.5
_REPEAT_LIMIT = 8  # k3 in BM25


class Term(NamedTuple):
    """A term of the query. One that does not `select` only orders the pages that others found."""

    text: str
    weight: float = 1.0
    selects: bool = True
    prefix: bool = False
    pages: int = 0  # how many pages hold it
    rarity: float = 0.0

    @property
    def needle(self) -> str:
        return f" {self.text}" if self.prefix else f" {self.text} "


class Word(NamedTuple):
    """What a reader sees as one unit of the query. A page has it if it has any of the terms."""

    terms: tuple[str, ...]
    size: float  # in words: a letter of an unspaced script is a part of one


class Query(NamedTuple):
    """A parsed query."""

    terms: list[Term]
    words: list[Word]
    phrases: list[tuple[str, str, str]]  # neighbouring words as indexed, and a term of each


def parse(analyzer: Analyzer, text: str) -> Query:
    """The terms of `text`, without its stop words unless it has nothing else."""
    text = text[:LONGEST]
    query = _parse(analyzer, language.without_unspaced("stop_words", text), analyzer.stop_words)
    return query if query.terms else _parse(analyzer, text, frozenset())


def _parse(analyzer: Analyzer, text: str, stop_words: frozenset[str]) -> Query:
    runs = list(analyzer.runs(text))
    prefix_letters = _ENGLISH_PREFIX_LETTERS if analyzer.code == "en" else _PREFIX_LETTERS
    terms: list[Term] = []
    words: list[Word] = []
    for run in runs:
        if isinstance(run, list):
            terms += _letter_terms(run)
            words += _letter_words(run)
        elif run not in stop_words:
            stems = analyzer.stems(run)
            terms += _word_terms(stems, prefix_letters)
            words.append(Word(stems, 1.0))
    spellings = (term for term in analyzer.identifier_terms(text) if term not in stop_words)
    terms += (Term(term, _IDENTIFIER_WEIGHT) for term in spellings)
    kept = sorted(_merged(terms), key=lambda term: not term.selects)[:_MOST_TERMS]
    return Query(kept, list(dict.fromkeys(words)), list(_phrases(analyzer, runs, stop_words)))


def _merged(terms: list[Term]) -> Iterator[Term]:
    """Each term once. One that the query repeats weighs more, by less each time."""
    times = Counter(term.needle for term in terms)
    unique = {term.needle: term for term in sorted(terms, key=lambda term: term.selects)}
    for needle, term in unique.items():
        repeats = times[needle] * (_REPEAT_LIMIT + 1) / (times[needle] + _REPEAT_LIMIT)
        yield term._replace(weight=term.weight * repeats)


def _word_terms(stems: tuple[str, ...], prefix_letters: int) -> Iterator[Term]:
    written, *plain = stems
    yield Term(written, 1 - _PLAIN_WEIGHT * len(plain))
    yield from (Term(stem, _PLAIN_WEIGHT) for stem in plain)
    # A shared start catches the endings and compounds that a stemmer misses.
    if len(stems[-1]) >= prefix_letters - 1 and stems[-1].isalpha():
        yield Term(stems[-1][:prefix_letters], _PREFIX_WEIGHT, selects=False, prefix=True)


def _letter_terms(letters: list[str]) -> list[Term]:
    if len(letters) == 1:
        return [Term(letters[0])]
    singles = [Term(one, _LETTER_WEIGHT, selects=False) for one in letters if is_syllable(one)]
    return [Term(first + second) for first, second in pairwise(letters)] + singles


def _letter_words(letters: list[str]) -> Iterator[Word]:
    pairs = [first + second for first, second in pairwise(letters)] or letters
    for at, letter in enumerate(letters):
        if not "ぁ" <= letter <= "ゟ":  # hiragana is mostly grammar
            yield Word(tuple(pairs[max(at - 1, 0) : at + 1]), 0.5 if is_syllable(letter) else 0.3)


def _phrases(
    analyzer: Analyzer, runs: list[str | list[str]], stop_words: frozenset[str]
) -> Iterator[tuple[str, str, str]]:
    """Each two neighbouring words, with the stop words between them."""
    since: list[str] = []
    for run in runs:
        if isinstance(run, list):
            since = []
        elif run in stop_words:
            if since:
                since += analyzer.stems(run)
        else:
            stems = analyzer.stems(run)
            if since:
                yield f" {' '.join([*since, *stems])} ", since[0], stems[0]
            since = list(stems)


def rarity(pages: int, total: int) -> float:
    """Inverse document frequency, in the form that stays positive in a wiki of two pages."""
    return log(1 + (max(total - pages, 0) + 0.5) / (pages + 0.5))


def weigh(db: sqlite3.Connection, terms: list[Term], total: int) -> list[Term]:
    """The terms that the index knows, each with its rarity."""
    counted = ((term, _pages_with(db, term)) for term in terms)
    return [term._replace(pages=n, rarity=rarity(n, total)) for term, n in counted if n]


def _pages_with(db: sqlite3.Connection, term: Term) -> int:
    match = f'"{term.text}"*' if term.prefix else f'"{term.text}"'
    return int(db.execute("SELECT count(*) FROM terms(?)", (match,)).fetchone()[0])
