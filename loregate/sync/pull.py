"""Bring a fetched commit into the branch and the working tree, touching only files that differ."""

import contextlib
import os
import shutil
from functools import cached_property
from pathlib import Path

from loregate.gate import history
from loregate.gate.change import editing
from loregate.gate.check import Scope
from loregate.gate.history import (
    Difference,
    DraftTree,
    TreeEntry,
    moving_branch,
    require_movable_branch,
)
from loregate.sync.acceptance import guarded_changes
from loregate.sync.merge import kept_despite_removal, merge, park
from loregate.sync.remote import Upstream
from loregate.sync.selection import twins_of_removed
from loregate.sync.state import SyncNotice
from loregate.sync.texts import merge_versions
from vault.editor_files import is_editor_file
from vault.errors import LoreError
from vault.files import read_json, write_atomic, write_json
from vault.git import SUBMODULE, git, git_line
from vault.layout import is_source, parents
from vault.snapshot import Snapshot, blob_id, commit_id, committed, read_as_git_does, working_tree
from vault.text import few
from vault.visibility import Visibility
from vault.wiki import Wiki

_TRIES = 20
_WAITING_HINT = (
    "`lore sync --accept` shows the change and takes it. An agent must leave that to the user.\n"
    "Until then your changes are committed here, and nothing is pulled or pushed."
)


def merge_fetched(wiki: Wiki, source: Upstream, theirs: str) -> tuple[list[str], list[SyncNotice]]:
    """Merge `theirs` into the branch. Return the paths that changed here, and any notices."""
    with editing(wiki):  # which first finishes a change that was killed
        require_movable_branch(wiki)
        head = commit_id(wiki)
        base = _merge_base(wiki, source, head, theirs)
        if not head or base == head:
            return move_forward(wiki, head, theirs, [])
        return move_forward(wiki, head, *merge(wiki, base, head, theirs, source.name))


def unaccepted_paths(wiki: Wiki, source: Upstream, theirs: str, accepted: str) -> list[str]:
    """Return the guarded paths that `theirs` changes, unless it does so just as `accepted` did."""
    head = commit_id(wiki)
    _merge_base(wiki, source, head, theirs)
    changes = guarded_changes(wiki, head, theirs)
    if changes and accepted and changes == guarded_changes(wiki, head, accepted):
        return []
    return sorted(changes)


def waiting_notice(source: Upstream, paths: list[str]) -> SyncNotice:
    """Return the notice that a pull waits for `lore sync --accept`."""
    message = f"{source.name} changes code or settings, and waits: {few(paths, 5)}."
    return SyncNotice("waiting", message, _WAITING_HINT)


def _merge_base(wiki: Wiki, source: Upstream, head: str | None, theirs: str) -> str:
    """Return the newest commit that both sides have, or raise if they share none."""
    base = git_line(wiki.root, "merge-base", head, theirs) if head else ""
    if base is None:
        hint = (
            "A second machine starts with `git clone`, and a new remote must be empty. To join\n"
            f"the two anyway: git pull --no-rebase --allow-unrelated-histories {source.remote} "
            f"{source.branch}"
        )
        raise LoreError(f"{source.name} shares no history with this wiki.", hint)
    return base


def move_forward(
    wiki: Wiki, old: str | None, new: str, notices: list[SyncNotice]
) -> tuple[list[str], list[SyncNotice]]:
    """Move the branch and the working tree from `old` to `new`. Hold the wiki's lock.

    It returns the changed paths, and `notices` with any of its own.
    """
    changes = history.differences(wiki, old, new)
    on_disk = {p: c for p, c in changes.items() if _is_on_disk(c)}
    work = _Move(wiki, new, twins_of_removed(wiki, new, on_disk) | on_disk, notices)
    plan = wiki.state / "forward.json"
    with moving_branch(wiki, old, new, {path: change.new for path, change in changes.items()}):
        write_json(plan, [old, new, notices])
        if old:
            work.follow_their_renames(old)
            work.follow_our_renames()
        work.carry_out()
    plan.unlink()
    shutil.rmtree(work.folder, ignore_errors=True)
    return sorted(changes), work.notices


