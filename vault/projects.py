"""Projects, and which folders on this machine are their checkouts."""

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from vault.cache import Cache
from vault.files import read_json, write_json
from vault.locks import locked
from vault.text import fold
from vault.wiki import Wiki


class Project(NamedTuple):
    """A folder in projects/, and where its index.md says that its code is."""

    slug: str
    remotes: list[str]
    working_dir: str  # as written; may be empty


def projects(wiki: Wiki) -> list[Project]:
    """Return a project for each folder in projects/ that has an index.md on disk."""
    files = sorted(wiki.root.glob("projects/[!._]*/index.md"))
    stamps = []
    for file in files:
        status = file.stat()
        stamps.append((file.parent.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return Cache(wiki.state, "projects").latest(
        stamps, lambda: [_read_project(file) for file in files]
    )


def find_slug(wiki: Wiki, name: str) -> str | None:
    """Return a project's slug, given a spelling of it in any letter case."""
    return next((each.slug for each in projects(wiki) if fold(each.slug) == fold(name)), None)


def project_for(wiki: Wiki, folder: Path) -> str | None:
    """Return the slug of the project that a folder is in, from any subfolder or worktree.

    The checkout is remembered, so that the project's rules reach it from then on.
    """
    known = projects(wiki)
    if not known or not folder.is_dir():
        return None
    folder = folder.resolve()
    root = checkout_root(folder)
    remotes = {remote_key(url) for url in remote_urls(root)} if root else set()
    by_remote = [each for each in known if remotes & set(map(remote_key, each.remotes))]
    # Projects in one repository share a remote, so the folder tells them apart.
    candidates = by_remote or known
    slug = _by_folder(candidates, folder)
    if not slug and root:
        slug = _by_folder(candidates, root)
    if not slug and by_remote:
        slug = by_remote[0].slug
    if slug:
        remember_checkout(wiki, slug, root or folder)
    return slug


def checkouts(wiki: Wiki) -> dict[str, list[Path]]:
    """Return by slug the folders here that were seen to hold a project, or that it names."""
    seen = read_json(wiki.state / "checkouts.json", {})
    found = {}
    for project in projects(wiki):
        folders = [Path(folder) for folder, slug in seen.items() if slug == project.slug]
        if working_dir := _working_dir(project):
            folders.append(working_dir)
        found[project.slug] = [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]
    return found


def remember_checkout(wiki: Wiki, slug: str, folder: Path) -> None:
    """Record that `folder` holds the project `slug` on this machine."""
    file = wiki.state / "checkouts.json"
    if read_json(file, {}).get(str(folder)) != slug:
        with contextlib.suppress(OSError), locked(wiki.state / "checkouts.lock"):
            write_json(file, read_json(file, {}) | {str(folder): slug})


def checkout_root(folder: Path) -> Path | None:
    """Return the top of the main checkout that a folder belongs to. None outside git."""
    from vault.git import git_line  # slow to import, and most hooks run no git

    answer = git_line(folder, "rev-parse", "--show-toplevel", "--git-common-dir", "--git-dir")
    if not answer:
        return None
    top, common, own = ((folder / line).resolve() for line in answer.split("\n")[-3:])
    if own == common:
        return top
    return common.parent if common.name == ".git" else common


def linked_worktrees(folder: Path) -> list[Path]:
    """Return the same folder in each linked worktree of its repository, without running git."""
    top = next((it for it in (folder, *folder.parents) if os.path.exists(it / ".git")), folder)
    found = []
    # The second is where a bare repository lists them.
    records = [*top.glob(".git/worktrees/*/gitdir"), *folder.glob("worktrees/*/gitdir")]
    for record in sorted(records):
        with contextlib.suppress(OSError, ValueError):
            dot_git = record.parent / os.fsdecode(record.read_bytes()).rstrip("\n")
            same = dot_git.resolve().parent / folder.relative_to(top)
            # A worktree points back at its record, so a stray file cannot name any folder.
            if record.parent.name in dot_git.read_text() and same.is_dir():
                found.append(same.resolve())
    return found


def remote_urls(root: Path) -> list[str]:
    """Return a checkout's remotes, without any user name or token in an HTTP address."""
    from vault.git import git_line

    listing = git_line(root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = (line.partition(" ")[2] for line in listing.splitlines())
    return [re.sub(r"^(https?://)[^/]*@", r"\1", url) for url in urls]


def remote_key(url: str) -> str:
    """Return a key that is the same for the SSH and the HTTPS address of one repository."""
    address = re.sub(r"^[a-z+]+://(?:[^/]*@)?([^/:]*)(?::\d+)?", r"\1", url.strip().lower())
    address = re.sub(r"^[^/]*@", "", address).replace(":", "/", 1)
    return address.rstrip("/").removesuffix(".git")


def _working_dir(project: Project) -> Path | None:
    """Return the project's `working_dir`, resolved, if it is a full path."""
    folder = os.path.expanduser(project.working_dir)
    return Path(os.path.realpath(folder)) if os.path.isabs(folder) and "\0" not in folder else None


def _by_folder(known: list[Project], folder: Path) -> str | None:
    """Return the slug of the project whose `working_dir` is the nearest folder above."""
    slugs: dict[Path, str] = {}
    for project in known:
        if working_dir := _working_dir(project):
            slugs.setdefault(working_dir, project.slug)
    for above in (folder, *folder.parents):
        if above in slugs:
            return slugs[above]
    return None


def _read_project(file: Path) -> Project:
    # The YAML parser is slow to import, and the cache spares most hooks this call.
    from vault.pages.parser import parse_page
    from vault.pages.types import PageTypes

    written = parse_page(file.read_bytes()).written
    kept = {key: value for key, value in written.items() if key.lower() != "type"}
    fields = PageTypes({}).tidy({**kept, "type": "project-index"})
    remotes = [url for url in fields.get("remotes", ()) if isinstance(url, str)]
    return Project(file.parent.name, remotes, str(fields.get("working_dir", "")))
