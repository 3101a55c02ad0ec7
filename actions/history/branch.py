"""Moving the branch and git's own index, under git's own lock."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from actions.history.operations import operation, require_settled
from actions.history.trees import Entries, put_entries
from vault.errors import LoreError
from vault.files import read_optional
from vault.git import git, run_git
from vault.locks import Busy, locked
from vault.snapshots import commit_id
from vault.wiki import Wiki

_CLAIM = b"Held by lore. If no lore command is running, `lore sync` removes this file.\n"
LOCK_WAIT_SECONDS = 3.0


def is_mid_operation(wiki: Wiki) -> bool:
    """Whether the user is in the middle of a merge, a rebase or the like."""
    return operation(wiki) is not None


def stand_aside(wiki: Wiki) -> None:
    """Raise unless the branch is ours to move."""
    require_settled(wiki)
    if _is_user_committing(wiki):
        raise LoreError("A `git commit` is under way.", "Let it finish, then run `lore sync`.")


def _is_user_committing(wiki: Wiki) -> bool:
    """Their commit fails if the branch moves during its hooks, which hold this lock."""
    try:
        with locked(wiki.state / "commit.lock", timeout=0):
            return False
    except Busy:
        return True


def drop_own_lock(wiki: Wiki) -> None:
    """With the wiki's lock in hand, an index.lock that we signed is a killed process's."""
    lock = wiki.require_git() / "index.lock"
    if read_optional(lock) == _CLAIM:
        lock.unlink()


@contextlib.contextmanager
def moving(wiki: Wiki, old: str | None, new: str, entries: Entries) -> Iterator[None]:
    """Keep other git commands out, let the caller change files, then move from `old` to `new`.

    The branch moves last. After a kill, what was done so far looks like uncommitted edits.
    """
    lock = _take_index_lock(wiki)
    try:
        stand_aside(wiki)
        if commit_id(wiki) != old:
            raise LoreError("Another git command moved the branch meanwhile.", "Run `lore sync`.")
        yield
        _update_index(wiki, entries)
        # A time limit gives git its own session, so it ends cleanly even if we are killed.
        git(wiki.root, "update-ref", "-m", "lore", "HEAD", new, old or "", timeout=60)
    finally:
        lock.unlink(missing_ok=True)


def _take_index_lock(wiki: Wiki) -> Path:
    drop_own_lock(wiki)
    lock, deadline = wiki.require_git() / "index.lock", time.monotonic() + LOCK_WAIT_SECONDS
    while not _try_lock(wiki, lock):
        if time.monotonic() >= deadline:
            hint = f"If no git command is running, it is left over: rm {quote(str(lock))}"
            raise LoreError("Git's index is locked.", f"{hint}\nThen run `lore sync`.")
        time.sleep(0.05)
    return lock


def _try_lock(wiki: Wiki, lock: Path) -> bool:
    """A hard link appears with its content, so the lock is never there unsigned."""
    claim = wiki.state / "index.claim"
    claim.unlink(missing_ok=True)
    claim.write_bytes(_CLAIM)
    with contextlib.suppress(OSError):
        os.link(claim, lock)
        return True
    with contextlib.suppress(FileExistsError), open(lock, "xb") as file:  # no hard links here
        file.write(_CLAIM)
        return True
    return False


def _update_index(wiki: Wiki, entries: Entries) -> None:
    index, copy = wiki.require_git() / "index", wiki.state / "next.index"
    for leftover in (copy, wiki.state / "next.index.lock"):
        leftover.unlink(missing_ok=True)
    if index.exists():
        shutil.copy2(index, copy)  # with its time, by which git knows whose stat data to doubt
    env = {"GIT_INDEX_FILE": str(copy)}
    put_entries(wiki, entries, env)
    run_git(wiki.root, "update-index", "-q", "--refresh", env=env)
    os.replace(copy, index)
