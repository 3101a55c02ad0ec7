"""Ask the model for a source's pages, and turn its answer into files.

The model gives only words. Paths, fields, links and footnotes are all decided here.
"""

from collections.abc import Iterator
from typing import NamedTuple

from loregate.gate.change import Change
from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.sources.figures import figures_in
from loregate.sources.text import SourceText
from loregate.sources.verify import invented_quotes
from loregate.synthesis.cues import CUE_LIST, with_cues
from loregate.synthesis.ingest.disputes import (
    Dispute,
    find_rival,
    outranks,
    revised,
    still_new,
    without,
)
from loregate.synthesis.ingest.draft import unread_notice
from loregate.synthesis.ingest.notes import Notes, condensed, pieces, take_notes
from loregate.synthesis.ingest.related import cited_sources, page_excerpts, pages_to_update
from loregate.synthesis.ingest.report import ShowProgress
from loregate.synthesis.ingest.subject import (
    DEFINITION,
    MAX_DESCRIPTION,
    Footnotes,
    Subject,
    is_sealed,
    sealed,
    source_material,
    summary_page,
    without_unused_footnotes,
)
from loregate.synthesis.models.asking import Model
from loregate.synthesis.models.protocol import TEXT, Json, Rejected, list_of, object_of
from loregate.synthesis.page_access import PageNames, free_path, is_ordinary
from loregate.synthesis.sanitize import sanitized
from loregate.synthesis.sentences import give_other_figures, plain, sources_of
from vault import overview
from vault.dates import today
from vault.files import is_read_only
from vault.pages import edits
from vault.pages.body import body_of, with_body
from vault.pages.escape import as_text, link_label
from vault.pages.parser import parse_page
from vault.pages.prose import Span, has_open_fence
from vault.pages.writer import render_page, set_fields
from vault.snapshot import Snapshot
from vault.text import one_line, text_of

_MAX_TITLE = 120
_PAGE_TEXTS = dict.fromkeys(("path", "title", "description", "section", "replaces", "text"), TEXT)
_PAGE = object_of(("cues",), **_PAGE_TEXTS, cues=CUE_LIST)
_OPTIONAL = ("title", "cues")
_SUMMARY = {
    "title": TEXT,
    "description": TEXT,
    "summary": {**TEXT, "minLength": 1},
    "cues": CUE_LIST,
}
_EVERYTHING = object_of(_OPTIONAL, **_SUMMARY, pages=list_of(_PAGE, 12), overview=TEXT)
_MOST_PROBLEMS = 20


class Synthesis(NamedTuple):
    """The model's notes on a source, and the pages that it wrote from them."""

    notes: Notes
    answer: Json
    seen: dict[str, bytes | None]  # the files that the model was shown, as they were then


