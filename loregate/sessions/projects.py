"""The project that a session is in, its state, and the offer to create one."""

import shlex
import time
from pathlib import Path
from typing import Any

from loregate.sessions.context import fits
from loregate.sessions.events import Section
from loregate.sessions.handoff import note_read
from loregate.sessions.session import Session
from loregate.sessions.unsaved import earlier_work
from loregate.sessions.watch import page_version, visible_body
from vault.files import read_json, write_json
from vault.layout import HOT_FILE, MAX_HOT_CHARACTERS
from vault.locks import locked
from vault.projects import checkout_root, project_for
from vault.wiki import Wiki, is_wiki

_STATE_LIMITS = {"session-state.md": 3_500, "hot.md": 2_000}
_COOLDOWN_SECONDS = 300
_DECLINED = "declined"
_OFFERS_FILE = "offers.json"


def follow_folder(wiki: Wiki, session: Session, folder: str) -> None:
    """Put the session in a folder. It leaves a project only for another."""
    slug = project_for(wiki, Path(folder)) if folder else None
    session.folder = folder
    if slug and slug != session.project:
        session.project = slug
        session.moved = True


def hot_state(wiki: Wiki, session: Session, folder: str) -> list[Section]:
    """Return what a new context starts with: the state of the folder's project, and hot.md."""
    follow_folder(wiki, session, folder)
    sections = _project_state(wiki, session)
    if wiki.settings["hooks"]["hot"]:
        hot = _whole_page(wiki, session, HOT_FILE, MAX_HOT_CHARACTERS)
        _note_versions(wiki, session, hot)
        sections += hot
    return sections


def state_after_move(wiki: Wiki, session: Session, folder: str) -> list[Section]:
    """Return the state and unsaved work of the folder's project, if the model has yet to get it."""
    follow_folder(wiki, session, folder)
    if not session.moved:
        return []
    return _project_state(wiki, session) + earlier_work(wiki, session)


def state_for_subagent(wiki: Wiki, session: Session, folder: str) -> list[Section]:
    """Return the state of the folder's project, or else of the session's.

    The session itself has not read it by that, so nothing of the session's changes.
    """
    if not wiki.settings["hooks"]["subagents"]:
        return []
    slug = (project_for(wiki, Path(folder)) if folder else None) or session.project
    return _state_of(wiki, session, slug)


def offer_project(wiki: Wiki, session: Session) -> list[Section]:
    """Return an offer to create a project, for a repository that has none and was not declined."""
    if session.project or not session.folder or not wiki.settings["hooks"]["offer_project"]:
        return []
    root = checkout_root(Path(session.folder))
    if root is None or is_wiki(root) or root == Path.home().resolve():
        return []
    last = _answers(wiki).get(str(root), 0)
    if last == _DECLINED or 0 <= time.time() - last < _COOLDOWN_SECONDS:
        return []
    _store_answer(wiki, root, time.time())
    create = shlex.join(["lore", "new", "project", root.name.lstrip("-"), "--dir", str(root)])
    refuse = shlex.join(["lore", "decline", str(root)])
    session.offered += [create, refuse]
    offer = (
        "This repository has no project in the user's wiki. When it suits, ask once whether to "
        f"create one. If yes, run `{create}`. If no, run `{refuse}`."
    )
    return [Section(offer)]


def decline(wiki: Wiki, root: Path) -> None:
    """Never offer a project for this repository again."""
    _store_answer(wiki, root, _DECLINED)


def _project_state(wiki: Wiki, session: Session) -> list[Section]:
    """Return the handoff of the session's project, and note that the session has read it."""
    session.moved = False
    if not session.project or not wiki.settings["hooks"]["project_state"]:
        return []
    sections = _state_of(wiki, session, session.project)
    _note_versions(wiki, session, sections)
    # Crystallize replaces a handoff that the session has read, so one that was cut must not count.
    if all(section.source in session.seen for section in sections if section.source):
        note_read(wiki, session.id, session.project)
    return sections


def _state_of(wiki: Wiki, session: Session, slug: str) -> list[Section]:
    """Return a project's name and its handoff. Empty if it has none."""
    if not slug or not wiki.settings["hooks"]["project_state"]:
        return []
    pages = []
    for name, limit in _STATE_LIMITS.items():
        pages += _whole_page(wiki, session, f"projects/{slug}/{name}", limit)
    heading = Section(f"This session's wiki project is `{slug}`.")
    return [heading, *pages] if pages else []


def _whole_page(wiki: Wiki, session: Session, path: str, limit: int) -> list[Section]:
    """Return a page as context. If all of it fits, recall need not repeat it."""
    if not (body := visible_body(wiki, path)):
        return []
    session.forget_seen(path)
    if fits(body, limit):
        session.seen.append(path)
    return [Section(body, path, limit)]


def _note_versions(wiki: Wiki, session: Session, sections: list[Section]) -> None:
    """Note which version of these pages the session knows, so that it hears of a change."""
    for section in sections:
        if section.source:
            session.versions[section.source] = page_version(wiki, section.source)


def _store_answer(wiki: Wiki, root: Path, answer: float | str) -> None:
    with locked(wiki.state / "offers.lock", 2):
        write_json(wiki.state / _OFFERS_FILE, _answers(wiki) | {str(root): answer}, durable=False)


def _answers(wiki: Wiki) -> dict[str, Any]:
    """Return, for each repository, when it was last offered a project, or that it declined."""
    stored = read_json(wiki.state / _OFFERS_FILE)
    return stored if isinstance(stored, dict) else {}
