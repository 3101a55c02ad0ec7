"""Work out everything that adoption will do, without writing to the folder."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from loregate.gate.catalogue import generated_files
from loregate.gate.check import Finding, Scope
from loregate.gate.engine import WRITE_HOOKS, all_checks, in_order, run_check
from loregate.scaffold.adopt import hypomnema
from loregate.scaffold.adopt.checklist import CHECKLIST, about_editor_files, checklist, remarks
from loregate.scaffold.adopt.configure import configure
from loregate.scaffold.adopt.survey import (
    Survey,
    VaultKind,
    recognise,
    recognise_by_notes,
    survey,
)
from loregate.scaffold.create import is_taken, with_our_lines
from loregate.scaffold.export.stand_ins import displaced_pages
from loregate.scaffold.release import File, Release
from vault.editor_files import is_editor_file
from vault.files import read_optional
from vault.layout import ANSWERS_FILE, CODE_FOLDER, IGNORE_FILE, is_markdown
from vault.links.resolver import Resolver, link_name
from vault.settings import Settings
from vault.snapshot import MAX_FILE_BYTES, Snapshot, commit_id, committed
from vault.text import fold
from vault.visibility import is_shared
from vault.wiki import Wiki

_GIT_IGNORE = ".gitignore"
_GIT_ATTRIBUTES = ".gitattributes"


class AdoptionPlan(NamedTuple):
    """Everything that adoption will write, and what it has to tell the owner."""

    format: VaultKind
    pages: int
    created: Release
    extended: Release  # the user's files that gain lines of ours
    kept: list[str]  # the template has these too
    moved: dict[str, str]  # pages that `lore export` had to rename, and their own names
    imported: list[str]  # a folder without history gets these as its first commit
    held: dict[str, str]  # files that stay out of git, and why
    ignored: list[str]  # those that .loreignore keeps out
    retired_hook: Path | None
    settings: Settings
    notes: list[str]
    findings: list[Finding]
    trusts_links: bool = True  # False if a large share of them look broken

    @property
    def offers_repair(self) -> bool:
        """Whether to suggest `lore repair`: not for notes that we may be misreading."""
        return self.trusts_links and bool(self.findings)


def plan_adoption(root: Path, release: Release, leftovers: Collection[str] = ()) -> AdoptionPlan:
    """Return the plan for a folder.

    `leftovers` are files of ours from a run that was cut short, and count as absent.
    """
    with tempfile.TemporaryDirectory(prefix="lore-adopt-") as scratch:
        wiki = Wiki(root)
        wiki.state = Path(scratch)
        return _plan(wiki, release, leftovers)


def _plan(wiki: Wiki, release: Release, leftovers: Collection[str]) -> AdoptionPlan:
    kind = recognise(wiki.root)
    ignore_lines = release[_GIT_IGNORE].data + _own_ignore_lines(wiki.root, kind, leftovers)
    release = release | {_GIT_IGNORE: File(ignore_lines)}
    found = survey(wiki, ignore_lines, leftovers)
    head = committed(wiki)
    moved = displaced_pages(found.notes)
    notes = _with_moves(found.notes, moved)
    kind = recognise_by_notes(notes, kind)

    # The files that the vault gains.
    setup = configure(notes, head, kind, release)
    configured = release | {path: File(data) for path, data in setup.files.items()}
    created = _files_to_create(notes, configured, leftovers)
    extended = _extended_files(wiki.root, release, setup.files[IGNORE_FILE], created)
    written = created | extended
    ours = {path: written[path].data for path in written if not path.startswith(CODE_FOLDER)}

    # What stays out of git, and what the checks say of the rest.
    after = notes.changed(ours)
    ignored = [path for path in notes.files if path in after.ignored and path not in head.files]
    editors = [path for path in notes.files if is_editor_file(path, notes.files)]
    untracked = [path for path in editors if path not in head.files]
    after = after.changed(dict.fromkeys([*ignored, *untracked]))
    findings = _findings(after)
    if moved:  # that check looks for projects on disk, where a moved index.md is not yet
        findings = [each for each in findings if each.rule != "unknown-project"]
    held = _held_back(found, head, findings)
    to_decide = [*setup.notes, *remarks(notes, kind, created)]
    if ignored:
        cause = f"`{IGNORE_FILE}` keeps {len(ignored):,} of your files out of git and of search."
        to_decide.append(f"{cause} `.git/info/exclude` lists them.")
    to_decide += about_editor_files([path for path in editors if path in head.files], untracked)
    not_in_git = {*ignored, *untracked, *held}
    imported = (
        [] if commit_id(wiki) else [path for path in found.notes.files if path not in not_in_git]
    )

    # The catalogue and the checklist, which name only what is committed.
    public = after.changed(dict.fromkeys(not_in_git)) if imported else head.changed(ours)
    for path, data in generated_files(public).items():
        if path in created:
            created[path] = File(data)
    listed = [each for each in findings if _may_be_named(after, each.path)]
    text = checklist(held, to_decide, listed, offers_repair=setup.trusts_links)
    if text and CHECKLIST not in notes.files:
        created[CHECKLIST] = File(text.encode(errors="replace"))
    return AdoptionPlan(
        format=kind,
        pages=len(after.page_paths),
        created=created,
        extended=extended,
        kept=[path for path in release if path in notes.files and path not in created | extended],
        moved={old: new for old, new in moved.items() if not_in_git.isdisjoint((old, new))},
        imported=imported,
        held=held,
        ignored=ignored,
        retired_hook=hypomnema.guard_hook(wiki),
        settings=setup.tables,
        notes=to_decide,
        findings=findings,
        trusts_links=setup.trusts_links,
    )


def _own_ignore_lines(root: Path, kind: VaultKind, leftovers: Collection[str]) -> bytes:
    """Return the lines that this vault needs in .gitignore, beside the template's."""
    lines = list(kind.not_for_git)
    if (root / "node_modules").exists():
        lines.append("/node_modules/")
    if any(f"inbox/{file.name}" not in leftovers for file in root.glob("inbox/**/*.md")):
        lines.append("!/inbox/*")  # an inbox of notes stays in history
    return "".join(f"{line}\n" for line in lines).encode()


