"""Search as a person types: by the beginning of a page's name first, and past a typo."""

import difflib
import json
from collections.abc import Iterable
from typing import NamedTuple

from loregate.search.hits import Hit, hit_for, passages_of, with_code_marks
from loregate.search.index import SOURCES, Index, View
from loregate.search.language import Analyzer, fold, name_words
from loregate.search.search import LIKENESS, search, spelt_like
from loregate.search.tables import IS_RETIRED
from vault.text import well_formed
from vault.wiki import Wiki

_MOST_WORDS = 32
_MOST_CORRECTED = 3
_SHORTEST_ALONE, _SHORTEST_BESIDE_ANOTHER = 4, 3  # to be taken for a typo
_KEPT_FOR_TEXT = 2  # of the places in a list, however many names fit
_SHORTEST_TO_COMPLETE, _MOST_ADDED, _LONGEST_ENDING = 2, 2, 4
_TERMS_STARTING_WITH = (
    "SELECT term FROM vocabulary WHERE term >= ? AND term < ? ORDER BY doc DESC LIMIT ?"
)
_TEXTS_WITH_TERM = """SELECT title, passages FROM documents JOIN texts USING (id)
    WHERE id IN (SELECT rowid FROM terms(?) LIMIT 3)"""
_BEST_NAME_FIRST = f"""instr(words, :words) != 1, is_file_name, instr(folded, :typed) != 1,
    words != :words, instr(words, :words) = 0, {IS_RETIRED}, length(words), path"""


class Found(NamedTuple):
    """What a typed query finds."""

    hits: list[Hit]
    names: dict[str, str]  # by path, the title or alias by which a page was found
    query: str  # what the texts were searched for: corrected, and its last word completed
    corrected: str = ""  # empty unless a word was taken for a typo


def find_pages(wiki: Wiki, typed: str, limit: int) -> Found:
    """Return the pages with a name that fits, and then those whose text does."""
    analyzer = Analyzer(wiki.settings["wiki"]["language"])

    def by_name(view: View) -> Found:
        corrected = _corrected(wiki, view, typed, analyzer)
        named = _named(view, corrected or typed, limit)
        hits = [hit_for(view, key, 0)._replace(snippet=passages_of(view, key)[0]) for key in named]
        names = {hit.path: name for hit, name in zip(hits, named.values(), strict=True)}
        query = _completed(view, corrected or typed, analyzer)
        return Found(with_code_marks(wiki, view, hits), names, query, corrected)

    found = Index(wiki).ask(by_name)
    in_text = {hit.path: hit for hit in search(wiki, found.query, limit).hits}
    first = [in_text.pop(hit.path, hit) for hit in found.hits]
    room = limit - min(len(in_text), _KEPT_FOR_TEXT)
    return found._replace(hits=[*first[:room], *in_text.values()][:limit])


def find_sources(wiki: Wiki, typed: str, limit: int) -> Found:
    """Return the passages of sources that fit."""
    analyzer = Analyzer(wiki.settings["wiki"]["language"])
    query = Index(wiki, SOURCES).ask(lambda view: _completed(view, typed, analyzer))
    return Found(search(wiki, query, limit, sources=True).hits, {}, query)


def _named(view: View, typed: str, limit: int) -> dict[int, str]:
    """Return the best pages for a name, or for a path such as `Study/ma`, with their names."""
    typed = typed.strip().removesuffix(".md")
    named = _with_name(view, typed, limit)
    folder, _, name = typed.rpartition("/")
    is_title = any(fold(typed) in fold(each) for each in named.values())  # such as "A/B tests"
    if not name_words(folder) or is_title:
        return named
    return _with_name(view, name, limit, _in_folder(view, folder)) or named


def _in_folder(view: View, typed: str) -> list[int]:
    """Return the pages that lie, at any depth, in a folder whose name begins so."""
    rows = view.db.execute("SELECT id, path FROM documents")
    folders = {key: path.rpartition("/")[0] for key, path in rows}
    words = name_words(typed)
    fitting = {folder for folder in set(folders.values()) if words in name_words(folder)}
    return [key for key, folder in folders.items() if folder in fitting]


def _with_name(
    view: View, typed: str, limit: int, among: list[int] | None = None
) -> dict[int, str]:
    """Return the best pages that have a name with words that begin as the typed ones do."""
    words = name_words(typed)
    values = {"typed": well_formed(fold(typed.strip())), "words": words}
    fits = "instr(folded, :typed)"  # for signs alone, such as an emoji
    if words:
        each = {f"w{at}": f" {word}" for at, word in enumerate(words.split()[:_MOST_WORDS])}
        values |= each | {"solid": words.replace(" ", "")}
        fits = " AND ".join(f"instr(words, :{name})" for name in each)
        fits += " OR instr(replace(words, ' ', ''), :solid) = 1"  # "email" for "E-mail"
    if among is not None:
        values["among"] = json.dumps(among)
        fits = f"({fits}) AND id IN (SELECT value FROM json_each(:among))"
    sql = f"""SELECT id, name FROM names JOIN documents USING (id)
        WHERE {fits} ORDER BY {_BEST_NAME_FIRST} LIMIT {10 * limit}"""
    named: dict[int, str] = {}
    for key, name in view.db.execute(sql, values):
        if len(named) < limit:
            named.setdefault(key, name)
    return named


