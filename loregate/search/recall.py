"""What the wiki has to say to a prompt. It speaks only when sure, and never makes anyone wait."""

import re
import zlib
from collections.abc import Collection
from typing import NamedTuple

from loregate.search import language as codes
from loregate.search.hits import Hit, Listed, closest_pages, listed, ranked
from loregate.search.index import Index, View
from loregate.search.language import Analyzer
from loregate.search.query import LONGEST, Query, Word, parse_without, without_unspaced
from loregate.search.ranking import Candidate, Ranker
from vault.wiki import Wiki

_QUESTION_MARKS = "?？؟\u037e"
_SENTENCE = r"(?:[^.!?\n]|[.!?](?=[^\s]))+[.!?]?"
_REFERRING_WORDS = {"this", "these", "it", "here", "again", "now", "still", "you", "your"}
_ASKING = ("tell", "remind", "remember", "recall", "know", "explain")
_FILLERS = ("say", "says", "said", "wiki", "please")
_LONG_PROMPT_WORDS = 30


_CROWD = 4
# Shares of a prompt's weight. Like the counts of words below, they were tuned on the benchmark.
_MOST, _HALF, _MUCH = 0.7, 0.5, 0.4

MOST_PAGES = 3
_CANDIDATES = 8
_NEAR_THE_BEST = 0.7


class Prompt(NamedTuple):
    """What recall knows of a prompt."""

    query: Query
    distinctive: list[Word]  # the words that everyday talk about code does not use
    is_question: bool
    refers_back: bool  # at something in the conversation, which no page can know
    ours: bool  # asks how "we" do something


def read_prompt(analyzer: Analyzer, text: str) -> Prompt:
    """Parse a prompt, and work out whether it asks something."""
    text = _focus(text)
    words = _without_courtesy([run for run in analyzer.runs(text) if isinstance(run, str)])
    # Whatever the wiki's language, many prompts are in English.
    openers = codes.word_list("question_words", analyzer.code, "en")
    silent = analyzer.stop_words.union(codes.word_list("stop_words", "en"), openers, _FILLERS)
    query = parse_without(analyzer, without_unspaced("everyday_words", text), silent)
    everyday = _everyday_terms(analyzer, words)
    distinctive = [word for word in query.words if _is_distinctive(word, everyday)]
    opens = any(word in openers for word in words[:1])
    asks = opens or _has_question_mark(analyzer, text)
    ours = opens and ("we" in words or "our" in words)
    return Prompt(query, distinctive, asks, not _REFERRING_WORDS.isdisjoint(words), ours)


def _without_courtesy(words: list[str]) -> list[str]:
    """The "you" of "can you tell me" does not point at the conversation."""
    polite = words[:2] in (["can", "you"], ["could", "you"], ["do", "you"])
    return words[2:] if polite and words[2:3] and words[2] in _ASKING else words


def _focus(text: str) -> str:
    """The prompt without pasted code; of a long one, its last question if it has one."""
    prose = " ".join(text.split("```")[::2]).strip()
    if prose.startswith(("/", "<")):  # a slash command, or a notice from the client
        return ""
    if len(prose) > LONGEST:
        prose = f"{prose[: LONGEST // 2]}\n{prose[-LONGEST // 2 + 1 :]}"
    if len(prose.split()) <= _LONG_PROMPT_WORDS:
        return prose
    questions = [sentence for sentence in re.findall(_SENTENCE, prose) if sentence[-1] == "?"]
    return str(questions[-1]) if questions else prose


def _everyday_terms(analyzer: Analyzer, words: list[str]) -> set[str]:
    """The terms of those words that are a form of an everyday one, in either language."""
    starts, terms = {word[:2] for word in words}, set[str]()
    for language in [analyzer] if analyzer.code == "en" else [analyzer, Analyzer("en")]:
        listed = (
            word for word in codes.word_list("everyday_words", language.code) if word[:2] in starts
        )
        stems = {language.stems(word)[-1] for word in listed}
        terms.update(
            analyzer.stems(word)[-1] for word in words if language.stems(word)[-1] in stems
        )
    return terms


def _is_distinctive(word: Word, everyday: set[str]) -> bool:
    term = word.terms[0]
    if word.size == 1 and (len(term) == 1 or (term.isdigit() and len(term) < 4)):
        return False
    return everyday.isdisjoint(word.terms)


def _has_question_mark(analyzer: Analyzer, text: str) -> bool:
    if any(mark in text for mark in _QUESTION_MARKS) or (analyzer.code == "el" and ";" in text):
        return True
    return without_unspaced("question_words", text) != text


class Evidence(NamedTuple):
    """How well one page matches a prompt."""

    in_page: float  # the share of the prompt that the page holds
    in_passage: float
    distinctive: float  # how many distinctive words its best passage, names and labels hold
    named: float  # how many of them its names hold
    titled: bool  # the prompt holds one of its names whole
    crowded: bool  # many pages hold as much, so the words are a commonplace here
    asked_names: float  # how many of the prompt's words, distinctive or not, its names hold