def _with_moves(notes: Snapshot, moves: dict[str, str]) -> Snapshot:
    """Return the notes as they are once these files have moved."""
    return notes.changed(dict.fromkeys(moves) | {moves[old]: notes.read(old) for old in moves})


def _files_to_create(notes: Snapshot, release: Release, leftovers: Collection[str]) -> Release:
    """Return the release's files that the vault can take without harm to its own."""
    root = notes.wiki.root
    files = {}
    for path, file in release.items():
        is_ours = path.startswith(CODE_FOLDER) or path == ANSWERS_FILE or path in leftovers
        clashes = (test(root, path) for test in (is_taken, _is_needless, _differs_in_case))
        if is_ours or not any(clashes):
            files[path] = file
    while takers := _link_takers(notes, [path for path in files if is_markdown(path)]):
        files = {path: file for path, file in files.items() if path not in takers}
    return files


def _is_needless(root: Path, path: str) -> bool:
    """Return whether the vault has no use for a file of ours.

    A folder that exists needs no placeholder, and a project template of theirs stays whole.
    """
    if any(os.path.islink(root / folder) for folder in Path(path).parents):
        return True
    if path.startswith("projects/_template/") and (root / "projects/_template/index.md").exists():
        return True
    return path.endswith("/.gitkeep") and (root / path).parent.is_dir()


def _differs_in_case(root: Path, path: str) -> bool:
    """Return whether the vault has this path in another letter case.

    Overview.md and overview.md are one file on macOS, and so are Journal/ and journal/.
    """
    folder = root
    for name in path.split("/"):
        names = os.listdir(folder) if folder.is_dir() else []
        if name not in names:
            return fold(name) in map(fold, names)
        folder /= name
    return False


def _link_takers(notes: Snapshot, new: list[str]) -> set[str]:
    """Return the new files that would take a link from its target, as index.md from a/index.md."""
    names = set(map(link_name, new))
    later = Resolver([*notes.files, *new])
    takers = set()
    for path, page in notes.pages(filter(notes.has_links, notes.files)).items():
        for link in page.links:
            if link_name(link.target) in names and notes.resolver.resolve(link, path):
                target = later.resolve(link, path)
                if target and target in new:
                    takers.add(target)
    return takers


def _extended_files(root: Path, release: Release, ignore_file: bytes, created: Release) -> Release:
    """Return the vault's own ignore and attribute files, with our lines added."""
    files = {}
    for path in (_GIT_IGNORE, _GIT_ATTRIBUTES, IGNORE_FILE):
        if path not in created and not os.path.islink(root / path):
            if path == IGNORE_FILE:
                files[path] = ignore_file
            else:
                files[path] = with_our_lines(read_optional(root / path) or b"", release[path].data)
    return {path: File(data) for path, data in files.items()}


def _findings(after: Snapshot) -> list[Finding]:
    """Return what `lore lint` will say, less its advice and its findings in the agents' files."""
    after.wiki.settings = after.settings
    scope = Scope(after, after, after.files)
    checks = (check for check in all_checks().values() if check.hook in WRITE_HOOKS)
    return in_order([each for check in checks for each in run_check(check, scope, after.settings)])


def _held_back(found: Survey, head: Snapshot, findings: list[Finding]) -> dict[str, str]:
    """Return the uncommitted files that must stay out of git, each with the reason."""
    reasons = {each.path: "holds a secret" for each in findings if each.rule == "secret"}
    reasons |= dict.fromkeys(found.too_large, f"is larger than {MAX_FILE_BYTES >> 20} MiB")
    reasons |= dict.fromkeys(found.repositories, "is a git repository of its own")
    return {path: why for path, why in sorted(reasons.items()) if path not in head.files}


def _may_be_named(after: Snapshot, path: str) -> bool:
    """Return whether the checklist, which is committed, may name a file."""
    return not (is_markdown(path) and after.is_page(path)) or is_shared(after.fields(path))
