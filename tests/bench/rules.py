"""Projection when nothing has changed, and scanning for secrets."""

import os
import sys
import time

from tests.bench.harness import Row, main, measure, synthetic_page
from tests.support.rules import Rules
from tests.wikis import REPOSITORY
from vault.secrets import scan

_AS_A_HOOK = """
import sys, pathlib, vault.wiki, loregate.rules.projection as sync
sync.project_rules(vault.wiki.Wiki(pathlib.Path(sys.argv[1])), write=True, source="head")
"""


def run(bench):
    for size in bench.sizes:
        wiki = bench.wiki(size)
        rules = Rules(wiki, bench.folder / "home")
        for number in range(10):
            rules.add(f"global-{number}")
            rules.project(f"project-{number}")
            rules.add_memory(f"local-{number}", f"project:project-{number}")
        wiki.commit("Add rules")
        timed = measure([sys.executable, "-c", _AS_A_HOOK, os.fspath(wiki.root)], cwd=REPOSITORY)
        yield bench.in_floors(f"Project 20 unchanged rules to 11 files, {size:,} pages", timed)
    texts = [synthetic_page(number, 1000) for number in range(1000)]
    start = time.process_time()
    assert not any(map(scan, texts))
    floors = (time.process_time() - start) / bench.floor
    yield Row("Scan 1,000 pages for secrets", f"{floors:.1f} F")


if __name__ == "__main__":
    main(run)
