"""Git trees and commits, built in an index of our own. The caller holds the wiki's lock."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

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
    unknown_author,
)
from vault.secrets import mask
from vault.snapshot import Snapshot
from vault.snapshots import empty_tree
from vault.wiki import Wiki


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE, EXECUTABLE)


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


Entries = Mapping[str, Entry | None]  # None removes the path


def differences(wiki: Wiki, old: str | None, new: str) -> dict[str, Difference]:
    words = git_paths(wiki.root, "diff-tree", "-r", "--no-renames", old or empty_tree(wiki), new)
    return dict(zip(words[1::2], map(read_difference, words[::2]), strict=True))


def renames(wiki: Wiki, old: str, new: str) -> dict[str, str]:
    """Where the files of `old` that were moved are in `new`."""
    options = ("-M", "--diff-filter=R", "--name-status")
    # Commit by commit too: a page that was moved and then rewritten is no longer like itself.
    history = ("--reverse", "--topo-order", "--format=", f"{old}..{new}", "--")
    steps = git_paths(wiki.root, "log", *options, *history)
    origins: dict[str, str] = {}
    for before, after in zip(steps[1::3], steps[2::3], strict=True):
        origins[after] = origins.pop(before, before)
    overall = git_paths(wiki.root, "diff-tree", "-r", *options, old, new)
    changes = differences(wiki, old, new)
    removed = {path for path, change in changes.items() if not change.new}
    added = {path for path, change in changes.items() if not change.old}
    moves = {}
    stepwise = [(before, after) for after, before in origins.items()]
    for before, after in (*stepwise, *zip(overall[1::3], overall[2::3], strict=True)):
        if before in removed and after in added:
            moves[before] = after
            removed.remove(before)
            added.remove(after)
    return moves


def read_difference(raw: str) -> Difference:
    """One record of git's `--raw` format."""
    old_mode, new_mode, old_id, new_id, _ = raw.strip().lstrip(":").split(" ")
    old, new = Entry(old_mode, old_id), Entry(new_mode, new_id)
    return Difference(old if int(old_mode) else None, new if int(new_mode) else None)


def content(wiki: Wiki, entry: Entry | None) -> bytes:
    return read_blobs(wiki.root, [entry.id])[0] if entry and entry.mode != SUBMODULE else b""


def store(wiki: Wiki, data: bytes, mode: str = FILE) -> Entry:
    return Entry(mode, git(wiki.root, "hash-object", "-w", "--stdin", stdin=data).decode().strip())


def with_entries(snapshot: Snapshot, entries: Entries) -> Snapshot:
    blobs = {path: entry for path, entry in entries.items() if entry and entry.mode != SUBMODULE}
    result = snapshot.with_ids(dict.fromkeys(entries) | {p: each.id for p, each in blobs.items()})
    result.symlinks |= {path for path, entry in blobs.items() if entry.mode == SYMLINK}
    return result


def put_entries(wiki: Wiki, entries: Entries, env: Mapping[str, str]) -> None:
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    absent = Entry("0", "0" * (64 if wiki.uses_sha256 else 40))
    lines = (f"{' '.join(entry or absent)}\t{path}\0" for path, entry in ordered)
    stdin = os.fsencode("".join(lines))
    git(wiki.root, "update-index", "--replace", "-z", "--index-info", stdin=stdin, env=env)


def path_list(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Draft:
    """A tree under construction. Only one exists at a time."""

    def __init__(self, wiki: Wiki, base: str | None) -> None:
        self.wiki, self.env = wiki, {"GIT_INDEX_FILE": str(wiki.state / "draft.index")}
        for leftover in ("draft.index", "draft.index.lock"):
            (wiki.state / leftover).unlink(missing_ok=True)
        git(wiki.root, "read-tree", base or "--empty", env=self.env)

    def put(self, entries: Entries) -> "Draft":
        if entries:
            put_entries(self.wiki, entries, self.env)
        return self

    def take_from_disk(self, paths: Iterable[str]) -> "Draft":
        command = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git(self.wiki.root, *command, stdin=path_list(paths), env=self.env)
        return self

    def tree(self) -> str:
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
