"""A wiki on disk, and how a command finds the one that it means."""

import os
import sys
import zlib
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from vault.errors import LoreError
from vault.files import read_optional
from vault.layout import LAUNCHER, SETTINGS_FILE
from vault.locks import locked
from vault.machine import CODE_ROOT, cache_dir, installed_wiki
from vault.settings import Fallback, Settings


def is_wiki(folder: Path) -> bool:
    """Return whether a folder is a wiki's root."""
    return os.path.isfile(folder / SETTINGS_FILE)


class Wiki:
    """A wiki's folder. It reads settings once, so a server makes a new one for each request."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.launcher = self.root / LAUNCHER

    @cached_property
    def git_dir(self) -> Path | None:
        """The repository's own folder, or None if there is none."""
        dot_git = self.root / ".git"
        if dot_git.is_dir():
            return dot_git
        pointer = read_optional(dot_git)  # a linked worktree or a submodule
        return self.root / os.fsdecode(pointer).removeprefix("gitdir:").strip() if pointer else None

    def require_git(self) -> Path:
        """`git_dir`, for work that cannot be done without one."""
        if self.git_dir is None:
            raise LoreError(f"{self.root} is not a git repository.", "Run `git init` there first.")
        return self.git_dir

    @cached_property
    def uses_sha256(self) -> bool:
        """How git names objects here. Git itself reads this from that one file, and no include."""
        if self.git_dir is None:
            return False
        shared = os.fsdecode(read_optional(self.git_dir / "commondir") or b"").strip()
        config = (read_optional(self.git_dir / shared / "config") or b"").lower()
        return any(b"".join(line.split()) == b"objectformat=sha256" for line in config.splitlines())

    @cached_property
    def state(self) -> Path:
        """The folder for what stays on this machine. It may not exist yet."""
        if self.git_dir:
            return self.git_dir / "lore"
        return cache_dir() / "wikis" / f"{zlib.crc32(bytes(self.root)):08x}-{self.root.name}"

    @property
    def fallback(self) -> Fallback:
        """Gives the last valid `lore.toml` and `.loreignore`."""
        return Fallback(self.root, self.git_dir, self.state)

    @cached_property
    def settings(self) -> Settings:
        """`lore.toml` over the defaults."""
        settings, problems = self.fallback.settings(read_optional(self.root / SETTINGS_FILE))
        if problems:
            raise problems[0].error(SETTINGS_FILE)
        return settings

    @property
    def id(self) -> str:
        """Tells this wiki's managed blocks from another's."""
        if wiki_id := self.settings["wiki"]["id"]:
            return str(wiki_id)
        hint = f'Add `id = "{os.urandom(4).hex()}"` under [wiki], or restore the id it had.'
        raise LoreError(f"{SETTINGS_FILE} gives this wiki no id.", hint)

    def lock(self, timeout: float = 120) -> AbstractContextManager[None]:
        """The one lock that every writer of the working tree or of history takes."""
        return locked(self.state / "write.lock", timeout)


def find_wiki(named: str | None = None, *, from_cwd: bool = True) -> Wiki:
    """Try `named`, $LORE_WIKI, the current folder, the launcher's wiki, then the installed one.

    A launcher that was called by its own path comes before the current folder.
    """
    if named := named or os.environ.get("LORE_WIKI"):
        root = Path(os.path.expanduser(named))
        if not is_wiki(root):
            hint = "Point --wiki or LORE_WIKI at a wiki's top folder, or make one with `lore init`."
            raise LoreError(f"{root} is not a wiki: it has no {SETTINGS_FILE}.", hint)
        return Wiki(root)
    candidates = [Path.cwd(), *Path.cwd().parents] if from_cwd else []
    if CODE_ROOT.name == ".lore":
        candidates.insert(0 if _is_called_by_path() else len(candidates), CODE_ROOT.parent)
    found = next(filter(is_wiki, candidates), None) or installed_wiki()
    if found and is_wiki(found):
        return Wiki(found)
    if found:
        hint = "If it has moved, run `.lore/lore install` in its new folder."
        raise LoreError(f"The installed wiki is no longer at {found}.", hint)
    hint = (
        "Run this inside a wiki, pass --wiki DIR, or make one with `lore init DIR`.\n"
        "  After `.lore/lore install` in a wiki, it is found from any folder."
    )
    raise LoreError("No wiki was found.", hint)


def _is_called_by_path() -> bool:
    """Whether someone typed `~/team/.lore/lore`, and not the `lore` that serves every wiki.

    That one is a link to a launcher or, in an agent's shell, a launcher whose folder is on PATH.
    """
    called = sys.argv[0]
    return called.endswith(LAUNCHER) and os.path.dirname(called) not in os.get_exec_path()
