"""What a vault's pages do as a habit, as the settings and types under which they pass."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from loregate.gate.check import Scope
from loregate.gate.engine import all_checks
from loregate.scaffold.adopt.survey import HYPOMNEMA, OKF, Format
from loregate.scaffold.export.stand_ins import RESERVED
from vault import layout
from vault.files import read_json
from vault.patterns import Patterns, literal
from vault.snapshot import Snapshot
from vault.text import fold

MAX_NAMED_PAGES = 20
MAX_OWN_TYPES = 50

_TEMPLATE_FOLDER = re.compile(r"[\W\d]*templates?", re.I)
_PLACEHOLDER = re.compile(rb"\{\{|<%|\$\{")
_TEMPLATE_SETTINGS = {
    ".obsidian/templates.json": "folder",
    ".obsidian/plugins/templater-obsidian/data.json": "templates_folder",
    ".obsidian/daily-notes.json": "template",
}
_TYPE_NAME = re.compile(r"\w[\w +-]{0,60}")


def not_pages(notes: Snapshot, kind: Format) -> list[str]:
    """Patterns for the Markdown that is no page: templates, drawings and a tool's own files."""
    root = notes.wiki.root
    patterns = [pattern for pattern in kind.not_pages if (root / pattern[1:]).exists()]
    patterns += sorted({*_named_templates(notes), *_template_folders(notes)})
    if (root / "node_modules").is_dir():
        patterns.append("node_modules/")
    if any(path.endswith(".excalidraw.md") for path in notes.files):
        patterns.append("*.excalidraw.md")
    return patterns + (_listings(notes) if kind is OKF else [])


def own_types(notes: Snapshot, declared: Iterable[str]) -> dict[str, bytes] | None:
    """A schema for each type of the vault's own. None if they are too many, or are not names."""
    used = (notes.fields(path).get("type") for path in notes.pages())
    names = {name for name in (*used, *declared) if isinstance(name, str) and name}
    names -= set(notes.types.names)
    if len(names) > MAX_OWN_TYPES or not all(map(_TYPE_NAME.fullmatch, names)):
        return None
    return {f"types/{name}.schema.json": _open_schema(name) for name in sorted(names)}


def own_fields(notes: Snapshot) -> list[str]:
    """Fields that the vault fills in its own way. One page's slip is not a habit."""
    used, misfit = Counter[str](), Counter[str]()
    for path in _readable(notes):
        fields = notes.fields(path)
        used.update(fields.keys())
        flaws = notes.types.flaws(fields)
        misfit.update({str(flaw.path[0]) for flaw in flaws if flaw.path and not flaw.missing})
    del misfit["visibility_scope"]
    return sorted(name for name, pages in misfit.items() if pages >= max(2, used[name] / 10))


def loose_pages(notes: Snapshot, kind: Format) -> list[str]:
    """Patterns for `front_matter_optional`, as narrow as will let the next such note pass too."""
    pages = [path for path in notes.pages() if not layout.is_feedback(path)]
    loose = {path for path in pages if _lacks_fields(notes, path, kind)}
    if not loose:
        return []
    if 2 * len(loose) >= len(pages) and kind is not HYPOMNEMA:
        # What our own commands write stays strict.
        is_shared = any(path.startswith("pages/") for path in loose)
        patterns = ["*.md", f"!/{layout.FEEDBACK_FOLDER if is_shared else 'pages/'}**"]
    else:
        patterns = list(_loose_folders(pages, loose))
    covered = Patterns(patterns)
    return patterns + [literal(path) for path in sorted(loose) if path not in covered]


def tags_freely(notes: Snapshot) -> bool:
    """It has tags but no SCHEMA.md, or most tagged pages stray from the vocabulary there."""
    tagged = sum(bool(notes.fields(path).get("tags")) for path in notes.pages())
    if layout.SCHEMA_FILE not in notes.files:
        return bool(tagged)
    findings = all_checks()["tags"].run(Scope(notes, notes, notes.files))
    straying = {finding.path for finding in findings}
    return 2 * len(straying) > tagged


def _readable(notes: Snapshot) -> Iterator[str]:
    pages = notes.pages().items()
    return (path for path, page in pages if not page.problems and not layout.is_feedback(path))


def _lacks_fields(notes: Snapshot, path: str, kind: Format) -> bool:
    """Hypomnema, too, requires a type's own fields, so there the lack of one is a fault."""
    judge = notes.types.common if kind is HYPOMNEMA else notes.types
    return any(flaw.missing for flaw in judge.flaws(notes.fields(path)))


def _loose_folders(pages: Collection[str], loose: Collection[str]) -> Iterator[str]:
    """The topmost folders where most pages are loose, and those with too many to name."""
    total = Counter(folder for path in pages for folder in layout.parents(path))
    lacking = Counter(folder for path in loose for folder in layout.parents(path))
    mostly = {f for f, number in lacking.items() if number > 1 and 2 * number > total[f]}
    yield from (f"{literal(f)}/" for f in sorted(mostly) if mostly.isdisjoint(layout.parents(f)))
    rest = Counter(
        path.rpartition("/")[0] for path in loose if mostly.isdisjoint(layout.parents(path))
    )
    crowded = sorted(folder for folder, number in rest.items() if number > MAX_NAMED_PAGES)
    yield from (f"{literal(folder).rstrip('/')}/*.md" for folder in crowded)


def _named_templates(notes: Snapshot) -> Iterator[str]:
    root = notes.wiki.root
    for file, key in _TEMPLATE_SETTINGS.items():
        settings = read_json(root / file)
        named = settings.get(key) if isinstance(settings, dict) else None
        if isinstance(named, str) and (place := named.strip("/ ")):
            if any(path.startswith(f"{place}/") for path in notes.files):
                yield f"{literal(place)}/"
            elif (page := f"{place.removesuffix('.md')}.md") in notes.files:
                yield literal(page)


def _template_folders(notes: Snapshot) -> Iterator[str]:
    """Deeper down, the name alone is not enough: it may hold notes about templates."""
    for path in notes.page_paths:
        named = (
            f for f in layout.parents(path) if _TEMPLATE_FOLDER.fullmatch(f.rpartition("/")[2])
        )
        folder = next(named, "")
        if folder and (fold(folder) == "templates" or _PLACEHOLDER.search(notes.read(path) or b"")):
            yield f"{literal(folder)}/"


def _listings(notes: Snapshot) -> list[str]:
    """In a bundle, index.md and log.md are listings at every level."""
    reserved = [path for path in notes.page_paths if path.rpartition("/")[2] in RESERVED]
    pages = [path for path in reserved if notes.page(path).has_front_matter]
    if len(pages) == len(reserved):
        return []
    projects = Patterns(["/projects/*/index.md"])
    again = [literal(path) for path in reserved if path in projects and path not in pages]
    return [*RESERVED, "!/projects/*/index.md", *again, *(f"!{literal(p)}" for p in pages)]


def _open_schema(name: str) -> bytes:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": name,
        "description": "A type that these notes had before adoption. Add its fields here.",
        "type": "object",
        "required": ["type"],
    }
    return json.dumps(schema, indent=2, ensure_ascii=False).encode() + b"\n"
