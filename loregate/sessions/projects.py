"""The project that a session is in, its state, and the offer to create one."""

import shlex
import time
from pathlib import Path
from typing import Any

from loregate.sessions.context import fits, version, visible_body
from loregate.sessions.events import Section
from loregate.sessions.handoff import note_read
from loregate.sessions.session import Session
from vault.files import read_json, write_json
from vault.layout import HOT_FILE
from vault.locks import locked
from vault.projects import checkout_root, project_for
from vault.wiki import Wiki, is_wiki

_STATE_LIMITS = {"session-state.md": 3_500, "hot.md": 2_000}


def follow(wiki: Wiki, session: Session, folder: str) -> None:
    """Put the session in a folder. It leaves a project only for another."""
    slug = project_for(wiki, Path(folder)) if folder else None
    session.folder = folder
    if slug and slug != session.project:
        session.project, session.moved = slug, True


def project_state(wiki: Wiki, session: Session) -> list[Section]:
    session.moved = False
    if not session.project or not wiki.settings["hooks"]["project_state"]:
        return []
    paths = {f"projects/{session.project}/{name}": size for name, size in _STATE_LIMITS.items()}
    pages = [section for path in paths for section in shown(wiki, session, path, paths[path])]
    # Crystallize replaces a handoff that the session has read, so one that was cut must not count.
    if all(page.source in session.seen for page in pages):
        note_read(wiki, session.id, session.project)
    heading = Section(f"This session's wiki project is `{session.project}`.")
    return [heading, *pages] if pages else []


def shown(wiki: Wiki, session: Session, path: str, limit: int) -> list[Section]:
    """A whole page, which recall then need not repeat."""
    if not (body := visible_body(wiki, path)):
        return []
    session.versions[path] = version(wiki, path)
    session.seen = [key for key in session.seen if key != path]
    if fits(body, limit):
        session.seen.append(path)
    return [Section(body, path, limit)]


def watched(wiki: Wiki, session: Session) -> list[str]:
    """Not every page: the client starts one process for each file that a pull changes."""
    paths = [HOT_FILE, f"projects/{session.project}"] if session.project else [HOT_FILE]
    return [str(wiki.root / path) for path in paths] if wiki.settings["hooks"]["watch"] else []


_COOLDOWN_SECONDS = 300
_DECLINED = "declined"
_FILE = "offers.json"


def offer_project(wiki: Wiki, session: Session) -> list[Section]:
    if session.project or not session.folder or not wiki.settings["hooks"]["offer_project"]:
        return []
    root = checkout_root(Path(session.folder))
    if root is None or is_wiki(root) or root == Path.home().resolve():
        return []
    last = _answers(wiki).get(str(root), 0)
    if last == _DECLINED or 0 <= time.time() - last < _COOLDOWN_SECONDS:
        return []
    _note(wiki, root, time.time())
    folder, title = shlex.quote(str(root)), shlex.quote(root.name.lstrip("-"))
    offer = (
        "This repository has no project in the user's wiki. When it suits, ask once whether to "
        f"create one. If yes, run `lore new project {title} --dir {folder}`. "
        f"If no, run `lore decline {folder}`."
    )
    return [Section(offer)]


def decline(wiki: Wiki, root: Path) -> None:
    _note(wiki, root, _DECLINED)


def _note(wiki: Wiki, root: Path, answer: float | str) -> None:
    with locked(wiki.state / "offers.lock", 2):
        write_json(wiki.state / _FILE, _answers(wiki) | {str(root): answer}, durable=False)


def _answers(wiki: Wiki) -> dict[str, Any]:
    stored = read_json(wiki.state / _FILE)
    return stored if isinstance(stored, dict) else {}
