"""Join what a text's words say of a page with what its meaning says, by score.

Fusing by rank was tried, and is worse: it forgets how good each match is.
"""

import json
from math import log1p
from typing import NamedTuple

from loregate.search import relevance
from loregate.search.hits import Hit, hit_for
from loregate.search.index import View
from loregate.search.meaning import Nearness, nearest_passage
from loregate.search.prompt import Prompt
from loregate.search.ranking import Candidate, Filter, Ranker
from loregate.search.relevance import MOST_PAGES, Match
from loregate.search.tables import in_project
from vault.text import fold, well_formed

_MOST_LOOKED_UP = 500
_LEAST_COSINE_FOR_SEARCH = 0.25
_COSINE_WEIGHT_IN_SEARCH = 2.0
_OWN_OR_GENERAL = f"(projects = '' OR {in_project('?')})"


class FusedFeatures(NamedTuple):
    """What is known of a page's match with a prompt, once the model has read the prompt."""

    by_words: float  # the chance that its words alone gave it
    cosine: float
    lead: float  # of its cosine over the best other page's; negative unless it is the nearest
    length: float  # the logarithm of the prompt's terms: a very short one is near to anything


# `python -m tests.bench.fit_meaning` prints these.
WEIGHTS = FusedFeatures(by_words=5.09, cosine=8.38, lead=8.81, length=1.21)
BIAS = -7.03
LIKELY = 0.27  # the least chance for which a page is named


def chance(features: FusedFeatures) -> float:
    """Return the probability that a page with these features bears on the prompt."""
    return relevance.logistic(features, WEIGHTS, BIAS)


class FusedMatch(NamedTuple):
    """A page that shares words with a prompt, or is near it in meaning."""

    id: int
    hit: Hit  # with no snippet
    passage: int  # the number of the best one
    features: FusedFeatures


def fused_matches(
    view: View, prompt: Prompt, by_words: list[Match], near: dict[str, Nearness], project: str
) -> list[FusedMatch]:
    """Return the pages that words found and the nearest ones, the likeliest first."""
    in_scope = Filter(_OWN_OR_GENERAL, (well_formed(fold(project)),)) if project else Filter()
    nearest = _nearest_pages(view, near, in_scope, MOST_PAGES)
    cosines = {key: near[path].cosine for key, path in nearest.items()}

    def features(key: int, path: str, words_chance: float) -> FusedFeatures:
        cosine = near[path].cosine if path in near else 0.0
        rival = max((value for other, value in cosines.items() if other != key), default=0.0)
        return FusedFeatures(words_chance, cosine, cosine - rival, log1p(len(prompt.weights)))

    found = {}
    for key, path in nearest.items():
        hit = hit_for(view, key, near[path].cosine)
        is_retired = set(hit.marks) - {"overdue"}
        if not is_retired:  # such a page needs its very words to be called up
            passage = nearest_passage(view, key, near[path])
            found[key] = FusedMatch(key, hit, passage, features(key, path, 0.0))
    for match in by_words:
        both = features(match.id, match.hit.path, relevance.chance(match.features))
        found[match.id] = FusedMatch(match.id, match.hit, match.passage, both)
    return sorted(found.values(), key=lambda match: -chance(match.features))


def fused_candidates(
    view: View,
    ranker: Ranker,
    found: list[Candidate],
    near: dict[str, Nearness],
    where: Filter,
    limit: int,
) -> list[Candidate]:
    """Add the nearest pages to a search's candidates, and score each by its words and meaning."""
    best_score = max((one.score for one in found), default=0.0) or 1.0
    candidates = {one.id: one for one in found}
    for key, path in _nearest_pages(view, near, where, limit).items():
        if key not in candidates and near[path].cosine >= _LEAST_COSINE_FOR_SEARCH:
            passage = nearest_passage(view, key, near[path])
            candidates[key] = ranker.read(key)._replace(passage=passage)
    fused = []
    for key, one in candidates.items():
        nearness = near.get(hit_for(view, key, 1.0).path)
        cosine = max(nearness.cosine, 0.0) if nearness else 0.0
        score = one.score / best_score + _COSINE_WEIGHT_IN_SEARCH * cosine
        fused.append(one._replace(score=score))
    return fused


def _nearest_pages(
    view: View, near: dict[str, Nearness], where: Filter, limit: int
) -> dict[int, str]:
    """Return the paths of the nearest pages that the index holds and `where` allows, by id."""
    paths = sorted(near, key=lambda path: -near[path].cosine)[:_MOST_LOOKED_UP]
    sql = f"""SELECT path, id FROM documents WHERE path IN (SELECT value FROM json_each(?))
        AND title != '' AND {where.sql or 1}"""
    ids = dict(view.db.execute(sql, (json.dumps(paths), *where.values)))
    allowed = [path for path in paths if path in ids and path not in view.outdated]
    return {ids[path]: path for path in allowed[:limit]}
