"""The files on this machine that rules are projected into, and how much of each an agent reads."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from loregate.rules import claude
from loregate.rules.rule import GLOBAL, MEMORY, Rule
from loregate.rules.rulebook import Rulebook
from vault.errors import LoreError, did_you_mean
from vault.files import read_json, read_optional, write_json
from vault.machine import data_dir
from vault.text import Text, decode


class ReadLimit(NamedTuple):
    """How much of a file an agent reads."""

    characters: int
    lines: int | None = None
    counts_markers: bool = True
    reserved: float = 0  # the share that rules may use even when other text fills the file


class InstructionFiles(NamedTuple):
    """Where an installed agent reads its global instructions."""

    files: Sequence[str] = ()  # the agent reads the first that has text, or else the last
    characters: int = 0  # of which it reads this many; 0 is all
    more_files: Sequence[str] = ()  # like `files`, for a second program that reads all of its own


class GlobalFile(NamedTuple):
    """The file that takes an agent's global rules."""

    path: Path
    limit: ReadLimit | None = None
    shadowed: tuple[Path, ...] = ()  # files that `path` is read instead of


class Destinations(NamedTuple):
    """Where to project. The default is every installed agent and every known checkout."""

    agents: Sequence[str] | None = None
    claude_home: Path | None = None
    folder: Path | None = None  # a session's folder: global rules reach its memory too
    only_project: str = ""  # a slug or a name under `projects/`: no other memory is touched

    @property
    def config(self) -> Path:
        """Claude Code's config folder."""
        return self.claude_home or claude.config_dir()

    @property
    def agent_names(self) -> Sequence[str]:
        """The agents whose files are meant."""
        return installed_agents() if self.agents is None else self.agents


class Target(NamedTuple):
    """One file that rules are projected into."""

    path: Path
    agent: str
    layer: str
    limit: ReadLimit | None = None
    projects: tuple[str, ...] = ()  # whose sessions read it
    memory_id: str = ""

    def serves(self, rule: Rule) -> bool:
        """Return whether a rule's scope covers this file.

        A file that two projects read gets the rules of neither.
        """
        names = (*self.projects, self.memory_id.lower())
        return not rule.project or (len(self.projects) < 2 and rule.project in names)


MAX_TARGET_BYTES = 2 * 1024 * 1024
_MEMORY_LIMIT = ReadLimit(claude.MEMORY_CHARACTERS, claude.MEMORY_LINES, False, reserved=0.5)


def find_targets(book: Rulebook, destinations: Destinations) -> list[Target]:
    """Return each agent's global file, and Claude Code's memory of each known checkout."""
    agents = destinations.agent_names
    targets = [
        Target(found.path, agent, GLOBAL, found.limit)
        for agent in agents
        for found in _global_files(agent, destinations.config)
    ]
    if "claude" in agents:
        targets += _memory_targets(book, destinations)
    return _merged(targets)


def installed_agents() -> list[str]:
    """Return the agents that get rules on this machine: Claude Code, until any is installed."""
    return list(stored_agents()) or ["claude"]


def set_installed_agents(agents: Mapping[str, InstructionFiles]) -> None:
    """Store what `installed_agents` returns, with each agent's files."""
    if not agents:
        _agents_file().unlink(missing_ok=True)
    elif agents != stored_agents():
        write_json(_agents_file(), agents)


def named_destinations(only_project: str, claude_home: str | None) -> Destinations:
    """Return where a command projects, given the project and config folder that the user named.

    A named config folder stands alone. The current folder counts if the client has run there.
    """
    agents = ["claude"] if claude_home else None
    home = Path(os.path.expanduser(claude_home)).absolute() if claude_home else None
    memory = claude.memory_dir(home or claude.config_dir(), claude.project_id(Path.cwd()))
    folder = Path.cwd() if memory.parent.is_dir() else None
    return Destinations(agents, home, folder, only_project)


def read_target(path: Path) -> Text | None:
    """Return an agent's file, or None if it is absent. One that is too large is an OSError."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TARGET_BYTES + 1)
    except FileNotFoundError:
        return None
    return decode(within_limit(path, data, "is"))


def within_limit(path: Path, data: bytes, verb: str) -> bytes:
    """Return `data`, or raise an OSError if it is too large.

    It holds for writing too: blocks in a file that we will not read could never be taken out.
    """
    if len(data) > MAX_TARGET_BYTES:
        raise OSError(0, f"It {verb} larger than {MAX_TARGET_BYTES // 2**20} MiB", str(path))
    return data


def files_with(destinations: Destinations, *markers: str) -> Iterator[tuple[Path, Text]]:
    """Yield the agents' files that hold a marker. It searches, since a record could be lost."""
    files = []
    for agent in destinations.agent_names:
        for found in _global_files(agent, destinations.config):
            files += [found.path, *found.shadowed]
    if "claude" in destinations.agent_names:
        files += sorted(destinations.config.glob(f"projects/*/memory/{claude.MEMORY_INDEX}"))
        if shared := claude.shared_memory_dir(destinations.config):
            files.append(shared / claude.MEMORY_INDEX)
    for file in files:
        with contextlib.suppress(OSError):  # projection reports a target that it cannot read
            if (text := read_target(file)) and any(word in text.content for word in markers):
                yield file, text


