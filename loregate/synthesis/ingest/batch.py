"""Ingest documents one by one: the slow work with no lock, then one change and one commit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shlex import quote

from loregate.gate.change import Change, editing
from loregate.gate.git_state import require_settled
from loregate.sources.acquire import IncomingSource, acquire, refused, shown_input
from loregate.sources.outcome import SourceOutcome
from loregate.sources.store import store
from loregate.synthesis import traces
from loregate.synthesis.ingest import inbox
from loregate.synthesis.ingest.compose import Synthesis
from loregate.synthesis.ingest.draft import Draft, make_draft
from loregate.synthesis.ingest.filing import file_draft, file_synthesis, retire_older
from loregate.synthesis.ingest.notes import chunks
from loregate.synthesis.ingest.report import (
    IngestReport,
    IngestStep,
    ShowProgress,
    commit_message,
    log_entry,
)
from loregate.synthesis.ingest.subject import Subject, subject_of
from loregate.synthesis.ingest.writing import synthesise
from loregate.synthesis.models.asking import Model, NoModel, forget_unused, open_model
from loregate.synthesis.models.protocol import MaybeUnreachable, ModelError, TooLong, Unreachable
from vault.errors import LoreError
from vault.layout import text_path
from vault.locks import Busy
from vault.projects import project_for
from vault.text import few, one_line
from vault.wiki import Wiki

# One document may time out, or crash the server. After this many in a row, the model is down.
_MAX_FAILURES = 2
_SMALL_CHUNK = 3000  # bytes, with which a question fits Ollama's default context


def ingest(
    wiki: Wiki,
    inputs: Sequence[str] = (),
    *,
    use_model: bool = True,
    dry_run: bool = False,
    commit: bool = True,
    folder: Path | None = None,
    progress: Callable[[IngestStep], None] | None = None,
    on_result: Callable[[SourceOutcome], None] | None = None,
) -> IngestReport:
    """Store each document as a source, and write its summary and the pages that it bears on.

    Each document is one commit. With no `inputs`: the inbox, and the drafts left to finish.
    If `folder` is in a project's checkout, the new pages of `inputs` belong to that project.
    """
    report = IngestReport([], [])
    model, absence = _model(wiki) if use_model else (None, "")
    # What waits in the inbox has nothing to do with the folder that the run starts in.
    project = _project_at(wiki, folder) if folder and inputs else ""
    ingester = _Ingester(wiki, model, project, dry_run=dry_run, commit=commit)
    if not dry_run:
        require_settled(wiki)  # now, and not after the model has done its work
        with editing(wiki):  # which finishes a run that was killed while it wrote
            forget_unused(wiki)
    work = list(inbox.expand(wiki, inputs)) if inputs else _waiting(ingester, report)
    if absence and (work or dry_run):
        report.notes.insert(0, absence)

    def show(name: str, number: int, stage: str, done: int, total: int) -> None:
        if progress:
            progress(IngestStep(name, number, len(work), stage, done, total))

    with traces.run(wiki, "ingest"):
        for number, item in enumerate(work, 1):
            name = shown_input(item) if isinstance(item, str) else item.input
            try:
                result = ingester.take(item, partial(show, name, number))
            except Busy:
                raise
            except LoreError as error:  # of this input alone, so the batch goes on
                result = refused(name, error)
            if not inputs and not dry_run and isinstance(item, str):
                result = inbox.clear(wiki, item, result)
            traces.record("source", **{key: it for key, it in result._asdict().items() if it})
            report.sources.append(result)
            if on_result:
                on_result(result)
    return report


@dataclass
class _Ingester:
    """Ingests the documents of one batch. Once the model is down, the rest get drafts."""

    wiki: Wiki
    model: Model | None
    project: str
    dry_run: bool
    commit: bool
    failures: int = 0  # the documents in a row at which the backend itself failed

    def take(self, item: str | SourceOutcome, show_progress: ShowProgress) -> SourceOutcome:
        """Ingest one input: extract it and ask the model with no lock, then save in one change."""
        found: IncomingSource | SourceOutcome
        if isinstance(item, str):
            show_progress("extracting", 0, 1)
            found = acquire(self.wiki, item, partial(show_progress, "extracting"))
        else:
            found = item
        preview = Change(self.wiki)
        result = _stored(preview, found)
        if not result.path or text_path(result.path) in preview.before.ignored:
            return result
        subject = subject_of(preview.after, result.path, self.project)
        to_write = ("missing", "draft") if self.model else ("missing",)
        if not (preview.pending or subject.state in to_write):
            return result._replace(summary=subject.summary)
        draft = make_draft(preview.after, subject) if subject.state == "missing" else Draft([], [])
        if self.dry_run:
            return self._planned(preview, subject, draft, result)
        synthesis, error = self._synthesis(preview, subject, show_progress)
        show_progress("saving", 0, 1)
        with editing(self.wiki) as change:
            result = _stored(change, found)._replace(error=error or None)
            result = self._save(change, synthesis, draft, result)
        if self.model and not self.failures and result.path and result.error:
            inbox.give_up(self.wiki, result.path)
        return result

    def _synthesis(
        self, preview: Change, subject: Subject, show_progress: ShowProgress
    ) -> tuple[Synthesis | None, str]:
        """Return the model's synthesis, or None and the reason if the model failed."""
        if self.model is None or subject.state == "written":
            return None, ""
        if self.failures == _MAX_FAILURES:
            return None, "The model was not asked, as it had just failed. Run `lore ingest` later."
        try:
            synthesis = _fitted(self.model, preview, subject, show_progress)
        except ModelError as error:
            if isinstance(error, MaybeUnreachable):
                self.failures += 1
            else:
                self.failures = _MAX_FAILURES if isinstance(error, Unreachable) else 0
            # By its text, since the original may be on another machine.
            again = f"`lore ingest {quote(text_path(subject.path))}` tries again."
            return None, one_line(f"{error.with_hint} {again}")
        self.failures = 0
        return synthesis, ""

    def _planned(
        self, preview: Change, subject: Subject, draft: Draft, result: SourceOutcome
    ) -> SourceOutcome:
        """Return what a dry run reports, without asking the model."""
        result = file_draft(preview, subject, draft, result)
        preview.apply(dry_run=True)
        if self.model is None or subject.state == "written":
            return result
        count = len(chunks(subject.text, self.model.chunk_size))
        note = f"Chunks that {self.model.label} would read: {count}"
        return result.noting(note)._replace(synthesis="model")

    def _save(
        self, change: Change, synthesis: Synthesis | None, draft: Draft, result: SourceOutcome
    ) -> SourceOutcome:
        """Write and commit the synthesis, or else the draft."""
        if not result.path:
            return result
        # Another run may have got here first.
        subject = subject_of(change.after, result.path, self.project)
        if subject.project and subject.state == "missing":
            result = result.noting(f"Its new pages belong to the project {subject.project}")
        if synthesis and subject.state != "written":
            result = file_synthesis(change, subject, synthesis, draft, result)
        else:
            result = file_draft(change, subject, draft, result)
        if result.replaces and result.summary:
            retire_older(change, subject)
        if not change.pending:
            return result
        change.log("ingest", log_entry(result))
        message = commit_message(result, self.model.label if self.model else "")
        outcome = change.apply(commit=message if self.commit else None)
        if outcome.not_committed:
            said = f"The files are written, but not committed. {outcome.not_committed}"
            return result._replace(error=f"{result.error or ''} {said}".strip())
        return result


