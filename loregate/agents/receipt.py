"""What install has done to this machine. A change is written down before it is made."""

import json
import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from vault.errors import LoreError
from vault.files import read_json, read_optional, write_atomic
from vault.locks import locked
from vault.machine import data_dir
from vault.wiki import Wiki


class Receipt:
    """It holds all that uninstall needs, so that works after the wiki is gone."""

    def __init__(self, root: str, wiki_id: str, claude_home: str, folders: dict[str, str]) -> None:
        self.wiki = Wiki(Path(root))
        self.wiki_id = wiki_id
        self.claude_home = Path(claude_home)
        self.folders = dict(sorted(folders.items()))  # each connected agent's own
        self.agents = list(self.folders)
        self.done: dict[str, Any] = {}
        self.changed: list[Path] = []  # in this run
        self.session_folder: Path | None = None  # of the session that this run serves

    @property
    def claude_settings(self) -> Path:
        return self.claude_home / "settings.json"

    def folder(self, agent: str) -> Path:
        return Path(self.folders[agent])

    def part(self, *names: str) -> dict[str, Any]:
        """A place to write something down in, before `save`."""
        part = self.done
        for name in names:
            part = part.setdefault(name, {})
        return part

    def save(self) -> None:
        about = [str(self.wiki.root), self.wiki_id, str(self.claude_home), self.folders]
        data = json.dumps({"for": about, "done": self.done}, indent=1).encode() + b"\n"
        if read_optional(receipt_file()) != data:
            write_atomic(receipt_file(), data, mode=0o600)

    def may_create(self, file: Path) -> None:
        """Note the folders that writing this file would make."""
        missing = [str(folder) for folder in file.parents if not folder.exists()]
        self.part("folders").update(dict.fromkeys(missing, True))

    def will_change(self, file: Path) -> None:
        """Call this just before writing a file. It saves the receipt, and makes the folders."""
        self.may_create(file)
        self.save()
        file.parent.mkdir(parents=True, exist_ok=True)
        self.changed.append(file)

    def will_replace(self, file: Path, found: bytes | None) -> None:
        """The same, for a file that held `found`. Its agent edits it too, and takes no lock."""
        self.will_change(file)
        if read_optional(file) != found:
            raise LoreError(f"{file} was edited meanwhile.", "Run the command again.")

    def discard(self) -> None:
        """Remove the folders that we made and nobody has used, then the receipt."""
        for folder in sorted(self.part("folders"), reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()
        receipt_file().unlink(missing_ok=True)


def receipt_file() -> Path:
    return data_dir() / "receipt.json"


def read_receipt() -> Receipt | None:
    with suppress(AttributeError, TypeError, KeyError, ValueError):
        stored = read_json(receipt_file())
        receipt = Receipt(*stored["for"])
        receipt.done = dict(stored["done"])
        return receipt
    return None


def install_lock(timeout: float = 60) -> AbstractContextManager[None]:
    return locked(data_dir() / "install.lock", timeout)


def claim_links(receipt: Receipt, owner: str, wanted: dict[Path, Path]) -> list[Path]:
    """Make `wanted` this step's links. Return the places that something else has taken."""
    owned = receipt.part("links", owner)
    for link in [Path(name) for name in owned if Path(name) not in wanted]:
        if is_ours(link):
            link.unlink()
            receipt.changed.append(link)
        del owned[str(link)]
    taken = [link for link in wanted if is_taken(link)]
    for link in wanted.keys() - taken:
        owned[str(link)] = True
        if target_of(link) != wanted[link]:
            receipt.will_change(link)
            link.unlink(missing_ok=True)
            link.symlink_to(wanted[link])
    receipt.save()
    return taken


def target_of(link: Path) -> Path | None:
    return link.readlink() if link.is_symlink() else None


def is_ours(link: Path) -> bool:
    target = target_of(link)
    return target is not None and ".lore" in target.parts


def is_taken(link: Path) -> bool:
    return os.path.lexists(link) and not is_ours(link)
