"""A session starts, or starts over: bring the machine up to date, and say where things stand."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from hooks import daily
from loregate.agents.install import refresh
from loregate.search.hits import list_pages
from loregate.sessions import background
from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.notices import noting_failure
from loregate.sessions.projects import follow, offer_project, project_state, shown, watched
from loregate.sessions.record import just_cleared, read_checkpoint
from loregate.sessions.session import Session, updating
from vault.layout import HOT_FILE, MAX_HOT_CHARACTERS
from vault.text import one_line
from vault.wiki import Wiki

_CHECKPOINT_LIMIT = 2_500
_CATALOGUE_LIMIT = 2_000
_CATALOGUE_PAGES = 30
_RESUME_SECONDS = 600


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.origin, session.ended, session.changed = session.origin or event.folder, "", []
    if event.cause != "resume":  # a resumed context still holds what it was given
        session.seen = []
    if event.cause == "compact":
        reply = Reply(_hot_state(wiki, session, event))
    else:
        reply = _begin(wiki, session, event)
    return reply._replace(watch=watched(wiki, session), commands=_commands(wiki))


def _commands(wiki: Wiki) -> str:
    """The skills say `lore`, which must be this wiki's whatever the user's PATH holds."""
    launcher, found = wiki.launcher, shutil.which("lore")
    return "" if found and Path(found).resolve() == launcher.resolve() else str(launcher.parent)


def _begin(wiki: Wiki, session: Session, event: Event) -> Reply:
    """A failure in one part must not cost the session the others."""
    notices: list[str] = []
    context: list[Section] = []
    with noting_failure(wiki, "pull"):
        _pull(wiki, event)
    with noting_failure(wiki, "checkpoint"):
        context += _checkpoint(wiki, session, event)
    with noting_failure(wiki, "hot state"):
        context += _hot_state(wiki, session, event)
    if context and wiki.settings["hooks"]["resume_summary"]:
        session.resume_by = time.time() + _RESUME_SECONDS
    with noting_failure(wiki, "projection"):
        notices += refresh(wiki, Path(event.folder) if event.folder else None)
    with noting_failure(wiki, "catalogue"):
        context += _catalogue(wiki)
    with noting_failure(wiki, "offer"):
        context[:0] = offer_project(wiki, session)
    with noting_failure(wiki, "daily"):
        daily.start_if_due(wiki)
    return Reply(context, notices)


def _pull(wiki: Wiki, event: Event) -> None:
    if wiki.settings["hooks"]["pull"] and event.cause != "clear":
        from loregate.sync.run import pull

        pull(wiki)


def _hot_state(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    follow(wiki, session, event.folder)
    hot = (
        shown(wiki, session, HOT_FILE, MAX_HOT_CHARACTERS) if wiki.settings["hooks"]["hot"] else []
    )
    return [*project_state(wiki, session), *hot]


def _checkpoint(wiki: Wiki, session: Session, event: Event) -> Iterator[Section]:
    if event.cause != "clear" or not wiki.settings["hooks"]["checkpoint"]:
        return
    if (found := just_cleared(wiki, event.folder)) is None:
        return
    with updating(wiki, found.id, timeout=2) as cleared:
        cleared.ended = "recovered"
    # Its work is no more saved than it was.
    session.project, session.written = found.project, found.written
    session.edits, session.prompts = found.edits, found.prompts
    yield Section(read_checkpoint(wiki, found.id), "checkpoint before /clear", _CHECKPOINT_LIMIT)


def _catalogue(wiki: Wiki) -> Iterator[Section]:
    """It also starts the index that the first prompt will need."""
    if not wiki.settings["hooks"]["catalogue"] and not wiki.settings["hooks"]["recall"]:
        return
    listing = list_pages(wiki, _CATALOGUE_PAGES, wait=False)
    if listing.rebuild_due:
        background.reindex(wiki)
    if listing.pages and wiki.settings["hooks"]["catalogue"]:
        lines = [f"- {page.path}: {one_line(page.title)[:60]}" for page in listing.pages]
        head = f"The newest {len(lines)} of {listing.total} pages; `lore search WORDS` finds any."
        yield Section("\n".join([head, *lines]), "catalogue", _CATALOGUE_LIMIT)
