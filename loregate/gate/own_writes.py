"""Tell a file that a person is still typing in from one that lore or an agent has just written.

A program writes a file whole, so it can be synced at once. Each such write is noted by the file's
time and size; any other recent save is taken to be a person's.
"""

import os
import time
from collections.abc import Iterable

from vault.cache import Cache
from vault.wiki import Wiki

_KEEP_SECONDS = 86_400  # the most that `[sync] still_seconds` can be


def note_own_writes(wiki: Wiki, paths: Iterable[str]) -> None:
    """Remember that these files, as they are on disk, were written by lore or by an agent."""
    notes = _notes(wiki)
    notes.put_many({path: _stamp(wiki, path) for path in paths})
    notes.forget_older_than(_KEEP_SECONDS)


def saved_by_hand(wiki: Wiki, paths: Iterable[str], seconds: float) -> list[str]:
    """Return those of the files that a person has saved in the last `seconds`."""
    stamps = {path: _stamp(wiki, path) for path in paths}
    # A time far in the future comes from a wrong clock, and must not keep a file waiting.
    recent = [
        path for path, stamp in stamps.items() if stamp and abs(time.time() - stamp[0]) < seconds
    ]
    own = _notes(wiki).get_many(recent) if recent else {}
    return [path for path in recent if own.get(path) != stamps[path]]


def _stamp(wiki: Wiki, path: str) -> tuple[float, int] | None:
    """Return when a file was last written, and its size. None if it is gone."""
    try:
        status = os.lstat(wiki.root / path)
    except OSError:
        return None
    return status.st_mtime, status.st_size


def _notes(wiki: Wiki) -> Cache:
    return Cache(wiki.state, "own-writes", version="1")
