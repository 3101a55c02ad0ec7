"""How time grows on the worst input.

For the parsers, that is any two pieces of syntax, over and over. For links, it is many folders
whose pages have the same names.
"""

import itertools
import resource
import time

from loregate.rules.blocks import find_blocks, read_lines
from tests.bench.harness import Row, main, measure
from tests.fuzz.targets import TARGETS
from tests.wikis import REPOSITORY, make_wiki, page
from vault.pages.parser import parse_page
from vault.secrets import mask

SMALL, FACTOR = 4_000, 8
FOLDERS = (200, 2_000)
PARSERS = {
    "front_matter": lambda text: parse_page(f"---\n{text}\n---\n".encode()),
    "links": lambda text: parse_page(text.encode()),
    "citations": lambda text: parse_page(f"[^1]: {text}".encode()),
    "managed_blocks": lambda text: list(find_blocks(read_lines(text))),
}


def seconds(parse, unit, size, repeat=1):
    text, times = unit * (size // len(unit)), []
    for _ in range(repeat):
        start = time.process_time()
        parse(text)
        times.append(time.process_time() - start)
    return min(times)


def row(name, parse, pieces):
    units = {"".join(pair) for pair in itertools.combinations_with_replacement(pieces, 2)}
    slowest = sorted(units, key=lambda unit: seconds(parse, unit, SMALL))[-20:]
    growth, unit = max(
        (seconds(parse, unit, SMALL * FACTOR, 3) / seconds(parse, unit, SMALL, 3), unit)
        for unit in slowest
    )
    # A square would be 64; caches and the collector add to what is linear.
    what = f"Parsing {name.replace('_', ' ')}, {FACTOR} times the input (worst: {unit[:12]!r})"
    return Row(what, f"{growth:.1f} x", f"{3 * FACTOR} x", growth <= 3 * FACTOR)


def namesake_seconds(bench, folders):
    """The CPU time of each command, in a wiki whose folders all hold the same three names."""
    wiki = make_wiki(bench.folder / f"namesakes-{folders}")
    for number in range(folders):
        links = f"[[notes]] [[./plan]] [[f{number // 2}/notes]] [up](../f0/plan.md) [here](./)\n"
        wiki.write(f"pages/all/f{number}/index.md", page(f"Folder {number}", links))
        wiki.write(f"pages/all/f{number}/notes.md", page("Notes", "[[plan]] [[index]]\n"))
        wiki.write(f"pages/all/f{number}/plan.md", page("Plan", "[[missing/notes]]\n"))
    wiki.commit()
    commands = {
        "lint": ["lint"],
        "mv": ["mv", "pages/all", "pages/moved", "--dry-run"],
        "repair": ["repair", "--dry-run"],
    }
    times = {}
    for name, words in commands.items():
        start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        measure([REPOSITORY / "lore", *words], cwd=wiki.root, repeat=1)
        times[name] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start
    return times


def namesake_rows(bench, sizes=FOLDERS):
    times = {folders: namesake_seconds(bench, folders) for folders in sizes}
    for few, many in itertools.pairwise(sizes):
        for name, short in times[few].items():
            long = times[many][name]
            what = f"`lore {name}`, {few:,} then {many:,} folders of same-named pages"
            figure = f"{short:.1f} s, {long:.1f} s: {long / short:.1f} x"
            yield Row(what, figure, "15 x", long <= 15 * short)  # a square would be 100


def run(bench):
    yield from namesake_rows(bench)
    for name, parse in PARSERS.items():
        yield row(name, parse, TARGETS[name].pieces)
    yield row("formulas", PARSERS["links"], ["$", "$$", "a", "1", " ", "\n", "\\", "`", "[[", "]("])
    yield row("secrets", mask, ["key", "token", "=", ":", '"', "-", "sk-", "A1b", "://", "@", " "])


if __name__ == "__main__":
    main(run)
