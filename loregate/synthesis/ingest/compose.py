"""Turn the model's answer for a source into files.

The model gives only words. Paths, fields, links and footnotes are all decided here.
"""

from collections.abc import Iterator
from typing import NamedTuple

from loregate.gate.change import Change
from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.sources.dates import outranks
from loregate.sources.figures import figures_in
from loregate.sources.text import SourceText
from loregate.sources.verify import invented_quotes
from loregate.synthesis.cues import with_cues
from loregate.synthesis.ingest.disputes import (
    Dispute,
    find_rival,
    revised,
    still_new,
    without,
)
from loregate.synthesis.ingest.draft import unread_notice
from loregate.synthesis.ingest.notes import Notes
from loregate.synthesis.ingest.subject import (
    DEFINITION,
    MAX_DESCRIPTION,
    Footnotes,
    Subject,
    concept_page,
    description_of,
    is_sealed,
    sealed,
    summary_page,
    without_unused_footnotes,
)
from loregate.synthesis.models.protocol import Json
from loregate.synthesis.page_access import PageNames, free_path, is_ordinary
from loregate.synthesis.sanitize import as_field, sanitized
from loregate.synthesis.sentences import give_other_figures, plain, sources_of
from vault import overview
from vault.files import is_read_only
from vault.pages import edits
from vault.pages.body import body_of, with_body
from vault.pages.escape import as_text
from vault.pages.parser import parse_page
from vault.pages.prose import Span, has_open_fence
from vault.pages.writer import set_fields
from vault.text import one_line, text_of


class Synthesis(NamedTuple):
    """The model's notes on a source, and the pages that it wrote from them."""

    notes: Notes
    answer: Json
    seen: dict[str, bytes | None]  # the files that the model was shown, as they were then
    remark: str = ""  # for the user, on how it came about


class PageEdits:
    """The files that an answer would write, and its problems. It writes nothing itself."""

    def __init__(self, change: Change, subject: Subject, synthesis: Synthesis) -> None:
        self._change = change
        self._subject = subject
        self._now = change.after
        self._notes, answer, self._seen, _ = synthesis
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
        title = as_field(answer.get("title", ""))
        return title if title and not self._names.find(title) else subject.title

    def _place(self, entry: Json) -> str | None:
        """Return the path of the page that an entry is for, or None to leave it out.

        A title that a page has already means that page, whether or not the model saw it.
        """
        path = str(entry["path"]).strip()
        title = as_field(entry["title"])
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
        old = self.files.get(path) or self._change.read(path)
        if not old:
            title, project = self._names.planned[path], self._subject.project or None
            old = concept_page(path, title, entry["description"], project=project)
        is_ours = is_sealed(old)
        new = self._with_text(path, old, entry)
        if description := self._new_description(path, new, entry):
            if is_ours or path in self.held or not description_of(new):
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
        while words and (rival := find_rival(new, words, footnotes)):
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
        present = description_of(data)
        wanted = as_field(entry["description"], MAX_DESCRIPTION) or present
        if give_other_figures(wanted, present) and not self._may_change_figure(path, data, wanted):
            wanted = present
        for dispute in self.disputes:
            if dispute.page == path and dispute.is_outdated(wanted):
                leading = as_field(dispute.leading, MAX_DESCRIPTION)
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
        description = as_field(answer["description"], MAX_DESCRIPTION)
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
