"""Tell whether a prompt looks like a lasting correction, and whether two wordings say the same.

The phrases are data: `languages/SCRIPT/LANGUAGE.json`, where SCRIPT is the first word of a letter's
Unicode name. A text loads only the languages of its own scripts. Phrases are looked up in sets, as
compiling them into expressions would cost a prompt several milliseconds. A file has:

- `signs`: each adds its `weight` if every list in `all_of` has a phrase in the text. In a phrase,
  `^` is the edge of a clause, and `*ing` is any word with one of the `endings`;
- `whole_words`: false if a phrase may stand inside a word, as in Korean and Japanese;
- `openers`, such as "please": words that may come between the edge of a clause and a phrase;
- `negations` and `negations_after`: what refuses the words after it, or before it, in a clause;
- `orders`: phrases that make a line of CLAUDE.md a rule, and not a fact;
- `filler`: words that say nothing of what a correction is about.
"""

import json
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from vault.sentences import sentences_of
from vault.text import fold, one_line

ENOUGH = 2  # the weight at which a passage is taken for a correction
_FOLDER = os.path.join(os.path.dirname(__file__), "languages")
_PASSAGE_SENTENCES = 3
_LONGEST_PHRASE = 5  # in words
# Of a long prompt only the two ends are read. What lies between is pasted, as a rule.
_HEAD = 1_000
_TAIL = 500
_EDGE = "^"
_CLAUSE_ENDS = (", ", "; ", ": ", ". ", "! ", " - ", " -- ", "—", "–", "(", "、", "。", "¡", "¿")
_SHARE_OF_SHORTER = 0.6
_SHARE_OF_LONGER = 0.25
_SHARE_OF_RESTATED = 0.8


# These are plain classes, as making a NamedTuple would cost every prompt a fifth of a millisecond.
class Sign:
    """Something that speaks for a correction or, with a negative weight, against one."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.weight: int = data["weight"]
        self.all_of: list[frozenset[str]] = [frozenset(part) for part in data["all_of"]]


class Language:
    """One language's file."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.whole_words: bool = data["whole_words"]
        self.openers: list[str] = data["openers"]
        self.endings: list[str] = data["endings"]
        self.negations: list[str] = data["negations"]
        self.negations_after: list[str] = data["negations_after"]
        self.filler: list[str] = data["filler"]
        self.orders: list[str] = data["orders"]
        self.signs = [Sign(each) for each in data["signs"]]
        self.phrases = set(self.orders).union(*(part for it in self.signs for part in it.all_of))


class Gist:
    """What a correction is about: the stems of the words that it asks for, and that it refuses."""

    def __init__(self, wanted: frozenset[str], refused: frozenset[str]) -> None:
        self.wanted = wanted
        self.refused = refused
        self.words = wanted | refused

    def repeats(self, other: "Gist") -> bool:
        """Return whether the two are about one thing, and agree on it."""
        return self._is_near(other) and self._agrees(other)

    def restates(self, other: "Gist") -> bool:
        """Return whether the two say the same, in nearly the same words."""
        same = len(self.wanted & other.wanted) + len(self.refused & other.refused)
        return same > 0 and same >= _SHARE_OF_RESTATED * len(self.words | other.words)

    def contradicts(self, other: "Gist") -> bool:
        """Return whether the two are about one thing, and one refuses what the other asks for."""
        return self._is_near(other) and not self._agrees(other)

    def _is_near(self, other: "Gist") -> bool:
        shared = len(self.words & other.words)
        shorter, longer = sorted((len(self.words), len(other.words)))
        # One shared word is chance, unless it is all that one of them says.
        if shared < 2 and not (shared == shorter == 1 and longer <= 2):
            return False
        return shared >= _SHARE_OF_SHORTER * shorter and shared >= _SHARE_OF_LONGER * longer

    def _agrees(self, other: "Gist") -> bool:
        same = len(self.wanted & other.wanted) + len(self.refused & other.refused)
        opposed = len(self.wanted & other.refused) + len(self.refused & other.wanted)
        # "Never commit without tests" refuses a word that "Run tests before a commit" does not.
        # So one opposed word may pass, but not a swap, as of "uv, not pip" for "pip, not uv".
        is_swapped = bool(self.wanted & other.refused and self.refused & other.wanted)
        return same > opposed and not is_swapped


def correction_in(prompt: str) -> str:
    """Return the sentences of a prompt that look like a lasting correction. Empty if none do."""
    sentences = _own_sentences(prompt)
    languages = _languages_of(" ".join(sentences))
    found = [_phrases_in(sentence, languages) for sentence in sentences]
    for start in range(max(1, len(sentences) - _PASSAGE_SENTENCES + 1)):
        passage = slice(start, start + _PASSAGE_SENTENCES)
        if not any(found[passage]):
            continue
        weights = [_weight(phrases, languages) for phrases in found[passage]]
        together = _weight(set().union(*found[passage]), languages)
        # A sentence that leaves no doubt is not outweighed by its neighbours.
        if together >= ENOUGH or max(weights) > ENOUGH:
            return _telling_part(sentences[passage], weights)
    return ""


def is_instruction(sentence: str) -> bool:
    """Return whether a sentence tells someone how to work, and does not just state a fact."""
    languages = _languages_of(sentence)
    found = _phrases_in(sentence, languages)
    has_order = any(not found.isdisjoint(language.orders) for language in languages)
    return has_order or _weight(found, languages) >= ENOUGH


