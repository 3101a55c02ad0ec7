"""The checklist of what pages lack under a new schema. It is derived, and no page is changed."""

import schema
from loregate.gate.fields import without_own_fields
from loregate.scaffold.release import read_manifest
from vault.files import write_atomic
from vault.layout import MANIFEST_FILE
from vault.pages.escape import as_code
from vault.patterns import Patterns
from vault.schemas import Flaw
from vault.secrets import mask
from vault.snapshot import Snapshot, working_tree
from vault.visibility import is_shared
from vault.wiki import Wiki

_INTRODUCTION = """\
# Migration to schema version {new}

The upgrade from version {old} changed no page: only you know the values that are missing. The
upgrade can be committed before this list is done, and `lore lint` shows what is left.
Delete this file when you no longer need it.
"""


def migrate(wiki: Wiki) -> str | None:
    """Write the checklist if the schema version has risen, and name it. Run by the new code."""
    manifest = read_manifest(wiki.root)
    version = schema.version()
    if version <= manifest.schema:
        return None
    name = checklist_name(version)
    with wiki.lock():
        if not (wiki.root / name).exists():  # one that is there may have been ticked off
            introduction = _INTRODUCTION.format(old=manifest.schema, new=version)
            text = mask(introduction + _tasks(working_tree(wiki)))
            write_atomic(wiki.root / name, text.encode(errors="replace"))
        manifest._replace(schema=version).file().write(wiki.root / MANIFEST_FILE)
    return name


def checklist_name(version: int) -> str:
    """Return the file name of the checklist for a schema version."""
    return f"MIGRATION-v{version}.md"


def _tasks(snapshot: Snapshot) -> str:
    """Return the checklist's tasks. A page scoped to one machine is counted, but not named."""
    relaxed = Patterns(snapshot.settings["pages"]["front_matter_optional"])
    found = {path: _flaws(snapshot, path, path in relaxed) for path in snapshot.pages()}
    flawed = {path: flaws for path, flaws in found.items() if flaws}
    listed = [path for path in flawed if is_shared(snapshot.fields(path))]
    text = "".join(_section(path, flawed[path]) for path in listed)
    if left_out := len(flawed) - len(listed):
        text += f"\nPages scoped to one machine are not listed; {left_out} of them need a change.\n"
    return text or "\nEvery page already meets the new schema.\n"


def _flaws(snapshot: Snapshot, path: str, fields_optional: bool) -> list[Flaw]:
    """Return where a page's fields fall short of the schema."""
    page = snapshot.page(path)
    if page.problems or not page.has_front_matter:
        return []  # no schema is to blame for these
    flaws = without_own_fields(snapshot, path, snapshot.types.flaws(snapshot.fields(path)))
    return [flaw for flaw in flaws if not (flaw.missing and fields_optional)]


def _section(path: str, flaws: list[Flaw]) -> str:
    """Return one page's tasks, a line each."""
    lines = (f"- [ ] {as_code(path)}: {flaw.message} {flaw.hint}" for flaw in flaws)
    return "\n" + "".join(" ".join(line.splitlines()) + "\n" for line in lines)
