"""The source that is being written about, and its summary page."""

from collections.abc import Iterator
from typing import NamedTuple

from loregate.gate.change import Change
from loregate.sources.library import Library
from loregate.sources.text import SourceText
from loregate.synthesis.ingest import overview
from loregate.synthesis.ingest.places import free_path
from vault.dates import today
from vault.errors import LoreError
from vault.pages.edits import with_body
from vault.pages.types import SUMMARY_TYPE
from vault.pages.writer import render_page, set_fields
from vault.snapshot import Snapshot
from vault.text import one_line

MAX_DESCRIPTION = 200


class Subject(NamedTuple):
    path: str
    title: str
    text: SourceText
    summary: str  # where its summary is, or will be
    state: str  # of the summary: missing, draft or written
    supersedes: str = ""  # the summary of its previous version

    @property
    def is_paged(self) -> bool:
        return self.text.provenance is not None


def subject_of(now: Snapshot, path: str) -> Subject:
    library = Library(now)
    text = library.text(path)
    if text is None or text.is_tombstone:
        raise LoreError(f"{path} has no text.", "Ingest the document again.")
    title = text.provenance.title if text.provenance else path.rpartition("/")[2]
    known = dict(summaries(now))
    older = known.get(text.provenance.replaces, "") if text.provenance else ""
    if summary := known.get(path):
        state = "draft" if is_draft(now, summary) else "written"
        return Subject(path, title, text, summary, state, older)
    return Subject(path, title, text, free_path(now, title, "-summary"), "missing", older)


def summaries(now: Snapshot) -> Iterator[tuple[str, str]]:
    """Each source that has a summary of its own, with that page."""
    library = Library(now)
    for path, page in now.pages().items():
        fields = now.fields(path) if "sources" in page.key_lines else {}
        listed = fields.get("sources")
        if fields.get("type") == SUMMARY_TYPE and isinstance(listed, list) and len(listed) == 1:
            links = [link for link in page.links if link.field == "sources"]
            found = now.resolver.find(links[0].target if links else str(listed[0]), path)
            if found:
                yield library.original_of(found), path


def is_draft(now: Snapshot, path: str) -> bool:
    """A draft of ours. One that a person started has no seal."""
    fields = now.fields(path)
    return fields.get("status") == "draft" and overview.FIELD in fields


def summary_page(
    change: Change, subject: Subject, description: str, body: str, *, draft: bool = False
) -> bytes:
    """The summary with this body. Fields that a person added to an earlier one are kept."""
    first = {"title": subject.title, "type": SUMMARY_TYPE, "updated": today()}
    older = [f"[[{subject.supersedes[:-3]}]]"] if subject.supersedes else None
    old = change.read(subject.summary) or render_page({**first, "supersedes": older}).encode()
    fields = {
        "updated": today(),
        "description": one_line(description)[:MAX_DESCRIPTION] or None,
        "sources": [f"[[{subject.path}]]"],
        "status": "draft" if draft else None,
    }
    data = with_body(set_fields(old, fields, subject.summary), f"\n{body.strip()}\n")
    return overview.sealed(data, subject.summary)
