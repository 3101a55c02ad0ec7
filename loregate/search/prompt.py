"""A prompt as recall reads it: its terms, and how much each can tell about its subject."""

import re
from itertools import pairwise
from typing import NamedTuple

from loregate.search.language import Analyzer, fold, without_unspaced, word_list
from vault.text import without_spans

_LONGEST, _LONGEST_TRACE = 4_000, 100_000
_EVERYDAY_WEIGHT = 0.6
_UNSPACED_WEIGHT = 0.6  # such a script gives two terms for each letter
_GRAM_LENGTH = 0.3  # of such a term, in words
_FIRST_UNSPACED = "\u2e80"
_QUESTION_MARKS = "?？؟\u037e"
_AROUND_A_NAME = '`"()?!.,:;'

# A frame of a stack trace in Python, JavaScript, Java, Rust or Ruby, with Python's lines of source.
_FRAME = r'(?m)^[ \t]+(?:File ".*(?:\n    (?! *File ").*)*|(?:at|from|\d+:) .*)\n?'
_FRAMES_AT_EACH_END = 2
_COMPLAINT = r"(?i)error|exception|fail|fatal|panic|denied|refused|cannot|can't|not found|unable"
_MOST_COMPLAINTS = 6


class Prompt(NamedTuple):
    """The terms of a prompt. Stop words are not among them."""

    weights: dict[str, float]
    everyday: set[str]  # numbers, and the words of any talk about code
    pairs: list[tuple[str, str]]  # terms that stand side by side
    words: float  # its length; an everyday word counts for less
    is_question: bool
    names: set[str]  # its words as typed, any of which may name a project

    @property
    def is_chatter(self) -> bool:
        """Whether it asks nothing, and has only the words of any talk about code."""
        return self.everyday.issuperset(self.weights) and not self.is_question


def read_prompt(analyzer: Analyzer, text: str) -> Prompt:
    """Read prose, code and pasted output alike. Of a long text it reads the start and the end."""
    text = _ends(_without_middle_frames(_ends(text, _LONGEST_TRACE)), _LONGEST)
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
    opening = words[2:3] if words[1:2] == ["you"] else words[:1]  # as in "can you tell me"
    is_question = (
        any(word in openers for word in opening + words[:1])
        or any(mark in text for mark in _QUESTION_MARKS)
        or without_unspaced("question_words", text) != text
    )
    names = {word.strip(_AROUND_A_NAME).removesuffix("'s") for word in fold(text).split()}
    length = sum(_GRAM_LENGTH if term >= _FIRST_UNSPACED else weights[term] for term in terms)
    return Prompt(weights, everyday, pairs, length, is_question, names)


def error_message(output: str) -> str:
    """Return what a failed command complains of: its last such lines, without their paths."""
    lines = _ends(output, _LONGEST_TRACE).strip().split("\n")
    starts = [number for number, line in enumerate(lines) if re.search(_COMPLAINT, line)]
    # The cause is often on the line after the complaint, or on the very last.
    kept = {len(lines) - 1}
    for start in starts[-_MOST_COMPLAINTS:]:
        kept |= {start, min(start + 1, len(lines) - 1)}
    chosen = [lines[number] for number in sorted(kept)] if starts else lines[-_MOST_COMPLAINTS:]
    return " ".join(word for word in " ".join(chosen).split() if "/" not in word)


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"


def _without_middle_frames(text: str) -> str:
    """The middle of a long stack trace is a framework's plumbing, which would drown the error."""
    if text.count("\n") <= 2 * _FRAMES_AT_EACH_END:
        return text
    frames = [frame.span() for frame in re.finditer(_FRAME, text)]
    return without_spans(text, frames[_FRAMES_AT_EACH_END:-_FRAMES_AT_EACH_END])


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
