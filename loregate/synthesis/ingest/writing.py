"""Ask the model for a source's summary, and for what the wiki's pages should learn from it."""

from loregate.gate.change import Change
from loregate.synthesis.cues import CUE_LIST
from loregate.synthesis.ingest.compose import PageEdits, Synthesis
from loregate.synthesis.ingest.notes import condensed, pieces, take_notes
from loregate.synthesis.ingest.related import cited_sources, page_excerpts, pages_to_update
from loregate.synthesis.ingest.report import ShowProgress
from loregate.synthesis.ingest.subject import (
    Subject,
    description_of,
    is_sealed,
    source_material,
)
from loregate.synthesis.models.asking import Model
from loregate.synthesis.models.protocol import TEXT, Json, Rejected, list_of, object_of
from vault import overview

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
    if not summary_only and overview.FILE not in now.ignored and overview.FILE not in now.symlinks:
        seen[overview.FILE] = preview.read(overview.FILE)
        material |= _overviews(seen[overview.FILE], model.chunk_size // 4)

    def check(answer: Json) -> list[str]:
        return PageEdits(preview, subject, Synthesis(notes, answer, seen)).problems[:_MOST_PROBLEMS]

    schema = object_of(_OPTIONAL, **_SUMMARY) if summary_only else _EVERYTHING
    try:
        return Synthesis(notes, model.ask("write", material, schema, check), seen)
    except Rejected as rejection:
        return Synthesis(notes, rejection.answer, seen)


def _about_page(data: bytes | None) -> Json:
    """Return what the model is told of a page besides its text."""
    return {"description": description_of(data), "by_owner": not is_sealed(data or b"")}


def _overviews(data: bytes | None, size: int) -> Json:
    """Return what the model is shown of overview.md: the owner's text, and its own."""
    outside, inside = overview.split(data)
    own = next(pieces(outside.strip(), size), "")
    return {"owners_overview": own, "overview": overview.words_of(inside)}
