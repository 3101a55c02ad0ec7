"""Read and validate what `lore crystallize` is sent, and keep it while git cannot take a write."""

import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import schema
from vault.errors import LoreError
from vault.files import read_json, write_json
from vault.schemas import Flaw, Validator
from vault.text import first_invalid_line, text_of
from vault.user_json import parse_object
from vault.wiki import Wiki

Payload = dict[str, Any]
MAX_PAYLOAD_BYTES = 2 * 1024 * 1024
_SEE = "`lore crystallize --schema` describes the payload."


class CrystallizeCall(NamedTuple):
    """One call of crystallize."""

    payload: Payload
    session: str
    folder: str  # where the session worked, or ""
    minimal: bool


def payload_schema() -> dict[str, Any]:
    """Return the JSON Schema of a payload."""
    return dict(json.loads((schema.FOLDER / "crystallize.json").read_bytes()))


def read_payload(data: bytes, name: str) -> Payload:
    """Parse a payload. `name` says where the bytes came from."""
    if len(data) > MAX_PAYLOAD_BYTES:
        message = f"{name} is larger than {MAX_PAYLOAD_BYTES >> 20} MiB."
        raise LoreError(message, "Send the pages in several calls.")
    if line := first_invalid_line(data):
        raise LoreError(f"{name}:{line}: This is not UTF-8 text.", "Save it as UTF-8.")
    return parse_object(
        text_of(data),
        name,
        _SEE,
        sentence="The payload {}.",
        raw_newlines=True,
        unique_keys=True,
        storable=True,
    )


def validated(payload: Payload) -> Payload:
    """Check a payload against the schema, and return it without its empty values."""
    given = {key: value for key, value in payload.items() if value not in (None, "")}
    if flaws := Validator(payload_schema()).flaws(given):
        raise LoreError("\n".join(["The payload is not valid.", *map(_describe, flaws[:20])]), _SEE)
    return given


def check_complete(payload: Payload, project: str | None, *, minimal: bool) -> None:
    """Raise if the payload lacks a text that it needs, or has one that needs a project."""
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


def _describe(flaw: Flaw) -> str:
    item = f"{flaw.path[0]}[{flaw.path[1]}]: " if len(flaw.path) > 1 else ""
    return f"{item}{flaw.message} {flaw.hint}"


def keep_for_later(wiki: Wiki, call: CrystallizeCall) -> Path:
    """Store a call, unless it is there already, and return its file."""
    for file, earlier in kept_calls(wiki):
        if earlier == call:
            return file
    file = wiki.state / "kept" / f"{time.time_ns()}.json"
    write_json(file, call._asdict())
    return file


def kept_calls(wiki: Wiki) -> list[tuple[Path, CrystallizeCall]]:
    """Return each stored call with its file, oldest first. A damaged file stays where it is."""
    found = []
    for file in sorted(wiki.state.glob("kept/*.json")):
        stored = read_json(file)
        if isinstance(stored, dict) and stored.keys() == set(CrystallizeCall._fields):
            found.append((file, CrystallizeCall(**stored)))
    return found
