"""One session's state, which its hooks pass to each other through a file."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vault.files import read_json, write_atomic
from vault.locks import locked
from vault.wiki import Wiki

_SAFE = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")
_LONGEST_ID = 80
_ID_VARIABLES = ("LORE_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID")


class Session:
    def __init__(self) -> None:
        self.id = ""
        self.origin = ""  # the folder that it started in
        self.folder = ""  # the folder that it is in
        self.project = ""
        self.ended = ""  # why, as the agent names it
        self.summary = ""  # of the last compaction
        self.resume_by = 0.0  # a first prompt before this time is asked to sum up
        self.saved = 0.0  # when it was last crystallized
        self.prompts = 0  # since then
        self.edits = 0  # since then
        self.written: list[str] = []  # the wiki's files that it wrote
        self.seen: list[str] = []  # what the present context holds
        self.said: list[str] = []  # what is said only once
        self.versions: dict[str, int] = {}  # of each page that the model knows, a checksum
        self.changed: list[str] = []  # pages to tell the model of
        self.waiting: list[list[Any]] = []  # sections of context for the next prompt
        self.moved = False  # the model has yet to get the new project's state
        self.table_due = False  # it wrote to a project since hot.md's table was built

    def first_time(self, what: str) -> bool:
        """True once."""
        if what in self.said:
            return False
        self.said.append(what)
        return True

    def mark_saved(self) -> None:
        self.saved, self.prompts, self.edits = time.time(), 0, 0


def sessions_folder(wiki: Wiki) -> Path:
    return wiki.state / "sessions"


def session_file(wiki: Wiki, session_id: str, suffix: str = ".json") -> Path:
    """An id comes from outside, so only a plain one names a file as it is."""
    if not (0 < len(session_id) <= _LONGEST_ID and _SAFE.issuperset(session_id)):
        session_id = f"{zlib.crc32(ascii(session_id).encode()):08x}"
    return sessions_folder(wiki) / f"{session_id}{suffix}"


def current_session_id() -> str:
    """The session that this command runs in, if an agent started it."""
    return next(filter(None, map(os.environ.get, _ID_VARIABLES)), "")


def read_session(wiki: Wiki, session_id: str) -> Session:
    """A session that is unknown, or whose file is damaged, is a new one."""
    session = read_session_file(session_file(wiki, session_id))
    session.id = session_id
    return session


def read_session_file(file: Path) -> Session:
    session, stored = Session(), read_json(file)
    for name, value in stored.items() if isinstance(stored, dict) else ():
        if name in vars(session) and type(value) is type(getattr(session, name)):
            setattr(session, name, value)
    return session


@contextmanager
def updating(wiki: Wiki, session_id: str, timeout: float = 20) -> Iterator[Session]:
    """Hold a session, and store it afterwards unless the caller fails."""
    sessions_folder(wiki).mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(session_file(wiki, session_id, ".lock"), timeout):
        session = read_session(wiki, session_id)
        before = json.dumps(vars(session))
        yield session
        if (after := json.dumps(vars(session))) != before:
            write_atomic(session_file(wiki, session_id), after.encode(), mode=0o600, durable=False)


def mark_saved(wiki: Wiki, session_id: str) -> None:
    """The session's work is in the wiki, so nothing need remind anyone to save it."""
    with updating(wiki, session_id) as session:
        session.mark_saved()


def compaction_summary(wiki: Wiki, session_id: str) -> str:
    return read_session(wiki, session_id).summary


def is_substantial(wiki: Wiki, session: Session) -> bool:
    settings = wiki.settings["hooks"]
    many_edits = session.edits >= settings["substantial_edits"]
    return bool(many_edits or session.prompts >= settings["substantial_prompts"])


def is_unsaved(wiki: Wiki, session: Session) -> bool:
    """Whether the handoff of the session's project is behind the work on it."""
    return bool(session.project) and (session.edits > 0 or is_substantial(wiki, session))
