"""Which files an index was made from, and whether they have changed since.

Folders are listed too: while no folder's stamp changes, no file came or went, so a fresh index
costs one `stat` for each entry and no directory is read.
"""

import os
import sqlite3
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

Manifest = dict[str, int]  # path to stamp; a folder's path ends with a slash

_UNSETTLED = 0
_TICK_NS, _COARSE_TICK_NS = 15 * 10**6, 2 * 10**9


def is_current(db: sqlite3.Connection, root: Path) -> bool:
    """Return whether every file and folder still has its stored stamp."""
    paths, stamps = _stored(db)
    folder, stat = os.open(root, os.O_RDONLY), os.stat
    try:
        # The stamp is spelled out, and the paths stay bytes, as this loop is most of a search.
        return stamps == [
            hash(((s := stat(path, dir_fd=folder)).st_ctime_ns, s.st_mtime_ns, s.st_size, s.st_ino))
            for path in paths
        ]
    except OSError:
        return False
    finally:
        os.close(folder)


def scan(root: Path, wanted: Callable[[str], bool]) -> Manifest:
    """Stamp each wanted file and folder. Like git, it enters no linked folder."""
    now = time.time_ns()
    found = {"./": _stamp(os.stat(root), now)}
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(root / folder):
            try:
                is_folder = entry.is_dir(follow_symlinks=False)
                path = f"{folder}{entry.name}/" if is_folder else folder + entry.name
                if wanted(path) and (is_folder or entry.is_file()):
                    found[path] = _stamp(entry.stat(), now)
                    if is_folder:
                        folders.append(path)
            except OSError:
                continue  # it went away, or is a link that leads nowhere
    return _settled(root, found)


def _settled(root: Path, found: Manifest) -> Manifest:
    """Wait out the clock tick of files just written, so that they need not be read twice."""
    if unsettled := [path for path, stamp in found.items() if stamp == _UNSETTLED]:
        time.sleep(_TICK_NS / 10**9)
        now = time.time_ns()
        for path in unsettled:
            with suppress(OSError):
                found[path] = _stamp(os.stat(root / path), now)
    return found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _stamp(s: os.stat_result, now: int) -> int:
    # A second edit within the file system's clock tick would leave the same stamp.
    tick = _TICK_NS if s.st_ctime_ns % 10**9 else _COARSE_TICK_NS
    if -_COARSE_TICK_NS < now - s.st_ctime_ns < tick:
        return _UNSETTLED
    return hash((s.st_ctime_ns, s.st_mtime_ns, s.st_size, s.st_ino))


def changes(old: Manifest, new: Manifest) -> list[str]:
    """The files that came, went or changed."""
    differ = (path for path, stamp in new.items() if not stamp or old.get(path) != stamp)
    return sorted(path for path in (*differ, *old.keys() - new.keys()) if path[-1] != "/")


def load(db: sqlite3.Connection) -> Manifest:
    """Return the manifest stored in an index."""
    paths, stamps = _stored(db)
    return dict(zip(map(os.fsdecode, paths), stamps, strict=True))


def save(db: sqlite3.Connection, manifest: Manifest) -> None:
    """Store the manifest in an index."""
    paths, stamps = os.fsencode("\0".join(manifest)), array("q", manifest.values()).tobytes()
    db.execute("REPLACE INTO manifest(rowid, paths, stamps) VALUES (1, ?, ?)", (paths, stamps))


def _stored(db: sqlite3.Connection) -> tuple[list[bytes], list[int]]:
    paths, stamps = db.execute("SELECT paths, stamps FROM manifest").fetchone()
    return paths.split(b"\0"), memoryview(stamps).cast("q").tolist()
