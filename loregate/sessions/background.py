"""Work that nobody waits for. It outlives the hook, and the agent too."""

import time
from contextlib import suppress
from pathlib import Path

from vault import posix
from vault.wiki import Wiki

_REINDEX_SECONDS = 30
_DAY_SECONDS = 86_400


def start(wiki: Wiki, *arguments: str) -> None:
    """Start a `lore` command in the background."""
    # Imported late: they are slow to load, and most prompts and stops start nothing.
    import subprocess

    from vault.environment import lore_command

    subprocess.Popen(
        lore_command(*arguments, "--wiki", str(wiki.root)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=wiki.root,
        **posix.OWN_SESSION,
    )


def reindex(wiki: Wiki) -> None:
    """Start bringing the search index up to date, unless that has just been started."""
    if _is_time_for(wiki.state / "reindex.stamp", _REINDEX_SECONDS):
        start(wiki, "reindex", "--changed")


def start_daily(wiki: Wiki) -> None:
    """Start `hooks/daily.py`, at most once a day."""
    if _is_time_for(wiki.state / "daily.stamp", _DAY_SECONDS):
        start(wiki, "hook", "daily")


def _is_time_for(stamp: Path, interval: float) -> bool:
    """Return True at most once in an interval, which the file `stamp` times."""
    with suppress(FileNotFoundError):
        if abs(time.time() - stamp.stat().st_mtime) < interval:
            return False
    stamp.touch()
    return True
