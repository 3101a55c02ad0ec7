"""How likely it is that a page bears on a prompt: one logistic score over a few features.

The work is bounded, whatever the size of the wiki: the counts of terms are stored, only so many of
their pages are looked up, and only the best few are read.
"""

import json
from collections.abc import Container
from math import exp, log, log1p
from typing import NamedTuple

from loregate.search.hits import Hit, hit_for
from loregate.search.index import View
from loregate.search.prompt import Prompt
from loregate.search.tables import EVERY_PAGE, scope
from vault.text import fold

MOST_PAGES = 3
_MOST_LOOKED_UP, _MOST_TERMS, _MOST_READ = 1_500, 64, 10

_K1, _B, _USUAL_TERMS = 1.2, 0.5, 130  # BM25's constants
_NAME_WEIGHT, _CUE_WEIGHT = 2, 2
# Rarity is reckoned as if there were this many more pages, so that it holds in a tiny wiki too.
_IMAGINED_PAGES = 30
_DISCOUNT_POWER = 0.25
_LOG_DISCOUNT = 0.6  # a session's log retells the pages that the session wrote
# The strength of a word or two shared by chance. No lead is measured from less.
_CHANCE_STRENGTH = 0.6
_SHORT_PROMPT_WORDS = 8


class Features(NamedTuple):
    """What is known of a page's match with a prompt. Most are logarithms."""

    strength: float  # BM25 of its names, its cues and its best passage with the neighbours
    lead: float  # over the best other page; negative unless it is the best
    height: float  # over the fourth best page, as two or three may well be on one subject
    telling: float  # the weight of the shared terms that are not everyday ones
    phrase: float  # 1 if two neighbouring words of the prompt stand together in the page
    question: float  # 1 if the prompt asks something
    answers: float  # 1 if it does, and the page has every term of it
    chatter: float  # 1 if the prompt has only everyday words
    length: float  # of a long prompt, which shares more words by chance


# `python -m tests.bench.fit_recall` prints these.
WEIGHTS = Features(
    strength=1.36,
    lead=3.79,
    height=2.29,
    telling=0.46,
    phrase=0.53,
    question=0.86,
    answers=2.33,
    chatter=-1.38,
    length=-1.21,
)
BIAS = -4.41


def chance(features: Features) -> float:
    """Return the probability that a page with these features bears on the prompt."""
    return logistic(features, WEIGHTS, BIAS)


def logistic(features: tuple[float, ...], weights: tuple[float, ...], bias: float) -> float:
    """Return the probability that a fitted logistic regression gives these features."""
    log_odds = bias + sum(weight * value for weight, value in zip(weights, features, strict=True))
    return 1 / (1 + exp(-log_odds))


class Match(NamedTuple):
    """A page that shares terms with a prompt."""

    id: int
    hit: Hit  # with no snippet
    passage: int  # the number of the best one
    features: Features


class _Group(NamedTuple):
    """Pages among which a term's rarity is reckoned: a project's, the general ones, or all."""

    scope: str  # empty for all
    size: int
    pages: dict[str, int]  # how many hold each term of the prompt, the rarest first
    weights: dict[str, float]
    discount: float = 1.0  # of the scores by which its pages are ranked


def candidates(view: View, prompt: Prompt, project: str, known: Container[str] = ()) -> list[Match]:
    """Return the few pages that match a prompt best, for a session in `project` or in none.

    The paths in `known` are left out: a page that the model has whole must not eclipse another.
    """
    found: dict[str, Match] = {}
    for group in _groups(view, prompt, project):
        for key in _likeliest(view, group):
            match = _read(view, prompt, group, key)
            path = match.hit.path
            if path not in found and path not in known and path not in view.outdated:
                found[path] = match
    best = sorted(found.values(), key=lambda match: (-match.hit.score, match.hit.path))
    scores = [log1p(match.hit.score) for match in best]
    rivals = [max(score, _CHANCE_STRENGTH) for score in scores] + [_CHANCE_STRENGTH] * MOST_PAGES
    matches = []
    for place, match in enumerate(best[:MOST_PAGES]):
        features = match.features._replace(
            lead=scores[place] - rivals[1 if place == 0 else 0],
            height=scores[place] - rivals[MOST_PAGES],
        )
        matches.append(match._replace(features=features))
    return matches


