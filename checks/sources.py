"""A committed source never changes. It may move, or give way to a tombstone."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from shlex import quote
from typing import TYPE_CHECKING

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.git import LFS_POINTER
from vault.layout import is_source, text_path
from vault.text import digest

if TYPE_CHECKING:
    from loregate.sources.text import Provenance

_REMOVE_HINT = "To remove a source, use `lore rm`; to move it, `lore mv`."


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each source that was changed, deleted or wrongly added."""
    if not any(map(is_source, scope.changed.union(scope.paths))):
        return
    check = _SourceCheck(scope)
    for path in sorted(filter(is_source, scope.changed & scope.before.files.keys())):
        yield from check.of_change(path)
    for path in filter(is_source, scope.paths):
        yield from check.of_text(path)
    # Only for what changed: lint would otherwise read every original again.
    touched = filter(is_source, scope.changed & scope.now.files.keys())
    for original in sorted(set(map(check.now.original_of, touched)) & scope.now.files.keys()):
        yield from check.of_original(original)


class _SourceCheck:
    """One run of this check."""

    def __init__(self, scope: Scope) -> None:
        from loregate.sources.library import Library

        self.scope = scope
        self.now = Library(scope.now)
        self.before = Library(scope.before)

    def of_change(self, path: str) -> Iterator[Finding]:
        """Yield what is wrong with a file that was committed, and is now different or gone."""
        old, new = self.before.provenance(path), self.now.provenance(path)
        if path not in self.scope.now.files:
            if not self._has_moved(path, old) and not self._has_tombstone(path, old):
                hint = f"{_restore_hint(path)} {_REMOVE_HINT}"
                message = "This source is deleted without a tombstone."
                yield Finding(path, 1, "source-removed", message, hint)
        elif old and not (new and new.sha256 == old.sha256):
            message = "The provenance of this text is changed to that of another document."
            yield Finding(path, 1, "source-changed", message, _restore_hint(path))
        elif not old and not (new and new.removed):
            hint = (
                f"{_restore_hint(path)} Give `lore ingest` the changed file, from outside sources/."
            )
            yield Finding(path, 1, "source-changed", "A committed source never changes.", hint)

    def of_text(self, path: str) -> Iterator[Finding]:
        """Yield a finding if an extracted text was edited by hand."""
        text = self.now.text(path) if self.now.provenance(path) else None
        if text and not text.is_intact:
            again = f"`lore ingest {self.now.original_of(path)}`"
            hint = f"{_restore_hint(path)} Or extract it again with {again}."
            yield Finding(path, 1, "source-changed", "This extracted text was edited.", hint)

    def of_original(self, path: str) -> Iterator[Finding]:
        """Yield where an original disagrees with the text beside it."""
        provenance = self.now.provenance(text_path(path))
        if provenance is None:
            return
        is_new = path not in self.scope.before.files
        if provenance.removed:
            message = "This source has a tombstone, but is still here."
            yield Finding(path, 1, "source-removed", message, "Delete one of the two.")
        elif provenance.local_only and is_new:
            message = f"This original is to stay out of git: {provenance.local_only}."
            hint = f"Run `git rm --cached {path}`, and keep its line in sources/.gitignore."
            yield Finding(path, 1, "source-local-only", message, hint)
        elif (is_new or path not in self.scope.changed) and not self._matches(path, provenance):
            message = "This is not the document that the text beside it was extracted from."
            hint = "Move it out of sources/, and give it to `lore ingest`."
            yield Finding(path, 1, "source-changed", message, hint)

    def _matches(self, path: str, provenance: Provenance) -> bool:
        """Return whether this is the original that the text was extracted from."""
        data = self.scope.now.read(path) or b""
        return digest(data) == provenance.sha256 or data.startswith(LFS_POINTER)

    def _has_moved(self, path: str, old: Provenance | None) -> bool:
        """Return whether the change brings the same file into sources/ under another name."""
        return (old.sha256 if old else self.scope.before.files[path]) in self._arrivals

    def _has_tombstone(self, path: str, old: Provenance | None) -> bool:
        """Return whether the file has a tombstone, or is one. A tombstone itself may go."""
        provenance = old or self.now.provenance(text_path(path))
        return bool(provenance and provenance.removed)

    @cached_property
    def _arrivals(self) -> set[str]:
        """What the change brings into sources/: blob ids, and the hashes that texts record."""
        paths = list(filter(is_source, self.scope.changed & self.scope.now.files.keys()))
        texts = filter(None, map(self.now.provenance, paths))
        return {self.scope.now.files[path] for path in paths} | {text.sha256 for text in texts}


def _restore_hint(path: str) -> str:
    return f"Restore it with `git checkout HEAD -- {quote(path)}`."


CHECK = Check(
    "integrity",
    {
        "source-changed": Rule(
            "error", "A committed original is changed, or an extracted text is edited by hand."
        ),
        "source-removed": Rule("error", "A source is deleted without a tombstone."),
        "source-local-only": Rule(
            "error", "An original that is too large or holds a secret is added to git."
        ),
    },
    run,
)
