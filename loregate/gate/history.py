"""Build git trees and commits in an index of our own, and move the branch under git's lock."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from loregate.gate.git_state import require_settled
from vault.errors import LoreError
from vault.files import read_optional
from vault.git import (
    EXECUTABLE,
    FILE,
    SUBMODULE,
    SYMLINK,
    GitError,
    git,
    git_line,
    git_paths,
    read_blobs,
    run_git,
    unknown_author,
)
from vault.locks import Busy, locked
from vault.renames import find_renames
from vault.secrets import mask
from vault.snapshot import Snapshot, commit_id, committed, empty_tree
from vault.wiki import Wiki

# What we write in git's index.lock, to tell it from git's own.
_CLAIM = b"Held by lore. If no lore command is running, `lore sync` removes this file.\n"
LOCK_WAIT_SECONDS = 3.0


class TreeEntry(NamedTuple):
    """What a git tree holds at one path: a mode and an object's id."""

    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        """Whether it is a plain file, and no link or submodule."""
        return self.mode in (FILE, EXECUTABLE)


class Difference(NamedTuple):
    """One path in two trees. None where a tree lacks it."""

    old: TreeEntry | None
    new: TreeEntry | None


TreeEntries = Mapping[str, TreeEntry | None]  # None removes the path


def differences(wiki: Wiki, old: str | None, new: str) -> dict[str, Difference]:
    """Return each path that differs between two commits or trees."""
    words = git_paths(wiki.root, "diff-tree", "-r", "--no-renames", old or empty_tree(wiki), new)
    return dict(zip(words[1::2], map(read_difference, words[::2]), strict=True))


def renames(wiki: Wiki, old: str, new: str) -> dict[str, str]:
    """Return where the files of `old` that were moved are in `new`."""
    options = ("-M", "--diff-filter=R", "--name-status")
    # Commit by commit too: a page that was moved and then rewritten is no longer like itself.
    history = ("--reverse", "--topo-order", "--format=", f"{old}..{new}", "--")
    steps = git_paths(wiki.root, "log", *options, *history)
    origins: dict[str, str] = {}
    for before, after in zip(steps[1::3], steps[2::3], strict=True):
        origins[after] = origins.pop(before, before)
    overall = find_renames(committed(wiki, old), committed(wiki, new))  # it knows of `lore mv`
    changes = differences(wiki, old, new)
    removed = {path for path, change in changes.items() if not change.new}
    added = {path for path, change in changes.items() if not change.old}
    moves = {}
    for after, before in (*origins.items(), *overall.items()):
        if before in removed and after in added:
            moves[before] = after
            removed.remove(before)
            added.remove(after)
    return moves


def read_difference(raw: str) -> Difference:
    """Parse one record of git's `--raw` format."""
    old_mode, new_mode, old_id, new_id, _ = raw.strip().lstrip(":").split(" ")
    old = TreeEntry(old_mode, old_id) if int(old_mode) else None
    new = TreeEntry(new_mode, new_id) if int(new_mode) else None
    return Difference(old, new)


def read_entry(wiki: Wiki, entry: TreeEntry | None) -> bytes:
    """Return an entry's content. That of no entry, or of a submodule, is empty."""
    return read_blobs(wiki.root, [entry.id])[0] if entry and entry.mode != SUBMODULE else b""


def store_blob(wiki: Wiki, data: bytes, mode: str = FILE) -> TreeEntry:
    """Save `data` in git, and return an entry for it."""
    printed = git(wiki.root, "hash-object", "-w", "--stdin", stdin=data)
    return TreeEntry(mode, printed.decode().strip())


def with_entries(snapshot: Snapshot, entries: TreeEntries) -> Snapshot:
    """Return the snapshot as it would be with these entries."""
    blobs = {path: entry for path, entry in entries.items() if entry and entry.mode != SUBMODULE}
    result = snapshot.with_ids(dict.fromkeys(entries) | {p: each.id for p, each in blobs.items()})
    result.symlinks |= {path for path, entry in blobs.items() if entry.mode == SYMLINK}
    return result


