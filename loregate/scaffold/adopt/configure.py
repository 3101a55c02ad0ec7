"""The ignore file, settings and types under which a vault passes as it is."""

import json
import re
from typing import NamedTuple

from loregate.scaffold.adopt import habits, hypomnema
from loregate.scaffold.adopt import hypomnema as hypoignore
from loregate.scaffold.adopt.checklist import unsearched_folders
from loregate.scaffold.adopt.survey import HYPOMNEMA, Format
from loregate.scaffold.release import Release
from vault.files import read_optional
from vault.layout import IGNORE_FILE, SETTINGS_FILE
from vault.patterns import Patterns
from vault.settings import Settings
from vault.snapshot import Snapshot

_WHY = {
    "front_matter_optional": "These need no front matter. Narrow this as you add it.",
    "exclude": "These are not pages: they are checked only for secrets, and are not searched.",
    "own_fields": "You fill these fields in your own way, so their values are not checked.",
    "unknown-type": "Your types are too many or too free to list in types/.",
    "unknown-tag": "Your tags follow no vocabulary. To keep one, list it in SCHEMA.md.",
    "source-changed": "sources/ holds notes of yours, and not only originals.",
}
_COMMENTED_TABLE = re.compile(r"^# \[severity\]\n", re.M)
_WIDTH = 100


def with_tables(template: bytes, tables: Settings) -> bytes:
    """The template ends with an example of [severity], so that table goes first."""
    text = template.decode()
    if severity := _lines(tables.get("severity", {})):
        text = _COMMENTED_TABLE.sub("[severity]\n", text, count=1)
        text += severity if "\n[severity]\n" in text else f"\n[severity]\n{severity}"
    for name, values in tables.items():
        if name != "severity" and (lines := _lines(values)):
            text += f"\n[{name}]\n{lines}"
    return text.encode()


def _lines(values: dict[str, str | list[str]]) -> str:
    return "".join(
        (f"# {_WHY[key]}\n" if key in _WHY else "") + _line(key, value)
        for key, value in values.items()
        if value
    )


def _line(key: str, value: str | list[str]) -> str:
    name = key if re.fullmatch(r"[a-z][a-z_-]*", key) else _quoted(key)
    if isinstance(value, str):
        return f"{name} = {_quoted(value)}\n"
    items = list(map(_quoted, value))
    if len(line := f"{name} = [{', '.join(items)}]\n") <= _WIDTH:
        return line
    return f"{name} = [\n" + "".join(f"  {item},\n" for item in items) + "]\n"


def _quoted(text: str) -> str:
    """A JSON string is a TOML string too, but for DEL and the bytes that were not decoded."""
    decoded = re.sub("[\ud800-\udfff]", "\ufffd", text)
    return json.dumps(decoded, ensure_ascii=False).replace("\x7f", r"\u007f")


class Configuration(NamedTuple):
    files: dict[str, bytes]
    tables: Settings  # what lore.toml gains
    notes: list[str]


def configure(notes: Snapshot, head: Snapshot, kind: Format, release: Release) -> Configuration:
    """Each step reads the vault as the steps before it have left it."""
    ignored, unscanned = (_translated(notes, name) for name in (".hypoignore", ".hyposcanignore"))
    files = {IGNORE_FILE: _ignore_file(notes, head, release, ignored.lines)}
    said = ignored.notes + unscanned.notes
    if SETTINGS_FILE in notes.files:
        return Configuration(files, {}, said)
    template = release[SETTINGS_FILE].data
    pages = {"exclude": habits.not_pages(notes, kind) + unscanned.lines}
    notes = notes.changed(files | {SETTINGS_FILE: with_tables(template, {"pages": pages})})
    types = habits.own_types(notes, hypomnema.declared_types(notes) if kind is HYPOMNEMA else ())
    notes = notes.changed(types or {})
    pages["front_matter_optional"] = habits.loose_pages(notes, kind)
    pages["own_fields"] = habits.own_fields(notes)
    scopes = hypomnema.scope_slugs(notes)
    said += hypomnema.hypomnema_notes(notes, scopes)
    severity = _severity(notes, kind, has_free_types=types is None)
    tables: Settings = {"severity": severity, "pages": pages, "rules.scopes": scopes}
    files |= (types or {}) | {SETTINGS_FILE: with_tables(template, tables)}
    return Configuration(files, tables, said)


def _translated(notes: Snapshot, name: str) -> hypoignore.Translation:
    return hypoignore.translate(name, read_optional(notes.wiki.root / name) or b"", notes.files)


def _ignore_file(notes: Snapshot, head: Snapshot, release: Release, lines: list[str]) -> bytes:
    """A default of ours is dropped if it names what the vault has always committed."""
    data = notes.read(IGNORE_FILE)
    if data is None:
        defaults = release[IGNORE_FILE].data.splitlines(keepends=True)
        patterns = {line: Patterns.from_file(line) for line in defaults}
        data = b"".join(x for x in defaults if not any(path in patterns[x] for path in head.files))
    added = "".join(f"{line}\n" for line in lines).encode()
    return data if added in data else data + b"\n# From .hypoignore, which is not read.\n" + added


def _severity(notes: Snapshot, kind: Format, has_free_types: bool) -> dict[str, str]:
    severity = {"unknown-type": "off"} if has_free_types else {}
    if habits.tags_freely(notes):
        severity["unknown-tag"] = "off"
    if unsearched_folders(notes, kind)["sources"]:
        severity |= {"source-changed": "warning", "source-removed": "warning"}
    return severity