def finish_killed_move(wiki: Wiki) -> tuple[list[str], list[SyncNotice]]:
    """Finish a `move_forward` that was killed, and return what that returns.

    If the branch has moved since, the files that did arrive merge like any other edit.
    """
    plan = wiki.state / "forward.json"
    if not (stored := read_json(plan)):
        return [], []
    old, new, stored_notices = stored
    notices = [SyncNotice(*notice) for notice in stored_notices]
    if (head := commit_id(wiki)) == old and commit_id(wiki, new):
        return move_forward(wiki, old, new, notices)
    plan.unlink()
    return [], notices if head == new else []


def _is_on_disk(change: Difference) -> bool:
    return any(entry and entry.mode != SUBMODULE for entry in change)


class _Move:
    """Updates the files on disk for a commit, without losing an uncommitted edit."""

    def __init__(
        self, wiki: Wiki, commit: str, changes: dict[str, Difference], notices: list[SyncNotice]
    ) -> None:
        self.wiki = wiki
        self.commit = commit
        self.changes = changes
        self.notices = list(notices)
        self.folder = wiki.state / "incoming"
        self.arriving = {p: c.new for p, c in changes.items() if c.new and c.new.mode != SUBMODULE}
        self.renamed_here: dict[str, str] = {}
        shutil.rmtree(self.folder, ignore_errors=True)
        # Git writes them, with its modes and filters, and refuses names such as `.git/config`.
        command = ("checkout-index", f"--prefix={self.folder}/", "-z", "--stdin")
        git(
            wiki.root,
            *command,
            stdin=history.path_list(self.arriving),
            env=DraftTree(wiki, commit).env,
        )
        for path in self.arriving:
            self._refuse_if_blocked(path)

    def follow_their_renames(self, base: str) -> None:
        """Move each file with uncommitted edits to its new name, where it is then merged."""
        # Under another name, the edits to an ignored file would be committed.
        ignored = Visibility(self.wiki).ignored
        leaving = self.changes.keys() - self.arriving.keys()
        edited = {path for path in leaving if path not in ignored and self._is_edited(path)}
        moves = history.renames(self.wiki, base, self.commit) if edited else {}
        for old, new in moves.items():
            if old in edited and new in self.arriving and self._rename(old, new):
                self.changes[new] = Difference(self.changes.pop(old).old, self.arriving[new])

    def follow_our_renames(self) -> None:
        """Find where the files that they edited went, if they were renamed here uncommitted."""
        edited = (path for path in self.arriving if self.changes[path].old)
        missing = {path for path in edited if not os.path.lexists(self.wiki.root / path)}
        if not missing:
            return
        scope = Scope(working_tree(self.wiki), committed(self.wiki))
        for path in scope.paths:
            if path in self.changes or is_editor_file(path):
                continue
            if (origin := scope.origin(path)) and origin in missing:
                self.renamed_here.setdefault(origin, path)

    def _is_edited(self, path: str) -> bool:
        data = self._read(path)
        return data is None or not self._matches(path, data, self.changes[path].old)

    def _rename(self, old: str, new: str) -> bool:
        """Move a file, and return whether it is at `new`. A killed move may have put it there."""
        source, target = self.wiki.root / old, self.wiki.root / new
        if not os.path.lexists(source):
            return target.is_file()
        if not source.is_file() or os.path.realpath(source) != str(source):
            return False
        # On macOS, kiln.md and Kiln.md are one file.
        if os.path.lexists(target) and not (target.exists() and target.samefile(source)):
            return False
        if not all(_is_folder(up) or not os.path.lexists(up) for up in target.parents):
            return False
        os.renames(source, target)
        return True

    def carry_out(self) -> None:
        """Remove the files that leave, then write those that arrive."""
        # Removals go first: on macOS, kiln.md and Kiln.md are one file.
        for path in sorted(self.changes.keys() - self.arriving.keys()):
            self._remove(path)
        for path in self.arriving:
            self._refuse_if_blocked(path)
            if not any(self._write(path) for _ in range(_TRIES)):
                raise LoreError(f"{path} keeps changing.", "Run `lore sync` again.")

    def _refuse_if_blocked(self, path: str) -> None:
        """Raise if an uncommitted file stands where `path` or one of its folders must go."""
        file = self.wiki.root / path
        inside = file.rglob("*") if _is_folder(file) else ()
        others = [str(each.relative_to(self.wiki.root)) for each in inside if not _is_folder(each)]
        others += [up for up in parents(path) if not _is_folder(self.wiki.root / up)]
        for other in others:
            data = self._read(other)
            leaves = other in self.changes and other not in self.arriving
            if data is not None and not (
                leaves and self._matches(other, data, self.changes[other].old)
            ):
                hint = "Move it aside, then run `lore sync`."
                raise LoreError(f"{other} is not committed, and is in the way of {path}.", hint)

    def _remove(self, path: str) -> None:
        """Delete a file that the other side removed, unless it was edited here."""
        file = self.wiki.root / path
        if os.path.realpath(file.parent) != str(file.parent) or (data := self._read(path)) is None:
            return
        if is_editor_file(path) and not is_source(path):
            return  # it left git, and the editor here may still need it
        if not self._matches(path, data, self.changes[path].old) or self._read(path) != data:
            self.notices.append(kept_despite_removal(path))
            return
        file.unlink()
        with contextlib.suppress(OSError):
            os.removedirs(file.parent)

    def _write(self, path: str) -> bool:
        """Write one arriving file. Return False if an editor saved it meanwhile."""
        place = self.renamed_here.get(path, path)
        file = self.wiki.root / place
        found = self._read(place)
        old, new = self.changes[path]
        ready: Path | None = self.folder / path
        if found is None and old:
            self.notices.append(kept_despite_removal(path))
        elif found is not None and not (
            self._matches(path, found, old) or self._matches(path, found, new)
        ):
            ready = self._merged(path, place, found)
        if _is_folder(file):
            shutil.rmtree(file)  # it holds only empty folders
        file.parent.mkdir(parents=True, exist_ok=True)
        if ready and self._read(place) != found:
            return False
        if ready:
            shutil.move(ready, file)
        return True

    def _merged(self, path: str, place: str, found: bytes) -> Path | None:
        """Return a file that holds both sides' edits, or None if the one on disk stays.

        In a clash the uncommitted version stays: it may hold what must not be copied.
        """
        file = self.wiki.root / place
        old, new = self.changes[path]
        if old == new or is_editor_file(path):  # only renamed, or this machine's own
            return None
        incoming = history.read_entry(self.wiki, new)
        if self.arriving[path].is_file and not file.is_symlink():
            merged = merge_versions(
                path, history.read_entry(self.wiki, old), found, incoming, self._sides
            )
            if merged is not None:
                ready = self.wiki.state / "merged"
                ready.unlink(missing_ok=True)
                write_atomic(ready, merged, mode=file.stat().st_mode & 0o777)
                return ready
        parked = park(place, history.read_entry(self.wiki, old), incoming, "The other machine's")
        write_atomic(self.wiki.root / parked.path, parked.data)
        self.notices.append(parked.notice)
        return None

    @cached_property
    def _sides(self) -> list[Snapshot]:
        return [committed(self.wiki, self.commit), committed(self.wiki)]

    def _read(self, path: str) -> bytes | None:
        return read_as_git_does(str(self.wiki.root / path))

    def _matches(self, path: str, data: bytes, entry: TreeEntry | None) -> bool:
        """Return whether git would store `data` as this entry, line-end conversion included."""
        if entry is None:
            return False
        if blob_id(data, self.wiki) == entry.id:
            return True
        stored = git(self.wiki.root, "hash-object", f"--path={path}", "--stdin", stdin=data)
        return stored.decode().strip() == entry.id


def _is_folder(file: Path) -> bool:
    return file.is_dir() and not file.is_symlink()
