"""Sessions whose work is not in the wiki: list them, tell the next one, and fold them in.

All of it comes from this machine's records. None of it is written to the wiki: the model that was
shown a session puts what matters into its own crystallize.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from loregate.sessions.events import Section
from loregate.sessions.record import RecordEntry, all_entries, excerpt, recorded_sessions
from loregate.sessions.running import is_alive
from loregate.sessions.session import Session, read_session, updating
from vault import sandbox
from vault.display import count
from vault.projects import checkouts
from vault.sentences import sentences_of
from vault.text import one_line
from vault.wiki import Wiki

ENDED = "ended"
RUNNING = "still running"
MAYBE_RUNNING = "may still be running"
CUT_OFF = "stopped without closing"

MOST_RESUMED = 10
_MOST_AT_START = 3
_START_ROOM = 1_300  # characters, for all of them together
_SHORTEST_EXCERPT = 70
_QUIET_SECONDS = 1_800  # after this, a session whose process is not known counts as over
_FAREWELL_LENGTH = 200
_OPEN_WORDS = (
    r"(?i)\b(still|to-?do|next|remain\w*|left|yet|unfinished|untested|blocked|pending|failing"
    r"|tomorrow|noch|offen|falta\w*|pendientes?)\b|아직|남았|남은|まだ|残[っり]|还没"
)
_INTRODUCTION = (
    "Work in these sessions is not in the wiki, and may be newer than its notes. `lore resume` "
    "shows more. Fold it into the next crystallize, unless that session is still running."
)


class UnsavedSession(NamedTuple):
    """What a session has done since it was last saved."""

    id: str
    project: str  # empty if its folder has none
    folder: str
    last_active: float
    state: str  # ENDED, RUNNING, MAYBE_RUNNING or CUT_OFF
    prompts: list[str]  # the oldest first, as in the next two
    files: list[str]
    replies: list[str]  # with the summaries of its compactions
    is_answered: bool  # whether a reply followed the last prompt

    def heading(self) -> str:
        """Return its age and state, such as "3 hours ago, ended"."""
        return f"{age(self.last_active)}, {self.state}"


def unsaved_sessions(wiki: Wiki) -> Iterator[UnsavedSession]:
    """Yield each session on this machine that has unsaved work, the newest first."""
    for session, written in sessions_with_projects(wiki):
        if found := _unsaved_part(wiki, session, written):
            yield found


def unsaved_here(wiki: Wiki, project: str, folder: str, own_id: str) -> list[UnsavedSession]:
    """Return a project's newest unsaved sessions; with no project, those of a folder."""
    repository = _repository_of(folder)
    found = (
        _unsaved_part(wiki, session, written)
        for session, written in sessions_with_projects(wiki)
        if session.id != own_id
        and session.project == project
        and (project or (folder and _repository_of(session.folder) == repository))
    )
    return list(islice(filter(None, found), MOST_RESUMED))


def sessions_with_projects(wiki: Wiki) -> Iterator[tuple[Session, float]]:
    """Yield what `recorded_sessions` does. A session older than its project is put in it."""
    slugs = {each: slug for slug, folders in checkouts(wiki).items() for each in folders}
    for session, written in recorded_sessions(wiki):
        if session.folder and not session.project:
            folder = Path(os.path.realpath(session.folder))
            above = (slugs[each] for each in (folder, *folder.parents) if each in slugs)
            session.project = next(above, "")
        yield session, written


def earlier_work(wiki: Wiki, session: Session) -> list[Section]:
    """Return, as context, the unsaved sessions of this one's project that it has not been given."""
    if not (wiki.settings["hooks"]["checkpoint"] and wiki.settings["hooks"]["record"]):
        return []
    found = unsaved_here(wiki, session.project, session.folder, session.id)
    found = [each for each in found if each.last_active > session.inherited.get(each.id, 0)]
    if not found:
        return []
    # The newest always comes. Quick questions must not push out a session that changed files.
    newest, *older = found
    older = sorted(older, key=lambda each: not each.files)[: _MOST_AT_START - 1]
    shown = [each for each in found if each is newest or each in older]
    note_shown(session, shown)
    room = _START_ROOM // len(shown)
    parts = [f"## Unsaved session: {each.heading()}\n{describe(each, room)}" for each in shown]
    return [Section(_INTRODUCTION), Section("\n\n".join(parts), "unsaved sessions")]


def note_shown(session: Session, shown: list[UnsavedSession]) -> None:
    """Note that a session has read these, so that its crystallize saves them too."""
    session.inherited |= {each.id: each.last_active for each in shown if each.state != RUNNING}


