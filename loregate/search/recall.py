"""What the wiki has to say to a prompt, an error or a file. It never makes anyone wait.

It answers in grades: a passage when it is sure, a pointer to the page when that is likely to
matter, and otherwise nothing. In each function, `seen` is what the model already has: paths of
whole pages, and results of `passage_key` and `pointer_key`. `project` and `folder` are the
session's.
"""

import json
import re
import zlib
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from loregate.search import meaning
from loregate.search.embedding import installed_model
from loregate.search.hits import Hit, hit_for, passages_of, with_code_marks
from loregate.search.index import Index, View
from loregate.search.language import Analyzer
from loregate.search.prompt import error_message, read_prompt
from loregate.search.relevance import (
    MOST_PAGES,
    Match,
    best_passage,
    candidates,
    chance,
    with_neighbours,
)
from loregate.search.tables import IS_RETIRED, in_project
from vault.text import fold, well_formed
from vault.wiki import Wiki

if TYPE_CHECKING:
    from loregate.search.fusion import FusedMatch

LIKELY, SURE = 0.38, 0.6

# A slash command, or a notice from the client such as `<task-notification>`. A path is neither.
_NOT_A_PROMPT = re.compile(r"\s*(/[\w:-]+(\s|$)|<[a-z]+[-_][\w-]+[\s>])")

_MOST_MENTIONS = 50
# The project's own pages first, and among them those that give more of the path.
_MENTIONS = f"""SELECT id, files.path FROM files JOIN documents USING (id)
    WHERE files.path IN (SELECT value FROM json_each(:endings))
    AND ({in_project(":project")} OR projects = '' AND instr(files.path, '/'))
    AND NOT {IS_RETIRED} AND type NOT IN ('session-log', 'log')
    ORDER BY projects = '', length(files.path) DESC, updated DESC LIMIT :limit"""


class Recall(NamedTuple):
    """At most three pages."""

    hits: Sequence[Hit] = ()  # each with a passage as its snippet
    pointers: Sequence[Hit] = ()
    rebuild_due: bool = False  # the caller should have `refresh` run in the background


def passage_key(hit: Hit) -> str:
    """Name one passage. An edited passage gets a new name."""
    return f"{hit.path}#{zlib.crc32(hit.snippet.encode()):08x}"


def pointer_key(hit: Hit) -> str:
    """Name the pointer to a page."""
    return f"{hit.path}#"


def recall(
    wiki: Wiki, prompt: str, seen: Collection[str] = (), project: str = "", folder: str = ""
) -> Recall:
    """Return the pages that bear on a prompt, typed in a session of `project`."""
    read = read_prompt(Analyzer(wiki.settings["wiki"]["language"]), prompt)
    if not read.weights or _NOT_A_PROMPT.match(prompt):
        return Recall()
    has_model = installed_model(wiki) is not None

    def answer(view: View) -> Recall:
        matches = candidates(view, read, project, seen)
        hits, pointers = _graded(view, [(one, chance(one.features)) for one in matches], LIKELY)
        needs_model = has_model and not hits and not read.is_chatter
        if needs_model and (near := meaning.nearness(wiki, prompt)):
            from loregate.search import fusion  # late: it loads the ranker, which words do not need

            fused = fusion.fused_matches(view, read, matches, near, project)
            chances = [(one, fusion.chance(one.features)) for one in fused]
            hits, pointers = _graded(view, chances, fusion.LIKELY)
        return _new(wiki, view, hits, pointers, seen, folder)

    found = Index(wiki).ask(answer, wait=False)
    if has_model and meaning.vectors_are_due(wiki):
        return found._replace(rebuild_due=True)
    return found


def _graded(
    view: View, chances: Sequence[tuple["Match | FusedMatch", float]], likely: float
) -> tuple[list[Hit], list[Hit]]:
    """Return a passage for each sure match, and a pointer for each that is at least `likely`."""
    hits = [_with_passage(view, match) for match, value in chances if value >= SURE]
    pointers = [match.hit for match, value in chances if likely <= value < SURE]
    return hits, pointers


