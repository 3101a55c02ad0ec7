"""Fit the weights of `loregate.search.relevance`: `python -m tests.bench.fit_recall`.

It is a logistic regression over the first three pages of each prompt, in wikis of many kinds. It
prints the weights, and how each coding set fares with weights that were fitted without it.
"""

import shutil
from typing import NamedTuple

import numpy

from loregate.search.index import Index
from loregate.search.language import Analyzer
from loregate.search.prompt import read_prompt
from loregate.search.recall import LIKELY, SURE
from loregate.search.relevance import Features, Match, candidates
from tests.bench.harness import Row, main
from tests.bench.recall import Case, cases_of, coding_sets, coding_wikis, indexed, shares
from tests.search.question_sets import everyday_prompts, read_set, write_coding_pages, write_pages
from tests.wikis import make_wiki

PUBLIC = "public"
QUESTIONS_A_SET = 200
PENALTY = 2.0


class Trial(NamedTuple):
    """The prompts put to one wiki, and the pages that match each."""

    source: str
    name: str
    weight: float  # of each of its prompts in the fit
    cases: list[Case]
    matches: list[list[Match]]


def trial(source, name, weight, wiki, cases):
    analyzer = Analyzer(wiki.settings["wiki"]["language"])

    def match_all(view):
        return [candidates(view, read_prompt(analyzer, one.prompt), one.project) for one in cases]

    return Trial(source, name, weight, cases, Index(wiki).ask(match_all))


def everyday_cases(project=""):
    return [Case("chatter", prompt, project) for prompt in everyday_prompts()]


