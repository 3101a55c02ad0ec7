"""One extension's files in the agent's folder. They change together, or not at all.

The receipt has a record for each extension, with these keys:

- `source`: where it is in the wiki.
- `files`: for each path, the blob ids of the contents that we wrote, and so may replace.
- `is_native`: the user made it on this machine, so it is never removed.
- `replaced`: for each file of the user's that it displaced, the backup to put back.
- `hooks`: the registrations that the wiki last wanted.
- `was_registered`: the user had registered its hook, which therefore stays.
- `was_told`: a session has shown that it is an orphan.
"""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from loregate.agents.companion.extensions import Extension, name_for
from loregate.agents.companion.files import CommittedFolder
from loregate.agents.companion.manifest import FILE
from loregate.agents.companion.status import BLOCKED, Status, back_up, is_executable
from loregate.agents.receipt import EditedMeanwhile, Receipt
from vault.files import read_optional, write_atomic
from vault.reconcile import BEHIND, CONFLICTS, EDITED, FOREIGN, IN_STEP, reconcile, worst
from vault.snapshot import blob_id

Record = dict[str, Any]

# A command line in which the script is itself a command, and not an interpreter's argument.
_RUNS_DIRECTLY = re.compile(rf"(?:^|[;&|(]|\bexec|\w=\S*)\s*{re.escape(FILE)}")


