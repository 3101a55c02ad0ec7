"""The time of a first index, of `lore search`, and of a search in a long-lived process."""

import shutil
import statistics
import time

from loregate.search.search import search
from tests.bench.harness import VOCABULARY, Row, main, measure
from vault.wiki import Wiki

QUERIES = {
    "mixed words": " ".join(VOCABULARY[rank] for rank in (3, 40, 500, 3000)),
    "the commonest words": " ".join(VOCABULARY[:4]),
}


def warm_row(bench, root, pages):
    times = []
    for _ in range(41):
        start = time.perf_counter()
        search(Wiki(root), QUERIES["mixed words"])
        times.append(time.perf_counter() - start)
    floors = statistics.median(times) / bench.floor
    target = ("0.5 F", floors <= 0.5) if pages == 1_000 else ()
    return Row(f"Search in a running process, {pages:,} pages", f"{floors:.2f} F", *target)


def rows(bench, pages):
    wiki = bench.wiki(pages)

    def lore(*argv, **options):
        return measure([wiki.root / ".lore/lore", *argv], cwd=wiki.root, **options)

    def forget():
        shutil.rmtree(wiki.state / "index", ignore_errors=True)

    first = lore("search", "note", repeat=1, before=forget)
    row = bench.in_floors(f"First index, {pages:,} pages", first, {10_000: 350}.get(pages))
    yield (
        row._replace(target="350 F, 300 MB", met=row.met and first.megabytes <= 300)
        if row.target
        else row
    )
    for name, query in QUERIES.items():
        limit = {1_000: 4, 10_000: 6}.get(pages)
        yield bench.in_floors(f"Search, {name}, {pages:,} pages", lore("search", query), limit)
    edited = lore("search", "note", before=(wiki.root / "pages/note-0.md").touch)
    yield bench.in_floors(f"Search after an edit, {pages:,} pages", edited)
    yield warm_row(bench, wiki.root, pages)


def run(bench):
    for pages in bench.sizes:
        yield from rows(bench, pages)


if __name__ == "__main__":
    main(run)
