"""The source that is being written about, its summary page, and the footnotes that cite it.

A page that a model wrote has a hash in its front matter, so that a person's edit shows.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from loregate.gate.change import Change
from loregate.sources.dates import Dated, dated
from loregate.sources.library import Library
from loregate.sources.text import SourceText
from loregate.sources.verify import REFERENCE, Quote
from loregate.synthesis.models.protocol import Json
from loregate.synthesis.page_access import SEAL_FIELD, free_path, is_draft
from loregate.synthesis.sanitize import as_field
from vault.dates import today
from vault.errors import LoreError
from vault.overview import SEAL
from vault.pages.body import body_of, with_body
from vault.pages.edits import last_footnote_number, needs_marks_below
from vault.pages.escape import as_text
from vault.pages.parser import parse_page
from vault.pages.prose import sub_in_prose
from vault.pages.quotations import NOTE_MARK
from vault.pages.types import SUMMARY_TYPE
from vault.pages.writer import render_page, set_fields
from vault.snapshot import Snapshot
from vault.text import one_line

MAX_DESCRIPTION = 200
DEFINITION = re.compile(r"^\[\^([^\[\]\s]+)\]:[^\r\n]*", re.M)


class Subject(NamedTuple):
    """A source, and the state of its summary."""

    path: str
    title: str
    text: SourceText
    dated: Dated
    summary: str  # where its summary is, or will be
    state: str  # of the summary: missing, draft or written
    supersedes: str = ""  # the summary of its previous version
    project: str = ""  # the slug that its new pages get


def subject_of(now: Snapshot, path: str, project: str = "") -> Subject:
    """Return the source at `path` as a subject. It must have text.

    `project` is the one that it is ingested from. A summary that exists has settled that already.
    """
    library = Library(now)
    text = library.text(path)
    if text is None or text.is_tombstone:
        raise LoreError(f"{path} has no text.", "Ingest the document again.")
    title = text.provenance.title if text.provenance else path.rpartition("/")[2]
    known = dict(summaries(now))
    older = known.get(text.provenance.replaces, "") if text.provenance else ""
    source = (path, title, text, dated(library, path))
    if summary := known.get(path):
        state = "draft" if is_draft(now, summary) else "written"
        project = str(now.fields(summary).get("project") or "")
        return Subject(*source, summary, state, older, project)
    return Subject(*source, free_path(now, title, "-summary"), "missing", older, project)


def source_material(source: Dated) -> Json:
    """Return a source's name and date, as a model is told them."""
    return {"path": source.path, "title": source.title, "date": source.when}


def summaries(now: Snapshot) -> Iterator[tuple[str, str]]:
    """Yield each source that has a summary of its own, with that page."""
    library = Library(now)
    for path, page in now.pages().items():
        fields = now.fields(path) if "sources" in page.key_lines else {}
        listed = fields.get("sources")
        if fields.get("type") == SUMMARY_TYPE and isinstance(listed, list) and len(listed) == 1:
            links = [link for link in page.links if link.field == "sources"]
            found = now.resolver.find(links[0].target if links else str(listed[0]), path)
            if found:
                yield library.original_of(found), path


def current_sources(now: Snapshot) -> list[str]:
    """Return the extracted sources that no newer version replaces."""
    sources = Library(now).extracted
    return sorted(sources.keys() - {provenance.replaces for provenance in sources.values()})


def concept_page(path: str, title: str, description: str, text: str = "", **more: object) -> bytes:
    """Return a new, sealed page about a subject. `more` are its further fields."""
    fields = {"title": title, "type": "concept", "updated": today()}
    optional = {"description": as_field(description, MAX_DESCRIPTION) or None, **more}
    body = f"# {as_text(title)}\n\n{text}".strip()
    return sealed(render_page({**fields, **optional}, body).encode(), path)


