"""What git knows of each file, across its moves: its revisions, its last edit, its old paths."""

import os
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vault.cache import Cache, code_stamp
from vault.dates import today
from vault.git import SUBMODULE, git
from vault.layout import LOG_FILE, is_markdown, parents, stem
from vault.renames import find_renames, logged_moves
from vault.snapshot import Snapshot, blob_id, committed
from vault.wiki import Wiki

# A commit that changes this many pages, and most of the wiki, is an import or a tool's work.
_FEWEST_IN_A_SWEEP = 20
# Each option undoes a setting that would change what git prints.
_PLAIN = ("--no-abbrev", "--no-color", "--no-renames", "--root", "--no-notes")


class Commit(NamedTuple):
    """A commit, or with no `id` the changes that are not committed yet."""

    id: str
    time: float
    author: str
    subject: str
    before: dict[str, str]  # the blob of each file that it changed or removed
    after: dict[str, str]  # the blob of each file that it changed or added
    renames: dict[str, str]  # old paths, by the new


class Revision(NamedTuple):
    """What one commit did to one file."""

    commit: Commit
    path: str
    old_path: str  # the same, unless it was moved
    blobs: tuple[str, str]  # before and after; empty where there was no file
    is_sweep: bool  # the commit does not tell when this file was written


class Timeline:
    """The revisions of every file, up to the working tree `now`."""

    def __init__(self, now: Snapshot, head: str | None) -> None:
        self._now = now
        # The revisions of the file that was last at each path. A moved file's paths share a list.
        self._revisions: dict[str, list[Revision]] = {}
        self._just_removed: dict[str, str] = {}  # paths, by blob
        self._pages = 0
        self._empty = blob_id(b"", now.wiki)
        for commit in _commits(now.wiki.root, head) if head else []:
            self._add(commit)
        self._add(_uncommitted(committed(now.wiki, head), now))

    def revisions(self, path: str) -> list[Revision]:
        """Return a file's revisions, the newest first."""
        return self._revisions.get(path, [])[::-1]

    def last_edit(self, path: str, updated: str = "") -> str:
        """Return when a page was last edited, as a local ISO date, with the time if it is known.

        `updated` is the page's own date. It stands unless the page was edited after that day.
        """
        updated = updated if updated <= today() else ""
        for revision in reversed(self._revisions.get(path, [])):
            old, new = revision.blobs
            if old == new or (old and revision.is_sweep):
                continue
            seconds = revision.commit.time
            if revision.is_sweep or not revision.commit.id:
                # A clone or a later tool gives the file a later time, never an earlier one.
                seconds = min(seconds, self._saved_at(path))
            moment = _local(seconds)
            if updated and not old and not moment.startswith(updated):
                return updated  # it was written before it came here
            return max(moment, updated)
        return updated or _local(self._saved_at(path))

    def moved_to(self, name: str) -> tuple[str, str] | None:
        """Return the old path that a path or a page's name stood for, and where its file is."""
        moves = logged_moves(self._now.text(LOG_FILE).split("\n"))
        known = [*self._revisions, *(move.old for move in moves)]
        for old in (name, f"{name}.md", *(path for path in known if stem(path) == name)):
            path = self._latest_path(old)
            # The log also knows of merges, and of a path that was left before it was committed.
            for move in moves:
                if path not in self._now.files:
                    path = move.applied_to(path)
            if path not in self._now.files:
                path = self._latest_path(path)
            if path != old and path in self._now.files:
                return old, path
        return None

    def _latest_path(self, path: str) -> str:
        revisions = self._revisions.get(path, [])
        moved = (one.path for one in reversed(revisions) if one.path != one.old_path)
        return next(moved, path)

    def _saved_at(self, path: str) -> float:
        try:
            return os.stat(os.path.join(self._now.wiki.root, path)).st_mtime
        except OSError:
            return 0

    def _add(self, commit: Commit) -> None:
        """Add a commit's changes to the revisions of its files."""
        pages = sum(map(is_markdown, commit.after))
        is_sweep = not self._revisions or pages > max(_FEWEST_IN_A_SWEEP, self._pages / 2)
        self._pages += pages - sum(map(is_markdown, commit.before))
        left = set(commit.renames.values())
        arrived = {}
        for path, blob in commit.after.items():
            old_path = commit.renames.get(path, path)
            if path in commit.renames or (path in commit.before and path not in left):
                revisions, old_blob = self._revisions.get(old_path, []), commit.before[old_path]
            elif blob in self._just_removed:  # a move that took two commits
                old_path = self._just_removed.pop(blob)
                revisions, old_blob = self._revisions[old_path], blob
            elif path not in left and self._latest_path(path) == path:  # new, or restored
                revisions, old_blob = self._revisions.get(path, []), ""
            else:  # a new file, where one has moved away
                revisions, old_blob = [], ""
            revisions.append(Revision(commit, path, old_path, (old_blob, blob), is_sweep))
            arrived[path] = revisions
        self._just_removed = {}
        for path in commit.before.keys() - commit.after.keys() - left:
            blob = commit.before[path]
            removal = Revision(commit, path, path, (blob, ""), is_sweep)
            self._revisions.setdefault(path, []).append(removal)
            if blob != self._empty:
                self._just_removed[blob] = path
        self._revisions.update(arrived)


