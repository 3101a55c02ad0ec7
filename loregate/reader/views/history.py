"""A file's history: the commits that changed it, and what each one changed."""

import os
from typing import NamedTuple

from starlette.responses import Response

from loregate.reader.markup.diffs import diff_rows
from loregate.reader.visit import Visit
from loregate.search.access import Access, Redactor
from loregate.search.reading import load
from vault import layout
from vault.diffs import diff_lines
from vault.errors import LoreError
from vault.git import git, read_blobs
from vault.pages.parser import MAX_PAGE_BYTES, parse_page
from vault.secrets import mask
from vault.snapshot import commit_id
from vault.text import text_as_saved
from vault.visibility import is_page_for_this_machine

MAX_REVISIONS = 200
# Each option undoes a setting that would change what git prints.
_PLAIN = ("--no-abbrev", "--no-color", "--no-show-signature", "--root", "--encoding=UTF-8")


class Revision(NamedTuple):
    """A commit that changed the file."""

    commit: str
    time: str
    author: str
    subject: str
    paths: tuple[str, ...]  # two, if the commit renamed it
    blobs: tuple[str, ...]  # before and after; empty where there was no file


def history(visit: Visit) -> Response:
    """Show a file's commits, and the diff of the chosen one, or else of the newest."""
    document = load(visit.access, visit["path"])
    revisions = _revisions(visit.access, document.file)
    newest = revisions[0] if revisions else None
    chosen = next((each for each in revisions if each.commit == visit["commit"]), newest)
    rows = []
    refusal = ""
    if chosen:
        try:
            old, new = (
                _visible_version(visit.access, document.file, blob) for blob in chosen.blobs
            )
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


def _revisions(access: Access, file: str) -> list[Revision]:
    """Return a file's commits, newest first, through renames but not from an ignored place."""
    if not commit_id(access.wiki):
        return []
    log = ("log", "--follow", "--raw", "-z", f"-{MAX_REVISIONS}", *_PLAIN)
    output = git(access.wiki.root, *log, "--format=%x00%x00%H%n%aI%n%an%n%s", "--", file)
    redactor = Redactor(access)
    revisions = []
    for record in os.fsdecode(output).split("\0\0"):
        header, *change = record.strip("\0").split("\0")
        if not change:
            continue
        status, *paths = change  # the status is ":MODE MODE BLOB BLOB LETTER"
        if any(path in access.visibility.ignored for path in paths):
            break
        commit, time, author, subject = [*header.split("\n"), ""][:4]  # a subject may be empty
        blobs = tuple(blob if blob.strip("0") else "" for blob in status.split()[2:4])
        subject = redactor.scrubbed(subject)
        revisions.append(Revision(commit, time, mask(author), subject, tuple(paths[:2]), blobs))
    return revisions


def _visible_version(access: Access, file: str, blob: str) -> bytes | None:
    """Return one version of a file, filtered and masked as the file is today. None if absent."""
    if not blob:
        return None
    (data,) = read_blobs(access.wiki.root, [blob])
    if len(data) > MAX_PAGE_BYTES:
        raise LoreError("This version is too large to compare here.", "Use `git log -p`.")
    if not is_page_for_this_machine(parse_page(data)):
        raise LoreError("At that time, the page was kept to another machine.")
    text = mask(text_as_saved(data), access.wiki.settings["secrets"]["allow"])
    if layout.is_root_file(file):
        text = Redactor(access).without_hidden_lines(text)
    return text.encode()