class Copies:
    """The files at one target. With no `extension`, they are not wanted any more."""

    def __init__(
        self,
        receipt: Receipt,
        target: str,
        extension: Extension | None,
        committed: CommittedFolder,
    ) -> None:
        self.receipt = receipt
        self.target = target
        self.committed = committed
        blank: Record = {"source": "", "files": {}, "is_native": False, "replaced": {}}
        self.record: Record = receipt.part("extensions").get(target) or blank
        self._sources = extension.files if extension else {}
        self._hooks = extension.hooks if extension and extension.hooks else []
        blobs = committed.snapshot.files
        self.wanted = {path: blobs[source] for path, source in self._sources.items()}
        self.paths = sorted({*self.wanted, *self.record["files"]})
        self.obstacle = next(filter(None, map(self._obstacle, self.paths)), None)
        self._found = {path: self._blob_ids(self.file(path)) for path in self.paths}
        self._states = {
            path: reconcile(self.wanted.get(path), self._written(path), self._present(path))
            for path in self.paths
        }
        self.differing = [path for path in self.paths if self._states[path] != IN_STEP]
        self.conflicts = [path for path in self.paths if self._states[path] in CONFLICTS]

    def file(self, path: str) -> Path:
        """Return the file at a path in the agent's folder."""
        return self.receipt.claude_home / path

    def status(self) -> Status:
        """Return how the files stand to the wiki's."""
        name = name_for(self.target)
        if self.differing and self.obstacle:
            cause = f"A link, or a file of another kind, is in the way of `{name}`."
            return Status(name, BLOCKED, str(self.obstacle), cause, "Move it away.")
        state = worst(self._states.values())
        if state == IN_STEP and self._lacking_run_bit():
            state = BEHIND
        if state not in CONFLICTS:
            return Status(name, state, str(self.file(self.target)))
        first = self.conflicts[0]
        if state == EDITED:
            cause = "It was edited by hand."
        elif first in self.record["files"]:
            cause = "It was edited by hand, and has changed in the wiki too."
        else:
            cause = "It is yours, and differs from the wiki's."
        sides = self._contents([first]).get(first, b""), self.file(first).read_bytes()
        return Status(name, state, str(self.file(first)), cause, sides=sides)

    def prepare(self) -> None:
        """Record the new contents beside the old, so that both are ours if `write` is killed."""
        for path, blob in self.wanted.items():
            if self._states[path] == IN_STEP and not self._is_as_written(path):
                self.record["is_native"] = True
            self.record["files"][path] = sorted({*self._written(path), blob})
        for path in self.differing:
            self.receipt.may_create(self.file(path))
        self.receipt.part("extensions")[self.target] = self.record

    def write(self) -> None:
        """Write or remove each file that differs. The caller has seen that none is in conflict."""
        contents = self._contents(self.differing)
        for path in self.differing:
            file = self.file(path)
            if self._blob_ids(file) != self._found[path]:
                raise EditedMeanwhile(file)
            if path in contents:
                write_atomic(file, contents[path], mode=0o755 if self.must_run(path) else None)
            else:
                self._remove(path)
            self.receipt.changed.append(file)
        for file in self._lacking_run_bit():
            file.chmod(file.stat().st_mode | 0o100)
            self.receipt.changed.append(file)
        self.record["files"] = {path: [blob] for path, blob in self.wanted.items()}

    def allow_overwrite(self, paths: list[str]) -> list[Path]:
        """Back these files up and record them as ours. Return the backups."""
        backups = {path: back_up(self.file(path)) for path in paths}
        for path, backup in backups.items():
            if path not in self.record["files"]:
                self.record["replaced"][path] = str(backup)
            self.record["files"][path] = sorted(self._found[path])
        self.receipt.part("extensions")[self.target] = self.record
        return list(backups.values())

    def must_run(self, path: str) -> bool:
        """Return whether a wanted file must be executable."""
        is_marked = self._sources[path] in self.committed.executables
        return is_marked or any(_RUNS_DIRECTLY.search(hook["run"]) for hook in self._hooks)

    def _written(self, path: str) -> list[str]:
        return list(self.record["files"].get(path, ()))

    def _is_as_written(self, path: str) -> bool:
        return not self._found[path].isdisjoint(self._written(path))

    def _present(self, path: str) -> object:
        """Return what is at a path for `reconcile`: the id that we know it by, if we do."""
        found = self._found[path]
        backup = self.record["replaced"].get(path)
        is_restored = path not in self.wanted and backup and found == self._blob_ids(Path(backup))
        if not found or is_restored:
            return None
        known = (self.wanted.get(path), *self._written(path))
        return next((blob for blob in known if blob in found), FOREIGN)

    def _blob_ids(self, file: Path) -> set[str]:
        """Return a file's id, and that with LF line ends, since git may have changed those."""
        if not file.is_file():
            return set()
        data = file.read_bytes()
        return {blob_id(form, self.receipt.wiki) for form in (data, data.replace(b"\r\n", b"\n"))}

    def _contents(self, paths: list[str]) -> dict[str, bytes]:
        """Return the wiki's bytes for each of these paths that it has."""
        by_source = {self._sources[path]: path for path in paths if path in self._sources}
        if not by_source:  # git is not asked, as the wiki may be gone
            return {}
        contents = self.committed.snapshot.read_many(by_source)
        return {by_source[source]: data for source, data in contents}

    def _remove(self, path: str) -> None:
        """Put back the file that ours displaced, or else delete ours and its emptied folders."""
        file = self.file(path)
        backup = self.record["replaced"].get(path)
        if backup and (data := read_optional(Path(backup))) is not None:
            write_atomic(file, data, mode=0o755 if os.access(backup, os.X_OK) else 0o644)
            return
        file.unlink()
        with contextlib.suppress(OSError):
            for folder in self._folders_of(path):
                folder.rmdir()

    def _lacking_run_bit(self) -> list[Path]:
        """Return the files that we wrote which must run and cannot. The user's keep their mode."""
        if self.record["is_native"] or self.obstacle:
            return []
        paths = [path for path in self.wanted if self._is_as_written(path) and self.must_run(path)]
        return [file for file in map(self.file, paths) if not is_executable(file)]

    def _obstacle(self, path: str) -> Path | None:
        """Return a link, or a thing of the wrong kind, on the way to a path.

        The folder of a kind may be a link, as with dotfiles. Below it, a link is another tool's.
        """
        for folder in self._folders_of(path):
            if folder.is_symlink() or folder.is_file():
                return folder
        file = self.file(path)
        return file if file.is_symlink() or (file.exists() and not file.is_file()) else None

    def _folders_of(self, path: str) -> list[Path]:
        """Return the folders between a path and that of its kind, innermost first."""
        return [self.file(str(folder)) for folder in Path(path).parents[:-2]]
