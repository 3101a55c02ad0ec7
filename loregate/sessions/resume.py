"""Where a project stands, and what comes next."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loregate.sessions import handoff
from loregate.sessions.handoff import clean_body
from loregate.sessions.record import read_checkpoint
from loregate.sessions.session import current_session_id, read_session, updating
from loregate.sessions.unsaved import age, describe, note_shown, unsaved_here
from vault.errors import LoreError, did_you_mean
from vault.pages.types import PageTypes
from vault.projects import find_slug, project_for, projects
from vault.secrets import mask
from vault.visibility import Visibility
from vault.wiki import Wiki

_RECENT_SESSIONS = 3
_UNSAVED_ROOM = 12_000  # characters, for all unsaved sessions together
_MOST_ROOM_EACH = 5_000


class ResumedPage(NamedTuple):
    """A page as `resume` shows it."""

    path: str
    title: str
    updated: str
    text: str


class ResumedSession(NamedTuple):
    """An unsaved session as `resume` shows it."""

    id: str
    age: str
    state: str
    text: str


class Resumed(NamedTuple):
    """All that a session needs to take up a project."""

    project: str | None
    session: str  # to give to crystallize
    next: ResumedPage | None
    hot: ResumedPage | None
    sessions: list[ResumedPage]  # the latest logs, newest first
    unsaved: str  # this session's compaction summary or checkpoint
    projects: list[str]
    unsaved_sessions: Sequence[ResumedSession] = ()  # other sessions, newest first


def choose_project(wiki: Wiki, name: str | None, folder: Path | None, session: str) -> str | None:
    """Return the project that is named; or else the folder's, or the session's. Never a guess."""
    if not name:
        found = _project_at(wiki, folder.resolve()) if folder else None
        return found or find_slug(wiki, read_session(wiki, session).project)
    if slug := find_slug(wiki, name):
        return slug
    known = [project.slug for project in projects(wiki)]
    hint = f"{did_you_mean(name, known)}`lore new project NAME --dir CODE` makes one."
    raise LoreError(f"There is no project `{name}`.", hint)


def _project_at(wiki: Wiki, folder: Path) -> str | None:
    """Return the project of a checkout, or of a project's own folder in the wiki."""
    if wiki.root / "projects" in folder.parents:
        return find_slug(wiki, folder.relative_to(wiki.root).parts[1])
    return project_for(wiki, folder)


def resume(wiki: Wiki, name: str | None, folder: Path | None, session: str = "") -> Resumed:
    """Read the handoff, and note that this session has: its crystallize may then replace it."""
    session = session or current_session_id() or os.urandom(6).hex()
    slug = choose_project(wiki, name, folder, session)
    reader = _Reader(wiki, session)
    unsaved = mask(read_session(wiki, session).summary or read_checkpoint(wiki, session))
    known = [each.slug for each in projects(wiki) if reader.show(f"projects/{each.slug}/index.md")]
    if slug not in known:
        others = [] if slug else _unsaved_sessions(wiki, "", folder, session)
        return Resumed(None, session, None, None, [], unsaved, known, others)
    upcoming = reader.handoff(f"projects/{slug}/{handoff.HANDOFF_FILES['next']}")
    hot = reader.handoff(f"projects/{slug}/{handoff.HANDOFF_FILES['hot']}")
    logs = reader.logs(f"projects/{slug}")
    others = _unsaved_sessions(wiki, slug or "", folder, session)
    return Resumed(slug, session, upcoming, hot, logs, unsaved, known, others)


def _unsaved_sessions(
    wiki: Wiki, slug: str, folder: Path | None, session_id: str
) -> list[ResumedSession]:
    """Return the other sessions with unsaved work, and note that this one has read them."""
    found = unsaved_here(wiki, slug, str(folder or ""), session_id)
    if not found:
        return []
    # In a sandbox that lets it only read, they stay unsaved.
    with suppress(OSError), updating(wiki, session_id) as session:
        note_shown(session, found)
    room = min(_MOST_ROOM_EACH, _UNSAVED_ROOM // len(found))
    return [
        ResumedSession(each.id, age(each.last_active), each.state, mask(describe(each, room)))
        for each in found
    ]


class _Reader:
    def __init__(self, wiki: Wiki, session: str) -> None:
        self.wiki, self.session = wiki, session
        self.visibility, self.types = Visibility(wiki), PageTypes.on_disk(wiki.root)

    def show(self, path: str) -> ResumedPage | None:
        return _masked(self._read(path))

    def handoff(self, path: str) -> ResumedPage | None:
        if page := self._read(path):
            # An agent's sandbox may let it only read. Crystallize then keeps this text too.
            with suppress(OSError):
                handoff.remember(self.wiki, self.session, path, handoff.parts_of(page.text))
        return _masked(page)

    def logs(self, folder: str) -> list[ResumedPage]:
        files = (self.wiki.root / folder / "session-log").glob("[!.]*.md")
        newest = sorted(files, key=lambda file: (file.name[:10], file.lstat().st_mtime))
        shown = (
            self.show(f"{folder}/session-log/{file.name}") for file in newest[-_RECENT_SESSIONS:]
        )
        return list(filter(None, shown))[::-1]

    def _read(self, path: str) -> ResumedPage | None:
        page = self.visibility.page(path)
        if page is None:
            return None
        fields = self.types.tidy(page.parsed.written)
        title = str(fields.get("title", ""))
        return ResumedPage(path, title, str(fields.get("updated", "")), clean_body(page.data))


def _masked(page: ResumedPage | None) -> ResumedPage | None:
    return page._replace(title=mask(page.title), text=mask(page.text)) if page else None