def _memory_targets(book: Rulebook, destinations: Destinations) -> list[Target]:
    """Return the memory files that the client reads. One that it does not is left as it is."""
    config = destinations.config
    is_on = claude.memory_is_on(config)
    if shared := claude.shared_memory_dir(config):
        target = Target(shared / claude.MEMORY_INDEX, "claude", MEMORY, _MEMORY_LIMIT)
        return [target] if is_on else []
    owners = _projects_by_memory(book, config)
    if destinations.only_project:
        names = _named_memories(book, owners, destinations)
    else:
        names = {*owners, *_other_memories(book, destinations)}
    is_read = _whether_read(book, destinations)
    names = {name for name in names if is_read.get(name, is_on)}
    return [_memory_target(config, name, owners.get(name, [])) for name in sorted(names)]


def _whether_read(book: Rulebook, destinations: Destinations) -> dict[str, bool]:
    """Return, for the memory of each known folder, whether the settings there have it read."""
    folders = [folder for checkouts in book.checkouts.values() for folder in checkouts]
    if destinations.folder:
        folders.append(destinations.folder)
    is_read: dict[str, bool] = {}
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        name = claude.project_id(folder)
        usual = claude.memory_dir(destinations.config, name) / claude.MEMORY_INDEX
        is_read[name] = (
            is_read.get(name) or claude.memory_file(destinations.config, folder) == usual
        )
    return is_read


def _memory_target(config: Path, name: str, projects: list[str]) -> Target:
    path = claude.memory_dir(config, name) / claude.MEMORY_INDEX
    return Target(path, "claude", MEMORY, _MEMORY_LIMIT, tuple(sorted(set(projects))), name)


def _projects_by_memory(book: Rulebook, config: Path) -> dict[str, list[str]]:
    """Return, for each memory's name, the projects whose sessions read it."""
    owners = defaultdict(list)
    for slug, folders in book.checkouts.items():
        for folder in folders:
            if os.path.isdir(folder):
                owners[claude.project_id(folder)].append(slug)
            elif os.path.isdir(claude.memory_dir(config, name := claude.path_id(str(folder)))):
                owners[name].append(slug)  # on a disk that is not mounted just now
    # A mapped scope keeps its own memory, on a machine where the project's path is another.
    if book.aliases:
        for folder in config.glob("projects/-*/memory"):
            name = folder.parent.name
            if name not in owners and name.lower() in book.aliases:
                owners[name].append(book.aliases[name.lower()])
    return owners


def _other_memories(book: Rulebook, destinations: Destinations) -> Iterator[str]:
    """Yield the session's memory, those that a scope names, and those that hold blocks."""
    if destinations.folder:
        yield claude.project_id(destinations.folder)
    if paths := {rule.project for rule in book.rules if rule.project.startswith("-")}:
        folders = destinations.config.glob("projects/-*")
        yield from (folder.name for folder in folders if folder.name.lower() in paths)
    for file, _ in files_with(destinations, f" wiki={book.wiki_id} ", "HYPO:FEEDBACK-SYNC:START"):
        if file.name == claude.MEMORY_INDEX:
            yield file.parent.parent.name


def _named_memories(
    book: Rulebook, owners: dict[str, list[str]], destinations: Destinations
) -> set[str]:
    """Return the memories that `only_project` means."""
    wanted = destinations.only_project
    if wanted in book.checkouts:
        return {name for name, slugs in owners.items() if wanted in slugs}
    if _is_memory_id(wanted, destinations.config):
        return {wanted}
    if wanted.startswith("-"):  # made from a path, though not always as the client makes it
        return {claude.path_id(wanted)}
    hint = f"Give a project's slug, or the name of a folder in {destinations.config / 'projects'}."
    raise LoreError(f"There is no project `{wanted}`.", did_you_mean(wanted, book.checkouts) + hint)


def _is_memory_id(name: str, config: Path) -> bool:
    is_plain = name.isascii() and name.replace("-", "").isalnum()
    return is_plain and os.path.isdir(config / "projects" / name)


def _merged(targets: list[Target]) -> list[Target]:
    """Join the targets that link to one file, under the limit that any of them has."""
    by_file: dict[str, Target] = {}
    for target in targets:
        real = os.path.realpath(target.path)
        first = by_file.setdefault(real, target)
        projects = tuple(sorted({*first.projects, *target.projects}))
        by_file[real] = first._replace(limit=first.limit or target.limit, projects=projects)
    return list(by_file.values())


def _global_files(agent: str, claude_home: Path) -> Iterator[GlobalFile]:
    """Yield the files that take an agent's global rules. Cursor, for one, has none."""
    if agent == "claude":
        yield GlobalFile(claude_home / "CLAUDE.md")
        return
    names, characters, more_names = stored_agents().get(agent, InstructionFiles())
    if names:
        yield _file_that_is_read(names, ReadLimit(characters) if characters else None)
    if more_names:
        yield _file_that_is_read(more_names, None)


def _file_that_is_read(names: Sequence[str], limit: ReadLimit | None) -> GlobalFile:
    files = [Path(name) for name in names]
    read = next((file for file in files[:-1] if (read_optional(file) or b"").strip()), files[-1])
    files.remove(read)
    return GlobalFile(read, limit, tuple(files))


def _agents_file() -> Path:
    return data_dir() / "agents.json"


def stored_agents() -> dict[str, InstructionFiles]:
    """Return what `set_installed_agents` stored."""
    try:
        return {agent: InstructionFiles(*each) for agent, each in read_json(_agents_file()).items()}
    except (AttributeError, TypeError):
        return {}
