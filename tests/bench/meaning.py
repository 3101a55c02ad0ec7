"""What search by meaning costs. It downloads the model."""

from tests.bench.harness import main, measure
from tests.bench.hooks import install, payload

PROMPT_FLOORS = 14
MOST_PAGES = 1_000  # the vectors of more would take most of the benchmarks' time


def run(bench):
    for pages in bench.sizes:
        if pages > MOST_PAGES:
            continue
        wiki = bench.wiki(pages)
        lore = wiki.root / ".lore/lore"
        hook = install(wiki)["UserPromptSubmit"]
        measure([lore, "install", "--meaning"], repeat=1)
        vectors = measure([lore, "reindex", "--changed"], repeat=1)
        yield bench.in_floors(f"First vectors, {pages:,} pages", vectors)
        unsure = payload(prompt="customers keep getting logged out overnight")
        prompt = bench.beside_floor(hook, stdin=unsure, repeat=11)
        yield bench.in_floors(
            f"A prompt that loads the model, {pages:,} pages", prompt, PROMPT_FLOORS
        )
        measure([lore, "install", "--no-meaning"], repeat=1)
        measure([lore, "uninstall"], repeat=1)


if __name__ == "__main__":
    main(run)
