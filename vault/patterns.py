"""Path patterns in gitignore syntax, for `.loreignore` and the globs in `lore.toml`."""

import contextlib
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vault.text import composed, text_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SPECIAL = r"\[.*\]|[\[*?\\/!\s]"


class Patterns:
    """Lines in gitignore syntax. `path in patterns` says whether git would ignore the path."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = [composed(line) for line in lines if line.strip() and line[0] != "#"]
        # A path must hold a pattern's longest plain piece to match it. Most hold none, which
        # saves loading pathspec.
        self._pieces = {max(re.split(_SPECIAL, line), key=len) for line in self.lines}
        self._folders: dict[str, bool] = {"": False}

    @classmethod
    def from_file(cls, data: bytes | None) -> "Patterns":
        """Return the patterns in a file's content."""
        return cls(text_of(data).splitlines())

    def __contains__(self, path: str) -> bool:
        path = composed(path)
        if not any(piece in path for piece in self._pieces):
            return False
        return self._matches_folder(path.rpartition("/")[0]) or self._spec.match_file(path)

    def _matches_folder(self, folder: str) -> bool:
        """Return whether a folder or one above it matches. Nothing in it can be let back in."""
        if folder not in self._folders:
            inherited = self._matches_folder(folder.rpartition("/")[0])
            self._folders[folder] = inherited or self._folder_spec.match_file(f"{folder}/")
        return self._folders[folder]

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        return _compiled(self.lines)

    @cached_property
    def _folder_spec(self) -> "GitIgnoreSpec":
        # `a/**` matches what is in a, but pathspec also matches it to the folder itself.
        return _compiled([f"{line}/*" if line.endswith("/**") else line for line in self.lines])


def literal(path: str) -> str:
    """Return the pattern for just this path. `?` stands for a line end, which none can hold."""
    return "/" + re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[]| $", r"\\\g<0>", path))


def _compiled(lines: list[str]) -> "GitIgnoreSpec":
    """Return pathspec's matcher for the lines that are well formed."""
    from pathspec import GitIgnoreSpec  # slow to import, and most prompts need none

    usable: list[Any] = []
    for line in lines:
        with contextlib.suppress(ValueError):  # git, too, lets a malformed pattern match nothing
            usable += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(usable)
