"""The ignore file, settings and types under which a vault passes as it is."""

import re
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Table

from loregate.scaffold.adopt import habits, hypomnema
from loregate.scaffold.adopt.checklist import unsearched_folders
from loregate.scaffold.adopt.survey import HYPOMNEMA, VaultKind
from loregate.scaffold.release import Release
from vault.files import read_optional
from vault.layout import IGNORE_FILE, SETTINGS_FILE
from vault.pages.page import OBSIDIAN
from vault.patterns import Patterns
from vault.settings import Settings
from vault.snapshot import Snapshot

_WHY = {
    "front_matter_optional": "These need no front matter. Narrow this as you add it.",
    "exclude": "These are not pages: they are checked only for secrets, and are not searched.",
    "dialect": "Links are read as this tool reads them.",
    "repair_links": "Many links looked broken. If they are read rightly, delete the next line.",
    "own_fields": "You fill these fields in your own way, so their values are not checked.",
    "unknown-type": "Your types are too many or too free to list in types/.",
    "unknown-tag": "Your tags follow no vocabulary. To keep one, list it in SCHEMA.md.",
    "source-changed": "sources/ holds notes of yours, and not only originals.",
}
_COMMENTED_TABLE = re.compile(r"^# \[severity\]\n", re.M)
_WIDTH = 100


class Configuration(NamedTuple):
    """The files that configure an adopted vault, and what to tell its owner about them."""

    files: dict[str, bytes]
    tables: Settings  # what lore.toml gains
    notes: list[str]
    trusts_links: bool  # False if a large share of them look broken


def configure(notes: Snapshot, head: Snapshot, kind: VaultKind, release: Release) -> Configuration:
    """Return the configuration under which the notes pass.

    Each step reads the vault as the steps before it have left it.
    """
    ignored = _translated(notes, ".hypoignore")
    unscanned = _translated(notes, ".hyposcanignore")
    files = {IGNORE_FILE: _ignore_file(notes, head, release, ignored.lines)}
    said = ignored.notes + unscanned.notes
    if SETTINGS_FILE in notes.files:
        broken = habits.many_broken_links(notes)
        return Configuration(files, {}, said + broken, not broken)
    template = release[SETTINGS_FILE].data
    pages: dict[str, Any] = {"exclude": habits.not_pages(notes, kind) + unscanned.lines}
    if kind.dialect != OBSIDIAN:
        pages["dialect"] = kind.dialect
    notes = notes.changed(files | {SETTINGS_FILE: with_tables(template, {"pages": pages})})
    declared = hypomnema.declared_types(notes) if kind is HYPOMNEMA else []
    types = habits.own_types(notes, declared)
    notes = notes.changed(types or {})
    pages["front_matter_optional"] = habits.pages_without_fields(notes, kind)
    pages["own_fields"] = habits.own_fields(notes)
    if broken := habits.many_broken_links(notes):
        pages["repair_links"] = False
    said += broken
    scopes = hypomnema.scope_slugs(notes)
    said += hypomnema.hypomnema_notes(notes, scopes)
    severity = _severity(notes, kind, has_free_types=types is None)
    tables: Settings = {"severity": severity, "pages": pages, "rules.scopes": scopes}
    files |= (types or {}) | {SETTINGS_FILE: with_tables(template, tables)}
    return Configuration(files, tables, said, not broken)


def _translated(notes: Snapshot, name: str) -> hypomnema.Translation:
    return hypomnema.translate(name, read_optional(notes.wiki.root / name) or b"", notes.files)


def _ignore_file(notes: Snapshot, head: Snapshot, release: Release, lines: list[str]) -> bytes:
    """Return .loreignore with these lines added.

    A default of ours is dropped if it names what the vault has always committed.
    """
    data = notes.read(IGNORE_FILE)
    if data is None:
        data = b""
        for default in release[IGNORE_FILE].data.splitlines(keepends=True):
            pattern = Patterns.from_file(default)
            if not any(path in pattern for path in head.files):
                data += default
    added = "".join(f"{line}\n" for line in lines).encode()
    return data if added in data else data + b"\n# From .hypoignore, which is not read.\n" + added


def _severity(notes: Snapshot, kind: VaultKind, has_free_types: bool) -> dict[str, str]:
    """Return the rules to turn down for this vault, and how far."""
    severity = {"unknown-type": "off"} if has_free_types else {}
    if kind.dialect != OBSIDIAN or habits.tags_freely(notes):
        severity["unknown-tag"] = "off"
    if unsearched_folders(notes, kind)["sources"]:
        severity |= {"source-changed": "warning", "source-removed": "warning"}
    return severity


def with_tables(template: bytes, tables: Settings) -> bytes:
    """Return the template's lore.toml with these settings. An empty value is left out."""
    text = template.decode()
    if tables.get("severity"):  # they go under the template's example of that table
        text = _COMMENTED_TABLE.sub("[severity]\n", text, count=1)
    document = tomlkit.parse(text)
    for name, values in tables.items():
        for key, value in values.items():
            if value or value is False:
                _add_setting(_table_named(document, name), key, value)
    return tomlkit.dumps(document).encode()


def _table_named(document: tomlkit.TOMLDocument, name: str) -> Table:
    """Return the table with a dotted name, which is added if it is missing."""
    *outer_names, last = name.split(".")
    parent: Any = document
    for outer in outer_names:
        parent = parent.setdefault(outer, tomlkit.table(is_super_table=True))
    table: Table = parent.setdefault(last, tomlkit.table())
    return table


def _add_setting(table: Table, key: str, value: bool | str | list[str]) -> None:
    """Add a setting under the comment that explains it. A long list gets a line for each item."""
    if key in _WHY:
        table.add(tomlkit.comment(_WHY[key]))
    if isinstance(value, list):
        items = tomlkit.item(list(map(_storable, value)))
        table.add(key, items.multiline(len(f"{key} = {items.as_string()}") >= _WIDTH))
    else:
        table.add(_storable(key), _storable(value) if isinstance(value, str) else value)


def _storable(text: str) -> str:
    """Return a name with U+FFFD for each byte that is not UTF-8, which TOML cannot hold."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
