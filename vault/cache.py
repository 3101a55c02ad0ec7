"""The one cache: results kept between runs in `.git/lore/cache/`, which may be deleted at any time.

Each cache is one SQLite file of pickled values. A cache that is missing, damaged, busy or
read-only is the same as an empty one, so no caller handles an error of it.
"""

import contextlib
import json
import os
import pickle
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from vault.machine import CODE_ROOT

Value = TypeVar("Value")

# Folders for `code_stamp`. A cache that depends on the checks depends on all of the code.
ALL_CODE = ("checks", "loregate")
_BASE_CODE = ("schema", "vault")

_WAIT_SECONDS = 2
_TABLE = """
    CREATE TABLE IF NOT EXISTS entries (
        version TEXT, key TEXT, saved REAL, value BLOB, PRIMARY KEY (version, key)
    )"""
_KEYS = "(SELECT value FROM json_each(?))"


class Cache:
    """Values by key, under one name in a wiki's state folder.

    Entries saved with another `version` are not seen, and go at the next write. The default
    version is `code_stamp()`, which suits values that only the code of `vault/` computes.
    """

    def __init__(self, state: Path, name: str, version: str | None = None) -> None:
        self.file = state / "cache" / f"{name}.sqlite"
        self.version = code_stamp() if version is None else version

    def get(self, key: str) -> Any:
        """Return the value of `key`, or None."""
        return self.get_many([key]).get(key)

    def get_many(self, keys: Collection[str]) -> dict[str, Any]:
        """Return the values of those of `keys` that have one."""
        query = f"SELECT key, value FROM entries WHERE version = ? AND key IN {_KEYS}"
        with self._failures_ignored(), self._connect() as db:
            rows = db.execute(query, [self.version, json.dumps(list(keys))])
            return {key: pickle.loads(value) for key, value in rows}
        return {}

    def put(self, key: str, value: object) -> None:
        """Save one value."""
        self.put_many({key: value})

    def put_many(self, values: Mapping[str, object]) -> None:
        """Save many values in one transaction."""
        now = time.time()
        rows = [(self.version, key, now, pickle.dumps(value)) for key, value in values.items()]
        with self._failures_ignored():
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as db:
                db.execute("PRAGMA synchronous = OFF")
                db.execute(_TABLE)
                # Two ranges can use the index; `!=` would read every value.
                other_versions = "DELETE FROM entries WHERE version < ? OR version > ?"
                db.execute(other_versions, [self.version, self.version])
                db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def keep_only(self, keys: Collection[str], spare: int) -> None:
        """Delete the entries of all other keys, once there are more than `spare` of them."""
        with self._failures_ignored(), self._connect() as db:
            (total,) = db.execute("SELECT count(*) FROM entries").fetchone()
            if total > len(keys) + spare:
                query = f"DELETE FROM entries WHERE key NOT IN {_KEYS}"
                db.execute(query, [json.dumps(list(keys))])

    def forget_older_than(self, seconds: float) -> None:
        """Delete the entries that were last saved more than `seconds` ago."""
        with self._failures_ignored(), self._connect() as db:
            db.execute("DELETE FROM entries WHERE saved < ?", [time.time() - seconds])

    def latest(self, inputs: object, compute: Callable[[], Value]) -> Value:
        """Return `compute()`, or its saved result if the last call had equal `inputs`."""
        saved: tuple[object, Value] | None = self.get("latest")
        if saved is not None and saved[0] == inputs:
            return saved[1]
        value = compute()
        self.put("latest", (inputs, value))
        return value

    def clear(self) -> None:
        """Delete every entry."""
        with contextlib.suppress(OSError):
            self.file.unlink()

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection. Its changes are committed if the block ends well."""
        with contextlib.closing(sqlite3.connect(self.file, timeout=_WAIT_SECONDS)) as db, db:
            yield db

    @contextlib.contextmanager
    def _failures_ignored(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError):
            pass  # not there yet, busy, read-only or a full disk
        except Exception:  # damaged bytes can make pickle raise anything
            self.clear()


def code_stamp(*folders: str) -> str:
    """Return a text that changes when the code in `schema/`, `vault/` or `folders` does.

    It costs a `stat` for each file, so a cache on the prompt's path names only what it needs.
    """
    return "-".join(_first_stamp(folder) for folder in (*_BASE_CODE, *folders))


def code_has_changed() -> bool:
    """Return whether an upgrade has come since this process first took a stamp of the code."""
    return any(_first_stamp(folder) != _stamp(folder) for folder in (*_BASE_CODE, *ALL_CODE))


@cache
def _first_stamp(folder: str) -> str:
    return _stamp(folder)


def _stamp(folder: str) -> str:
    """Return a checksum of the name, size and time of each file under a folder of the code."""
    unread = [os.path.join(CODE_ROOT, folder)]
    total = 0
    while unread:
        for entry in os.scandir(unread.pop()):
            if entry.is_file():
                status = entry.stat()
                total += zlib.crc32(f"{entry.name} {status.st_size} {status.st_mtime_ns}".encode())
            elif entry.is_dir() and entry.name != "__pycache__":
                unread.append(entry.path)
    return f"{total:x}"
