"""A wiki on disk."""

import os
import zlib
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from vault.errors import LoreError
from vault.files import read_optional
from vault.layout import LAUNCHER, SETTINGS_FILE
from vault.locks import locked
from vault.machine import cache_dir
from vault.settings import Fallback, Settings


def is_wiki(folder: Path) -> bool:
    return os.path.isfile(folder / SETTINGS_FILE)


class Wiki:
    """Settings are read once, so a long-lived process makes a new Wiki for each request."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.launcher = self.root / LAUNCHER

    @cached_property
    def git_dir(self) -> Path | None:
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
