"""Shortcuts for tests that put sources in a wiki."""

from pathlib import Path

from loregate.gate.change import editing
from loregate.sources.acquire import acquire
from loregate.sources.outcome import SourceOutcome
from loregate.sources.store import store
from loregate.sources.text import parse_source, render_source
from tests.sources.samples import pdf, prose
from tests.wikis import page

KILN = pdf(prose("Clay is dug in spring."), prose("The kiln reached 1,200 degrees by noon."))


def ingest(wiki, name, content=None):
    """Write a file in the home folder, unless it has no content, and commit it as a source."""
    file = Path.home() / name
    if content is not None:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    found = acquire(wiki, str(file))
    if isinstance(found, SourceOutcome):
        return found
    with editing(wiki) as change:
        outcome = store(change, found)
        assert not change.apply(commit="Ingest").not_committed
    return outcome


def cite(link, quote=None):
    return page("A", f"A claim.[^1]\n\n[^1]: [[{link}]]" + (f' "{quote}"\n' if quote else "\n"))


def rewrite_text(wiki, path, old, new):
    """Edit a stored text and seal it again, as another extractor or a careful forger would."""
    text = parse_source(wiki.read(path).encode())
    wiki.write(path, render_source(text.provenance, text.body.replace(old, new)))
