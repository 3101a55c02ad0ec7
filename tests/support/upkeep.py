"""What the tests of moving, removing and repairing share."""

import pytest

from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.sources.text import Provenance, render_source
from tests.wikis import page
from vault.snapshot import committed, working_tree
from vault.text import digest

QUOTE = "Clay shrinks as it dries"


def contents(wiki):
    """Every file but the log, to which each command adds a line."""
    snapshot = working_tree(wiki)
    return dict(snapshot.read_many(set(snapshot.files) - {"log.md"}))


def commit_errors(wiki):
    return errors(gate(committed(wiki), working_tree(wiki)))


def add_source(wiki, path):
    original = f"%PDF {path}".encode()
    wiki.write(path, original)
    provenance = Provenance(sha256=digest(original))
    wiki.write(f"{path}.md", render_source(provenance, f"<!-- page 1 -->\n{QUOTE}.\n"))


@pytest.fixture
def cited(wiki):
    """A source, its summary, and a page that quotes it and links to the summary."""
    add_source(wiki, "sources/clay.pdf")
    summary = page("Summary", type="source-summary", sources='["[[sources/clay.pdf]]"]')
    wiki.write("pages/summary.md", summary)
    note = f'See [[summary]].[^1]\n\n[^1]: [[sources/clay.pdf#page=1]] "{QUOTE}"\n'
    wiki.write("pages/drying.md", page("Drying", note, sources="[sources/clay.pdf]"))
    wiki.commit()
    return wiki
