"""Where the companion's files are in a wiki, and reading what is committed of them."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

from vault.errors import LoreError
from vault.git import EXECUTABLE, SUBMODULE, SYMLINK, GitError, git_paths
from vault.machine import device
from vault.snapshot import Snapshot, commit_id
from vault.text import decode, fold, line_at, undecodable_line, with_newlines
from vault.wiki import Wiki

EXTENSIONS = "extensions"
COMPANION = "companion"
INSTRUCTIONS = "CLAUDE.md"
PREFERENCES = "settings.json"
SHARED, MACHINE = SCOPES = ("shared", "machine")


def path_of(name: str, scope: str, files: Iterable[str]) -> str:
    """The file for every machine or for this one, spelled as the wiki has it, if it does."""
    usual = f"{COMPANION}/{name}" if scope == SHARED else f"{COMPANION}/machines/{device()}/{name}"
    return min((path for path in files if fold(path) == fold(usual)), default=usual)


def name_of(path: str) -> str | None:
    """Which of the two files this is, on whatever machine. None if nothing reads it."""
    parts = fold(path).split("/")
    is_placed = len(parts) == 2 or (len(parts) == 4 and parts[1] == "machines")
    names = (name for name in (INSTRUCTIONS, PREFERENCES) if fold(name) == parts[-1])
    return next(names, None) if is_placed and parts[0] == COMPANION else None


MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32


class Fault(LoreError):
    """What is wrong with one of the wiki's files."""

    def __init__(self, path: str, line: int, cause: str, hint: str) -> None:
        super().__init__(f"{path}:{line}: {cause}", hint)
        self.path, self.line, self.cause = path, line, cause


def read_file(snapshot: Snapshot, path: str) -> bytes:
    """Empty when there is none."""
    if path in snapshot.symlinks:
        raise Fault(path, 1, "A symbolic link is not followed.", "Put the file itself here.")
    return snapshot.read(path) or b""


def read_text(path: str, data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise Fault(path, 1, f"The file is larger than {MAX_BYTES >> 20} MiB.", "Shorten it.")
    text = decode(data)
    if line := undecodable_line(text):
        raise Fault(path, line, "The file is not UTF-8 text.", "Save it as UTF-8.")
    return with_newlines(text.content)


def read_object(path: str, data: bytes) -> dict[str, Any]:
    """An empty file is an empty object."""
    content, hint = read_text(path, data), 'Write it as {"key": "value"}, with no comments.'
    try:
        value = json.loads(content, parse_constant=_refuse) if content.strip() else {}
        if _depth(value) > MAX_DEPTH:
            raise RecursionError
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as error:
        raise Fault(path, error.lineno, f"The file is not valid JSON: {error.msg}.", hint) from None
    except RecursionError:
        raise Fault(path, 1, f"The file is nested over {MAX_DEPTH} deep.", "Flatten it.") from None
    except ValueError:
        cause = "The file holds a number or an escape that JSON does not have."
        raise Fault(path, 1, cause, "Correct the value.") from None
    if not isinstance(value, dict):
        raise Fault(path, 1, "The file is not a JSON object.", hint)
    return value


def write_object(value: dict[str, Any]) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def line_of(words: str, data: bytes) -> int:
    content = decode(data).content
    return line_at(content, max(content.find(words), 0))


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


class Source(NamedTuple):
    snapshot: Snapshot
    executables: frozenset[str]

    @property
    def is_empty(self) -> bool:
        return all(path.endswith("/.gitkeep") for path in self.snapshot.files)


def committed_folder(wiki: Wiki, folder: str) -> Source:
    """Every session start asks this, so it lists one folder and not the whole wiki."""
    try:
        listing = git_paths(wiki.root, "ls-tree", "-r", "HEAD", "--", f"{folder}/")
    except GitError:
        if commit_id(wiki):  # unreadable must never pass for empty, which removes everything
            raise
        listing = []
    files, modes = {}, {}
    for about, _, path in (entry.partition("\t") for entry in listing):
        modes[path], _, blob = about.split()
        if modes[path] != SUBMODULE:
            files[path] = blob
    links = frozenset(path for path in files if modes[path] == SYMLINK)
    executables = frozenset(path for path in files if modes[path] == EXECUTABLE)
    return Source(Snapshot(wiki, files, links), executables)


def uncommitted(wiki: Wiki, *folders: str) -> list[str]:
    command = ("status", "--porcelain", "--no-renames", "--untracked-files=all", "--", *folders)
    paths = (entry[3:] for entry in git_paths(wiki.root, *command))
    return [path for path in paths if not path.endswith("/.gitkeep")]
