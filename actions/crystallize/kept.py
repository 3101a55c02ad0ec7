"""Payloads that came while git could not take a write. They wait on this machine, in order."""

import time
from pathlib import Path
from typing import NamedTuple

from actions.crystallize.payload import Payload
from vault.files import read_json, write_json
from vault.wiki import Wiki


class Request(NamedTuple):
    """One call of crystallize."""

    payload: Payload
    session: str
    folder: str  # where the session worked, or ""
    minimal: bool


def keep(wiki: Wiki, request: Request) -> Path:
    """Store a request, unless it is there already, and return its file."""
    for file, earlier in waiting(wiki):
        if earlier == request:
            return file
    file = wiki.state / "kept" / f"{time.time_ns()}.json"
    write_json(file, request._asdict())
    return file


def waiting(wiki: Wiki) -> list[tuple[Path, Request]]:
    """Each file and its request, oldest first. A damaged file is left where it is."""
    found = []
    for file in sorted(wiki.state.glob("kept/*.json")):
        stored = read_json(file)
        if isinstance(stored, dict) and stored.keys() == set(Request._fields):
            found.append((file, Request(**stored)))
    return found
