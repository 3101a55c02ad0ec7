"""Whether a folder can be adopted, which files it has, and which kind of vault it is."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from loregate.gate.git_state import is_mid_operation, require_settled
from loregate.scaffold.export.stand_ins import RESERVED
from loregate.scaffold.template import recorded_answers
from vault.errors import LoreError
from vault.git import git, git_line, git_paths
from vault.layout import ANSWERS_FILE, CODE_FOLDER, LAUNCHER, is_hidden, is_markdown
from vault.pages import page
from vault.pages.body import body_of
from vault.pages.parser import parse_page
from vault.snapshot import Snapshot, id_on_disk, is_large
from vault.wiki import Wiki, is_wiki


class VaultKind(NamedTuple):
    """A kind of vault, by the tool that made it."""

    name: str
    title: str
    signs: tuple[str, ...] = ()  # any one of these paths gives it away
    not_pages: tuple[str, ...] = ()  # patterns for its tool's own Markdown
    not_for_git: tuple[str, ...] = ()  # patterns for its tool's caches
    has_originals: bool = False  # its sources/ holds documents that never change, as ours does
    dialect: str = page.OBSIDIAN  # how its links are written


HYPOMNEMA = VaultKind(
    "hypomnema",
    "a Hypomnema vault",
    ("hypo-config.md", ".hypoignore"),
    ("/hypo-automation.md", "/hypo-config.md", "/hypo-guide.md", "/hypo-help.md"),
    ("/.cache/",),
    has_originals=True,
)
KIOKU = VaultKind(
    "kioku",
    "a KIOKU vault",
    ("raw-sources",),
    ("/raw-sources/", "/session-logs/", "/wiki/lint-report.md"),
    ("/.cache/", "/session-logs/"),
)
MARIMO = VaultKind(
    "llmwiki-marimo",
    "a llmwiki-marimo workspace",
    (".llmwiki", "wiki_config.toml", "wiki/summaries"),
    not_for_git=("/.llmwiki/",),
    has_originals=True,
)
OKF = VaultKind("okf", "an OKF bundle", has_originals=True)
DENDRON = VaultKind(
    "dendron",
    "a Dendron workspace",
    ("dendron.yml", "dendron.code-workspace", "root.schema.yml"),
    not_for_git=("/.next/", ".dendron.*"),
    dialect=page.DENDRON,
)
LOGSEQ = VaultKind(
    "logseq",
    "a Logseq graph",
    ("logseq/config.edn", "logseq/pages-metadata.edn", "logseq/custom.css", "logseq/bak"),
    not_for_git=("/logseq/.recycle/", "/logseq/bak/", "/logseq/version-files/"),
    dialect=page.LOGSEQ,
)
FOAM = VaultKind("foam", "a Foam vault", (".foam", ".vscode/foam.json"))
OBSIDIAN = VaultKind("obsidian", "an Obsidian vault", (".obsidian",))
MARKDOWN = VaultKind("markdown", "a folder of notes")

_LOGSEQ_JOURNAL = re.compile(r"journals/\d{4}_\d\d_\d\d\.md")
_LOGSEQ_START = re.compile(r"\s*(?:-(?:\s|$)|[\w-]+::)|#.*\n\t- ")


class Survey(NamedTuple):
    """The files of a folder that is to be adopted."""

    notes: Snapshot  # what git has, or would take
    too_large: list[str]
    repositories: list[str]  # folders with a history of their own


def require_adoptable(wiki: Wiki, is_resumed: bool) -> None:
    """Refuse a folder that adoption would harm. `is_resumed`: our own files may be there."""
    root = wiki.root
    if not root.is_dir():
        hint = "Name the folder that holds your notes. `lore init` makes a new wiki."
        raise LoreError(f"{root} is not a folder.", hint)
    if Path.home().resolve().is_relative_to(root):
        hint = "Name the folder that holds only your notes."
        raise LoreError(f"Adopting {root} would put your whole home folder into git.", hint)
    if not is_resumed:
        _refuse_taken_names(root)
    if wiki.git_dir is None:
        _refuse_part_of_a_repository(root)
    elif is_mid_operation(wiki):
        raise LoreError("A merge or rebase is under way there.", "Finish it, then adopt.")
    require_settled(wiki)


def survey(wiki: Wiki, ignore_lines: bytes, skip: Collection[str]) -> Survey:
    """List a folder's files as git would see them, less those in `skip`.

    `wiki.state` is a scratch folder. `ignore_lines` are those that .gitignore is to gain.
    """
    (wiki.state / "ignore").write_bytes(ignore_lines)
    options = ("--cached", "--others", "--exclude-standard", f"--exclude-from={wiki.state}/ignore")
    listed = set(git_paths(wiki.root, "ls-files", *options, env=_git_environment(wiki))).difference(
        skip
    )
    if not any(map(is_markdown, listed)):
        hint = "Name the folder that holds your notes. `lore init` makes a new wiki."
        raise LoreError(f"{wiki.root} has no Markdown file.", hint)
    files = {}
    symlinks = set()
    too_large = []
    for path in sorted(listed):
        file = os.path.join(wiki.root, path)
        if os.path.islink(file):
            symlinks.add(path)
        elif is_large(file):
            too_large.append(path)
            continue
        if blob := id_on_disk(file, wiki):
            files[path] = blob
    notes = Snapshot(wiki, files, frozenset(symlinks), on_disk=True)
    return Survey(notes, too_large, sorted(path for path in listed if path.endswith("/")))


def recognise(root: Path) -> VaultKind:
    """Return a folder's kind. Editors come last, since any vault may have been opened in one."""
    index = root / "index.md"
    if index.is_file() and "okf_version" in parse_page(index.read_bytes()).key_lines:
        return OKF
    for kind in (HYPOMNEMA, KIOKU, MARIMO, DENDRON, LOGSEQ, FOAM, OBSIDIAN):
        if _has_sign(root, kind):
            return kind
    return MARKDOWN


