"""Small results remembered between runs. Losing one only costs time."""

import contextlib
import os
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from vault.files import read_json, write_json
from vault.machine import CODE_ROOT


@cache
def code_stamp() -> str:
    """Changes when the code that reads and checks pages does. Part of every cache key."""
    folders = [
        os.path.join(CODE_ROOT, layer) for layer in ("schema", "vault", "checks", "loregate")
    ]
    stamp = 0
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.is_file():
                status = entry.stat()
                stamp += zlib.crc32(f"{entry.name} {status.st_size} {status.st_mtime_ns}".encode())
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)
    return f"{stamp:x}"


def code_has_changed() -> bool:
    """For a long-lived process: whether an upgrade has come since it first took the stamp."""
    return code_stamp() != code_stamp.__wrapped__()


def remembered(path: Path, key: str, compute: Callable[[], Any]) -> Any:
    """Return `compute()`, which gives JSON, unless `path` holds its result for the same key."""
    stamped = f"{code_stamp()} {key}"
    with contextlib.suppress(OSError, TypeError, KeyError):
        stored = read_json(path)
        if stored["key"] == stamped:
            return stored["value"]
    value = compute()
    with contextlib.suppress(OSError):
        write_json(path, {"key": stamped, "value": value}, durable=False)
    return value
