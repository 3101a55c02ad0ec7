"""Recall at the moment of need: the pages about a file that the model opens, or an error it meets.

This runs after every read and every command, so it imports little, and asks git at most once in a
session about any repository.
"""

import os
from pathlib import Path

from loregate.search.recall import recall_error, recall_file
from loregate.search.relevance import MOST_PAGES
from loregate.sessions import knowledge
from loregate.sessions.events import Event, Section
from loregate.sessions.session import Session
from vault.projects import checkouts, project_for
from vault.wiki import Wiki

_MOST_FILES = 20
_FOR_FILES = "The user's wiki has notes on a file that you have just read or changed."
_FOR_ERROR = "The user's wiki may explain that error."


def pages_for_files(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """Return the pages that name or cite the event's files, and are new to the context."""
    if not wiki.settings["hooks"]["recall_files"]:
        return []
    sections: list[Section] = []
    for given in event.paths[:_MOST_FILES]:
        file = Path(os.path.realpath(os.path.join(event.folder, given)))
        if file.is_relative_to(wiki.root):
            continue
        slug, top = _checkout_of(wiki, session, file.parent)
        path = file.relative_to(top or file.anchor).as_posix()
        found = recall_file(wiki, path, session.seen, slug, str(top or event.folder))
        sections += knowledge.sections(wiki, session, found)
        if len(sections) >= MOST_PAGES:  # the others' pages come when those files are next used
            break
    return [Section(_FOR_FILES), *sections] if sections else []


def pages_for_error(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """Return the page that explains a command's error, if it is new to the context."""
    if not event.text or not wiki.settings["hooks"]["recall_errors"]:
        return []
    slug, _ = _checkout_of(wiki, session, Path(os.path.realpath(event.folder)))
    found = recall_error(wiki, event.text, session.seen, slug or session.project, event.folder)
    sections = knowledge.sections(wiki, session, found)
    return [Section(_FOR_ERROR), *sections] if sections else []


def _checkout_of(wiki: Wiki, session: Session, folder: Path) -> tuple[str, Path | None]:
    """Return the project that a folder is in, and the top of its repository or project."""
    known = {each: slug for slug, folders in checkouts(wiki).items() for each in folders}
    slug = ""
    top = None
    for above in (folder, *folder.parents):
        slug = slug or known.get(above, "")
        if os.path.exists(above / ".git"):
            slug = slug or _project_by_git(wiki, session, above)
            if slug:
                return slug, above
            top = top or above  # it may be a submodule, inside a project's checkout
        elif slug and known.get(above) == slug:
            top = above
    return slug, top


def _project_by_git(wiki: Wiki, session: Session, repository: Path) -> str:
    """Return the project of a worktree or a clone that this machine has no record of."""
    if str(repository) not in session.checkouts:
        session.checkouts[str(repository)] = project_for(wiki, repository) or ""
    return session.checkouts[str(repository)]