def recognise_by_notes(notes: Snapshot, kind: VaultKind) -> VaultKind:
    """Return a vault's kind, given the `kind` that the files at its top suggest.

    A tool's files may lie in a subfolder, be missing, or be left from one try of that tool.
    """
    if kind not in (MARKDOWN, OBSIDIAN, FOAM, DENDRON, LOGSEQ):
        return kind
    pages = [path for path in notes.files if is_markdown(path) and not is_hidden(path)]
    editors = [editor for editor in (FOAM, OBSIDIAN) if _has_sign(notes.wiki.root, editor)]
    for tool in (DENDRON, LOGSEQ):
        is_there = kind is tool or _holds_most(notes, tool, pages)
        if is_there and not editors:
            return tool
        # Any notes may be outlines, but only Dendron gives each an `id` and a `desc`.
        may_be = is_there or tool is DENDRON or any(map(_LOGSEQ_JOURNAL.fullmatch, pages))
        if may_be and 2 * _written_by(tool, notes, pages) > len(pages):
            return tool
    if editors:
        return editors[0]
    return OKF if _looks_like_okf(notes) else MARKDOWN


def _has_sign(root: Path, kind: VaultKind) -> bool:
    return any(os.path.exists(root / sign) for sign in kind.signs)


def _holds_most(notes: Snapshot, tool: VaultKind, pages: list[str]) -> bool:
    """Return whether most pages lie in subfolders that have a sign of this tool."""
    homes = tuple(
        path.removesuffix(sign)
        for sign in tool.signs
        for path in notes.files
        if path.endswith(f"/{sign}")
    )
    return 2 * sum(path.startswith(homes) for path in pages) > len(pages)


def _written_by(tool: VaultKind, notes: Snapshot, pages: list[str]) -> int:
    """Count the pages with Dendron's fields, or that start as Logseq's do: an item or property."""
    if tool is DENDRON:
        return sum({"id", "desc"} <= each.key_lines.keys() for each in notes.pages().values())
    return sum(bool(_LOGSEQ_START.match(body_of(data))) for _, data in notes.read_many(pages))


def _looks_like_okf(notes: Snapshot) -> bool:
    """Return whether these are an undeclared bundle: all typed, and with no wikilink."""
    pages = notes.pages()
    concepts = [path for path in pages if path.rpartition("/")[2] not in RESERVED]
    is_typed = all(isinstance(notes.fields(path).get("type"), str) for path in concepts)
    links = (link for each in pages.values() for link in each.links)
    return bool(concepts) and is_typed and all(link.markdown for link in links)


def _git_environment(wiki: Wiki) -> dict[str, str]:
    """Return the variables under which git lists the folder.

    A folder without git borrows an empty repository, so that git itself reads .gitignore.
    """
    if wiki.git_dir:
        return {}
    git(wiki.state, "init", "--quiet", "--template=", "borrowed")
    return {"GIT_DIR": f"{wiki.state}/borrowed/.git", "GIT_WORK_TREE": str(wiki.root)}


def _refuse_taken_names(root: Path) -> None:
    """Refuse a folder that is a wiki already, or has something where our files go."""
    if is_wiki(root) and (root / LAUNCHER).exists():
        hint = "`.lore/lore install` there connects it to this machine."
        raise LoreError(f"{root} is a wiki already.", hint)
    if os.path.lexists(root / CODE_FOLDER):
        hint = "Rename it, then adopt. If this was a wiki, restore its lore.toml instead."
        raise LoreError(f"{root / CODE_FOLDER} is where the wiki's code would go.", hint)
    is_ours = is_wiki(root) and "created" in recorded_answers(root)
    if os.path.lexists(root / ANSWERS_FILE) and not is_ours:
        hint = "Rename it, then adopt. `copier update --answers-file NAME` reads it under any name."
        raise LoreError(f"{root / ANSWERS_FILE} belongs to another template.", hint)


def _refuse_part_of_a_repository(root: Path) -> None:
    """Refuse notes that a repository above tracks: they would lose their history."""
    top = git_line(root, "rev-parse", "--show-toplevel")
    if top and git_line(root, "ls-files"):
        prefix = quote(os.path.relpath(root, top))
        split = f"`git subtree split --prefix={prefix} -b notes`"
        hint = f"Adopt {top}. Or run {split} there, clone that branch, and adopt the clone."
        raise LoreError(f"{root} is part of the repository {top}.", hint)
