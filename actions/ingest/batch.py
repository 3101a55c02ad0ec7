"""Ingest files, folders and URLs, or else whatever is waiting. One bad input stops no other."""

from collections.abc import Callable, Sequence
from functools import partial

from actions import trace
from actions.change import editing
from actions.history.operations import require_settled
from actions.ingest import backlog, inbox
from actions.ingest.document import Ingester
from actions.ingest.inputs import expand
from actions.ingest.report import Report, Result, Step, Tick
from actions.ingest.sessions import export_sessions
from actions.models.memory import forget_unused
from actions.models.model import Model, NoModel, open_model
from actions.sources.acquire import acquire, shown_input
from actions.sources.model import Outcome, refused
from vault.errors import LoreError
from vault.locks import Busy
from vault.wiki import Wiki


def ingest(
    wiki: Wiki,
    inputs: Sequence[str] = (),
    *,
    use_model: bool = True,
    dry_run: bool = False,
    commit: bool = True,
    progress: Callable[[Step], None] | None = None,
    on_result: Callable[[Result], None] | None = None,
) -> Report:
    """Each document is one commit. With no `inputs`: the inbox, and the drafts left to finish."""
    report = Report([], [])
    model = _model(wiki, report) if use_model else None
    ingester = Ingester(wiki, model, dry_run=dry_run, commit=commit)
    if not dry_run:
        require_settled(wiki)  # now, and not after the model has done its work
        with editing(wiki):  # which finishes a run that was killed while it wrote
            forget_unused(wiki)
    work = list(expand(wiki, inputs)) if inputs else _waiting(ingester, report)
    with trace.run(wiki, "ingest"):
        for number, item in enumerate(work, 1):
            result = _take(ingester, item, _ticker(progress, item, number, len(work)))
            if not inputs and not dry_run and isinstance(item, str):
                result = _cleared(wiki, item, result)
            trace.record("source", **{key: it for key, it in result._asdict().items() if it})
            report.sources.append(result)
            if on_result:
                on_result(result)
    return report


def _model(wiki: Wiki, report: Report) -> Model | None:
    try:
        return open_model(wiki)
    except NoModel as absence:
        report.notes.append(f"{absence.message} Summaries are drafts. {absence.hint}")
        return None


def _waiting(ingester: Ingester, report: Report) -> list[str | Outcome]:
    wiki, dry_run = ingester.wiki, ingester.dry_run
    sessions = wiki.settings["inbox"]["sessions"] and export_sessions(wiki, dry_run=dry_run)
    if sessions and dry_run:
        report.notes.append(f"Session records that would be ingested too: {sessions}.")
    return [*inbox.waiting(wiki), *(backlog.unfinished(wiki) if ingester.model else ())]


def _take(ingester: Ingester, item: str | Outcome, tick: Tick) -> Result:
    wiki = ingester.wiki
    try:
        if isinstance(item, str):
            tick("extracting", 0, 1)
        found = acquire(wiki, item, partial(tick, "extracting")) if isinstance(item, str) else item
        result = ingester.take(found, tick)
    except Busy:
        raise
    except LoreError as error:
        return Result.of(refused(_shown(item), error))
    was_asked = ingester.model and not (ingester.outage or ingester.dry_run)
    if was_asked and result.path and result.error:
        backlog.give_up(wiki, result.path)
    return result


def _cleared(wiki: Wiki, given: str, result: Result) -> Result:
    try:
        return inbox.clear(wiki, given, result)
    except OSError as error:
        return result.noting(f"It could not be cleared from the inbox: {error.strerror}")


def _ticker(
    progress: Callable[[Step], None] | None, item: str | Outcome, number: int, count: int
) -> Tick:
    def tick(stage: str, done: int, total: int) -> None:
        if progress:
            progress(Step(_shown(item), number, count, stage, done, total))

    return tick


def _shown(item: str | Outcome) -> str:
    return shown_input(item) if isinstance(item, str) else item.input
