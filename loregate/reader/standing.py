"""Whether a source can still be relied on: it may have been edited, or have a newer version."""

from functools import cache, cached_property, lru_cache
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from loregate.sources.library import Library
from vault.git import LFS_POINTER, git_line
from vault.layout import SETTINGS_FILE, find_text
from vault.snapshot import Snapshot
from vault.text import digest

EDITED, OUTDATED = "edited", "outdated"

_hash_by_blob: dict[str, str | None] = {}


class Doubt(NamedTuple):
    """Why words that are found in a source prove less than they seem to."""

    state: str  # EDITED or OUTDATED
    reason: str
    newer: str = ""  # the path of the version that replaces it


class Standing:
    """The standing of the sources in one state of the working tree."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._library = Library(snapshot)
        self._edited_file = cache(self._find_edit)

    def doubt(self, path: str) -> Doubt | None:
        """Return what speaks against a source, given the path of its original or of its text."""
        original = self._library.original_of(path)
        if file := self._edited_file(original):
            restore = f"`git checkout HEAD -- {quote(file)}` undoes an edit that is not committed."
            return Doubt(EDITED, f"{file} was edited after it was stored. {restore}")
        if newer := self._newer.get(original):
            return Doubt(OUTDATED, "A newer version of this source has replaced it.", newer)
        return None

    @cached_property
    def _newer(self) -> dict[str, str]:
        return {about.replaces: path for path, about in self._library.extracted.items()}

    def _find_edit(self, original: str) -> str:
        """Return the source's original or its text, whichever is not as it was stored, or ""."""
        files = self._snapshot.files
        file = find_text(original, files)
        text = self._library.text(original)
        if not (file and text):
            return ""
        if text.provenance is None:  # it was added by hand, so only git knows what it was
            return file if _differs_from_first(self._snapshot.wiki.root, file, files[file]) else ""
        if not text.is_intact:
            return file
        if original in files and self._hash(original) not in (None, text.provenance.sha256):
            return original
        return ""

    def _hash(self, original: str) -> str | None:
        """Return an original's hash. None if this machine has only Git LFS's pointer to it."""
        blob = self._snapshot.files[original]
        if blob not in _hash_by_blob:
            data = self._snapshot.read(original) or b""
            _hash_by_blob[blob] = None if data.startswith(LFS_POINTER) else digest(data)
        return _hash_by_blob[blob]


@lru_cache(maxsize=4096)  # it reads the history
def _differs_from_first(root: Path, file: str, blob: str) -> bool:
    """Whether a file is not as it was first committed, or as it was when its folder was adopted."""
    last_added = ("log", "-1", "--format=%H", "--diff-filter=A", "--no-renames")
    commit = git_line(root, *last_added, "--", file, SETTINGS_FILE)
    stored = commit and git_line(root, "rev-parse", f"{commit}:{file}")
    return bool(stored) and stored != blob
