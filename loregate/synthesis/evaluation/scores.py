"""The results of an evaluation, and the scores that are computed from them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from loregate.synthesis.ask.evidence import UNKNOWN, VERIFIED, Answer
from loregate.synthesis.evaluation.questions import Question

DEPTH = 10  # of a ranking
ON_RETRIEVAL = {
    "ndcg": f"nDCG@{DEPTH}",
    "recall": f"expected documents among the first {DEPTH} hits",
    "mrr": f"reciprocal rank of the first expected document, down to {DEPTH}",
}
ON_ANSWERS = {
    "citations": "citations that were verified",
    "statements": "statements whose citations were all verified",
    "answered": "answerable questions that got a sound statement",
    "on-target": "questions whose answer cites an expected document",
    "refused": "unanswerable questions that were refused",
}
MEANINGS = ON_RETRIEVAL | ON_ANSWERS


class Ranking(NamedTuple):
    """What a search found, and what it should have found.

    Pages and sources are searched apart, so a question may have a ranking of each.
    """

    found: list[str]
    expected: dict[str, int]


class Trial(NamedTuple):
    """One question, and what the search and the model made of it."""

    question: Question
    rankings: list[Ranking]
    answer: Answer | None


class Score(NamedTuple):
    """The mean of one measure."""

    value: float
    of: int  # how many questions, citations or statements it is the mean of


class Setup(NamedTuple):
    """All that decides the scores. Two runs compare only where this says what differs."""

    questions: str
    questions_hash: str
    documents: int
    corpus_hash: str
    language: str
    backend: str = ""
    model: str = ""
    prompt: str = ""


class Evaluation(NamedTuple):
    """The result of a whole run."""

    setup: Setup
    scores: dict[str, Score]
    trials: list[Trial]
    names: dict[str, str]  # for a BEIR folder, each page's `_id`

    @property
    def failures(self) -> list[str]:
        """How the model failed, for each question that it did."""
        return [one.answer.error for one in self.trials if one.answer and one.answer.error]


def score(trials: Sequence[Trial]) -> dict[str, Score]:
    """Return the mean of each measure over the trials.

    A score with nothing to count is left out.
    """
    values: dict[str, list[float]] = {name: [] for name in MEANINGS}
    for trial in trials:
        for name, value in (*_retrieval(trial), *_answering(trial)):
            values[name].append(value)
    return {name: Score(fmean(each), len(each)) for name, each in values.items() if each}


def shortfalls(scores: dict[str, Score], minimums: dict[str, float]) -> Iterator[str]:
    """Yield a sentence for each score that is below its minimum, or had nothing to count."""
    for name in MEANINGS:
        least = minimums.get(name, minimums.get("", 0))
        if name in scores and round(scores[name].value, 9) < least:
            yield f"`{name}` is {scores[name].value:.4f}, below {least:g}."
        elif name in minimums and name not in scores:
            yield f"`{name}` had nothing to count ({MEANINGS[name]})."


def ndcg(ranking: Ranking) -> float:
    """Return a ranking's nDCG. The gain is the grade itself, as in trec_eval."""
    gains = (ranking.expected.get(path, 0) for path in ranking.found)
    return _discounted(gains) / _discounted(sorted(ranking.expected.values())[::-1][:DEPTH])


def _discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _recall(ranking: Ranking) -> float:
    return len(ranking.expected.keys() & ranking.found) / len(ranking.expected)


def _reciprocal_rank(ranking: Ranking) -> float:
    ranks = (rank for rank, path in enumerate(ranking.found, 1) if path in ranking.expected)
    return 1 / next(ranks, math.inf)


def _retrieval(trial: Trial) -> Iterator[tuple[str, float]]:
    """Yield each measure of a trial's rankings, by name."""
    if trial.rankings:
        yield "ndcg", fmean(map(ndcg, trial.rankings))
        yield "recall", fmean(map(_recall, trial.rankings))
        yield "mrr", fmean(map(_reciprocal_rank, trial.rankings))


def _answering(trial: Trial) -> Iterator[tuple[str, float]]:
    """Yield each measure of a trial's answer, by name.

    A model that failed has neither answered nor refused.
    """
    question = trial.question
    answer = trial.answer
    if answer is None:
        return
    if not answer.error:
        for cited in answer.citations:
            yield "citations", cited.verdict == VERIFIED
    for statement in answer.statements:
        yield "statements", not statement.problem
    if question.unanswerable:
        yield "refused", answer.status == UNKNOWN and not answer.error
    else:
        yield "answered", bool(_relied_on(answer))
    if question.expected:
        yield "on-target", not _relied_on(answer).isdisjoint(question.expected)


def _relied_on(answer: Answer) -> set[str]:
    """Return the paths that an answer's sound statements cite."""
    numbers = {number for one in answer.statements if not one.problem for number in one.citations}
    return {cited.path for cited in answer.citations if cited.number in numbers}
