"""How often true quotes pass and altered ones fail, on the shared documents.

They have few page breaks in prose. $LORE_PDFS may name a folder of more PDFs, measured apart.
"""

import os
import random
import shutil
import time
from pathlib import Path

from checks import citations
from loregate.gate.check import Scope
from loregate.sources.quotes import find_quote
from tests.bench.harness import VOCABULARY, Row, main
from tests.sources import corpus, poppler
from tests.wikis import make_wiki, page
from vault.snapshot import Snapshot

PER_DOCUMENT = 300
FURTHER = os.environ.get("LORE_PDFS")  # read before the harness clears the environment


def rate(what, cases, target, is_met):
    """`cases` are (file, page, quote)."""
    passed = sum(bool(find_quote(corpus.stored_text(file), text, at)) for file, at, text in cases)
    share = passed / max(len(cases), 1)
    return Row(what, f"{passed:,} of {len(cases):,} pass ({share:.1%})", target, is_met(share))


def drawn(files, draw, count=PER_DOCUMENT):
    """Short documents give fewer, since they would only repeat themselves."""
    return [
        (file, *case)
        for file in files
        for case in sorted(set(draw(corpus.stored_text(file), count)))
    ]


def accuracy(shared, count=PER_DOCUMENT):
    files = corpus.readable_files(shared)
    copied, altered = (
        drawn(files, d, count) for d in (corpus.copied_quotes, corpus.altered_quotes)
    )
    yield rate("Quotes copied from the stored text", copied, "all", lambda share: share == 1)
    yield rate("Quotes with one word or number changed", altered, "none", lambda share: share == 0)


def independent(files, prefix=""):
    within, cut, pairs = kinds = [], [], []
    for file in (file for file in files if file.suffix == ".pdf"):
        found = (poppler.sentences(file), *poppler.across_breaks(file))
        for cases, each in zip(kinds, found, strict=True):
            cases += [(file, *case) for case in each]
    yield rate(f"{prefix}Prose sentences from pdftotext", within + cut, "95%", lambda s: s >= 0.95)
    yield rate(
        f"{prefix}Of those, the ones that a page break cuts", cut, "95%", lambda s: s >= 0.95
    )
    yield rate(f"{prefix}Two whole sentences with a page break between", pairs, "", lambda _: None)


def check_seconds(wiki, megabytes, count, is_true):
    """The CPU time of checking a page with that many quotes of one source, which is new to us."""
    chance = random.Random(f"{megabytes} {count} {is_true}")
    lines = [" ".join(chance.choices(VOCABULARY, k=14)) for _ in range(megabytes * 10_000)]
    quotes = [
        line if is_true else f"{line[:42]}wrong{line[48:]}" for line in chance.sample(lines, count)
    ]
    notes = "".join(f'[^{at}]: [[sources/a.txt]] "{it}"\n' for at, it in enumerate(quotes))
    before = Snapshot(wiki, {}).changed({"sources/a.txt": ".\n".join(lines).encode()})
    after = before.changed({"pages/a.md": page("A", notes).encode()})
    start = time.process_time()
    findings = list(citations.run(Scope(after, before)))
    assert len(findings) == (0 if is_true else count)
    return time.process_time() - start


def growth(bench):
    """Ten times the quotes, and then ten times the source too. A product would be 100 x."""
    wiki = make_wiki(bench.folder / "quotes")
    for kind, is_true in (("true", True), ("wrong", False)):
        usual = check_seconds(wiki, 1, 100, is_true)
        for megabytes in (1, 10):
            large = check_seconds(wiki, megabytes, 1_000, is_true)
            what = f"100 {kind} quotes of a 1 MB source, then 1,000 of {megabytes} MB"
            figure = f"{usual:.1f} s, {large:.1f} s: {large / usual:.1f} x"
            yield Row(what, figure, "15 x", large <= 15 * usual)


def run(bench):
    yield from growth(bench)
    if not (bench.shared / "data").is_dir():
        yield Row("Quote matching", "not measured: the shared documents are absent")
        return
    yield from accuracy(bench.shared)
    if shutil.which("pdftotext"):
        yield from independent(corpus.readable_files(bench.shared))
        if FURTHER:
            yield from independent(sorted(Path(FURTHER).iterdir()), "Further PDFs: ")
    source = corpus.stored_text(bench.shared / "data/documents/chinese-manual.pdf")
    cases = list(corpus.copied_quotes(source, 200))
    start = time.perf_counter()
    assert all(find_quote(source, quote, page) for page, quote in cases)
    each = (time.perf_counter() - start) / len(cases)
    yield Row("Checking one quote in a 142-page source", f"{each / bench.floor:.2f} F")


if __name__ == "__main__":
    main(run)
