"""Kernel file locks. They die with their holder, so none is ever stale or stolen.

filelock does not do this job: the launcher takes a lock before any library is installed, and the
git hook, which runs without this code, shares one with us.
"""

import os
import time
from _thread import get_ident  # as in `threading`, which the prompt hook need not import
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vault import posix
from vault.errors import LoreError

_held: set[tuple[Path, int]] = set()  # each lock that this process holds, with its thread


class Busy(LoreError):
    """Another process held the lock for longer than the caller would wait."""


@contextmanager
def locked(path: Path, timeout: float = 120, *, shared: bool = False) -> Iterator[None]:
    """Hold a lock, alone unless it is `shared`. A thread that holds it already may enter again."""
    holder = (path, get_ident())
    if holder in _held:
        yield
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while not posix.try_lock(descriptor, shared=shared):
            if time.monotonic() >= deadline:
                message = f"Another lore command is still working (it holds {path})."
                raise Busy(message, "Try again when it has finished.")
            time.sleep(0.02)
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        os.close(descriptor)