def path_list(paths: Iterable[str]) -> bytes:
    """Return paths as the input of a git command that takes `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class DraftTree:
    """A tree under construction. Only one exists at a time."""

    def __init__(self, wiki: Wiki, base: str | None) -> None:
        self.wiki = wiki
        self.env = {"GIT_INDEX_FILE": str(wiki.state / "draft.index")}
        for leftover in ("draft.index", "draft.index.lock"):
            (wiki.state / leftover).unlink(missing_ok=True)
        git(wiki.root, "read-tree", base or "--empty", env=self.env)

    def put(self, entries: TreeEntries) -> "DraftTree":
        """Add, replace or remove entries."""
        if entries:
            _put_entries(self.wiki, entries, self.env)
        return self

    def take_from_disk(self, paths: Iterable[str]) -> "DraftTree":
        """Store these paths as they are on disk. One that is gone is removed."""
        command = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git(self.wiki.root, *command, stdin=path_list(paths), env=self.env)
        return self

    def tree(self) -> str:
        """Write the tree, and return its id."""
        return git(self.wiki.root, "write-tree", env=self.env).decode().strip()

    def commit(self, message: str, *parents: str | None) -> str:
        """Make a commit that no branch points at yet."""
        options = [word for parent in parents if parent for word in ("-p", parent)]
        if git_line(self.wiki.root, "config", "--type=bool", "commit.gpgSign") == "true":
            options.append("-S")
        text = mask(message).replace("\0", "").rstrip().encode(errors="replace") + b"\n"
        try:
            made = git(self.wiki.root, "commit-tree", self.tree(), *options, stdin=text)
        except GitError:
            if hint := unknown_author(self.wiki.root):
                cause = "Git does not know who you are, so nothing is committed."
                raise GitError(cause, f"{hint} Then run `lore sync`.") from None
            raise
        return made.decode().strip()


def track_new(wiki: Wiki, paths: list[str]) -> None:
    """Stage the new files that only the global list ignores. The wiki's own lists still count."""
    if not paths or wiki.git_dir is None:
        return
    listed = path_list(f"./{path}" for path in paths)
    env = {"GIT_LITERAL_PATHSPECS": "0"}
    command = ("check-ignore", "-z", "--stdin")
    ignored = run_git(wiki.root, *command, stdin=listed, env=env).stdout
    if not ignored:
        return
    only_own = ("-c", f"core.excludesFile={os.devnull}")
    by_wiki = run_git(wiki.root, *only_own, *command, stdin=ignored, env=env).stdout
    if hidden := set(ignored.split(b"\0")) - {b"", *by_wiki.split(b"\0")}:
        add = ("add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        # A time limit gives git its own session, so it leaves no lock if we are killed.
        run_git(wiki.root, *add, stdin=b"\0".join(hidden), timeout=60)


def require_movable_branch(wiki: Wiki) -> None:
    """Raise unless the branch is ours to move."""
    require_settled(wiki)
    if _is_user_committing(wiki):
        raise LoreError("A `git commit` is under way.", "Let it finish, then run `lore sync`.")


def _is_user_committing(wiki: Wiki) -> bool:
    """Return whether a `git commit` is running its hooks. It fails if the branch moves."""
    try:
        with locked(wiki.state / "commit.lock", timeout=0):
            return False
    except Busy:
        return True


def drop_own_lock(wiki: Wiki) -> None:
    """Delete an index.lock that a killed lore left. Hold the wiki's lock to call this."""
    lock = wiki.require_git() / "index.lock"
    if read_optional(lock) == _CLAIM:
        lock.unlink()


@contextlib.contextmanager
def moving_branch(wiki: Wiki, old: str | None, new: str, entries: TreeEntries) -> Iterator[None]:
    """Keep other git commands out, let the caller change files, then move from `old` to `new`.

    The branch moves last. After a kill, what was done so far looks like uncommitted edits.
    """
    lock = _take_index_lock(wiki)
    try:
        require_movable_branch(wiki)
        if commit_id(wiki) != old:
            raise LoreError("Another git command moved the branch meanwhile.", "Run `lore sync`.")
        yield
        _update_index(wiki, entries)
        # A time limit gives git its own session, so it ends cleanly even if we are killed.
        git(wiki.root, "update-ref", "-m", "lore", "HEAD", new, old or "", timeout=60)
    finally:
        lock.unlink(missing_ok=True)


def _take_index_lock(wiki: Wiki) -> Path:
    """Create git's index.lock, waiting briefly for another git command to finish."""
    drop_own_lock(wiki)
    lock = wiki.require_git() / "index.lock"
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while not _try_lock(wiki, lock):
        if time.monotonic() >= deadline:
            hint = f"If no git command is running, it is left over: rm {quote(str(lock))}"
            raise LoreError("Git's index is locked.", f"{hint}\nThen run `lore sync`.")
        time.sleep(0.05)
    return lock


def _try_lock(wiki: Wiki, lock: Path) -> bool:
    """Create the lock unless it exists. As a hard link, it is never there without `_CLAIM`."""
    claim = wiki.state / "index.claim"
    claim.unlink(missing_ok=True)
    claim.write_bytes(_CLAIM)
    with contextlib.suppress(OSError):
        os.link(claim, lock)
        return True
    with contextlib.suppress(FileExistsError), open(lock, "xb") as file:  # no hard links here
        file.write(_CLAIM)
        return True
    return False


def _update_index(wiki: Wiki, entries: TreeEntries) -> None:
    """Put the entries in the user's index, by way of a copy since we hold its lock."""
    index = wiki.require_git() / "index"
    copy = wiki.state / "next.index"
    for leftover in (copy, wiki.state / "next.index.lock"):
        leftover.unlink(missing_ok=True)
    if index.exists():
        shutil.copy2(index, copy)  # with its time, by which git knows whose stat data to doubt
    env = {"GIT_INDEX_FILE": str(copy)}
    _put_entries(wiki, entries, env)
    run_git(wiki.root, "update-index", "-q", "--refresh", env=env)
    os.replace(copy, index)


def _put_entries(wiki: Wiki, entries: TreeEntries, env: Mapping[str, str]) -> None:
    """Put the entries in the index that `env` names, removals first."""
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    absent = TreeEntry("0", "0" * (64 if wiki.uses_sha256 else 40))
    lines = (f"{' '.join(entry or absent)}\t{path}\0" for path, entry in ordered)
    stdin = os.fsencode("".join(lines))
    git(wiki.root, "update-index", "--replace", "-z", "--index-info", stdin=stdin, env=env)