def gist_of(text: str) -> Gist:
    """Return what a correction or a rule asks for, and what it refuses."""
    # Imported late: most prompts are no correction.
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    languages = _languages_of(text)
    filler = {word for each in languages for word in (*each.filler, *each.openers)}
    wanted: set[str] = set()
    refused: set[str] = set()
    for clause in " ".join(_words(text)).split(_EDGE):
        for part, is_refused in _split_at_negations(clause, languages):
            terms = [term for term in _terms(part, languages) if term not in filler]
            (refused if is_refused else wanted).update(Stemmer("english", 0).stemWords(terms))
    return Gist(frozenset(wanted - refused), frozenset(refused))


def _own_sentences(prompt: str) -> list[str]:
    """Return the sentences that the user wrote, without fenced, indented and quoted lines."""
    text = "\n".join(prompt.split("```")[::2])
    if len(text) > _HEAD + _TAIL:
        # Cut between words, since half a credential would not be masked.
        text = text[:_HEAD].rpartition(" ")[0] + "\n" + text[-_TAIL:].partition(" ")[2]
    lines = [line for line in text.split("\n") if not line.startswith((">", "    ", "\t"))]
    return sentences_of("\n".join(lines))


def _telling_part(sentences: list[str], weights: list[int]) -> str:
    """Return a passage without the other business at its ends, such as the next task."""
    telling = [number for number, weight in enumerate(weights) if weight > 0] or [0]
    part = " ".join(sentences[telling[0] : telling[-1] + 1])
    # "I told you before." says what it means only with its neighbours.
    return one_line(part if len(gist_of(part).words) > 1 else " ".join(sentences))


def _weight(found: set[str], languages: Sequence[Language]) -> int:
    """Return the weight of the signs among the phrases, in the language that gives the most."""
    weights = [0]
    for language in languages:
        if not found.isdisjoint(language.phrases):
            weights.append(sum(sign.weight for sign in language.signs if _shows(sign, found)))
    return max(weights)


def _shows(sign: Sign, found: set[str]) -> bool:
    return not any(map(found.isdisjoint, sign.all_of))


def _phrases_in(sentence: str, languages: Sequence[Language]) -> set[str]:
    """Return the languages' phrases that a sentence has."""
    openers = {word for language in languages for word in language.openers}
    words = [_EDGE]
    for word in _words(sentence):
        if words[-1] != _EDGE or not (word in openers or word == _EDGE):
            words.append(word)
    runs = _runs(words)
    for ending in (ending for language in languages for ending in language.endings):
        general = [f"*{ending}" if word.endswith(ending) else word for word in words]
        if general != words:
            runs |= _runs(general)
    found: set[str] = set()
    for language in languages:
        if language.whole_words:
            found |= runs & language.phrases
        else:
            found.update(phrase for phrase in language.phrases if phrase in fold(sentence))
    return found


def _runs(words: list[str]) -> set[str]:
    """Return every run of words that is short enough to be a phrase."""
    found = set(words)
    runs = words
    for length in range(1, _LONGEST_PHRASE):
        runs = [f"{run} {word}" for run, word in zip(runs, words[length:], strict=False)]
        found.update(runs)
    return found


def _words(text: str) -> list[str]:
    """Return a text's words in lower case, with `^` at each clause's end, and `?` as a word."""
    text = f"{fold(text)}. ".replace("'", "").replace("’", "").replace(_EDGE, " ")
    for mark in _CLAUSE_ENDS:
        text = text.replace(mark, f" {_EDGE} ")
    return re.findall(r"\w+|[?^]", text.replace("?", f"? {_EDGE} "))


def _split_at_negations(clause: str, languages: Sequence[Language]) -> Iterator[tuple[str, bool]]:
    """Yield each part of a clause, and whether it is refused. A second negation undoes a first."""
    clause = f" {clause} "
    for language in languages:
        for negation in language.negations_after:
            before, found, after = clause.partition(negation)
            if found:
                yield before, True
                clause = after
        for negation in language.negations:
            clause = clause.replace(f" {negation} ", f" {_EDGE} ")
    for number, part in enumerate(clause.split(_EDGE)):
        yield part, number % 2 == 1


def _terms(text: str, languages: Sequence[Language]) -> Iterator[str]:
    """Yield a text's words. Where a language has no whole words, pairs of letters stand in."""
    unspaced = [language for language in languages if not language.whole_words]
    if not unspaced:
        yield from re.findall(r"\w+", text)
        return
    for word in (word for language in unspaced for word in language.filler):
        text = text.replace(word, " ")
    for run in re.findall(r"[a-z0-9_]+|[^\Wa-z0-9_]+", text):
        yield from [run] if run.isascii() else map("".join, pairwise(run))


def _languages_of(text: str) -> list[Language]:
    """Return the languages that are written in a text's scripts."""
    scripts = {"LATIN"}
    if not text.isascii():
        scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in set(text)}
    return [language for script in sorted(scripts) for language in _languages(script.lower())]


@cache
def _languages(script: str) -> list[Language]:
    folder = os.path.join(_FOLDER, script)
    if not script or not os.path.isdir(folder):
        return []
    names = sorted(name for name in os.listdir(folder) if name.endswith(".json"))
    return [_read_language(os.path.join(folder, name)) for name in names]


def _read_language(path: str) -> Language:
    with open(path, "rb") as file:
        return Language(json.load(file))
