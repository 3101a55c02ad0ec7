"""Ingest documents one by one: the slow work with no lock, then one change and one commit."""

from collections.abc import Callable, Sequence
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
from loregate.synthesis.ingest.compose import Synthesis, synthesise
from loregate.synthesis.ingest.draft import Draft, make_draft
from loregate.synthesis.ingest.filing import file_draft, file_synthesis, retire_older
from loregate.synthesis.ingest.inbox import expand, export_sessions
from loregate.synthesis.ingest.notes import chunks
from loregate.synthesis.ingest.report import IngestReport, IngestStep, ShowProgress
from loregate.synthesis.ingest.subject import Subject, subject_of
from loregate.synthesis.models.asking import Model, NoModel, forget_unused, open_model
from loregate.synthesis.models.protocol import MaybeUnreachable, ModelError, Unreachable
from vault.errors import LoreError
from vault.layout import text_path
from vault.locks import Busy
from vault.projects import project_for
from vault.text import clipped, one_line
from vault.wiki import Wiki

_MAX_SUBJECT = 72
# One document may time out, or crash the server. After this many in a row, the model is down.
_MAX_FAILURES = 2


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
    model = _model(wiki, report) if use_model else None
    # What waits in the inbox has nothing to do with the folder that the run starts in.
    project = _project_at(wiki, folder) if folder and inputs else ""
    ingester = _Ingester(wiki, model, project, dry_run=dry_run, commit=commit)
    if not dry_run:
        require_settled(wiki)  # now, and not after the model has done its work
        with editing(wiki):  # which finishes a run that was killed while it wrote
            forget_unused(wiki)
    work = list(expand(wiki, inputs)) if inputs else _waiting(ingester, report)
    with traces.run(wiki, "ingest"):
        for number, item in enumerate(work, 1):
            result = _take(ingester, item, _progress_of(progress, item, number, len(work)))
            if not inputs and not dry_run and isinstance(item, str):
                result = _cleared(wiki, item, result)
            traces.record("source", **{key: it for key, it in result._asdict().items() if it})
            report.sources.append(result)
            if on_result:
                on_result(result)
    return report


class _Ingester:
    """Ingests the documents of one batch. Once the model is down, the rest get drafts."""

    def __init__(
        self, wiki: Wiki, model: Model | None, project: str, *, dry_run: bool, commit: bool
    ) -> None:
        self.wiki = wiki
        self.model = model
        self.project = project
        self.dry_run = dry_run
        self.commit = commit
        self.failures = 0  # the documents in a row at which the backend itself failed

    def take(
        self, found: IncomingSource | SourceOutcome, show_progress: ShowProgress
    ) -> SourceOutcome:
        """Ingest one document: ask the model with no lock held, then save in one change."""
        preview = Change(self.wiki)
        result = _stored(preview, found)
        if not result.path or text_path(result.path) in preview.before.ignored:
            return result
        subject = subject_of(preview.after, result.path, self.project)
        if not (preview.pending or self._has_work(subject)):
            return result._replace(summary=subject.summary)
        draft = make_draft(preview.after, subject) if subject.state == "missing" else Draft([], [])
        if self.dry_run:
            return self._planned(preview, subject, draft, result)
        synthesis, error = self._synthesis(preview, subject, show_progress)
        show_progress("saving", 0, 1)
        with editing(self.wiki) as change:
            result = _stored(change, found)._replace(error=error or None)
            return self._save(change, synthesis, draft, result)

    def _has_work(self, subject: Subject) -> bool:
        return subject.state == "missing" or (subject.state == "draft" and self.model is not None)

    def _synthesis(
        self, preview: Change, subject: Subject, show_progress: ShowProgress
    ) -> tuple[Synthesis | None, str]:
        """Return the model's synthesis, or None and the reason if the model failed."""
        if self.model is None or subject.state == "written":
            return None, ""
        if self.failures == _MAX_FAILURES:
            return None, "The model was not asked, as it had just failed. Run `lore ingest` later."
        try:
            synthesis = synthesise(self.model, preview, subject, show_progress)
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
        change.log("ingest", _log_entry(result))
        outcome = change.apply(commit=self._message(result) if self.commit else None)
        if outcome.not_committed:
            said = f"The files are written, but not committed. {outcome.not_committed}"
            return result._replace(error=f"{result.error or ''} {said}".strip())
        return result

    def _message(self, result: SourceOutcome) -> str:
        """Return the commit message for one document."""
        if result.status == "added":
            verb = "Ingest"
        elif result.synthesis:
            verb = "Summarise"
        else:
            verb = "Revisit"
        head = clipped(f"{verb} {result.title}", _MAX_SUBJECT)
        by_model = result.synthesis == "model" and self.model
        author = f"written by {by_model.label}" if by_model else "a draft of verbatim passages"
        lines = [f"Source: {result.path}"]
        if result.synthesis:
            lines.append(f"Summary: {result.summary}, {author}")
        lines += [f"Written: {path}" for path in result.pages]
        lines += [f"For review: {path}" for path in result.review]
        return "\n".join([head, "", *lines, *result.notes])


