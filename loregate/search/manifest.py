"""Which files an index was made from, and whether they have changed since.

Folders are listed too: while no folder's stamp changes, no file came or went, so a fresh index
costs one `stat` for each entry and no directory is read. A hook cannot afford even that in a large
wiki. It checks a short list, which has the folders first, and then each page that it would show.
"""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

Manifest = dict[str, int]  # path to stamp; a folder's path ends with a slash

_UNSETTLED = 0
_TICK_NS, _COARSE_TICK_NS = 15 * 10**6, 2 * 10**9

WHOLE, SHORT = 1, 2  # the two stored lists
SHORT_LENGTH = 300


class Outdated:
    """The indexed files that have changed on disk. Each is looked at only when asked about."""

    def __init__(self, db: sqlite3.Connection, root: Path) -> None:
        self._db, self._root = db, root
        self.any_found = False

    def __contains__(self, path: str) -> bool:
        sql = "SELECT stamp FROM documents WHERE path = ?"
        (stored,) = self._db.execute(sql, (path,)).fetchone() or (None,)
        with suppress(OSError):
            if stored and stored == _stamp(os.stat(self._root / path), time.time_ns()):
                return False
        # A name that is not UTF-8 has no stored stamp, and indexing again would not give it one.
        self.any_found |= stored is not None
        return True


def is_current(db: sqlite3.Connection, root: Path, which: int = WHOLE) -> bool:
    """Return whether every file and folder on a stored list still has its stamp."""
    paths, stamps = _stored(db, which)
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
    paths, stamps = _stored(db, WHOLE)
    return dict(zip(map(os.fsdecode, paths), stamps, strict=True))


def save(db: sqlite3.Connection, manifest: Manifest) -> None:
    """Store the manifest in an index."""
    from array import array  # late: a hook seldom writes

    short = list(manifest)
    if len(short) > SHORT_LENGTH:
        folders = (path for path in manifest if path[-1] == "/")
        short = sorted(folders, key=lambda path: path.count("/"))[:SHORT_LENGTH]
    for which, paths in ((WHOLE, list(manifest)), (SHORT, short)):
        stamps = array("q", map(manifest.__getitem__, paths)).tobytes()
        row = (which, os.fsencode("\0".join(paths)), stamps)
        db.execute("REPLACE INTO manifest(rowid, paths, stamps) VALUES (?, ?, ?)", row)


def _stored(db: sqlite3.Connection, which: int) -> tuple[list[bytes], list[int]]:
    sql = "SELECT paths, stamps FROM manifest WHERE rowid = ?"
    paths, stamps = db.execute(sql, (which,)).fetchone()
    return paths.split(b"\0"), memoryview(stamps).cast("q").tolist()
