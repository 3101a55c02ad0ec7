"""Have a model write cues: the phrases that someone would type when a page should come to mind."""

from collections.abc import Iterable
from contextlib import suppress

from loregate.synthesis.ingest.related import page_excerpts
from loregate.synthesis.models.asking import Model, ask_once
from loregate.synthesis.models.protocol import TEXT, Json, list_of, object_of
from loregate.synthesis.page_access import is_current, is_knowledge
from loregate.synthesis.sanitize import as_field
from loregate.upkeep.review import pages_with_cues_reviewed
from vault.errors import LoreError
from vault.pages.parser import parse_page
from vault.pages.writer import set_fields
from vault.snapshot import Snapshot

CUE_LIST: Json = {"type": "array", "items": TEXT}

_MOST_AT_ONCE = 5
_MOST_ON_A_PAGE = 12
_MOST_PAGES = 20  # in one question
_BYTES_FOR_A_PAGE = 1000  # the least that a long page is cut to
_ANSWER = object_of(pages=list_of(object_of(path=TEXT, cues=CUE_LIST), 2 * _MOST_PAGES))


def with_cues(data: bytes, path: str, cues: Iterable[str]) -> bytes:
    """Return a page with a model's cues after its own, as plain words.

    A page with no front matter gets none, nor one whose `cues` a person has left empty.
    """
    page = parse_page(data)
    own = next((value for key, value in page.written.items() if key.lower() == "cues"), None)
    if not page.has_front_matter or ("cues" in page.key_lines and not own):
        return data
    if own is None:
        own = []
    kept = own if isinstance(own, list) else [own]
    cleaned = dict.fromkeys(map(as_field, cues))
    room = max(min(_MOST_AT_ONCE, _MOST_ON_A_PAGE - len(kept)), 0)
    new = [cue for cue in cleaned if cue and cue not in kept][:room]
    return set_fields(data, {"cues": [*kept, *new]}, path) if new else data


def batches_without_cues(model: Model, now: Snapshot) -> list[list[str]]:
    """Return the pages that lack cues and were never offered any, in groups for one question."""
    reviewed = pages_with_cues_reviewed(now)
    paths = [path for path in now.pages() if path not in reviewed and _lacks_cues(now, path)]
    size = min(_MOST_PAGES, model.chunk_size // _BYTES_FOR_A_PAGE)
    return [paths[start : start + size] for start in range(0, len(paths), size)]


def ask_for_cues(model: Model, now: Snapshot, paths: list[str]) -> dict[str, bytes]:
    """Ask one question, and return those of the pages that got cues, with the cues in them."""

    def check(answer: Json) -> list[str]:
        is_useful = any(entry["path"] in paths and entry["cues"] for entry in answer["pages"])
        return [] if is_useful else ["Give cues for each page, under its exact `path`."]

    material = {"pages": page_excerpts(now, paths, model.chunk_size)}
    answer = ask_once(model, "cues", material, _ANSWER, check)
    cues = {entry["path"]: entry["cues"] for entry in answer["pages"]}
    files = {}
    for path, old in now.read_many(path for path in paths if path in cues):
        # Front matter that cannot be edited costs that page its cues, and no other.
        with suppress(LoreError):
            if (new := with_cues(old, path, cues[path])) != old:
                files[path] = new
    return files


def _lacks_cues(now: Snapshot, path: str) -> bool:
    """Return whether a page has no `cues` field, and is of a kind that recall should find."""
    page = now.page(path)
    is_unset = page.has_front_matter and "cues" not in page.key_lines
    return is_unset and is_knowledge(now, path) and is_current(now, path)