def _project_at(wiki: Wiki, folder: Path) -> str:
    """Return the slug of the project that a folder is in, or "". The wiki itself is in none."""
    if folder.resolve().is_relative_to(wiki.root.resolve()):
        return ""
    return project_for(wiki, folder) or ""


def _stored(change: Change, found: IncomingSource | SourceOutcome) -> SourceOutcome:
    """Add a new document to `change`, and return the result so far."""
    return store(change, found) if isinstance(found, IncomingSource) else found


def _log_entry(result: SourceOutcome) -> str:
    entry = f"[[{result.path}]]"
    if result.summary:
        verb = "drafted" if result.synthesis == "draft" else "summarised"
        entry += f", {verb} in [[{result.summary[:-3]}]]"
    counts = {"pages written": len(result.pages), "for review": len(result.review)}
    return entry + "".join(f"; {name}: {count}" for name, count in counts.items() if count)


def _model(wiki: Wiki, report: IngestReport) -> Model | None:
    """Return the wiki's model. If there is none, note that in the report."""
    try:
        return open_model(wiki)
    except NoModel as absence:
        report.notes.append(f"{absence.message} Summaries are drafts. {absence.hint}")
        return None


def _waiting(ingester: _Ingester, report: IngestReport) -> list[str | SourceOutcome]:
    """Return the work of a run with no inputs: the inbox, and drafts for a model to finish."""
    wiki = ingester.wiki
    dry_run = ingester.dry_run
    sessions = wiki.settings["inbox"]["sessions"] and export_sessions(wiki, dry_run=dry_run)
    if sessions and dry_run:
        report.notes.append(f"Session records that would be ingested too: {sessions}.")
    return [*inbox.waiting(wiki), *(inbox.unfinished(wiki) if ingester.model else ())]


def _take(
    ingester: _Ingester, item: str | SourceOutcome, show_progress: ShowProgress
) -> SourceOutcome:
    """Extract and ingest one input. An error of its own refuses it, and the batch goes on."""
    wiki = ingester.wiki
    try:
        if isinstance(item, str):
            show_progress("extracting", 0, 1)
            found = acquire(wiki, item, partial(show_progress, "extracting"))
        else:
            found = item
        result = ingester.take(found, show_progress)
    except Busy:
        raise
    except LoreError as error:
        return refused(_shown(item), error)
    was_asked = ingester.model and not (ingester.failures or ingester.dry_run)
    if was_asked and result.path and result.error:
        inbox.give_up(wiki, result.path)
    return result


def _cleared(wiki: Wiki, given: str, result: SourceOutcome) -> SourceOutcome:
    """Take an ingested input out of the inbox, noting in the result if that fails."""
    try:
        return inbox.clear(wiki, given, result)
    except OSError as error:
        return result.noting(f"It could not be cleared from the inbox: {error.strerror}")


def _progress_of(
    progress: Callable[[IngestStep], None] | None,
    item: str | SourceOutcome,
    number: int,
    count: int,
) -> ShowProgress:
    """Return the function that reports the progress of one input."""

    def show_progress(stage: str, done: int, total: int) -> None:
        if progress:
            progress(IngestStep(_shown(item), number, count, stage, done, total))

    return show_progress


def _shown(item: str | SourceOutcome) -> str:
    return shown_input(item) if isinstance(item, str) else item.input
