"""The commits that changed a file that may be shown, and what each one changed in it."""

import os
from typing import NamedTuple

from loregate.search.access import Access, Redactor
from vault import layout
from vault.diffs import diff_lines
from vault.errors import LoreError
from vault.git import git, read_blobs
from vault.pages.parser import MAX_PAGE_BYTES
from vault.secrets import mask
from vault.snapshot import commit_id
from vault.text import decode
from vault.visibility import is_for_this_machine

MAX_REVISIONS = 200
# Each option undoes a setting that would change what git prints.
_PLAIN = ("--no-abbrev", "--no-color", "--no-show-signature", "--root", "--encoding=UTF-8")


class Revision(NamedTuple):
    commit: str
    time: str
    author: str
    subject: str
    paths: tuple[str, ...]  # two, if the commit renamed it
    blobs: tuple[str, ...]  # before and after; empty where there was no file


def revisions(access: Access, file: str) -> list[Revision]:
    """Newest first, through renames. It ends where the file came from an ignored place."""
    if not commit_id(access.wiki):
        return []
    log = ("log", "--follow", "--raw", "-z", f"-{MAX_REVISIONS}", *_PLAIN)
    said = git(access.wiki.root, *log, "--format=%x00%x00%H%n%aI%n%an%n%s", "--", file)
    redactor, found = Redactor(access), []
    for record in os.fsdecode(said).split("\0\0"):
        header, *change = record.strip("\0").split("\0")
        if not change:
            continue
        commit, time, author, subject = [*header.split("\n"), ""][:4]
        blobs = tuple(blob if blob.strip("0") else "" for blob in change[0].split()[2:4])
        if any(path in access.visibility.ignored for path in change[1:]):
            break
        about = mask(author), redactor.scrubbed(subject)
        found.append(Revision(commit, time, *about, tuple(change[1:3]), blobs))
    return found


def changes(access: Access, file: str, revision: Revision) -> str:
    """A unified diff. Each side is filtered and masked as the file is today."""
    old, new = (_shown(access, file, blob) for blob in revision.blobs)
    return "".join(diff_lines(file, old, new))


def _shown(access: Access, file: str, blob: str) -> bytes | None:
    if not blob:
        return None
    (data,) = read_blobs(access.wiki.root, [blob])
    if len(data) > MAX_PAGE_BYTES:
        raise LoreError("This version is too large to compare here.", "Use `git log -p`.")
    if not is_for_this_machine(access.fields_of(data)):
        raise LoreError("At that time, the page was kept to another machine.")
    text = mask(decode(data).readable, access.wiki.settings["secrets"]["allow"])
    if layout.is_root_file(file):
        text = Redactor(access).without_hidden_lines(text)
    return text.encode()
