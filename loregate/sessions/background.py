"""Work that nobody waits for. It outlives the hook, and the agent too."""

import time
from contextlib import suppress
from pathlib import Path

from vault.environment import lore_command
from vault.wiki import Wiki

_REINDEX_SECONDS = 30


def start(wiki: Wiki, *arguments: str) -> None:
    import subprocess

    subprocess.Popen(
        lore_command(*arguments, "--wiki", str(wiki.root)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=wiki.root,
        start_new_session=True,
    )


def reindex(wiki: Wiki) -> None:
    if is_time_for(wiki.state / "reindex.stamp", _REINDEX_SECONDS):
        start(wiki, "reindex", "--changed")


def is_time_for(stamp: Path, interval: float) -> bool:
    """True at most once in an interval."""
    with suppress(FileNotFoundError):
        if abs(time.time() - stamp.stat().st_mtime) < interval:
            return False
    stamp.touch()
    return True
