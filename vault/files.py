"""Read and write files. A reader sees a file's old bytes or its new ones, never a mixture."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


def read_optional(path: Path) -> bytes | None:
    """Return a file's bytes, or None if it does not exist. An unreadable file raises."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_atomic(path: Path, data: bytes, *, mode: int | None = None, durable: bool = True) -> None:
    """Replace a file, keeping its mode and any symlink to it. Only caches skip `durable`."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = _mode_to_keep(target) if mode is None else mode
    temporary = target.with_name(f".lore-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def is_read_only(path: Path) -> bool:
    """Return whether `write_atomic` would refuse the file."""
    return path.exists() and not path.stat().st_mode & 0o222


def is_vacant(folder: Path) -> bool:
    """Return whether nothing is there, or a folder that holds only what Finder leaves."""
    if folder.is_dir():
        return set(os.listdir(folder)) <= {".DS_Store"}
    return not os.path.lexists(folder)


def is_unfinished_write(path: str) -> bool:
    """Return whether this is the name of a temporary file of `write_atomic`."""
    return path.endswith(".tmp") and path.rpartition("/")[2].startswith(".lore-")


def remove_leftovers(folder: Path) -> None:
    """Remove what a killed `write_atomic` left. Hold the lock that the folder's writers take."""
    for temporary in folder.glob(".lore-????????????.tmp"):
        with suppress(OSError):
            temporary.unlink()


def read_json(path: Path, default: Any = None) -> Any:
    """Read one of our own state files. Missing or damaged, it gives `default`."""
    try:
        return json.loads(read_optional(path) or b"")
    except ValueError:
        return default


def write_json(path: Path, value: Any, *, durable: bool = True) -> None:
    """Write one of our own state files, as `write_atomic` does."""
    write_atomic(path, json.dumps(value).encode() + b"\n", durable=durable)


def append_line(file: Path, value: dict[str, Any]) -> None:
    """Add `value` to a private log, as one line of JSON.

    The line break comes first, so a line that a kill cut short never spoils the next.
    """
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, b"\n" + json.dumps(value).encode())
    finally:
        os.close(descriptor)


def read_lines(file: Path, last_bytes: int | None = None) -> Iterator[dict[str, Any]]:
    """Yield the values that `append_line` wrote, or those in its `last_bytes`. Skip damage."""
    with suppress(FileNotFoundError), open(file, "rb") as stream:
        if last_bytes:
            stream.seek(max(0, os.fstat(stream.fileno()).st_size - last_bytes))
        for line in stream:
            with suppress(ValueError):
                if isinstance(value := json.loads(line), dict):
                    yield value


def _mode_to_keep(target: Path) -> int | None:
    """Return the mode of the file to be replaced, if there is one. Raise if it is read-only."""
    try:
        mode = stat.S_IMODE(target.stat().st_mode)
    except FileNotFoundError:
        return None
    # A rename would go through regardless, but read-only is the owner's way of saying no.
    if not mode & 0o222:
        raise PermissionError(13, "The file is read-only", str(target))
    return mode
