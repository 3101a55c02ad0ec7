"""Read and validate what `lore crystallize` is sent, and keep it while git cannot take a write."""

import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import schema
from vault.errors import LoreError
from vault.files import read_json, write_json
from vault.schemas import Flaw, Validator
from vault.text import decode, undecodable_line
from vault.wiki import Wiki

Payload = dict[str, Any]

MAX_PAYLOAD_BYTES = 2 * 1024 * 1024
_SEE = "`lore crystallize --schema` describes the payload."


def payload_schema() -> dict[str, Any]:
    return dict(json.loads((schema.FOLDER / "crystallize.json").read_bytes()))


def read_payload(data: bytes, name: str) -> Payload:
    """`name` says where the bytes came from."""
    if len(data) > MAX_PAYLOAD_BYTES:
        message = f"{name} is larger than {MAX_PAYLOAD_BYTES >> 20} MiB."
        raise LoreError(message, "Send the pages in several calls.")
    text = decode(data)
    if line := undecodable_line(text):
        raise LoreError(f"{name}:{line}: This is not UTF-8 text.", "Save it as UTF-8.")
    try:
        value = json.loads(text.content, strict=False, object_pairs_hook=_each_key_once)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # no half of a character
    except json.JSONDecodeError as error:
        message = f"{name}:{error.lineno}: This is not JSON: {error.msg} (column {error.colno})."
        raise LoreError(message, _SEE) from None
    except (ValueError, RecursionError) as error:
        raise LoreError(f"{name}: This JSON cannot be used: {error}.", _SEE) from None
    if not isinstance(value, dict):
        raise LoreError(f"{name}: The payload must be one JSON object.", _SEE)
    return value


def validated(payload: Payload) -> Payload:
    """Without its empty values, which mean the same as absent ones."""
    given = {key: value for key, value in payload.items() if value not in (None, "")}
    if flaws := Validator(payload_schema()).flaws(given):
        raise LoreError("\n".join(["The payload is not valid.", *map(_shown, flaws[:20])]), _SEE)
    return given


def check_complete(payload: Payload, project: str | None, *, minimal: bool) -> None:
    if not project and (stray := [key for key in ("next", "hot") if key in payload]):
        hint = 'Add "project", or make one with `lore new project NAME --dir .`, or use `log`.'
        raise LoreError(f"`{stray[0]}` needs a project, and this folder has none.", hint)
    needed = ["next"] if project else []
    if not minimal:
        needed += ["hot", "log"] if project else ["log"]
    if missing := [key for key in needed if key not in payload]:
        about = payload_schema()["properties"]
        lines = [f"`{key}` is missing. {about[key]['description']}" for key in missing]
        hint = "" if minimal else "With --minimal, `summary` and `next` are enough."
        raise LoreError("\n".join(lines), hint)


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"`{key}` is given twice, and one would be lost")
        found[key] = value
    return found


def _shown(flaw: Flaw) -> str:
    item = f"{flaw.path[0]}[{flaw.path[1]}]: " if len(flaw.path) > 1 else ""
    return f"{item}{flaw.message} {flaw.hint}"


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
