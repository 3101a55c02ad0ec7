"""Find the files that hold a user's history, and tell which project each belongs to."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from loregate.rules import claude
from loregate.rules.rulebook import project_names, scope_key
from loregate.sessions.session import sessions_folder
from vault.errors import UsageError
from vault.machine import folder_from
from vault.projects import checkouts, project_for
from vault.wiki import Wiki

_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md")
_OTHER_PEOPLES = (".git", ".venv", "node_modules", "plugins")
_CONVERSATIONS = (".jsonl", ".json", ".zip")
_KINDS = "Name a transcript (.jsonl), an export (.zip or .json), a memory file (.md) or a folder."


class History(NamedTuple):
    """The files to read."""

    conversations: list[Path]  # transcripts and exports, the newest first; then session records
    memory: list[Path]  # instructions and auto-memory


def find_history(wiki: Wiki, paths: Sequence[Path] = ()) -> History:
    """Return the history in `paths` or, with none, in the agents' own folders."""
    files = [file for path in paths for file in _named(path)] if paths else _agents_files()
    files = [file for file in dict.fromkeys(files) if file.is_file()]
    conversations = [file for file in files if file.suffix.lower() in _CONVERSATIONS]
    conversations.sort(key=lambda file: file.stat().st_mtime, reverse=True)
    if not paths:
        conversations += sorted(sessions_folder(wiki).glob("*.jsonl"))
    return History(conversations, [file for file in files if file.suffix.lower() == ".md"])


def has_history() -> bool:
    """Return whether an agent has kept a session or a note of its own on this machine."""
    notes = claude.config_dir().glob("projects/*/memory/*.md")
    return any(_transcripts()) or any(file.name != claude.MEMORY_INDEX for file in notes)


def project_instructions(wiki: Wiki, folders: Iterable[str]) -> list[Path]:
    """Return the instruction files of the wiki's checkouts, and of those that hold `folders`."""
    roots = {claude.memory_root(Path(folder)) for folder in folders if os.path.isdir(folder)}
    roots.update(folder for known in checkouts(wiki).values() for folder in known)
    names = (*_INSTRUCTIONS, ".claude/CLAUDE.md")
    files = (root / name for root in sorted(roots - {wiki.root}) for name in names)
    return [file for file in files if os.path.isfile(file)]


class Scopes:
    """Names the project of a folder or a file as a rule's scope does. "" is no project.

    A folder that is none of the wiki's projects goes by the name of Claude Code's memory for it.
    """

    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self._slugs = project_names(wiki)
        self._known: dict[str, str] = {}

    def of_folder(self, folder: str) -> str:
        """Return the project that a session in `folder` was about."""
        if not os.path.isabs(folder) or "\0" in folder or Path(folder) == Path.home():
            return ""
        if folder not in self._known:
            slug = project_for(self._wiki, Path(folder)) if os.path.isdir(folder) else None
            self._known[folder] = slug or self._named(claude.project_id(Path(folder)))
        return self._known[folder]

    def of_file(self, file: Path) -> str:
        """Return the project that a file of instructions or of auto-memory is for."""
        folder = file.parent
        if folder in (claude.config_dir(), _codex_dir(), _shared_memory()):
            return ""
        if folder.name == "memory" and folder.parent.name.startswith("-"):
            return self._named(folder.parent.name)
        return self.of_folder(str(folder.parent if folder.name == ".claude" else folder))

    def _named(self, memory_id: str) -> str:
        return self._slugs.get(scope_key(memory_id), memory_id)


def is_auto_memory(file: Path) -> bool:
    """Return whether a file lies in a folder of Claude Code's auto-memory."""
    return file.parent.name == "memory" or file.parent == _shared_memory()


def _agents_files() -> list[Path]:
    config = claude.config_dir()
    files = [config / "CLAUDE.md", _codex_dir() / "AGENTS.md"]
    files += sorted(config.glob("projects/*/memory/*.md"))
    if shared := _shared_memory():
        files += sorted(shared.glob("*.md"))
    return [*files, *_transcripts()]


def _transcripts() -> Iterator[Path]:
    yield from claude.config_dir().glob("projects/*/*.jsonl")
    yield from _codex_dir().glob("*sessions/**/*.jsonl")  # archived ones too


def _named(path: Path) -> Iterator[Path]:
    """Yield a file that the user named, or the history in a folder."""
    path = Path(os.path.abspath(path))
    if path.is_dir():
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(set(subfolders).difference(_OTHER_PEOPLES))
            yield from filter(_is_history, (Path(folder, name) for name in sorted(names)))
    elif not path.is_file():
        raise UsageError(f"There is no file or folder {path}.", _KINDS)
    elif path.suffix.lower() not in (*_CONVERSATIONS, ".md"):
        raise UsageError(f"{path} is no kind of history that can be read.", _KINDS)
    else:
        yield path


def _is_history(file: Path) -> bool:
    if file.suffix == ".md":
        return file.name in _INSTRUCTIONS or is_auto_memory(file)
    return file.suffix == ".jsonl" or file.match("conversations*.json")


def _codex_dir() -> Path:
    return folder_from("CODEX_HOME", "~/.codex")


def _shared_memory() -> Path | None:
    return claude.shared_memory_dir(claude.config_dir())
