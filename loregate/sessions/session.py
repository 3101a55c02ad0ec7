"""One session's state, which its hooks pass to each other through a file."""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from loregate.sessions.events import Event, Section
from vault.files import read_json, write_atomic
from vault.locks import locked
from vault.wiki import Wiki

_SAFE = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")
_LONGEST_ID = 80
_MOST_SUBAGENTS = 50
_UNNAMED = "unnamed"
_ID_VARIABLES = (
    "LORE_SESSION",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
)


class Session:
    """What a session's hooks remember. Each attribute is stored under its own name."""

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
        self.process = ""  # the agent's, if it is known
        self.inherited: dict[str, float] = {}  # unsaved sessions that it was shown, up to when
        self.folded = 0.0  # another session has saved its work up to this time
        self.written: list[str] = []  # the wiki's files that it wrote
        self.seen: list[str] = []  # what the present context holds
        self.said: list[str] = []  # what is said only once
        self.versions: dict[str, int] = {}  # of each page that the model knows, a checksum
        self.changed: list[str] = []  # pages to tell the model of
        self.waiting: list[list[Any]] = []  # sections of context for the next prompt or tool
        self.subagents: dict[str, list[list[Any]]] = {}  # of each, its own `seen` and `waiting`
        self.unnamed_subagents = 0  # how many are running, where the agent gives them no id
        self.checkouts: dict[str, str] = {}  # the project of each repository that git was asked of
        self.skills: dict[str, int] = {}  # those in use, and how many more prompts each lasts
        self.offered: list[str] = []  # the commands and edits that a hook has asked of the model
        self.moved = False  # the model has yet to get the new project's state
        self.table_due = False  # it wrote to a project since hot.md's table was built

    @contextmanager
    def context_of(self, event: Event) -> Iterator[None]:
        """Make `seen` and `waiting` those of the event's subagent, if it happened in one."""
        self._follow_unnamed_subagents(event)
        if not self.is_in_subagent(event):
            yield
            return
        name = event.subagent or _UNNAMED
        own = self.seen, self.waiting
        self.seen, self.waiting = self.subagents.pop(name, [[], []])
        yield
        self.subagents[name] = [self.seen, self.waiting]
        self.subagents = dict(list(self.subagents.items())[-_MOST_SUBAGENTS:])
        self.seen, self.waiting = own

    def is_in_subagent(self, event: Event) -> bool:
        """Return whether it is a subagent that gets the reply to this event."""
        return bool(event.subagent or self.unnamed_subagents)

    def _follow_unnamed_subagents(self, event: Event) -> None:
        """Count the subagents without an id. While one runs, each tool is taken to be its own."""
        if event.name == "subagent_start" and not event.subagent:
            self.unnamed_subagents += 1
            self.subagents.pop(_UNNAMED, None)
        elif event.name != "tool_used":  # one that was cancelled reports no end
            self.unnamed_subagents = 0
        elif event.cause == "subagent" and self.unnamed_subagents:
            self.unnamed_subagents -= 1

    def note_start(self, event: Event) -> None:
        """Note that the session starts, or starts over with a new context."""
        self.origin = self.origin or event.folder
        self.ended = ""
        self.changed = []
        if event.cause != "resume":  # a resumed context still holds what it was given
            self.seen = []

    def note_prompt(self, event: Event) -> None:
        """Count a prompt, and note the skill that it calls."""
        self.prompts += 1
        self.skills = {name: left - 1 for name, left in self.skills.items() if left}
        if called := re.match(r"\s*/lore:([a-z]+)(\s|$)", event.text):
            self.note_skill(called[1])
        if not self.origin:  # it began before the install
            self.origin = event.folder
            self.folder = self.folder or event.folder

    def note_skill(self, name: str) -> None:
        """Note that a skill is in use. It may ask the user, so it lasts through their answer."""
        self.skills[name] = 1

    def note_end(self, event: Event) -> None:
        """Note why and where the session ended."""
        self.ended = event.cause or "other"
        self.folder = self.folder or event.folder

    def has_news(self, event: Event) -> bool:
        """Return whether its folder, its project or a page has changed since the last prompt."""
        return self.moved or bool(self.changed) or event.folder != self.folder

    def take_waiting_context(self) -> list[Section]:
        """Return, once, the context that the agent could not take when it was due."""
        sections = [Section(*row) for row in self.waiting]
        self.waiting = []
        return sections

    def forget_seen(self, path: str) -> None:
        """Note that the context does not hold this page as it is now."""
        self.seen = [key for key in self.seen if key != path]

    def first_time(self, what: str) -> bool:
        """Return True the first time that it is asked about `what`."""
        if what in self.said:
            return False
        self.said.append(what)
        return True

    def mark_saved(self) -> None:
        """Note that its work is in the wiki."""
        self.saved = time.time()
        self.prompts = 0
        self.edits = 0


def sessions_folder(wiki: Wiki) -> Path:
    """Return the folder that holds every session's files."""
    return wiki.state / "sessions"


def session_file(wiki: Wiki, session_id: str, suffix: str = ".json") -> Path:
    """Return one of a session's files.

    An id comes from outside, so only a plain one names a file as it is.
    """
    if not (0 < len(session_id) <= _LONGEST_ID and _SAFE.issuperset(session_id)):
        session_id = f"{zlib.crc32(ascii(session_id).encode()):08x}"
    return sessions_folder(wiki) / f"{session_id}{suffix}"


def current_session_id() -> str:
    """Return the id of the session that this command runs in, if an agent started it."""
    return next(filter(None, map(os.environ.get, _ID_VARIABLES)), "")


def read_session(wiki: Wiki, session_id: str) -> Session:
    """Return a session's state. One that is unknown, or whose file is damaged, is new."""
    session = read_session_file(session_file(wiki, session_id))
    session.id = session_id
    return session


def read_session_file(file: Path) -> Session:
    """Return the session in a file, with the default for any value of the wrong type."""
    session = Session()
    stored = read_json(file)
    if not isinstance(stored, dict):
        return session
    for name, value in stored.items():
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
    """Note that a session's work is in the wiki, so that nobody is reminded to save it."""
    with updating(wiki, session_id) as session:
        session.mark_saved()


def folder_for_path(wiki: Wiki) -> str:
    """Return the folder to add to the PATH of the model's shell, if `lore` is not this wiki's."""
    import shutil  # late: it loads three compression libraries, and every hook imports this file

    found = shutil.which("lore")
    if found and Path(found).resolve() == wiki.launcher.resolve():
        return ""
    return str(wiki.launcher.parent)
