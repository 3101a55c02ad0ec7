"""A file's history: the commits that changed it, and the way on from an address that it left."""

from collections.abc import Callable
from itertools import takewhile

from starlette.responses import Response

from loregate.reader.markup.diffs import diff_rows
from loregate.reader.visit import Visit
from loregate.search.access import NotFound
from loregate.search.reading import load
from loregate.upkeep.timeline import Revision
from vault import layout
from vault.diffs import diff_lines
from vault.errors import LoreError
from vault.git import read_blobs
from vault.pages.parser import MAX_PAGE_BYTES, parse_page
from vault.secrets import mask
from vault.text import text_as_saved
from vault.visibility import is_page_for_this_machine

MAX_REVISIONS = 200

View = Callable[[Visit], Response]


def history(visit: Visit) -> Response:
    """Show a file's commits, and the diff of the chosen one, or else of the newest."""
    document = load(visit.access, visit["path"])
    revisions = _revisions(visit, document.file)
    newest = revisions[0] if revisions else None
    chosen = next((each for each in revisions if each.commit.id == visit["commit"]), newest)
    rows = []
    refusal = ""
    if chosen:
        try:
            old, new = (_visible_version(visit, document.file, blob) for blob in chosen.blobs)
            rows = diff_rows("".join(diff_lines(document.file, old, new)))
        except LoreError as error:
            refusal = error.with_hint
    return visit.show(
        "history.html",
        document=document,
        revisions=revisions,
        chosen=chosen,
        rows=rows,
        refusal=refusal,
    )


def following_moves(place: str, view: View) -> View:
    """Wrap the view at `place`, so that the old address of a moved file leads to its new one."""

    def follow(visit: Visit) -> Response:
        try:
            return view(visit)
        except NotFound:
            if visit["fragment"] or visit["cited"]:
                raise  # a citation of the old path is broken, and must look so
            old, new = visit.timeline.moved_to(visit["path"]) or ("", "")
            if not new or old in visit.access.visibility.ignored or not visit.shows(new):
                raise
        query = visit.request.url.query
        return visit.redirect(f"{place}/{new}", f"?{query}" if query else "")

    return follow


def _revisions(visit: Visit, file: str) -> list[Revision]:
    """Return a file's revisions, masked and newest first, back to a move from an ignored place."""
    ignored = visit.access.visibility.ignored
    revisions = visit.timeline.revisions(file)[:MAX_REVISIONS]
    if len(revisions) == 1 and not revisions[0].commit.id:
        return []  # it has never been committed
    shown = []
    for each in takewhile(lambda each: each.old_path not in ignored, revisions):
        author, subject = mask(each.commit.author), visit.redactor.scrubbed(each.commit.subject)
        shown.append(each._replace(commit=each.commit._replace(author=author, subject=subject)))
    return shown


def _visible_version(visit: Visit, file: str, blob: str) -> bytes | None:
    """Return one version of a file, filtered and masked as the file is today. None if absent."""
    if not blob:
        return None
    if blob == visit.snapshot.files.get(file):  # git may not have it yet
        data = visit.snapshot.read(file) or b""
    else:
        (data,) = read_blobs(visit.wiki.root, [blob])
    if len(data) > MAX_PAGE_BYTES:
        raise LoreError("This version is too large to compare here.", "Use `git log -p`.")
    if not is_page_for_this_machine(parse_page(data)):
        raise LoreError("At that time, the page was kept to another machine.")
    text = mask(text_as_saved(data), visit.wiki.settings["secrets"]["allow"])
    if layout.is_root_file(file):
        text = visit.redactor.without_hidden_lines(text)
    return text.encode()