def _fitted(model: Model, preview: Change, subject: Subject, show: ShowProgress) -> Synthesis:
    """Return a synthesis, from smaller chunks if the model's context is too small for its own."""
    try:
        return synthesise(model, preview, subject, show)
    except TooLong as error:
        if model.chunk_size <= _SMALL_CHUNK:
            raise
        synthesis = synthesise(model._replace(chunk_size=_SMALL_CHUNK), preview, subject, show)
        said = f"It was read again in chunks of {_SMALL_CHUNK:,} bytes, with less of each page."
        return synthesis._replace(remark=f"{error.message} {said} {error.hint}")


def _project_at(wiki: Wiki, folder: Path) -> str:
    """Return the slug of the project that a folder is in, or "". The wiki itself is in none."""
    if folder.resolve().is_relative_to(wiki.root.resolve()):
        return ""
    return project_for(wiki, folder) or ""


def _stored(change: Change, found: IncomingSource | SourceOutcome) -> SourceOutcome:
    """Add a new document to `change`, and return the result so far."""
    return store(change, found) if isinstance(found, IncomingSource) else found


def _model(wiki: Wiki) -> tuple[Model | None, str]:
    """Return the wiki's model, or None and a note on why there is none."""
    try:
        return open_model(wiki), ""
    except NoModel as absence:
        return None, f"{absence.message} Summaries are drafts. {absence.hint}"


def _waiting(ingester: _Ingester, report: IngestReport) -> list[str | SourceOutcome]:
    """Return the work of a run with no inputs: the inbox, and drafts for a model to finish."""
    wiki = ingester.wiki
    sessions = inbox.export_sessions(wiki, dry_run=ingester.dry_run)
    if sessions and ingester.dry_run:
        report.notes.append(f"Session records that would be ingested too: {sessions}.")
    drafts, given_up = inbox.unfinished(wiki) if ingester.model else ([], [])
    if given_up:
        names = few([quote(text_path(source)) for source in given_up], 5)
        report.notes.append(
            f"The model failed at these before, so they stay drafts: {names}. "
            "Name one to `lore ingest` to try again."
        )
    return [*inbox.waiting(wiki), *drafts]
