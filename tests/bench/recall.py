"""What a prompt to a coding agent recalls. The sets are model-written and model-labelled.

The score's weights were fitted on these sets, so `fit_recall.py` also judges each with weights
fitted without it.
"""

import statistics
from contextlib import contextmanager
from typing import NamedTuple

from loregate.search.embedding import install_model
from loregate.search.hits import refresh
from loregate.search.meaning import update_vectors
from loregate.search.recall import recall
from tests.bench.harness import Row, main
from tests.search.question_sets import coding_set, read_set, write_coding_pages, write_pages
from tests.wikis import make_wiki
from vault.machine import data_dir
from vault.wiki import Wiki

UNRELATED_PAGES = 1_400
TARGETS = {
    "plain": 0.55,
    "plain, by meaning": 0.72,
    "with cues": 0.80,
    "with cues, among 1,400": 0.75,
}
SILENT, CHATTER = 0.90, 0.98


class Case(NamedTuple):
    kind: str  # recall, chatter or task
    prompt: str
    project: str = ""
    wanted: frozenset[str] = frozenset()


def coding_sets(bench):
    return {
        "shared set": coding_set(bench.shared / "data/coding-memory/set.json"),
        "harder set": coding_set(),
    }


def cases_of(data):
    cases = []
    for one in data["recall"]:
        wanted = frozenset(f"pages/{slug}.md" for slug in one["pages"])
        cases.append(Case("recall", one["prompt"], one["project"], wanted))
    for number, one in enumerate(data["silent"]):
        # The shared set has no label, but gives each project 20 of chatter and then 20 tasks.
        kind = one.get("kind", "chatter" if number % 40 < 20 else "task")
        cases.append(Case(kind, one["prompt"], one["project"]))
    return cases


def add_unrelated_pages(bench, wiki):
    """Two public vaults about software, and paragraphs of Wikipedia. None has a project."""
    vaults = bench.shared / "data/vaults"
    files = sorted(vaults.rglob("*.md"))
    for file in files:
        wiki.write(f"pages/{file.relative_to(vaults)}", file.read_bytes())
    documents = []
    for name in ("xquad-en", "xquad-es", "jsquad-ja"):
        for path, one in read_set(bench.shared / "data/retrieval" / name)[0].items():
            documents.append((path.replace("/", f"/{name}/"), one))
    write_pages(wiki, dict(documents[: UNRELATED_PAGES - len(files)]), "en")


def indexed(made):
    refresh(made)
    return Wiki(made.root)


def coding_wikis(bench, name, data):
    """Yield the wiki of each target. It is one folder, so each ends when the next is asked for."""
    made = make_wiki(bench.folder / name)
    write_coding_pages(made, data["pages"], cues=False)
    yield "plain", indexed(made)
    write_coding_pages(made, data["pages"], cues=True)
    yield "with cues", indexed(made)
    add_unrelated_pages(bench, made)
    yield "with cues, among 1,400", indexed(made)


@contextmanager
def with_meaning(wiki):
    """Turn search by meaning on, with complete vectors. It downloads the model."""
    install_model(wiki)
    update_vectors(wiki)
    try:
        yield
    finally:
        (data_dir() / "meaning.json").unlink()


def shares(cases, named):
    """Given the paths named for each case: the hits, the silence, and the silence on chatter."""
    pairs = list(zip(cases, named, strict=True))

    def share(*kinds):
        right = [
            not case.wanted.isdisjoint(paths) if case.wanted else not paths
            for case, paths in pairs
            if case.kind in kinds
        ]
        return statistics.mean(right or [1])

    return share("recall"), share("chatter", "task"), share("chatter")


def named_by_recall(wiki, case):
    found = recall(wiki, case.prompt, project=case.project)
    return [hit.path for hit in (*found.hits, *found.pointers)]


def run(bench):
    if not (bench.shared / "data").is_dir():
        return
    for name, data in coding_sets(bench).items():
        cases = cases_of(data)
        for pages, wiki in coding_wikis(bench, name, data):
            yield measured(name, pages, wiki, cases)
            if pages == "plain":
                with with_meaning(wiki):
                    yield measured(name, "plain, by meaning", wiki, cases)


def measured(name, pages, wiki, cases):
    hits, silent, chatter = shares(cases, [named_by_recall(wiki, case) for case in cases])
    what = f"Right page / silent / silent on chatter, {name}, {pages}"
    target = f"{TARGETS[pages]:.0%} / {SILENT:.0%} / {CHATTER:.0%}"
    met = hits >= TARGETS[pages] and silent >= SILENT and chatter >= CHATTER
    return Row(what, f"{hits:.0%} / {silent:.0%} / {chatter:.0%}", target, met)


if __name__ == "__main__":
    main(run)