def _groups(view: View, prompt: Prompt, project: str) -> list[_Group]:
    """The session's project, the general pages, and any project that the prompt names."""
    own = _group(view, prompt, scope(fold(project))) if project else None
    if own is None or not own.size:
        return [_group(view, prompt, "")]
    sql = "SELECT scope FROM counts WHERE term = ?"
    known = {name for (name,) in view.db.execute(sql, (EVERY_PAGE,))} - {own.scope}
    groups = [own]
    for name in sorted(known.intersection(map(scope, ["", *prompt.names]))):
        group = _group(view, prompt, name)
        # The more pages there are beside the project's own, the likelier a match by chance.
        ratio = (own.size + _IMAGINED_PAGES) / (group.size + _IMAGINED_PAGES)
        groups.append(group._replace(discount=min(ratio, 1) ** _DISCOUNT_POWER))
    return groups


def _group(view: View, prompt: Prompt, name: str) -> _Group:
    sql = """SELECT term, sum(pages) FROM counts
        WHERE term IN (SELECT value FROM json_each(?)) AND ? IN ('', scope)
        GROUP BY term ORDER BY 2, 1"""
    counts = dict(view.db.execute(sql, (json.dumps([EVERY_PAGE, *prompt.weights]), name)))
    size = counts.pop(EVERY_PAGE, 0)
    pages = dict(list(counts.items())[:_MOST_TERMS])
    weights = {term: prompt.weights[term] * _rarity(n, size) for term, n in pages.items()}
    return _Group(name, size, pages, weights)


def _rarity(pages: int, size: int) -> float:
    """Inverse document frequency, scaled so that a term on one page weighs 1 in any wiki."""
    whole = size + _IMAGINED_PAGES + 1
    return log(whole / (pages + 0.5)) / log(whole / 1.5)


def _likeliest(view: View, group: _Group) -> list[int]:
    """The pages with the most weight of rare terms. Common terms are only looked up together."""
    totals: dict[int, float] = {}

    def credit(terms: list[str], limit: int) -> None:
        query = " AND ".join(f'"{term}"' for term in [*terms, group.scope] if term)
        weight = sum(group.weights[term] for term in terms)
        for (key,) in view.db.execute("SELECT rowid FROM terms(?) LIMIT ?", (query, limit)):
            totals[key] = totals.get(key, 0) + weight

    budget = _MOST_LOOKED_UP
    common = []
    for term, pages in group.pages.items():
        budget -= pages
        if budget >= 0:
            credit([term], pages)
        else:
            common.append(term)
    if common:
        credit(common[:3], _MOST_READ)
    return sorted(totals, key=lambda key: -totals[key])[:_MOST_READ]


def _read(view: View, prompt: Prompt, group: _Group, key: int) -> Match:
    """Score a page by its names, cues and best stretch, so that a long page loses nothing."""
    sql = "SELECT names, labels, cues, body FROM terms WHERE rowid = ?"
    names, labels, cues, body = (f" {one} " for one in view.db.execute(sql, (key,)).fetchone())
    passages = body.split("\n")
    best = best_passage(passages, group.weights)
    stretch = "".join(with_neighbours(passages, best))
    damping = 1 - _B + _B * (stretch.count(" ") + cues.count(" ")) / _USUAL_TERMS
    score = 0.0
    shared: dict[str, float] = {}
    for term, weight in group.weights.items():
        needle = f" {term} "
        often = stretch.count(needle) + (needle in labels)
        often += _NAME_WEIGHT * (needle in names) + _CUE_WEIGHT * cues.count(needle)
        if often:
            score += weight * often * (_K1 + 1) / (often + _K1 * damping)
            shared[term] = weight
    text = names + cues + stretch
    features = Features(
        strength=log1p(score),
        lead=0.0,  # this and the next are known once every page has been read
        height=0.0,
        telling=log1p(sum(shared[term] for term in shared.keys() - prompt.everyday)),
        phrase=any(f" {first} {second} " in text for first, second in prompt.pairs),
        question=prompt.is_question,
        answers=prompt.is_question and len(shared) == len(prompt.weights),
        chatter=prompt.everyday.issuperset(prompt.weights),
        length=log(max(prompt.words / _SHORT_PROMPT_WORDS, 1)),
    )
    hit = hit_for(view, key, score * group.discount)
    if hit.type == "session-log":
        hit = hit._replace(score=hit.score * _LOG_DISCOUNT)
    return Match(key, hit, best, features)


def best_passage(passages: list[str], weights: dict[str, float]) -> int:
    """Return the number of the passage, given as terms, that holds the most weight."""
    shared = (sorted(weights.keys() & text.split()) for text in passages)
    held = [sum(weights[term] for term in terms) for terms in shared]
    return held.index(max(held))


def with_neighbours(passages: list[str], number: int) -> list[str]:
    """Return a passage with the one before it and the one after."""
    return passages[max(number - 1, 0) : number + 2]