def summary_page(
    change: Change, subject: Subject, description: str, body: str, *, draft: bool = False
) -> bytes:
    """Return the summary with this body. Fields that a person added to an earlier one are kept."""
    first = {"title": subject.title, "type": SUMMARY_TYPE, "updated": today()}
    older = [f"[[{subject.supersedes[:-3]}]]"] if subject.supersedes else None
    optional = {"supersedes": older, "project": subject.project or None}
    old = change.read(subject.summary) or render_page({**first, **optional}).encode()
    fields = {
        "updated": today(),
        "description": one_line(description)[:MAX_DESCRIPTION] or None,
        "sources": [f"[[{subject.path}]]"],
        "status": "draft" if draft else None,
    }
    data = with_body(set_fields(old, fields, subject.summary), f"\n{body.strip()}\n")
    return sealed(data, subject.summary)


class Footnotes:
    """Numbers the citations of one page, after those that its `body` has."""

    def __init__(self, subject: Subject, body: str = "") -> None:
        self.subject = subject
        self.known = {found[1]: found[0].partition(": ")[2] for found in DEFINITION.finditer(body)}
        self._labels = {note: label for label, note in self.known.items()}
        self._last = last_footnote_number(body)
        self.added: list[str] = []
        self.problems: list[str] = []

    @property
    def own(self) -> set[str]:
        """The labels of the footnotes that cite the subject."""
        starts = (f"[[{self.subject.path}]]", f"[[{self.subject.path}#")
        return {label for note, label in self._labels.items() if note.startswith(starts)}

    def quotes(self, labels: set[str]) -> set[str]:
        """Return the quotations in the footnotes that have these labels."""
        notes = (note for note, label in self._labels.items() if label in labels)
        return {note.partition("]]")[2].strip() for note in notes} - {""}

    def cited(self, words: str) -> str:
        """Return the words, with a citation of the whole source if they do not cite it."""
        if self.own.intersection(NOTE_MARK.findall(words)):
            return words
        return words + ("\n\n" if needs_marks_below(words) else "") + self.cite()

    def cite(self, quote: Quote | None = None) -> str:
        """Return the reference to put in the text. With no quote, it cites the whole source."""
        anchor = f"#page={quote.page}" if quote and self.subject.text.provenance else ""
        note = f"[[{self.subject.path}{anchor}]]" + (f' "{quote.text}"' if quote else "")
        if note not in self._labels:
            self._last += 1
            self._labels[note] = str(self._last)
            self.added.append(f"[^{self._last}]: {note}")
        return f"[^{self._labels[note]}]"

    def fill(self, text: str, quotes: Mapping[str, Quote]) -> str:
        """Turn the model's `[^c3]` into this page's numbers."""

        def reference(found: re.Match[str]) -> str:
            if found[2] in self.known:
                return found[0]
            ids = re.findall(r"c\d+", found[1]) if found[1] else [found[2]]
            self.problems += [f"`[^{id}]` is no claim's id." for id in ids if id not in quotes]
            return "".join(self.cite(quotes[id]) for id in ids if id in quotes)

        return sub_in_prose(REFERENCE, reference, text)


def without_unused_footnotes(body: str) -> str:
    """Drop the footnotes that nothing refers to any more."""
    used = set(re.findall(r"(?<!^)\[\^([^\[\]\s]+)\]", body, re.M))
    line = re.compile(DEFINITION.pattern + r"\r?\n?", re.M)
    return line.sub(lambda found: found[0] if found[1] in used else "", body)


def sealed(data: bytes, path: str) -> bytes:
    """Return a page with the hash of its description and body in its front matter."""
    return set_fields(data, {SEAL_FIELD: _page_digest(data)}, path)


def is_sealed(data: bytes) -> bool:
    """Return whether a page is still as a model wrote it."""
    return bool(parse_page(data).written.get(SEAL_FIELD) == _page_digest(data))


def description_of(data: bytes | None) -> str:
    """Return a page's description."""
    fields = parse_page(data or b"").written
    return str(fields.get("description") or fields.get("desc") or "")  # the second is Dendron's


def _page_digest(data: bytes) -> str:
    """Return a hash of the description and the body, which a later synthesis may replace."""
    return SEAL.hash(f"{parse_page(data).written.get('description', '')}\n{body_of(data).strip()}")
