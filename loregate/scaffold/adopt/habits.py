"""What a vault's pages do as a habit, as the settings and types under which they pass.

A page is "loose" if it lacks a field that its type requires.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from loregate.gate.check import Scope
from loregate.gate.engine import all_checks
from loregate.scaffold.adopt.survey import HYPOMNEMA, LOGSEQ, OKF, VaultKind
from loregate.scaffold.export.stand_ins import RESERVED
from loregate.upkeep.guesses import named_by_label
from loregate.upkeep.verbatim import is_named_for_templates, named_templates
from vault import layout
from vault.links import logseq
from vault.links.graph import link_graph
from vault.pages.page import OBSIDIAN
from vault.patterns import Patterns, literal
from vault.snapshot import Snapshot
from vault.text import fold

MAX_NAMED_PAGES = 20
MAX_OWN_TYPES = 50
# With this many broken links, and this share of all, we may be misreading the vault.
MANY_BROKEN_LINKS = 5
LARGE_SHARE = 0.4  # a vault that we read rightly may have a third of its pages unwritten

_PLACEHOLDER = re.compile(rb"\{\{|<%|\$\{")
_TYPE_NAME = re.compile(r"\w[\w +-]{0,60}")


def not_pages(notes: Snapshot, kind: VaultKind) -> list[str]:
    """Return patterns for the Markdown that is no page: templates, drawings, a tool's files."""
    root = notes.wiki.root
    patterns = [pattern for pattern in kind.not_pages if (root / pattern[1:]).exists()]
    patterns += sorted({*named_templates(notes), *_template_folders(notes)})
    if (root / "node_modules").is_dir():
        patterns.append("node_modules/")
    if any(path.endswith(".excalidraw.md") for path in notes.files):
        patterns.append("*.excalidraw.md")
    if kind is OKF:
        patterns += _listings(notes)
    if kind is LOGSEQ:
        hidden = re.findall(r'"/?([^"]+?)/?"', logseq.setting(logseq.config_text(notes), "hidden"))
        patterns += ["**/logseq/bak/", "**/logseq/version-files/", *map(literal, hidden)]
    return patterns


def own_types(notes: Snapshot, declared: Iterable[str]) -> dict[str, bytes] | None:
    """Return a schema for each of the vault's own types. None if too many, or not all names."""
    used = (notes.fields(path).get("type") for path in notes.pages())
    names = {name for name in (*used, *declared) if isinstance(name, str) and name}
    names -= set(notes.types.names)
    if len(names) > MAX_OWN_TYPES or not all(map(_TYPE_NAME.fullmatch, names)):
        return None
    return {f"types/{name}.schema.json": _open_schema(name) for name in sorted(names)}


def own_fields(notes: Snapshot) -> list[str]:
    """Return the fields that the vault fills in its own way. One page's slip is not a habit."""
    used = Counter[str]()
    invalid = Counter[str]()
    for path in _readable(notes):
        fields = notes.fields(path)
        used.update(fields.keys())
        flaws = notes.types.flaws(fields)
        invalid.update({str(flaw.path[0]) for flaw in flaws if flaw.path and not flaw.missing})
    del invalid["visibility_scope"]
    return sorted(name for name, pages in invalid.items() if pages >= max(2, used[name] / 10))


def pages_without_fields(notes: Snapshot, kind: VaultKind) -> list[str]:
    """Return the narrowest `front_matter_optional` that lets the next loose note pass."""
    pages = [path for path in notes.pages() if not layout.is_feedback(path)]
    loose = {path for path in pages if _lacks_fields(notes, path, kind)}
    if kind.dialect != OBSIDIAN:  # its own tool writes the next note, with no `type`
        return ["*.md", f"!/{layout.FEEDBACK_FOLDER}**"]
    if not loose:
        return []
    if 2 * len(loose) >= len(pages) and kind is not HYPOMNEMA:
        # What our own commands write stays strict.
        has_loose_pages = any(path.startswith("pages/") for path in loose)
        strict = layout.FEEDBACK_FOLDER if has_loose_pages else "pages/"
        patterns = ["*.md", f"!/{strict}**"]
    else:
        patterns = list(_folders_without_fields(pages, loose))
    covered = Patterns(patterns)
    return patterns + [literal(path) for path in sorted(loose) if path not in covered]