def fold_in(wiki: Wiki, session_id: str, project: str) -> list[str]:
    """Mark as saved the project's sessions that this one was shown. Return their ids."""
    inherited = read_session(wiki, session_id).inherited
    folded = []
    for other, _ in sessions_with_projects(wiki):
        if other.project == project and inherited.get(other.id, 0) > other.folded:
            with updating(wiki, other.id) as stored:
                stored.folded = float(inherited[other.id])
            folded.append(other.id)
    return folded


def describe(session: UnsavedSession, room: int) -> str:
    """Return what a session asked, did and left open, in about `room` characters."""
    # The first prompt usually states the task, and the last ones say where it got to.
    first, later = session.prompts[:1], session.prompts[1:]
    asked = _last_that_fit(first, room // 5 if later else room // 3)
    asked += _last_that_fit(later, room // 3 - len("".join(asked)))
    lines = [f"Asked: {text}" for text in asked]
    if files := _last_that_fit(session.files, room // 6):
        more = len(session.files) - len(files)
        lines.append(f"Edited: {', '.join(files)}" + (f" and {more} more" if more else ""))
    lines += [f"Replied: {text}" for text in _last_that_fit(session.replies, room // 3)]
    said = "\n".join(lines)
    left = [sentence for sentence in _open_sentences(session.replies) if sentence not in said]
    lines += [f"Said to be open: {text}" for text in _last_that_fit(left, room // 6)]
    if not session.is_answered:
        lines.append("Its last prompt has no reply on record.")
    return "\n".join(lines)


def age(when: float) -> str:
    """Return how long ago a time was, such as "3 hours ago"."""
    seconds = time.time() - when
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "under a minute ago"


def _unsaved_part(wiki: Wiki, session: Session, written: float) -> UnsavedSession | None:
    """Return what a session's record holds after its last save. None if that is no work."""
    if written <= session.folded:
        return None
    entries = [entry for entry in all_entries(wiki, session.id) if entry.time > session.saved]
    prompts = _texts(entries, "prompt")
    files = [_short_path(file, session) for file in _texts(entries, "edit")]
    if not (prompts or files):
        return None
    first_prompt = next((at for at, entry in enumerate(entries) if entry.kind == "prompt"), 0)
    said = sum(len(entry.text) for entry in entries[first_prompt:])
    if session.saved and not files and said < _FAREWELL_LENGTH:
        return None  # a "thanks" after the save
    turns = [entry.kind for entry in entries if entry.kind in ("prompt", "reply")]
    return UnsavedSession(
        id=session.id,
        project=session.project,
        folder=session.folder,
        last_active=written,
        state=_state(session, written),
        prompts=prompts,
        files=files,
        replies=_texts(entries, "reply", "summary"),
        is_answered=turns[-1:] != ["prompt"],
    )


def _state(session: Session, written: float) -> str:
    if session.ended:
        return ENDED
    if session.process and not sandbox.is_inside():  # which hides other processes
        return RUNNING if is_alive(session.process) else CUT_OFF
    return MAYBE_RUNNING if time.time() - written < _QUIET_SECONDS else CUT_OFF


def _texts(entries: list[RecordEntry], *kinds: str) -> list[str]:
    """Return the texts of these kinds of entry, each once."""
    return list(dict.fromkeys(entry.text for entry in entries if entry.kind in kinds))


def _last_that_fit(texts: list[str], room: int) -> list[str]:
    """Return the last texts that fit in `room`, each as one line, and shortened if need be."""
    kept: list[str] = []
    for text in reversed(texts):
        line = one_line(text)
        if kept and room < min(len(line), _SHORTEST_EXCERPT):
            break
        kept.insert(0, excerpt(line, max(room, _SHORTEST_EXCERPT)))
        room -= len(kept[0]) + len("Replied: ")
    return kept


def _open_sentences(replies: list[str]) -> list[str]:
    """Return the sentences that speak of work still to do. A heading keeps its list."""
    text = re.sub(r":\**\s*\n", ": ", "\n\n".join(replies))
    text = re.sub(r"(?<=\S)\n[-*] ", "; ", text)
    sentences = map(one_line, sentences_of(text))
    return [each for each in dict.fromkeys(sentences) if re.search(_OPEN_WORDS, each)]


def _short_path(file: str, session: Session) -> str:
    with suppress(ValueError):
        return Path(file).relative_to(session.origin or session.folder).as_posix()
    return file


def _repository_of(folder: str) -> Path:
    """Return the top of the repository that a folder is in, or else the folder."""
    real = Path(os.path.realpath(folder or os.sep))
    # A home folder that is a repository of dotfiles does not make all under it one piece of work.
    tops = (each for each in (real, *real.parents) if os.path.exists(each / ".git"))
    top = next(tops, real)
    return real if top == Path.home().resolve() else top
