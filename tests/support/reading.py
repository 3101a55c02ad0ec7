"""A wiki with something of every kind that a reader must, or must not, be shown."""

import pytest

from loregate.sources.text import Provenance, render_source
from tests.wikis import page
from vault.text import digest

MANUAL = (
    "<!-- page 1 -->\nThis manual covers the electric kiln.\n"
    "<!-- page 2 -->\nReplace the thermocouple after two hundred firings.\n"
)


def add_source(wiki, path, body, title="Manual"):
    original = f"%PDF {path}".encode()
    wiki.write(path, original)
    about = Provenance(title=title, ingested="2026-01-05", format="pdf", sha256=digest(original))
    wiki.write(f"{path}.md", render_source(about, body))


@pytest.fixture
def studio(wiki):
    """Each thing that must stay unseen holds the word `unseen`."""
    wiki.write(
        "pages/kiln.md", page("Kiln", "The kiln fires stoneware at 1260 degrees. [[glaze]]\n")
    )
    wiki.write("pages/glaze.md", page("Glaze", "Celadon needs a reducing atmosphere.\n"))
    scope = {"visibility_scope": "machine:another-laptop"}
    wiki.write("pages/faraway.md", page("Far unseen", "An unseen [[kiln]] [[nowhere]].\n", **scope))
    wiki.write("private/diary.md", page("Diary unseen", "An unseen [[kiln]].\n"))
    wiki.write(".loreignore", "private/\nsources/payslip.pdf\n")
    wiki.write(
        "log.md", "# Log\n\n- 2026-01-05 new: [[kiln]]\n- 2026-01-05 new: [[faraway]] unseen\n"
    )
    add_source(wiki, "sources/manual.pdf", MANUAL)
    add_source(wiki, "sources/payslip.pdf", "An unseen kiln payslip.\n", "Payslip unseen")
    wiki.commit()
    return wiki
