"""Fit the weights of `loregate.search.fusion`: `python -m tests.bench.fit_meaning`.

The method is that of `fit_recall.py`, on the prompts whose words leave recall unsure. Run it
after that one, since the chance by words is one of its features.
"""

from itertools import islice

from loregate.search import fusion
from loregate.search.index import Index
from loregate.search.language import Analyzer
from loregate.search.meaning import nearness
from loregate.search.prompt import read_prompt
from loregate.search.recall import SURE
from loregate.search.relevance import candidates, chance
from tests.bench.fit_recall import Trial, everyday_cases, fit, judged
from tests.bench.harness import Row, main
from tests.bench.recall import cases_of, coding_sets, coding_wikis, with_meaning


def trial(source, name, weight, wiki, cases):
    analyzer = Analyzer("en")

    def match_all(view):
        for case in cases:
            read = read_prompt(analyzer, case.prompt)
            by_words = candidates(view, read, case.project)
            if not read.is_chatter and all(chance(match.features) < SURE for match in by_words):
                near = nearness(wiki, case.prompt)
                yield case, fusion.fused_matches(view, read, by_words, near, case.project)

    unsure, matches = zip(*Index(wiki).ask(lambda view: list(match_all(view))), strict=True)
    return Trial(source, name, weight, list(unsure), list(matches))


def all_trials(bench):
    for source, data in coding_sets(bench).items():
        cases = cases_of(data)
        for name, wiki in islice(coding_wikis(bench, source, data), 2):  # plain, and with cues
            with with_meaning(wiki):
                yield trial(source, name, 1, wiki, cases)
                if name == "plain":
                    everyday = everyday_cases(cases[0].project)[::2]
                    yield trial(source, f"{name}, everyday", 0.3, wiki, everyday)


def report(bench):
    trials = list(all_trials(bench))
    names = [*fusion.FusedFeatures._fields, "BIAS"]
    for name, weight in zip(names, fit(trials, penalty=0.05), strict=True):
        yield Row(name, f"{weight:.2f}")
    for one in trials:
        apart = fit([other for other in trials if other.source != one.source], penalty=0.05)
        figure = judged(one, apart, fusion.LIKELY)
        yield Row(f"Of the unsure, fitted without it: {one.source}, {one.name}", figure)


if __name__ == "__main__":
    main(report)
