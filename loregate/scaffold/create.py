"""Making a wiki: its files, its repository and its first commit."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from loregate.gate.git_hooks import arm
from loregate.scaffold.release import Release, RenderedRelease, manifest_of, render
from loregate.scaffold.template import fetched, own_address, recorded_answers
from vault.errors import LoreError
from vault.files import is_vacant, read_optional
from vault.git import git, git_line, require_recent_git, run_git, unknown_author
from vault.layout import ANSWERS_FILE, LAUNCHER, MANIFEST_FILE
from vault.machine import trust
from vault.wiki import Wiki, is_wiki

_FIRST_MESSAGE = "Create the wiki"
_UNFINISHED = ".lore-init.tmp"  # lies in a folder for as long as `lore init` is filling it


class AddedFiles(NamedTuple):
    """The paths of a release, by whether they were written to a folder."""

    created: list[str]
    kept: list[str]  # the template has these too, but the folder's own were left as they were


def require_empty(root: Path) -> None:
    """Refuse a folder that holds anything, unless an interrupted `lore init` put it there."""
    if not is_vacant(root) and not (root / _UNFINISHED).exists():
        if is_wiki(root):
            hint = f"`{shlex.quote(str(root / LAUNCHER))} install` connects your agent to it."
            raise LoreError(f"{root} is a wiki already.", hint)
        hint = "Name a new or empty folder. `lore adopt` turns existing notes into a wiki."
        raise LoreError(f"{root} already exists, and is not an empty folder.", hint)


def new_release(
    root: Path,
    answers: Mapping[str, object],
    *,
    source: str | None = None,
    ref: str | None = None,
    ask: bool = False,
) -> RenderedRelease:
    """Return the files of a new wiki at `root`, unwritten. copier.yml lists the answers."""
    require_recent_git()
    with fetched(source or own_address(), ref) as found:
        release, remote = render(found, answers, root.name, ask)
    return RenderedRelease(release | {MANIFEST_FILE: manifest_of(release).file()}, remote)


def fill(root: Path, release: Release) -> AddedFiles:
    """Write a new wiki's files. Until `mark_finished`, another run may take over from this one."""
    root.mkdir(parents=True, exist_ok=True)
    (root / _UNFINISHED).touch()
    add_missing(root, release)
    return AddedFiles(list(release), [])


def add_missing(root: Path, release: Release) -> AddedFiles:
    """Write each file that the folder lacks, and replace none."""
    kept = [path for path in release if is_taken(root, path)]
    created = [path for path in release if path not in kept]
    for path in created:
        release[path].write(root / path)
    return AddedFiles(created, kept)


def claim_copied(root: Path, release: Release) -> AddedFiles:
    """After `copier copy`: tell the files that it wrote from those that were there before."""
    release[MANIFEST_FILE].write(root / MANIFEST_FILE)
    same = {path for path, file in release.items() if read_optional(root / path) == file.data}
    same.add(ANSWERS_FILE)
    return AddedFiles(sorted(same), sorted(release.keys() - same))


def finish_wiki(root: Path, added: AddedFiles, remote: str) -> LoreError | None:
    """Make a filled folder a checked repository. Return why its first commit failed, if it did."""
    start_repository(root, remote)
    arm(Wiki(root))
    mark_finished(root)
    return first_commit(root, added.created)


def start_repository(root: Path, remote: str = "") -> None:
    """Make `root` a repository unless it is one, and tell this machine that its code may run."""
    finish_git_init(root)
    if not (root / ".git").exists():
        _git_init(root)
    if remote and not git_line(root, "remote", "get-url", "origin"):
        git(root, "remote", "add", "--", "origin", remote)
    trust(root)


def finish_git_init(root: Path) -> None:
    """Complete a .git folder that a killed `git init` left. One with any history is not that."""
    folder = root / ".git"
    is_whole = all((folder / name).exists() for name in ("HEAD", "config", "objects", "refs"))
    if is_whole or not folder.is_dir():
        return
    if any(path.is_file() for name in ("objects", "refs") for path in (folder / name).rglob("*")):
        return
    for lock in folder.glob("*.lock"):
        lock.unlink()
    _git_init(root)


def mark_finished(root: Path) -> None:
    """Record that the folder is a whole wiki, which `lore init` may not fill again."""
    (root / _UNFINISHED).unlink(missing_ok=True)


def first_commit(root: Path, paths: list[str]) -> LoreError | None:
    """Commit those paths and no other. On failure they stay staged; the reason is returned."""
    listed = b"\0".join(map(os.fsencode, paths))
    only_listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git(root, "add", "--force", *only_listed, stdin=listed)
    result = run_git(root, "commit", "--quiet", "-m", _FIRST_MESSAGE, *only_listed, stdin=listed)
    if not result.returncode:
        return None
    finish = f'in the wiki, run `git commit -m "{_FIRST_MESSAGE}"`.'
    if hint := unknown_author(root):
        cause = "The wiki is made, but git does not know who you are, so nothing is committed yet."
        return LoreError(cause, f"{hint} Then, {finish}")
    said = (result.stdout + result.stderr).decode(errors="replace").strip()
    cause = f"The wiki is made, but its first commit failed:\n{said}"
    return LoreError(cause, f"Put that right. Then, {finish}")


def update_obstacle(root: Path) -> LoreError | None:
    """Return why `copier update` will not work on a wiki that `copier copy` just made."""
    answers = recorded_answers(root)
    address = str(answers.get("_src_path"))
    commit = answers.get("_commit")
    template = Path(os.path.expanduser(address))
    if not commit:
        cause = f"{address} is not the top folder of a git repository"
    elif template.is_dir() and not _has_commit(template, str(commit)):
        cause = f"{address} has uncommitted changes, which were copied too"
    else:
        return None
    hint = f"Upgrade it with `{LAUNCHER} upgrade --apply`, which does the same."
    return LoreError(f"`copier update` cannot update this wiki: {cause}.", hint)


def with_our_lines(theirs: bytes, ours: bytes) -> bytes:
    """Return a .gitignore or the like with our lines on top, so that the user's win."""
    if ours in theirs.replace(b"\r\n", b"\n"):
        return theirs
    return ours + theirs.removeprefix(b"\xef\xbb\xbf")


def is_taken(root: Path, path: str) -> bool:
    """Return whether something is at that path, or a file is where a folder of it would go."""
    folders = (root / folder for folder in Path(path).parents)
    blocked = any(os.path.lexists(folder) and not folder.is_dir() for folder in folders)
    return blocked or os.path.lexists(root / path)


def _git_init(root: Path) -> None:
    branch = git_line(root, "config", "init.defaultBranch") or "main"
    # A time limit gives git its own session, so it ends cleanly even if we are killed.
    git(root, "init", "--quiet", f"--initial-branch={branch}", timeout=60)


def _has_commit(repository: Path, commit: str) -> bool:
    return bool(git_line(repository, "rev-parse", "--verify", f"{commit}^{{commit}}"))
