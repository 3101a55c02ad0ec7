"""Whether a folder can be adopted, which files it has, and which kind of vault it is."""

import os
from collections.abc import Collection
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from loregate.gate.git_state import is_mid_operation, require_settled
from loregate.scaffold.export.stand_ins import RESERVED
from loregate.scaffold.template import recorded_answers
from vault.errors import LoreError
from vault.git import git, git_line, git_paths
from vault.layout import ANSWERS_FILE, CODE_FOLDER, LAUNCHER, is_markdown
from vault.pages.parser import parse_page
from vault.snapshot import Snapshot, id_on_disk, is_large
from vault.wiki import Wiki, is_wiki


class Format(NamedTuple):
    name: str
    title: str
    signs: tuple[str, ...] = ()  # any one of these paths gives it away
    not_pages: tuple[str, ...] = ()
    not_for_git: tuple[str, ...] = ()
    has_originals: bool = False  # its sources/ holds documents that never change, as ours does


HYPOMNEMA = Format(
    "hypomnema",
    "a Hypomnema vault",
    ("hypo-config.md", ".hypoignore"),
    ("/hypo-automation.md", "/hypo-config.md", "/hypo-guide.md", "/hypo-help.md"),
    ("/.cache/",),
    has_originals=True,
)
KIOKU = Format(
    "kioku",
    "a KIOKU vault",
    ("raw-sources",),
    ("/raw-sources/", "/session-logs/", "/wiki/lint-report.md"),
    ("/.cache/", "/session-logs/"),
)
MARIMO = Format(
    "llmwiki-marimo",
    "a llmwiki-marimo workspace",
    (".llmwiki", "wiki_config.toml", "wiki/summaries"),
    not_for_git=("/.llmwiki/",),
    has_originals=True,
)
OKF = Format("okf", "an OKF bundle", has_originals=True)
FOAM = Format("foam", "a Foam vault", (".foam", ".vscode/foam.json"))
OBSIDIAN = Format("obsidian", "an Obsidian vault", (".obsidian",))
MARKDOWN = Format("markdown", "a folder of notes")


def recognise(root: Path) -> Format:
    """Any of the others may also have been opened in an editor, so the editors come last."""
    if "okf_version" in parse_page(_file(root / "index.md")).key_lines:
        return OKF
    signed = (HYPOMNEMA, KIOKU, MARIMO, FOAM, OBSIDIAN)
    found = (each for each in signed if any(os.path.exists(root / sign) for sign in each.signs))
    return next(found, MARKDOWN)


def looks_like_okf(notes: Snapshot) -> bool:
    """A bundle need not declare itself: every concept has a type, and no link is a wikilink."""
    pages = notes.pages()
    concepts = [path for path in pages if path.rpartition("/")[2] not in RESERVED]
    is_typed = all(isinstance(notes.fields(path).get("type"), str) for path in concepts)
    links = (link for page in pages.values() for link in page.links)
    return bool(concepts) and is_typed and all(link.markdown for link in links)


def _file(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


class Survey(NamedTuple):
    notes: Snapshot  # what git has, or would take
    too_large: list[str]
    repositories: list[str]  # folders with a history of their own


def require_adoptable(wiki: Wiki, is_resumed: bool) -> None:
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
    """`wiki.state` is a scratch folder. `ignore_lines` are those that .gitignore is to gain."""
    (wiki.state / "ignore").write_bytes(ignore_lines)
    options = ("--cached", "--others", "--exclude-standard", f"--exclude-from={wiki.state}/ignore")
    listed = set(git_paths(wiki.root, "ls-files", *options, env=_repository(wiki))).difference(skip)
    if not any(map(is_markdown, listed)):
        hint = "Name the folder that holds your notes. `lore init` makes a new wiki."
        raise LoreError(f"{wiki.root} has no Markdown file.", hint)
    files, symlinks, too_large = {}, set(), []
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


def _repository(wiki: Wiki) -> dict[str, str]:
    """A folder without git borrows an empty repository, so that git itself reads .gitignore."""
    if wiki.git_dir:
        return {}
    git(wiki.state, "init", "--quiet", "--template=", "borrowed")
    return {"GIT_DIR": f"{wiki.state}/borrowed/.git", "GIT_WORK_TREE": str(wiki.root)}


def _refuse_taken_names(root: Path) -> None:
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
    """A new repository here would cut the notes off from their history."""
    top = git_line(root, "rev-parse", "--show-toplevel")
    if top and git_line(root, "ls-files"):
        prefix = quote(os.path.relpath(root, top))
        split = f"`git subtree split --prefix={prefix} -b notes`"
        hint = f"Adopt {top}. Or run {split} there, clone that branch, and adopt the clone."
        raise LoreError(f"{root} is part of the repository {top}.", hint)
