"""One extension's files in the agent's folder. They change together, or not at all."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from loregate.agents.companion.extensions import FILE, Extension, name_for
from loregate.agents.companion.files import Source
from loregate.agents.companion.state import (
    BEHIND,
    BLOCKED,
    DIVERGED,
    EDITED,
    IN_STEP,
    Item,
    keep_copy,
)
from loregate.agents.receipt import Receipt
from vault.errors import LoreError
from vault.files import read_optional, write_atomic
from vault.snapshot import blob_id

Record = dict[str, Any]


def new_record() -> Record:
    """`files` has, for each path, the ids of the contents that we may replace.

    `is_native` says that the user made it on this machine, so it is never removed. `replaced`
    names the copy of each file of theirs that it displaced.
    """
    return {"source": "", "files": {}, "is_native": False, "replaced": {}}


class Copies:
    """With no `extension`, the wiki has none by this name, or it is being uninstalled."""

    def __init__(
        self, receipt: Receipt, target: str, extension: Extension | None, source: Source | None
    ) -> None:
        self.receipt, self.target, self.source = receipt, target, source
        self.record: Record = receipt.part("extensions").get(target) or new_record()
        self.paths = extension.files if extension else {}
        blobs = source.snapshot.files if source else {}
        self.wanted = {path: blobs[origin] for path, origin in self.paths.items()}
        every = sorted({*self.wanted, *self.record["files"]})
        self.obstacle = next(filter(None, map(self._obstacle, every)), None)
        self.now = {path: self._ids(self.file(path)) for path in every}
        self.due = [path for path in every if not self._is_right(path)]
        self.conflicts = [p for p in self.due if self.now[p] and not self._is_as_left(p)]
        hooks = (extension and extension.hooks) or []
        self._is_run_directly = any(_is_command(hook["run"]) for hook in hooks)

    def file(self, path: str) -> Path:
        return self.receipt.claude_home / path

    @property
    def item(self) -> Item:
        name, place = name_for(self.target), str(self.file(self.target))
        if self.due and self.obstacle:
            cause = f"A link, or a file of another kind, is in the way of `{name}`."
            return Item(name, BLOCKED, str(self.obstacle), cause, "Move it away.")
        if not self.conflicts:
            return Item(name, BEHIND if self.due or self._unrunnable() else IN_STEP, place)
        known, first = self.record["files"], self.conflicts[0]
        if all(self.wanted.get(path) in known.get(path, ()) for path in self.conflicts):
            state, cause = EDITED, "It was edited by hand."
        elif first in known:
            state, cause = DIVERGED, "It was edited by hand, and has changed in the wiki too."
        else:
            state, cause = DIVERGED, "It is yours, and differs from the wiki's."
        sides = self._contents([first]).get(first, b""), self.file(first).read_bytes()
        return Item(name, state, str(self.file(first)), cause, sides=sides)

    def intend(self) -> None:
        """Until the files are written, the receipt answers for their old and their new bytes."""
        known = self.record["files"]
        for path, blob in self.wanted.items():
            if blob in self.now[path] and not self._is_as_left(path):
                self.record["is_native"] = True
            known[path] = sorted({*known.get(path, ()), blob})
        for path in self.due:
            self.receipt.may_create(self.file(path))
        self.receipt.part("extensions")[self.target] = self.record

    def write(self) -> None:
        contents = self._contents(self.due)
        for path in self.due:
            file = self.file(path)
            if self._ids(file) != self.now[path]:
                raise LoreError(f"{file} was edited meanwhile.", "Run the command again.")
            if path in contents:
                write_atomic(file, contents[path], mode=0o755 if self.must_run(path) else None)
            else:
                self._take_away(path)
            self.receipt.changed.append(file)
        for file in self._unrunnable():
            file.chmod(file.stat().st_mode | 0o100)
            self.receipt.changed.append(file)
        self.record["files"] = {path: [blob] for path, blob in self.wanted.items()}

    def surrender(self) -> list[Path]:
        """Let the conflicting files be overwritten. Return the copies that are kept of them."""
        copies = {path: keep_copy(self.file(path)) for path in self.conflicts}
        for path, copy in copies.items():
            if path not in self.record["files"]:
                self.record["replaced"][path] = str(copy)
            self.record["files"][path] = sorted(self.now[path])
        self.receipt.part("extensions")[self.target] = self.record
        return list(copies.values())

    def _take_away(self, path: str) -> None:
        file = self.file(path)
        copy = self.record["replaced"].get(path)
        if copy and (data := read_optional(Path(copy))) is not None:
            return write_atomic(file, data, mode=0o755 if os.access(copy, os.X_OK) else 0o644)
        file.unlink()
        with contextlib.suppress(OSError):
            for folder in Path(path).parents[:-2]:  # up to the folder of its kind
                self.file(str(folder)).rmdir()
        return None

    def _contents(self, paths: list[str]) -> dict[str, bytes]:
        origins = {self.paths[path]: path for path in paths if path in self.paths}
        found = self.source.snapshot.read_many(origins) if self.source else ()
        return {origins[origin]: data for origin, data in found}

    def _is_right(self, path: str) -> bool:
        if path in self.wanted:
            return self.wanted[path] in self.now[path]
        copy = self.record["replaced"].get(path)
        return not self.now[path] or bool(copy and self.now[path] == self._ids(Path(copy)))

    def _is_as_left(self, path: str) -> bool:
        return not self.now[path].isdisjoint(self.record["files"].get(path, ()))

    def must_run(self, path: str) -> bool:
        is_marked = self.source is not None and self.paths[path] in self.source.executables
        return is_marked or self._is_run_directly

    def _unrunnable(self) -> list[Path]:
        """Of the files that we wrote: the user's own keep their mode."""
        is_theirs = self.record["is_native"] or self.obstacle
        paths = [] if is_theirs else [p for p in self.wanted if self._is_as_left(p)]
        files = (self.file(path) for path in paths if self.must_run(path))
        return [file for file in files if not file.stat().st_mode & 0o100]

    def _obstacle(self, path: str) -> Path | None:
        """The folder of a kind may be a link, as with dotfiles. Below it, a link is somebody's."""
        for folder in (self.file(str(parent)) for parent in Path(path).parents[:-2]):
            if folder.is_symlink() or folder.is_file():
                return folder
        file = self.file(path)
        return file if file.is_symlink() or (file.exists() and not file.is_file()) else None

    def _ids(self, file: Path) -> set[str]:
        """Git may have changed the line ends on the way in, so that form counts too."""
        data = file.read_bytes() if file.is_file() else None
        forms = () if data is None else (data, data.replace(b"\r\n", b"\n"))
        return {blob_id(form, self.receipt.wiki) for form in forms}


def _is_command(run: str) -> bool:
    """The script is itself a command, and not the argument of an interpreter."""
    return bool(re.search(rf"(?:^|[;&|(]|\bexec|\w=\S*)\s*{re.escape(FILE)}", run))
