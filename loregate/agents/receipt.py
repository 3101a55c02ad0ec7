"""The receipt: what install has done to this machine. A change is recorded before it is made.

It holds all that uninstall needs, so that works after a kill, or after the wiki is gone. Each step
keeps its records in a part of its own. A later release must still read what this one stores.
"""

import json
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from vault.errors import LoreError
from vault.files import read_json, read_optional, write_atomic
from vault.locks import locked
from vault.machine import data_dir, installed_wiki
from vault.wiki import Wiki


class EditedMeanwhile(LoreError):
    """A file changed between our reading and our writing it. Agents take no lock."""

    def __init__(self, file: Path) -> None:
        super().__init__(f"{file} was edited meanwhile.", "Run the command again.")


class Receipt:
    """One wiki's install on this machine."""

    def __init__(self, root: str, wiki_id: str, claude_home: str, folders: dict[str, str]) -> None:
        self.wiki = Wiki(Path(root))
        self.wiki_id = wiki_id
        self.claude_home = Path(claude_home)
        self.folders = dict(sorted(folders.items()))  # each connected agent's own
        self.agents = list(self.folders)
        self.done: dict[str, Any] = {}  # the steps' records
        self.changed: list[Path] = []  # in this run
        self.session_folder: Path | None = None  # of the session that this run serves

    @property
    def claude_settings(self) -> Path:
        """Claude Code's user settings."""
        return self.claude_home / "settings.json"

    def folder(self, agent: str) -> Path:
        """Return a connected agent's own folder, as it was at the install."""
        return Path(self.folders[agent])

    def part(self, *names: str) -> dict[str, Any]:
        """Return the records under these nested names, to read or to change before `save`."""
        part = self.done
        for name in names:
            part = part.setdefault(name, {})
        return part

    def save(self) -> None:
        """Write the receipt, if it has changed."""
        about = [str(self.wiki.root), self.wiki_id, str(self.claude_home), self.folders]
        data = json.dumps({"for": about, "done": self.done}, indent=1).encode() + b"\n"
        if read_optional(receipt_file()) != data:
            write_atomic(receipt_file(), data, mode=0o600)

    def may_create(self, file: Path) -> None:
        """Record the folders that writing this file would make, or that it is there and empty."""
        missing = [str(folder) for folder in file.parents if not folder.exists()]
        self.part("folders").update(dict.fromkeys(missing, True))
        if file.is_file() and not file.stat().st_size:
            self.part("empty_files")[str(file)] = True

    def will_change(self, file: Path) -> None:
        """Save the receipt and make the file's folders. Call this just before writing a file."""
        self.may_create(file)
        self.save()
        file.parent.mkdir(parents=True, exist_ok=True)
        self.changed.append(file)

    def will_replace(self, file: Path, found: bytes | None) -> None:
        """Do as `will_change`, then raise unless the file still holds `found`."""
        self.will_change(file)
        if read_optional(file) != found:
            raise EditedMeanwhile(file)

    def discard(self) -> None:
        """Put back the files that were empty, and remove our unused folders and the receipt."""
        for file in self.changed:
            # A file goes with the last thing that we put in it, but this one was there before.
            if str(file) in self.part("empty_files") and not file.exists():
                file.touch()
        for folder in sorted(self.part("folders"), reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()
        receipt_file().unlink(missing_ok=True)


def receipt_file() -> Path:
    """Return where this machine's one receipt is kept."""
    return data_dir() / "receipt.json"


def read_receipt() -> Receipt | None:
    """Return this machine's receipt, or None if it is absent or damaged."""
    with suppress(AttributeError, TypeError, KeyError, ValueError):
        stored = read_json(receipt_file())
        receipt = Receipt(*stored["for"])
        receipt.done = dict(stored["done"])
        return receipt
    return None


def receipt_of(wiki: Wiki, agent: str = "") -> Receipt | None:
    """Return the receipt if this wiki is the installed one, and connected to any `agent` named."""
    receipt = read_receipt()
    if receipt and receipt.wiki.root == wiki.root == installed_wiki():
        return receipt if not agent or agent in receipt.agents else None
    return None


def install_lock(timeout: float = 60) -> AbstractContextManager[None]:
    """Return the lock to hold from reading the receipt until it is saved."""
    return locked(data_dir() / "install.lock", timeout)
