"""Where the companion's files are in a wiki, and reading what is committed of them."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from vault.errors import ProblemError
from vault.git import EXECUTABLE, SUBMODULE, SYMLINK, GitError, git_paths
from vault.machine import device
from vault.snapshot import Snapshot, commit_id
from vault.text import first_invalid_line, fold, line_at, text_of
from vault.user_json import parse_object
from vault.wiki import Wiki

EXTENSIONS = "extensions"
COMPANION = "companion"
INSTRUCTIONS = "CLAUDE.md"
PREFERENCES = "settings.json"
SHARED = "shared"  # the scope of a file for every machine
MACHINE = "machine"  # the scope of a file for this machine alone
SCOPES = (SHARED, MACHINE)
MAX_BYTES = 1024 * 1024


class CommittedFolder(NamedTuple):
    """One folder of the wiki, as it is in the last commit."""

    snapshot: Snapshot
    executables: frozenset[str]

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing but placeholders."""
        return all(path.endswith("/.gitkeep") for path in self.snapshot.files)


def committed_folder(wiki: Wiki, folder: str) -> CommittedFolder:
    """Return a folder as it is committed. Every session's start asks, so only it is listed."""
    try:
        listing = git_paths(wiki.root, "ls-tree", "-r", "HEAD", "--", f"{folder}/")
    except GitError:
        if commit_id(wiki):  # unreadable must never pass for empty, which removes everything
            raise
        listing = []
    files = {}
    modes = {}
    for entry in listing:
        about, _, path = entry.partition("\t")
        mode, _, blob = about.split()
        if mode != SUBMODULE:
            files[path] = blob
            modes[path] = mode
    links = frozenset(path for path in files if modes[path] == SYMLINK)
    executables = frozenset(path for path in files if modes[path] == EXECUTABLE)
    return CommittedFolder(Snapshot(wiki, files, links), executables)


def uncommitted(wiki: Wiki, *folders: str) -> list[str]:
    """Return the files in these folders that have a change which is not committed."""
    command = ("status", "--porcelain", "--no-renames", "--untracked-files=all", "--", *folders)
    paths = (entry[3:] for entry in git_paths(wiki.root, *command))
    return [path for path in paths if not path.endswith("/.gitkeep")]


def path_of(name: str, scope: str, files: Iterable[str]) -> str:
    """Return the path of CLAUDE.md or settings.json in a scope, spelled as in `files` if there."""
    usual = f"{COMPANION}/{name}" if scope == SHARED else f"{COMPANION}/machines/{device()}/{name}"
    return min((path for path in files if fold(path) == fold(usual)), default=usual)


def name_of(path: str) -> str | None:
    """Return CLAUDE.md or settings.json if `path` is that file for any machine, or else None."""
    parts = fold(path).split("/")
    is_shared = len(parts) == 2
    is_for_a_machine = len(parts) == 4 and parts[1] == "machines"
    if parts[0] != COMPANION or not (is_shared or is_for_a_machine):
        return None
    return next((name for name in (INSTRUCTIONS, PREFERENCES) if fold(name) == parts[-1]), None)


def read_file(snapshot: Snapshot, path: str) -> bytes:
    """Return a file's bytes, which are empty if it is absent. A link is refused."""
    if path in snapshot.symlinks:
        raise ProblemError(path, 1, "A symbolic link is not followed.", "Put the file itself here.")
    return snapshot.read(path) or b""


def read_text(path: str, data: bytes) -> str:
    """Return a file's text with LF line ends. One that is too large, or is no text, is refused."""
    if len(data) > MAX_BYTES:
        cause = f"The file is larger than {MAX_BYTES >> 20} MiB."
        raise ProblemError(path, 1, cause, "Shorten it.")
    if line := first_invalid_line(data):
        raise ProblemError(path, line, "The file is not UTF-8 text.", "Save it as UTF-8.")
    return text_of(data)


def read_object(path: str, data: bytes) -> dict[str, Any]:
    """Return the JSON object in a file. An empty file is an empty object."""
    text = read_text(path, data)
    if not text.strip():
        return {}
    hint = 'Write it as {"key": "value"}, with no comments.'
    return parse_object(text, path, hint, storable=True)


def write_object(value: dict[str, Any]) -> bytes:
    """Return a JSON object as a file's bytes."""
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def line_of(words: str, data: bytes) -> int:
    """Return the first line of a file that has these words in any letter case, or else 1."""
    text = text_of(data).lower()
    return line_at(text, max(text.find(words.lower()), 0))
