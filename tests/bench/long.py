"""Search, recall and a commit in a wiki of 100,000 pages, beside one a tenth its size."""

from tests.bench import commit, hooks, search
from tests.bench.harness import main


def run(bench):
    yield from commit.run(bench)
    for pages in bench.sizes:
        yield from search.rows(bench, pages)
        wiki = bench.wiki(pages)
        checkout = hooks.add_checkout(bench, wiki)
        commands = hooks.install(wiki)
        yield from hooks.prompt_rows(bench, wiki, pages, commands["UserPromptSubmit"])
        yield hooks.read_row(bench, wiki, pages, commands, checkout)


if __name__ == "__main__":
    main(run, sizes=(10_000, 100_000))