def _corrected(wiki: Wiki, view: View, typed: str, analyzer: Analyzer) -> str:
    """Return the query with a likely word for each that nothing in the wiki has, or else ""."""
    runs = list(analyzer.runs(typed))
    words = ["".join(run) for run in runs]
    shortest = _SHORTEST_BESIDE_ANOTHER if runs[1:] else _SHORTEST_ALONE
    spelt = [run for run in runs if isinstance(run, str) and len(run) >= shortest]
    unknown = [word for word in spelt if word.isalpha() and not _begins_term(view, word, analyzer)]
    if not unknown or _named(view, typed, 1):
        return ""
    unknown = Index(wiki, SOURCES).ask(
        lambda sources: [word for word in unknown if not _begins_term(sources, word, analyzer)]
    )
    right = " ".join(word for word in words if word not in unknown)
    meant = {word: _meant(view, word, right, analyzer) for word in unknown[:_MOST_CORRECTED]}
    corrected = [meant.get(word, word) for word in words]
    return " ".join(corrected) if corrected != words else ""


def _meant(view: View, word: str, right: str, analyzer: Analyzer) -> str:
    """Return the word that a typo stands for: from a name with the `right` words, or any text."""
    typed = name_words(word).strip()
    others = [f" {other}" for other in name_words(right).split()[:_MOST_WORDS]]
    sql = "SELECT words FROM names WHERE " + " AND ".join(["1", *["instr(words, ?)"] * len(others)])
    in_names: set[str] = {one for (words,) in view.db.execute(sql, others) for one in words.split()}
    if any(one.startswith(typed) for one in in_names):
        return word
    whole_words = {one: one for one in sorted(in_names) if one.isalpha()}
    # A word that is half typed is like the beginning of the one meant.
    beginnings = {one[: len(typed)]: one for one in whole_words}
    for spellings in (whole_words, beginnings):
        if close := _most_alike(typed, spellings):
            return spellings[close]
    if _endings(view, word, analyzer):
        return word
    terms = spelt_like(view.db, analyzer.stems(word)[-1])
    return _word_for(view, terms[0], analyzer) if terms else word


def _most_alike(typed: str, words: Iterable[str]) -> str:
    """Return the word that is spelt most like this one, or "". Swapped letters count half."""

    def likeness(word: str) -> float:
        matcher = difflib.SequenceMatcher(None, typed, word)
        return (matcher.ratio() + matcher.quick_ratio()) / 2  # the second ignores their order

    best: str = max(difflib.get_close_matches(typed, words, 10, 0.66), key=likeness, default="")
    return best if likeness(best) >= LIKENESS else ""


def _begins_term(view: View, word: str, analyzer: Analyzer) -> bool:
    """Whether the index has this word, or a longer one that begins with it."""
    return bool(_known(view, analyzer.stems(word)) or _starting_with(view, word))


def _completed(view: View, query: str, analyzer: Analyzer) -> str:
    """Return the query, and the commonest words that its last word may become."""
    runs = list(analyzer.runs(query))
    last = runs[-1] if runs and query[-1].isalnum() else ""
    if not isinstance(last, str) or len(last) < _SHORTEST_TO_COMPLETE:
        return query
    return " ".join([query, *_endings(view, last, analyzer)])


def _endings(view: View, word: str, analyzer: Analyzer) -> list[str]:
    """Return the words that this one may become, if the index lacks it."""
    if _known(view, analyzer.stems(word)):
        return []
    # A stem is shorter than its word, so `thermostati` has already passed `thermostat`.
    stems = tuple(word[:-cut] for cut in range(1, min(_LONGEST_ENDING, len(word) - 3)))
    terms = _starting_with(view, word) or _known(view, stems)[:1]
    return [_word_for(view, term, analyzer) for term in terms]


def _word_for(view: View, term: str, analyzer: Analyzer) -> str:
    """Return a word of the texts that has this stem, which may itself be no word."""
    texts = (" ".join(row) for row in view.db.execute(_TEXTS_WITH_TERM, (f'"{term}"',)))
    words = (word for text in texts for word in analyzer.runs(text) if isinstance(word, str))
    return next((word for word in words if term in analyzer.stems(word)), term)


def _starting_with(view: View, word: str) -> list[str]:
    found = view.db.execute(_TERMS_STARTING_WITH, (word, word + "\U0010ffff", _MOST_ADDED))
    return [term for (term,) in found]


def _known(view: View, terms: tuple[str, ...]) -> list[str]:
    sql = "SELECT 1 FROM vocabulary WHERE term = ?"
    return [term for term in terms if view.db.execute(sql, (term,)).fetchone()]