def _local(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds).isoformat()
    except (ValueError, OverflowError, OSError):
        return ""


def _uncommitted(head: Snapshot, now: Snapshot) -> Commit:
    paths = now.differences(head)
    before = {path: head.files[path] for path in paths if path in head.files}
    after = {path: now.files[path] for path in paths if path in now.files}
    moment = datetime.now().timestamp()
    return Commit("", moment, "", "Not committed yet", before, after, find_renames(head, now))


@lru_cache(maxsize=2)
def _commits(root: Path, head: str) -> list[Commit]:
    """Return the commits that lead to `head`, the oldest first. Each is read from git only once."""
    wiki = Wiki(root)
    ids = git(root, "rev-list", "--no-merges", "--date-order", "--reverse", head).decode().split()
    # When a shallow clone is deepened, its first commit no longer adds every file.
    cache = Cache(wiki.state, "commits", f"{code_stamp('loregate/upkeep')} {ids[0]}")
    known: dict[str, Commit] = cache.get_many(ids)
    if unknown := [id for id in ids if id not in known]:
        log = committed(wiki, head).text(LOG_FILE)
        vacated = {move.old for move in logged_moves(log.split("\n"))}
        read = {one.id: _with_renames(wiki, one, vacated) for one in _read(root, unknown)}
        cache.put_many(read)
        known |= read
    return [known[id] for id in ids]


def _read(root: Path, ids: list[str]) -> list[Commit]:
    """Return these commits, with no renames yet."""
    log = ("log", "--no-walk", "--stdin", "--raw", "-z", "--format=%H%n%at%n%an%n%s", *_PLAIN)
    fields = iter(os.fsdecode(git(root, *log, stdin="\n".join(ids).encode())).split("\0")[:-1])
    commits = []
    for field in fields:
        if not field.lstrip().startswith(":"):
            id, time, author, subject = field.split("\n", 3)
            commits.append(Commit(id, int(time or 0), author, subject, {}, {}, {}))
            continue
        old_mode, new_mode, old, new, status = field.lstrip("\n:").split()
        path = next(fields)
        if status != "A" and old_mode != SUBMODULE:
            commits[-1].before[path] = old
        if status != "D" and new_mode != SUBMODULE:
            commits[-1].after[path] = new
    return commits


def _with_renames(wiki: Wiki, commit: Commit, vacated: set[str]) -> Commit:
    """Find a commit's renames. To spare reading each version of the log, most are passed over."""
    removes = commit.before.keys() - commit.after.keys()
    if removes or any(vacated & {path, *parents(path)} for path in commit.before):
        renames = find_renames(Snapshot(wiki, commit.before), Snapshot(wiki, commit.after))
        return commit._replace(renames=renames)
    return commit