def sample(questions, project=""):
    some = questions[:: len(questions) // QUESTIONS_A_SET]
    return [Case("recall", text, project, frozenset(wanted)) for text, wanted in some]


def padded(cases):
    """Each prompt at the end of a long one, whose other sentences are about nothing."""
    filler = everyday_prompts()
    return [
        case._replace(prompt=". ".join([*filler[number % 40 :: 40], case.prompt]))
        for number, case in enumerate(cases)
    ]


def short_questions(pages):
    """For each page, a question about the longest word that no other page has."""
    cases = []
    for one in pages:
        others = " ".join(other["body"] for other in pages if other is not one).lower()
        words = [word for word in one["body"].lower().split() if word.isalpha()]
        word = max((word for word in words if word[:5] not in others), key=len, default=None)
        if word:
            wanted = frozenset([f"pages/{one['slug']}.md"])
            cases.append(Case("recall", f"what do we know about {word}?", one["project"], wanted))
    return cases


def coding_trials(bench, source, data):
    cases = cases_of(data)
    project = cases[0].project
    for name, wiki in coding_wikis(bench, source, data):
        yield trial(source, name, 1, wiki, cases)
        yield trial(source, f"{name}, everyday", 0.5, wiki, everyday_cases(project))
        yield trial(source, f"{name}, long prompts", 0.2, wiki, padded(cases))
        yield trial(source, f"{name}, short questions", 0.2, wiki, short_questions(data["pages"]))
    _, questions = read_set(bench.shared / "data/retrieval/xquad-en")
    moved = [(text, {path.replace("/", "/xquad-en/") for path in to}) for text, to in questions]
    yield trial(source, "general questions from a project", 0.3, wiki, sample(moved, project))
    made = make_wiki(bench.folder / f"{source}, general")
    pages = [one | {"project": None} if n % 4 == 0 else one for n, one in enumerate(data["pages"])]
    write_coding_pages(made, pages, cues=True)
    wiki = indexed(made)
    yield trial(source, "a quarter of the pages general", 0.3, wiki, cases)
    yield trial(source, "no project", 0.3, wiki, [case._replace(project="") for case in cases])
    made = make_wiki(bench.folder / f"{source}, twice")
    write_coding_pages(made, data["pages"] + list(map(retold, data["pages"][::2])), cues=False)
    either = [
        case._replace(wanted=case.wanted | {path.replace(".md", "-2.md") for path in case.wanted})
        for case in cases
    ]
    yield trial(source, "half of the pages told twice", 0.5, indexed(made), either)


def retold(one):
    """A second page on the same subject, as a wiki that is in use has many."""
    body = ". ".join(one["body"].split(". ")[:-1])
    return one | {"slug": f"{one['slug']}-2", "title": "Notes", "body": body}


def whole_articles(documents, questions):
    """Join the paragraphs of each article into one long page."""
    pages, first = {}, {}
    for path, one in documents.items():
        article = pages.setdefault(first.setdefault(one["title"], path), one | {"text": ""})
        article["text"] += f"{one['text']}\n\n"
    return pages, [(text, {first[documents[p]["title"]] for p in to}) for text, to in questions]


def public_trials(bench):
    folders = sorted(bench.shared.glob("data/retrieval/*-*/"))
    sets = {folder.name: read_set(folder) for folder in folders}
    sets["articles-en"] = whole_articles(*sets["xquad-en"])
    for name, (documents, questions) in sets.items():
        made = make_wiki(bench.folder / name)
        write_pages(made, documents, name.rpartition("-")[2])
        yield trial(PUBLIC, name, 0.3, indexed(made), sample(questions) + everyday_cases())
    for vault in sorted(bench.shared.glob("data/vaults/*/")):
        made = make_wiki(bench.folder / vault.name)
        shutil.copytree(vault, made.root / "pages")
        yield trial(PUBLIC, vault.name, 0.3, indexed(made), everyday_cases())


def table(trials):
    """For each match: its features and a 1 for the bias, whether it is right, and its weight."""
    rows = [
        ([*match.features, 1], match.hit.path in case.wanted, one.weight)
        for one in trials
        for case, matches in zip(one.cases, one.matches, strict=True)
        for match in matches
    ]
    return [numpy.array(column, dtype=float) for column in zip(*rows, strict=True)]


def chances(features, weights):
    return 1 / (1 + numpy.exp(-features @ weights))


def fit(trials, penalty=PENALTY):
    """Return the weights and then the bias, by Newton's method with an L2 penalty."""
    features, right, importance = table(trials)
    weights = numpy.zeros(features.shape[1])
    penalty = numpy.diag([penalty] * (len(weights) - 1) + [0])
    for _ in range(12):
        chance = chances(features, weights)
        slope = features.T @ (importance * (right - chance)) - penalty @ weights
        curve = (features.T * (importance * chance * (1 - chance))) @ features + penalty
        weights += numpy.linalg.solve(curve, slope)
    return weights


def judged(one, weights, threshold=LIKELY):
    def is_named(match):
        return chances(numpy.array([*match.features, 1]), weights) >= threshold

    named = [[match.hit.path for match in found if is_named(match)] for found in one.matches]
    return " / ".join(f"{share:.0%}" for share in shares(one.cases, named))


def all_trials(bench):
    trials = list(public_trials(bench))
    for source, data in coding_sets(bench).items():
        trials += coding_trials(bench, source, data)
    return trials


def report(bench):
    trials = all_trials(bench)
    weights = fit(trials)
    for name, weight in zip([*Features._fields, "BIAS"], weights, strict=True):
        yield Row(name, f"{weight:.2f}")
    for one in trials:
        figure = judged(one, weights)
        if one.source != PUBLIC:
            apart = fit([other for other in trials if other.source != one.source])
            figure += f" (fitted without it: {judged(one, apart)})"
        yield Row(f"Hits / silent / chatter: {one.source}, {one.name}", figure)
    features, right, _ = table(trials)
    chance = chances(features, weights)
    yield Row("Passages that are of a right page", f"{right[chance >= SURE].mean():.0%}")
    pointers = (chance >= LIKELY) & (chance < SURE)
    yield Row("Pointers that are to a right page", f"{right[pointers].mean():.0%}")


if __name__ == "__main__":
    main(report)
