"""Keep whole files and links of ours in the user's folders, and touch nothing else there.

Each shows by itself that it is ours, so it is known even when the receipt is lost.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from loregate.agents.receipt import Receipt
from vault.files import read_optional, write_atomic
from vault.reconcile import BEHIND, CONFLICTS, FOREIGN, reconcile_sealed
from vault.regions import Seal

Content = TypeVar("Content")

SEAL = Seal(
    "<!-- Written by `lore install`. Once edited, it is no longer updated. sha256={hash} -->",
    16,
    gap="\n",
    normalize=os.fsencode,
)


class OwnPaths(ABC, Generic[Content]):
    """What a step wants at some paths. Of its `earlier` paths, the others are to be removed."""

    def __init__(
        self, receipt: Receipt, wanted: Mapping[Path, Content], earlier: Iterable[Path]
    ) -> None:
        self.receipt = receipt
        self.wanted = wanted
        states = {path: self._state(path) for path in sorted({*wanted, *earlier})}
        self.due = [path for path, state in states.items() if state == BEHIND]
        self.taken = [path for path in wanted if states[path] in CONFLICTS]  # by the user's own

    def apply(self) -> None:
        """Write or remove each path that is due."""
        for path in self.due:
            if path in self.wanted:
                self._write(path, self.wanted[path])
            else:
                self._remove(path)

    def _state(self, path: Path) -> str:
        ours = self._read(path)
        is_foreign = ours is None and os.path.lexists(path)
        present = FOREIGN if is_foreign else ours
        return reconcile_sealed(self.wanted.get(path), present, is_intact=not is_foreign)

    @abstractmethod
    def _read(self, path: Path) -> Content | None:
        """Return what is at `path`, if it is ours."""

    @abstractmethod
    def _write(self, path: Path, content: Content) -> None:
        """Put `content` at `path`."""

    def _remove(self, path: Path) -> None:
        path.unlink()
        self.receipt.changed.append(path)


class OwnLinks(OwnPaths[Path]):
    """The links of the step `owner`, each with its target. Ours lead into some wiki's `.lore/`."""

    def __init__(self, receipt: Receipt, owner: str, wanted: Mapping[Path, Path]) -> None:
        self._recorded = receipt.part("links", owner)
        super().__init__(receipt, wanted, map(Path, self._recorded))

    def apply(self) -> None:
        """Write or remove each link that is due, and record those that are ours afterwards."""
        super().apply()
        self._recorded.clear()
        self._recorded.update({str(link): True for link in self.wanted if link not in self.taken})
        self.receipt.save()

    def _read(self, path: Path) -> Path | None:
        if path.is_symlink() and ".lore" in path.readlink().parts:
            return path.readlink()
        return None

    def _write(self, path: Path, content: Path) -> None:
        self._recorded[str(path)] = True
        self.receipt.will_change(path)
        path.unlink(missing_ok=True)
        path.symlink_to(content)


class SealedFiles(OwnPaths[str]):
    """Text files, each in a folder of its own. Ours end in an intact seal."""

    seal = SEAL

    def _read(self, path: Path) -> str | None:
        sealed = os.fsdecode(read_optional(path) or b"")
        text = self.seal.split(sealed).text
        return text if sealed == self.seal.append(text) else None

    def _write(self, path: Path, content: str) -> None:
        self.receipt.will_change(path)
        write_atomic(path, os.fsencode(self.seal.append(content)))

    def _remove(self, path: Path) -> None:
        super()._remove(path)
        with suppress(OSError):  # the user has put something else in it
            path.parent.rmdir()


class SealedScripts(SealedFiles):
    """JavaScript files, in a folder that is not ours."""

    seal = SEAL._replace(template=SEAL.template.replace("<!--", "/*").replace("-->", "*/"))

    def _remove(self, path: Path) -> None:
        OwnPaths._remove(self, path)