def tags_freely(notes: Snapshot) -> bool:
    """Return whether it has tags but no SCHEMA.md, or most tagged pages stray from its list."""
    tagged = sum(bool(notes.fields(path).get("tags")) for path in notes.pages())
    if layout.SCHEMA_FILE not in notes.files:
        return bool(tagged)
    findings = all_checks()["tags"].run(Scope(notes, notes, notes.files))
    straying = {finding.path for finding in findings}
    return 2 * len(straying) > tagged


def many_broken_links(notes: Snapshot) -> list[str]:
    """Return a note for the owner if a large share of the links lead to no file, or else none."""
    pages = notes.pages(filter(notes.has_links, notes.files)).values()
    total = sum(bool(link.target) and not link.form for page in pages for link in page.links)
    dangling = (pair for pair in link_graph(notes).dangling if not pair[1].form)
    broken = [(link, path) for path, link in dangling if not notes.resolver.is_beyond(link, path)]
    # `[[label|note]]` gives a dialect away, however few of the links have a label.
    label_first = [pair for pair in broken if named_by_label(notes.resolver, *pair)]
    is_many = len(broken) >= max(MANY_BROKEN_LINKS, LARGE_SHARE * total)
    if not is_many and len(label_first) < max(MANY_BROKEN_LINKS, len(broken) / 2):
        return []
    return [
        f"{len(broken):,} of {total:,} links look broken, so Loregate may not know this vault's "
        "dialect, and offers no repair. Compare a few that `lore lint` names with your editor. "
        "`dialect`, under [pages] in `lore.toml`, can be obsidian, dendron or logseq."
    ]


def _readable(notes: Snapshot) -> Iterator[str]:
    """Return the pages whose front matter can be read, other than rules."""
    pages = notes.pages().items()
    return (path for path, page in pages if not page.problems and not layout.is_feedback(path))


def _lacks_fields(notes: Snapshot, path: str, kind: VaultKind) -> bool:
    """Return whether a page is loose. Hypomnema requires a type's own fields, as we do."""
    types = notes.types.common if kind is HYPOMNEMA else notes.types
    return any(flaw.missing for flaw in types.flaws(notes.fields(path)))


def _folders_without_fields(pages: Collection[str], loose: Collection[str]) -> Iterator[str]:
    """Yield patterns for the topmost folders that are mostly loose, or have too many to name."""
    total = Counter(folder for path in pages for folder in layout.parents(path))
    lacking = Counter(folder for path in loose for folder in layout.parents(path))
    mostly = {folder for folder, count in lacking.items() if count > max(1, total[folder] / 2)}
    for folder in sorted(mostly):
        if mostly.isdisjoint(layout.parents(folder)):
            yield f"{literal(folder)}/"
    elsewhere = [path for path in loose if mostly.isdisjoint(layout.parents(path))]
    by_folder = Counter(path.rpartition("/")[0] for path in elsewhere)
    for folder, count in sorted(by_folder.items()):
        if count > MAX_NAMED_PAGES:
            yield f"{literal(folder).rstrip('/')}/*.md"


def _template_folders(notes: Snapshot) -> Iterator[str]:
    """Yield a pattern for each folder that is named for templates and holds some.

    Only `templates/` at the top goes by its name alone. Another may hold notes about templates.
    """
    for path in notes.page_paths:
        folder = next(filter(is_named_for_templates, layout.parents(path)), "")
        if folder and (fold(folder) == "templates" or _PLACEHOLDER.search(notes.read(path) or b"")):
            yield f"{literal(folder)}/"


def _listings(notes: Snapshot) -> list[str]:
    """Return patterns for a bundle's index.md and log.md files that are listings, not pages."""
    reserved = [path for path in notes.page_paths if path.rpartition("/")[2] in RESERVED]
    pages = [path for path in reserved if notes.page(path).has_front_matter]
    if len(pages) == len(reserved):
        return []
    projects = Patterns(["/projects/*/index.md"])
    again = [literal(path) for path in reserved if path in projects and path not in pages]
    return [*RESERVED, "!/projects/*/index.md", *again, *(f"!{literal(path)}" for path in pages)]


def _open_schema(name: str) -> bytes:
    """Return the schema of a type that allows any field."""
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": name,
        "description": "A type that these notes had before adoption. Add its fields here.",
        "type": "object",
        "required": ["type"],
    }
    return json.dumps(schema, indent=2, ensure_ascii=False).encode() + b"\n"