def synthesise(
    model: Model,
    preview: Change,
    subject: Subject,
    show_progress: ShowProgress,
    *,
    summary_only: bool = False,
) -> Synthesis:
    """Have the model read a source, and write its summary and related pages.

    `preview` holds the source, and is never applied. The answer may still have problems.
    """
    now = preview.after
    notes = take_notes(model, subject, show_progress)
    parts = condensed(model, subject, notes.parts, show_progress)
    show_progress("writing", 0, 1)
    paths = pages_to_update(now, subject, notes.topics)
    seen = {path: preview.read(path) for path in paths}
    pages = page_excerpts(now, paths, model.chunk_size)
    material = {
        "title": subject.title,
        "source": source_material(subject.dated),
        "notes": [part.material for part in parts],
        "pages": [page | _about_page(seen[page["path"]]) for page in pages],
        "cited_sources": cited_sources(now, paths),
    }
    if not summary_only and _has_overview(now):
        seen[overview.FILE] = preview.read(overview.FILE)
        material |= _overviews(seen[overview.FILE], model.chunk_size // 4)

    def check(answer: Json) -> list[str]:
        return PageEdits(preview, subject, Synthesis(notes, answer, seen)).problems[:_MOST_PROBLEMS]

    schema = object_of(_OPTIONAL, **_SUMMARY) if summary_only else _EVERYTHING
    try:
        return Synthesis(notes, model.ask("write", material, schema, check), seen)
    except Rejected as rejection:
        return Synthesis(notes, rejection.answer, seen)


class PageEdits:
    """The files that an answer would write, and its problems. It writes nothing itself."""

    def __init__(self, change: Change, subject: Subject, synthesis: Synthesis) -> None:
        self._change = change
        self._subject = subject
        self._now = change.after
        self._notes, answer, self._seen = synthesis
        self._names = PageNames(self._now)
        self._names.planned[subject.summary] = subject.title
        self.files: dict[str, bytes] = {}
        self.held: dict[str, str] = {}  # those of `files` that a person must approve, and why
        self.disputes: list[Dispute] = []
        self.descriptions: dict[str, str] = {}  # new ones for pages that a person wrote
        self.problems: list[str] = []
        placed = [(self._place(entry), entry) for entry in answer.get("pages", ())]
        self._title = self._summary_title(answer)
        self._names.planned[subject.summary] = self._title
        for path, entry in placed:
            if path:
                self._page(path, entry)
        self._summary(answer)
        self._overview(answer.get("overview", ""))
        locked = [path for path in self.files if is_read_only(change.wiki.root / path)]
        self.held |= dict.fromkeys(locked, "It is read-only.")
        found = errors(gate(self._now, self._now.changed(self.files)))
        self.problems += [f"{it.path}: {it.message} {it.hint}" for it in found]

    def _summary_title(self, answer: Json) -> str:
        """Return the model's title for the summary, unless it is taken or a person gave one.

        A document's own title is often that of the page about its subject, or a file's name.
        """
        subject = self._subject
        if subject.state != "missing" and self._now.title(subject.summary) != subject.title:
            return self._now.title(subject.summary)
        title = _label(answer.get("title", ""), _MAX_TITLE)
        return title if title and not self._names.find(title) else subject.title

    def _place(self, entry: Json) -> str | None:
        """Return the path of the page that an entry is for, or None to leave it out.

        A title that a page has already means that page, whether or not the model saw it.
        """
        path = str(entry["path"]).strip()
        title = _label(entry["title"], _MAX_TITLE)
        if path in self._seen and is_ordinary(self._now, path):
            return path
        if not entry["text"].strip():
            return None
        if path in self._seen or path in self._now.files or not title:
            hint = "A new page needs a title, and no path."
            self.problems.append(f"`{path}` is not a page that can be updated. {hint}")
            return None
        planned = self._names.planned
        known = self._names.ordinary(title) or self._names.find(title)
        is_open = known and (known in planned or is_ordinary(self._now, known))
        if is_open and known != self._subject.summary:
            return known
        path = free_path(self._now, title, taken=tuple(planned))
        planned[path] = title
        return path

    def _page(self, path: str, entry: Json) -> None:
        """Work an entry's text and description into its page."""
        old = self.files.get(path) or self._change.read(path) or self._new_page(path, entry)
        is_ours = is_sealed(old)
        new = self._with_text(path, old, entry)
        if description := self._new_description(path, new, entry):
            if is_ours or path in self.held or not _description(new):
                new = set_fields(new, {"description": description}, path)
            else:
                self.descriptions[path] = description
        if new != old:
            new = edits.touched(with_cues(new, path, entry.get("cues", ())), path)
            self.files[path] = sealed(new, path) if is_ours else new

    def _with_text(self, path: str, old: bytes, entry: Json) -> bytes:
        """Return a page with an entry's text added, or set against the passage that it disputes."""
        body = body_of(old)
        footnotes = Footnotes(self._subject, body)
        words = self._words(entry["text"], footnotes, body)
        if not words or words in body:
            return old
        is_ours = is_sealed(old)
        new = old
        if passage := self._passage(path, old, entry["replaces"].strip()):
            new = self._corrected(path, new, passage, words, footnotes)
            words = ""
        while words and (rival := find_rival(new, words, self._subject.dated)):
            passage, sentence = rival
            new = self._corrected(path, new, passage, sentence.text, footnotes)
            # The model is retelling the passage, so it may repeat the rest of it.
            words = still_new(new, without(words, [sentence]), footnotes)
        if new != old and is_ours:
            new = with_body(new, without_unused_footnotes(body_of(new)))
        elif new != old:
            self.held[path] = "It would replace text that a person wrote."
        if words and (words := footnotes.cited(words)) not in body:
            new = edits.inserted(new, words, entry["section"])
        used = [note for note in footnotes.added if note.partition(":")[0] in body_of(new)]
        return edits.with_footnotes(new, used)

    def _corrected(
        self, path: str, data: bytes, passage: Span, words: str, footnotes: Footnotes
    ) -> bytes:
        """Return a page with words set against a passage, and note what that disputes."""
        revision = revised(self._now, path, data, passage, words, footnotes)
        if revision.dispute:
            self.disputes.append(revision.dispute)
        if revision.doubt:
            self.held[path] = revision.doubt
        return revision.data

    def _passage(self, path: str, old: bytes, replaces: str) -> Span | None:
        """Return where the passage is that an entry disputes. None if it only adds."""
        if not replaces:
            return None
        text = text_of(old, keep_invalid=True)
        # A footnote's quote often has the same words as the claim.
        prose = DEFINITION.sub(lambda note: " " * len(note[0]), text)
        passage = edits.find_passage(prose, replaces) or edits.find_passage(text, replaces)
        if path in self._seen:
            if self._change.read(path) != self._seen[path]:
                self.held[path] = "It changed while the model was working."
            elif passage is None:
                problem = f"`replaces` must stand in {path} exactly once: `{replaces[:200]}`"
                self.problems.append(problem)
        return passage

    def _new_description(self, path: str, data: bytes, entry: Json) -> str:
        """Return the description that a page should get, or "" if it keeps its own.

        It never takes the side of a claim that does not lead, whatever the model sent.
        """
        if not parse_page(data).has_front_matter:
            return ""
        present = _description(data)
        wanted = _label(entry["description"], MAX_DESCRIPTION) or present
        if give_other_figures(wanted, present) and not self._may_change_figure(path, data, wanted):
            wanted = present
        for dispute in self.disputes:
            if dispute.page == path and dispute.is_outdated(wanted):
                leading = _label(dispute.leading, MAX_DESCRIPTION)
                wanted = leading if dispute.is_outdated(present) else present
        return "" if wanted == present else wanted

    def _may_change_figure(self, path: str, data: bytes, description: str) -> bool:
        """Return whether a page has a description's figures, and cites no later source.

        The model may change a description and leave the claim, or name no dispute.
        """
        if any(dispute.page == path for dispute in self.disputes):
            return True  # the claim that leads decides
        if not figures_in(description) <= figures_in(plain(DEFINITION.sub("", body_of(data)))):
            return False
        cited = sources_of(self._now, path, parse_page(data, self._now.dialect).links)
        return not outranks(cited, self._subject.dated)

    def _new_page(self, path: str, entry: Json) -> bytes:
        """Return a sealed concept page that has only its title."""
        title = self._names.planned[path]
        description = _label(entry["description"], MAX_DESCRIPTION)
        fields = {"title": title, "type": "concept", "updated": today()}
        optional = {"description": description or None, "project": self._subject.project or None}
        page = render_page({**fields, **optional}, f"# {as_text(title)}")
        return sealed(page.encode(), path)

    def _summary(self, answer: Json) -> None:
        """Make the source's summary page."""
        subject = self._subject
        footnotes = Footnotes(subject)
        words = self._words(answer["summary"], footnotes)
        if not footnotes.added:  # a summary with nothing to check it by
            claims = [claim for part in self._notes.parts for claim in part.claims][:12]
            points = "\n".join(f"- {one_line(it['text'])}[^{it['id']}]" for it in claims)
            words += f"\n\n{self._words(points, footnotes)}".rstrip()
        origin = f"Source: [[{subject.path}]] ({subject.dated.when})."
        blocks = [f"# {as_text(self._title)}", origin, *unread_notice(subject), words]
        if len(self._notes.parts) > 1:
            blocks += ["## Part by part", *self._parts(footnotes)]
        if self.files:
            blocks += ["## Pages", "\n".join(f"- {self._names.link(path)}" for path in self.files)]
        body = "\n\n".join([*blocks, "\n".join(footnotes.added)])
        description = _label(answer["description"], MAX_DESCRIPTION)
        page = summary_page(self._change, subject, description, body)
        if self._title != subject.title:
            page = set_fields(page, {"title": self._title}, subject.summary)
        self.files[subject.summary] = with_cues(page, subject.summary, answer.get("cues", ()))
        if (old := self._change.read(subject.summary)) and not is_sealed(old):
            self.held[subject.summary] = "It would replace a summary that a person edited."

    def _parts(self, footnotes: Footnotes) -> Iterator[str]:
        """Yield a paragraph for each part. Parts of the same pages name them only once."""
        previous = ""
        for first, last, summary, _ in self._notes.parts:
            pages = f"**Page {first}.** " if first == last else f"**Pages {first}-{last}.** "
            words = self._words(one_line(summary), footnotes)
            yield words if pages == previous else pages + words
            previous = pages

    def _overview(self, text: str) -> None:
        """Put the model's text into its region of overview.md."""
        if overview.FILE not in self._seen or not text.strip():
            return
        old = self._change.read(overview.FILE)
        inside = overview.split(old)[1]
        words = self._words(text, None, inside)
        if any(dispute.old_leads and dispute.is_outdated(words) for dispute in self.disputes):
            return
        if words and words != overview.words_of(inside):
            self.files[overview.FILE] = overview.with_overview(old, words)
            if inside != overview.split(self._seen[overview.FILE])[1]:
                self.held[overview.FILE] = "It changed while the model was working."
            elif not overview.is_untouched(inside):
                self.held[overview.FILE] = "It would replace text that a person wrote."

    def _words(self, text: str, footnotes: Footnotes | None, page: str = "") -> str:
        """Return the model's text as a page may hold it. It may quote the source, or the `page`."""
        source = self._subject.text
        known = SourceText(None, f"{self._subject.title}\n\n{page}")
        words = sanitized(text, self._names, source.body)
        self.problems += invented_quotes(words, source, known)
        if has_open_fence(words):
            self.problems.append("A code block is not closed.")
        if footnotes is None:
            return Footnotes(self._subject).fill(words, {}).strip()
        words = footnotes.fill(words, self._notes.quotes)
        self.problems += [it for it in footnotes.problems if it not in self.problems]
        return words


def _label(text: str, limit: int) -> str:
    """Return one line of plain words for a field, where a link would count as one."""
    return link_label(text)[:limit].strip()


def _about_page(data: bytes | None) -> Json:
    """Return what the model is told of a page besides its text."""
    return {"description": _description(data), "by_owner": not is_sealed(data or b"")}


def _description(data: bytes | None) -> str:
    fields = parse_page(data or b"").written
    return str(fields.get("description") or fields.get("desc") or "")  # the second is Dendron's


def _has_overview(now: Snapshot) -> bool:
    """Return whether overview.md may be read and written."""
    return overview.FILE not in now.ignored and overview.FILE not in now.symlinks


def _overviews(data: bytes | None, size: int) -> Json:
    """Return what the model is shown of overview.md: the owner's text, and its own."""
    outside, inside = overview.split(data)
    own = next(pieces(outside.strip(), size), "")
    return {"owners_overview": own, "overview": overview.words_of(inside)}
