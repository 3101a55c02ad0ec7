"""A prompt as recall reads it: its terms, and how much each can tell about its subject."""

from itertools import pairwise
from typing import NamedTuple

from loregate.search.language import Analyzer, fold, without_unspaced, word_list

_LONGEST = 4_000
_EVERYDAY_WEIGHT = 0.6
_UNSPACED_WEIGHT = 0.6  # such a script gives two terms for each letter
_FIRST_UNSPACED = "\u2e80"
_QUESTION_MARKS = "?？؟\u037e"
_AROUND_A_NAME = '`"()?!.,:;'


class Prompt(NamedTuple):
    """The terms of a prompt. Stop words are not among them."""

    weights: dict[str, float]
    everyday: set[str]  # numbers, and the words of any talk about code
    pairs: list[tuple[str, str]]  # terms that stand side by side
    is_question: bool
    names: set[str]  # its words as typed, any of which may name a project


def read_prompt(analyzer: Analyzer, text: str) -> Prompt:
    """Read prose, code and pasted output alike. Of a long text it reads the start and the end."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    # Whatever the wiki's language, many prompts are in English.
    openers = word_list("question_words", analyzer.code, "en")
    stop_words = analyzer.stop_words.union(word_list("stop_words", "en"), openers)
    spaced = without_unspaced("everyday_words", without_unspaced("stop_words", text))
    words = [run for run in analyzer.runs(spaced) if isinstance(run, str)]
    spellings = analyzer.identifier_terms(spaced)
    left_out = {term for word in stop_words.intersection(words) for term in analyzer.stems(word)}
    left_out |= stop_words.intersection(spellings)
    in_order = analyzer.terms(spaced).split()
    terms = [
        term
        for term in dict.fromkeys(in_order + spellings)
        if term not in left_out and not (len(term) == 1 and term.isascii())
    ]
    everyday = _everyday_terms(analyzer, words + spellings) | set(filter(str.isdigit, terms))
    weights = {term: _weight(term, everyday) for term in terms}
    pairs = [pair for pair in dict.fromkeys(pairwise(in_order)) if weights.keys() >= set(pair)]
    is_question = (
        any(word in openers for word in words[:1])
        or any(mark in text for mark in _QUESTION_MARKS)
        or without_unspaced("question_words", text) != text
    )
    names = {word.strip(_AROUND_A_NAME).removesuffix("'s") for word in fold(text).split()}
    return Prompt(weights, everyday, pairs, is_question, names)


def _weight(term: str, everyday: set[str]) -> float:
    if term in everyday:
        return _EVERYDAY_WEIGHT
    return _UNSPACED_WEIGHT if term >= _FIRST_UNSPACED else 1.0


def _everyday_terms(analyzer: Analyzer, words: list[str]) -> set[str]:
    """The terms of those words that are a form of an everyday one, in either language."""
    starts = {word[:2] for word in words}  # stemming the whole list would be slow
    terms: set[str] = set()
    for language in [analyzer] if analyzer.code == "en" else [analyzer, Analyzer("en")]:
        listed = (word for word in word_list("everyday_words", language.code) if word[:2] in starts)
        stems = {language.stems(word)[-1] for word in listed}
        for word in words:
            if language.stems(word)[-1] in stems:
                terms.update(analyzer.stems(word))
    return terms
