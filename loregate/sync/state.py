"""What a sync did, as it is told to the user and stored on this machine.

The Stop hook imports this on every turn, so it starts no git and imports nothing heavy.
"""

import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from vault.files import read_json, read_optional, write_atomic, write_json
from vault.layout import IGNORE_FILE, SETTINGS_FILE
from vault.locks import locked
from vault.settings import is_blank, is_readable
from vault.wiki import Wiki

_EVENTS = ("conflict", "broken")
RETRY_SECONDS = 60
_MAX_UNSEEN = 200
_NOT_WATCHED = (".git", ".lore", ".obsidian", ".trash", "inbox")


class SyncNotice(NamedTuple):
    """One thing that the user should know about a sync."""

    kind: str  # held-back, conflict, broken, waiting, offline or failure
    message: str
    hint: str
    path: str = ""

    @property
    def is_event(self) -> bool:
        """Whether it happened once. The other kinds are states, which each sync finds anew."""
        return self.kind in _EVENTS

    def __str__(self) -> str:
        return "\n    ".join([self.message, *self.hint.splitlines()])


class SyncReport(NamedTuple):
    """What one sync did."""

    time: float = 0
    committed: Sequence[str] = ()  # paths
    pulled: Sequence[str] = ()
    pushed: bool = False
    remote: str = ""  # such as origin/main; empty when there is none
    waiting: str = ""  # the remote's commit, if it waits for `--accept`
    notices: Sequence[SyncNotice] = ()
    postponed: Sequence[str] = ()  # paths that wait until a person has stopped typing

    @property
    def is_complete(self) -> bool:
        """Whether nothing is left to do. In a conflict, both versions are saved and sent."""
        return all(notice.kind == "conflict" for notice in self.notices)


def sync_settings(wiki: Wiki) -> dict[str, Any]:
    """Return the `[sync]` settings; the last valid ones while lore.toml has a fault."""
    return wiki.fallback.settings(read_optional(wiki.root / SETTINGS_FILE))[0]["sync"]


def with_fallbacks(wiki: Wiki, held_back: list[SyncNotice]) -> list[SyncNotice]:
    """Return these notices, also saying which file has given way to its last valid version."""
    causes = {}
    settings = read_optional(wiki.root / SETTINGS_FILE)
    if problems := wiki.fallback.settings(settings)[1]:
        causes[SETTINGS_FILE] = problems[0].error(SETTINGS_FILE).with_hint
    elif is_blank(settings):
        causes[SETTINGS_FILE] = f"{SETTINGS_FILE} is missing or empty."
    ignore = read_optional(wiki.root / IGNORE_FILE)
    if not is_readable(ignore) and wiki.fallback.ignore_lines(ignore):
        causes[IGNORE_FILE] = f"{IGNORE_FILE} is missing, or is not UTF-8 text."
    told = {notice.path for notice in held_back}
    untold = [
        SyncNotice("held-back", causes[path], "", path) for path in causes if path not in told
    ]
    notices = []
    for notice in [*held_back, *untold]:
        if notice.path in causes:
            meanwhile = "Until it is mended, sync goes by its last valid committed version."
            if notice.path == SETTINGS_FILE and problems:
                meanwhile += " Your agent's hooks do nothing."
            if notice.path == SETTINGS_FILE and not sync_settings(wiki)["push"]:
                meanwhile += " Nothing is pushed."
            notice = notice._replace(hint=f"{notice.hint}\n{meanwhile}".strip())
        notices.append(notice)
    return notices


def is_due(wiki: Wiki) -> bool:
    """Return whether a background sync may have something to do."""
    settings = sync_settings(wiki)
    if not settings["automatic"] or wiki.git_dir is None:
        return False
    try:
        started = (wiki.state / "sync.started").stat().st_ctime_ns
        return _is_time(wiki, started / 1e9, settings) or _changed_since(wiki, started)
    except OSError:  # never synced, or a file vanished under the walk
        return True


def mark_start(wiki: Wiki) -> None:
    """Record that a sync starts, as a file's time: it comes from the same clock as the pages'."""
    write_atomic(wiki.state / "sync.started", b"", durable=False)


def last_report(wiki: Wiki) -> SyncReport | None:
    """Return the report of this machine's last sync, if there was one."""
    return _load(wiki)[0]


def record(wiki: Wiki, report: SyncReport) -> None:
    """Store a result. An event stays news until it is shown; a state, only while it lasts."""
    with locked(wiki.state / "news.lock"):
        last, unseen = _load(wiki)
        told = {n.message for n in (last.notices if last else ()) if not n.is_event}
        told -= {notice.message for notice in unseen}
        news = [notice for notice in unseen if notice.is_event]
        news += [notice for notice in report.notices if notice.message not in told]
        _save(wiki, report, list(dict.fromkeys(news))[:_MAX_UNSEEN])


def take_news(wiki: Wiki) -> list[SyncNotice]:
    """Return what the user has not been told yet. Each notice is given out once."""
    if not _load(wiki)[1]:
        return []
    with locked(wiki.state / "news.lock", 1):
        report, unseen = _load(wiki)
        _save(wiki, report or SyncReport(), [])
    return unseen


def _is_time(wiki: Wiki, started: float, settings: dict[str, Any]) -> bool:
    """Return whether the last sync is old enough for another.

    A failed one is retried sooner, as is one that left a page which has been still since.
    """
    last = last_report(wiki)
    age = abs(time.time() - started)
    kinds = {notice.kind for notice in last.notices} if last else set()
    unfinished = last is None or last.time < started or bool(kinds & {"offline", "failure"})
    if last and any(_is_still(wiki, path, settings["still_seconds"]) for path in last.postponed):
        return True
    return bool(age >= settings["idle_minutes"] * 60 or (unfinished and age >= RETRY_SECONDS))


def _is_still(wiki: Wiki, path: str, seconds: float) -> bool:
    """Return whether a file has not been written for `seconds`."""
    return abs(time.time() - (wiki.root / path).lstat().st_mtime) >= seconds


def _changed_since(wiki: Wiki, moment: int) -> bool:
    """Return whether any file changed after `moment`, in nanoseconds.

    A folder's time changes when a file in it is removed or renamed.
    """
    entries = [entry for entry in os.scandir(wiki.root) if entry.name not in _NOT_WATCHED]
    if os.stat(wiki.root).st_ctime_ns >= moment:
        return True
    while entries:
        entry = entries.pop()
        if entry.stat(follow_symlinks=False).st_ctime_ns >= moment:
            return True
        if entry.is_dir(follow_symlinks=False):
            entries += os.scandir(entry.path)
    return False


def _load(wiki: Wiki) -> tuple[SyncReport | None, list[SyncNotice]]:
    """Return the stored report, and the notices that have not been shown."""
    try:
        stored = read_json(wiki.state / "sync.json")
        report = SyncReport(**stored["report"])
        notices = [SyncNotice(*notice) for notice in report.notices]
        return report._replace(notices=notices), [
            SyncNotice(*notice) for notice in stored["unseen"]
        ]
    except (TypeError, KeyError):
        return None, []


def _save(wiki: Wiki, report: SyncReport, unseen: list[SyncNotice]) -> None:
    write_json(wiki.state / "sync.json", {"report": report._asdict(), "unseen": unseen})