def evidence(prompt: Prompt, ranker: Ranker, page: Candidate, rivals: list[Candidate]) -> Evidence:
    passage = page.names + page.labels + page.body.split("\n")[page.passage]
    in_page = ranker.coverage(page.whole)
    asked = {term.text for term in prompt.query.terms}
    names = [name.split() for name in page.names.split("\n")]
    return Evidence(
        in_page=in_page,
        in_passage=ranker.coverage(passage),
        distinctive=words_in(prompt.distinctive, passage),
        named=words_in(prompt.distinctive, page.names),
        titled=any(name and asked.issuperset(name) for name in names),
        crowded=sum(ranker.coverage(rival.whole) >= in_page for rival in rivals) >= _CROWD,
        asked_names=words_in(prompt.query.words, page.names),
    )


def is_sure(prompt: Prompt, found: Evidence) -> bool:
    """Return whether the match is good enough to show to the model."""
    if prompt.is_question and (not prompt.refers_back or found.distinctive >= 3):
        return _answers(prompt, found)
    if found.titled and found.named >= 1:
        return found.in_page >= _MOST or found.named >= 2
    if found.crowded and found.distinctive < 4:
        return False
    enough = (2 if found.named else 3) - prompt.is_question
    return found.in_passage >= _MOST and found.distinctive >= enough


def _answers(prompt: Prompt, found: Evidence) -> bool:
    if found.distinctive >= 2:
        return found.in_page >= _MUCH or found.distinctive >= 4
    if found.named >= 1:
        return found.in_page >= _HALF
    if found.distinctive >= 1:
        return found.in_passage >= _MOST and not found.crowded
    # Everyday words alone: the page must be named by them, or be asked for as "our" way.
    return found.in_passage == 1 and (found.asked_names >= 2 or (prompt.ours and not found.crowded))


def words_in(words: list[Word], terms: str) -> float:
    return sum(word.size for word in words if any(f" {term} " in terms for term in word.terms))


class Recall(NamedTuple):
    hits: list[Hit]  # passages to inject
    missed: bool = False  # a real question, which no page answers
    closest: list[Listed] = []  # noqa: RUF012 (never changed)
    rebuild_due: bool = False  # the caller should have `refresh` run in the background


def passage_key(hit: Hit) -> str:
    """Names one passage, for `exclude`. An edited passage gets a new name."""
    return f"{hit.path}#{zlib.crc32(hit.snippet.encode()):08x}"


def recall(wiki: Wiki, prompt: str, exclude: Collection[str] = ()) -> Recall:
    """`exclude` holds what the model has already seen: paths, or results of `passage_key`."""
    read = read_prompt(Analyzer(wiki.settings["wiki"]["language"]), prompt)
    if not read.distinctive and not _is_plain_question(read):
        return Recall([])
    found = Index(wiki).ask(lambda view: _recall(view, read), wait=False)
    unseen = [hit for hit in found.hits if not {hit.path, passage_key(hit)} & set(exclude)]
    return found._replace(hits=unseen)


def _recall(view: View, prompt: Prompt) -> Recall:
    ranker = Ranker(view.db, prompt.query)
    candidates = ranker.best(_CANDIDATES)
    best = ranked(view, candidates, MOST_PAGES)
    near = [(hit, one) for hit, one in best if hit.score >= _NEAR_THE_BEST * best[0][0].score]
    hits = [hit for hit, one in near if is_sure(prompt, evidence(prompt, ranker, one, candidates))]
    # An index that is behind cannot tell that the wiki has no answer.
    if hits or view.rebuild_due or not _is_about_something(prompt):
        return Recall(hits, rebuild_due=view.rebuild_due)
    related = [one.id for _, one in best if words_in(prompt.distinctive, one.whole)]
    return Recall([], True, listed(related, view) or _by_spelling(view, prompt))


def _is_plain_question(prompt: Prompt) -> bool:
    """One in everyday words, such as "how do we deploy to staging?". Only a title answers it."""
    return prompt.is_question and not prompt.refers_back and len(prompt.query.words) >= 2


def _is_about_something(prompt: Prompt) -> bool:
    distinctive = sum(word.size for word in prompt.distinctive)
    whole = sum(word.size for word in prompt.query.words)
    return (
        prompt.is_question
        and not prompt.refers_back
        and distinctive >= 1
        and distinctive >= whole / 2
    )


def _by_spelling(view: View, prompt: Prompt) -> list[Listed]:
    distinctive = {term for word in prompt.distinctive for term in word.terms}
    terms = [term for term in prompt.query.terms if term.text in distinctive]
    query = prompt.query._replace(terms=terms, words=prompt.distinctive)
    return closest_pages(view, query, MOST_PAGES, shared_letters=3)
