"""Where Claude Code keeps its settings, instructions and memory."""

import json
import os
import re
from pathlib import Path
from typing import Any

from vault import posix
from vault.files import read_optional
from vault.machine import folder_from
from vault.text import utf16_length

MEMORY_INDEX = "MEMORY.md"
MEMORY_LINES = 200
MEMORY_CHARACTERS = 25_000
_LONGEST_ID = 200
_MANAGED_ON_LINUX = Path("/etc/claude-code")
_MANAGED_ON_MACOS = Path("/Library/Application Support/ClaudeCode")
_YES = ("1", "true", "yes", "on")
_NO = ("0", "false", "no", "off")
# With one of these the client reads no memory file, or one that we do not write.
_NO_MEMORY_SWITCHES = ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_REMOTE")
_MEMORY_OVERRIDES = ("CLAUDE_CODE_REMOTE_MEMORY_DIR", "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE")


def config_dir() -> Path:
    """Return the client's config folder."""
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def memory_dir(config: Path, project_id: str) -> Path:
    """Return the folder of one project's memory."""
    return config / "projects" / project_id / "memory"


def launch_folder() -> Path | None:
    """Return the folder that the client was started in, if this process is one of its hooks."""
    folder = os.environ.get("CLAUDE_PROJECT_DIR")
    return Path(folder) if folder else None


def settings_for(config: Path, folder: Path | None = None) -> dict[str, Any]:
    """Return the settings of a session started in `folder`; with none, those of every session."""
    files = [config / "settings.json"]
    if folder:  # only the local file is read from the top of the checkout too
        files.append(folder / ".claude/settings.json")
        files += [top / ".claude/settings.local.json" for top in (folder, memory_root(folder))]
    managed = _MANAGED_ON_MACOS if posix.is_macos() else _MANAGED_ON_LINUX
    files += [managed / "managed-settings.json", *sorted(managed.glob("managed-settings.d/*.json"))]
    merged: dict[str, Any] = {}
    for file in dict.fromkeys(files):
        merged = _overlaid(merged, read_settings(file))
    return merged


def memory_file(config: Path, folder: Path) -> Path | None:
    """Return the MEMORY.md that a session started in `folder` reads, if it reads one."""
    if not memory_is_on(config, folder):
        return None
    chosen = _chosen_memory_dir(settings_for(config, folder))
    return (chosen or memory_dir(config, project_id(folder))) / MEMORY_INDEX


def shared_memory_dir(config: Path) -> Path | None:
    """Return the one memory folder that serves every project, if the user has set one."""
    return _chosen_memory_dir(settings_for(config))


def memory_is_on(config: Path, folder: Path | None = None) -> bool:
    """Return whether the client reads a memory file, in `folder` or else as a rule."""
    settings = settings_for(config, folder)
    added = settings.get("env")
    variables = {**os.environ, **(added if isinstance(added, dict) else {})}
    said = {name: str(value).strip().lower() for name, value in variables.items()}
    if any(said.get(name) in _YES for name in _NO_MEMORY_SWITCHES):
        return False
    if any(said.get(name) for name in _MEMORY_OVERRIDES):
        return False
    disabled = said.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
    if disabled in _NO:  # which outranks the setting
        return True
    return disabled not in _YES and settings.get("autoMemoryEnabled") is not False


def sandbox_writable(config: Path, folder: Path) -> list[Path] | None:
    """Return the other folders that the sandbox lets `lore` write. None if it is not in one."""
    sandbox = settings_for(config, folder).get("sandbox")
    if not isinstance(sandbox, dict) or sandbox.get("enabled") is not True:
        return None
    if {"lore *", "lore:*"} & set(_texts(sandbox, "excludedCommands")):
        return None
    listed = _texts(sandbox.get("filesystem"), "allowWrite")
    return [Path(os.path.realpath(os.path.expanduser(each.removesuffix("/**")))) for each in listed]


def _texts(settings: Any, key: str) -> list[str]:
    values = settings.get(key) if isinstance(settings, dict) else None
    return [value for value in values if isinstance(value, str)] if isinstance(values, list) else []


def denied_in(file: Path) -> list[str]:
    """Return the patterns that a settings file has the client refuse."""
    return _texts(read_settings(file).get("permissions"), "deny")


def project_id(folder: Path) -> str:
    """Return the name under `projects/` whose memory a session started in `folder` reads."""
    return path_id(str(memory_root(folder)))


def memory_root(folder: Path) -> Path:
    """Return the top of the main checkout, from any subfolder or worktree; else the folder."""
    folder = Path(os.path.realpath(folder))
    for top in (folder, *folder.parents):
        if os.path.isdir(top / ".git"):
            return top
        if os.path.isfile(top / ".git"):
            return _main_checkout(top)
    return folder


def path_id(path: str) -> str:
    """Return the folder name that the client makes from a path.

    The client is JavaScript, so it counts, replaces and hashes UTF-16 units.
    """
    name = re.sub("[^A-Za-z0-9]", lambda found: "-" * utf16_length(found[0]), path)
    return name if len(name) <= _LONGEST_ID else f"{name[:_LONGEST_ID]}-{_base36(_hash(path))}"


def _main_checkout(top: Path) -> Path:
    """Return the checkout that the worktree at `top` belongs to."""
    git_dir = top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()
    pointer = read_optional(git_dir / "commondir")
    if pointer is None:  # a submodule is a project of its own
        return top
    common = Path(os.path.realpath(git_dir / os.fsdecode(pointer).strip()))
    return common.parent if common.name == ".git" else common


def _hash(path: str) -> int:
    """Return the client's hash of a path: the absolute value of a signed 32-bit sum."""
    data = path.encode("utf-16-le", "surrogatepass")
    value = 0
    for low, high in zip(data[::2], data[1::2], strict=True):
        value = (value * 31 + high * 256 + low) % 2**32
    return min(value, 2**32 - value)


def _base36(number: int) -> str:
    rest, digit = divmod(number, 36)
    return (_base36(rest) if rest else "") + "0123456789abcdefghijklmnopqrstuvwxyz"[digit]


def _chosen_memory_dir(settings: dict[str, Any]) -> Path | None:
    chosen = settings.get("autoMemoryDirectory")
    folder = Path(os.path.expanduser(chosen)) if isinstance(chosen, str) else None
    return folder if folder and folder.is_absolute() else None


def _overlaid(lower: Any, upper: Any) -> Any:
    """Return one layer of settings over another. Objects merge, and lists add up."""
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {key: _overlaid(lower.get(key), value) for key, value in upper.items()}
    if isinstance(lower, list) and isinstance(upper, list):
        return lower + upper
    return upper


def read_settings(file: Path) -> dict[str, Any]:
    """Return a file of the client's settings. Like the client, take unreadable ones as empty."""
    try:
        settings = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