def recall_error(
    wiki: Wiki, output: str, seen: Collection[str] = (), project: str = "", folder: str = ""
) -> Recall:
    """Return the page that explains a failed command's output, if one surely does.

    Nobody asked, and output is full of stray words, so the page must also share a phrase with it.
    """
    read = read_prompt(Analyzer(wiki.settings["wiki"]["language"]), error_message(output))

    def answer(view: View) -> Recall:
        hits = [
            _with_passage(view, one)
            for one in candidates(view, read, project, seen)[:1]
            if chance(one.features) >= SURE
            and one.features.phrase
            and not _was_named(one.hit, seen, as_pointer=False)
        ]
        return _new(wiki, view, hits, [], seen, folder)

    return Index(wiki).ask(answer, wait=False)


def recall_file(
    wiki: Wiki, path: str, seen: Collection[str] = (), project: str = "", folder: str = ""
) -> Recall:
    """Return the pages that name or cite a file, given its path in the project's checkout.

    A page that gives a folder too gets a passage. Many files may share a bare name, so that gets a
    pointer, and only from the project's own pages.
    """
    path = well_formed(path)
    parts = [project, *path.split("/")]
    endings = json.dumps(["/".join(parts[start:]) for start in range(len(parts))])
    values = {"endings": endings, "project": well_formed(fold(project)), "limit": _MOST_MENTIONS}
    terms = Analyzer(wiki.settings["wiki"]["language"]).terms(path).split()

    def answer(view: View) -> Recall:
        hits: dict[int, Hit] = {}
        pointers: dict[int, Hit] = {}
        for key, mention in view.db.execute(_MENTIONS, values).fetchall():
            if len(hits) == MOST_PAGES:
                break
            hit = hit_for(view, key, 1.0)
            if _was_named(hit, seen, as_pointer=False) or hit.path in view.outdated:
                continue
            if "/" in path and "/" not in mention:
                pointers[key] = hit
            else:
                hits[key] = hit._replace(snippet=_passage_with(view, key, terms))
        others = [hit for key, hit in pointers.items() if key not in hits]
        return _new(wiki, view, list(hits.values()), others, seen, folder)

    return Index(wiki).ask(answer, wait=False)


def _with_passage(view: View, match: "Match | FusedMatch") -> Hit:
    return match.hit._replace(snippet=_stretch(view, match.id, match.passage))


def _passage_with(view: View, key: int, terms: list[str]) -> str:
    """The stretch of a page that has the most of these terms, in its prose or its footnotes."""
    (body,) = view.db.execute("SELECT body FROM terms WHERE rowid = ?", (key,)).fetchone()
    best = best_passage(body.split("\n"), dict.fromkeys(terms, 1.0))
    return _stretch(view, key, best)


def _stretch(view: View, key: int, passage: int) -> str:
    return "\n\n".join(with_neighbours(passages_of(view, key), passage))


def _new(
    wiki: Wiki, view: View, hits: list[Hit], pointers: list[Hit], seen: Collection[str], folder: str
) -> Recall:
    """Leave out what the model has seen, and mark the pages whose cited code has changed."""
    hits = [hit for hit in hits if hit.path not in seen and passage_key(hit) not in seen]
    pointers = [hit for hit in pointers if not _was_named(hit, seen, as_pointer=True)]
    marked = with_code_marks(wiki, view, (hits + pointers)[:MOST_PAGES], folder)
    return Recall(marked[: len(hits)], marked[len(hits) :], view.rebuild_due)


def _was_named(hit: Hit, seen: Collection[str], *, as_pointer: bool) -> bool:
    """Whether the model has some of this page's text or, if `as_pointer`, at least its name."""
    pointer = pointer_key(hit)
    keys = (key for key in seen if key == hit.path or key.startswith(pointer))
    return any(as_pointer or key != pointer for key in keys)
