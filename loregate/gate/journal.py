"""Make a change to several files all or nothing, even across a kill.

The new contents and a plan are saved first. Whoever next takes the wiki's lock finishes a plan
that is still there.
"""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from vault.dates import today
from vault.files import read_json, remove_leftovers, write_atomic, write_json
from vault.snapshot import blob_id, committed, read_as_git_does
from vault.wiki import Wiki


class FileWrite(NamedTuple):
    """One file of a change."""

    path: str
    old: str | None  # blob ids; None for no file
    new: str | None


class JournalPlan(NamedTuple):
    """What a change will do. It is stored as a JSON list, so the fields keep their order."""

    steps: list[FileWrite]
    commit: str | None  # the message of a commit that is part of the change
    paths: list[str]  # what it commits, which may include files that need no write
    modes: Mapping[str, int] = {}  # of files that are new or removed; the others keep theirs


def id_of(data: bytes | None) -> str | None:
    """Return the blob id of a file's content, or None for no file."""
    return None if data is None else blob_id(data)


class Journal:
    """A wiki's record of the change under way. Hold the wiki's lock to use it."""

    def __init__(self, wiki: Wiki) -> None:
        self.root = wiki.root
        self.folder = wiki.state / "journal"
        self._modes: Mapping[str, int] = {}

    def pending(self) -> JournalPlan | None:
        """Return the plan of a change that did not finish, if there is one."""
        stored = read_json(self.folder / "plan.json")
        if not stored:
            return None
        steps, *rest = stored
        return JournalPlan([FileWrite(*step) for step in steps], *rest)

    def carry_out(
        self,
        old: Mapping[str, bytes | None],
        new: Mapping[str, bytes | None],
        commit: str | None,
        paths: list[str],
        modes: Mapping[str, int],
    ) -> None:
        """Write `new` over `old`. If a write fails, those before it are undone."""
        # Removals go first: on macOS, kiln.md and Kiln.md are one file.
        order = sorted(new, key=lambda path: new[path] is not None)
        steps = [FileWrite(path, id_of(old[path]), id_of(new[path])) for path in order]
        of_removed = {path: self._mode_of(path) for path in order if new[path] is None}
        self._modes = {**of_removed, **modes}
        plan = JournalPlan(steps, commit, paths, self._modes)
        done = []
        try:
            for data in new.values():
                if data is not None:
                    write_atomic(self.folder / blob_id(data), data)
            write_json(self.folder / "plan.json", plan)
            for path in order:
                self._put(path, new[path])
                done.append(path)
        except OSError:
            for path in reversed(done):
                self._put(path, old[path])  # should this fail too, the plan stays to be finished
            self.close()
            raise

    def finish(self, plan: JournalPlan) -> None:
        """Complete a killed change. A file edited since is kept, and ours goes to review/."""
        self._modes = plan.modes
        for folder in {(self.root / step.path).parent for step in plan.steps}:
            remove_leftovers(folder)
        for path, old, new in plan.steps:
            current = id_of(read_as_git_does(str(self.root / path)))
            data = (self.folder / new).read_bytes() if new else None
            if current != new and current in (old, None):
                self._put(path, data)
            elif current != new and new:
                self._put(f"review/interrupted-{new[:8]}-{Path(path).name}", data)

    def close(self) -> None:
        """Mark the change as finished, by deleting its plan."""
        (self.folder / "plan.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _mode_of(self, path: str) -> int:
        return stat.S_IMODE((self.root / path).lstat().st_mode)

    def _put(self, path: str, data: bytes | None) -> None:
        """Write a file, or delete it if `data` is None."""
        file = self.root / path
        if data is not None:
            write_atomic(file, data, mode=self._modes.get(path))
            return
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            os.removedirs(file.parent)  # as git does; it stops at the first that is not empty


def keep_uncommitted(wiki: Wiki, paths: Iterable[str]) -> dict[str, Path]:
    """Copy each file whose bytes are not in the last commit. Returns where the copies are."""
    in_git = set(committed(wiki).files.values())
    kept = {}
    for path in paths:
        data = read_as_git_does(str(wiki.root / path))
        if data is not None and (blob := blob_id(data, wiki)) not in in_git:
            kept[path] = wiki.state / "removed" / f"{today()}-{blob[:8]}" / path
            write_atomic(kept[path], data, mode=0o600)
    return kept
