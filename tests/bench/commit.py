"""A one-page commit, beside the same commit with a single pre-commit hook that does nothing."""

import itertools
import shutil
import statistics
import sys

from tests.bench.harness import Row, main, measure, synthetic_page
from tests.wikis import SampleWiki

NO_OP = """repos:
- repo: local
  hooks:
  - {id: no-op, name: no-op, entry: "true", language: system}
"""
_edits = itertools.count(1_000_000)


def commit_seconds(wiki, pages):
    def stage_an_edit():
        wiki.write("pages/measured.md", synthetic_page(next(_edits), pages))
        wiki.git("add", "pages/measured.md")

    command = ["git", "commit", "-qm", "Edit a page"]
    return measure(command, cwd=wiki.root, before=stage_an_edit, repeat=1).seconds


def with_no_op_hook(wiki):
    twin = SampleWiki(shutil.copytree(wiki.root, f"{wiki.root}-no-op", symlinks=True))
    shutil.rmtree(twin.root / ".git/hooks")
    twin.write(".pre-commit-config.yaml", NO_OP)
    twin.commit()
    measure([sys.executable, "-m", "pre_commit", "install"], cwd=twin.root, repeat=1)
    return twin


def run(bench):
    sizes = sorted({100, *bench.sizes})
    pairs = {pages: (bench.wiki(pages), with_no_op_hook(bench.wiki(pages))) for pages in sizes}
    # Taking turns spreads any noise evenly; the first round warms up.
    rounds = [
        {wiki: commit_seconds(wiki, pages) for pages, pair in pairs.items() for wiki in pair}
        for _ in range(22)
    ]
    seconds = {wiki: statistics.median(each[wiki] for each in rounds[1:]) for wiki in rounds[0]}
    for pages, (wiki, twin) in pairs.items():
        to_no_op, to_small = seconds[wiki] / seconds[twin], seconds[wiki] / seconds[pairs[100][0]]
        what = f"One-page commit, {pages:,} pages"
        figure = f"{to_no_op:.2f} x a no-op hook ({seconds[wiki] * 1000:.0f} ms)"
        yield Row(what, figure, *(("2.5 x", to_no_op <= 2.5) if pages == 10_000 else ()))
        if pages > 100:
            target = ("1.5 x", to_small <= 1.5) if pages == 10_000 else ()
            yield Row(what, f"{to_small:.2f} x the same at 100 pages", *target)
        shutil.rmtree(twin.root)


if __name__ == "__main__":
    main(run)
