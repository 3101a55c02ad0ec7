"""Where Claude Code keeps its settings, instructions and memory."""

import json
import os
import re
from pathlib import Path
from typing import Any

from vault.files import read_optional
from vault.machine import folder_from

MEMORY_INDEX = "MEMORY.md"
MEMORY_LINES = 200
MEMORY_CHARACTERS = 25_000
_LONGEST_ID = 200


def config_dir() -> Path:
    """Return the client's config folder."""
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def memory_dir(config: Path, project_id: str) -> Path:
    """Return the folder of one project's memory."""
    return config / "projects" / project_id / "memory"


def shared_memory_dir(config: Path) -> Path | None:
    """Return the one memory folder that serves every project, if the user has set one."""
    chosen = _user_settings(config).get("autoMemoryDirectory")
    folder = Path(os.path.expanduser(chosen)) if isinstance(chosen, str) else None
    return folder if folder and folder.is_absolute() else None


def memory_is_on(config: Path) -> bool:
    """Return whether the client reads its memory files at all."""
    disabled = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in ("1", "true")
    return not disabled and _user_settings(config).get("autoMemoryEnabled") is not False


def denied_in(file: Path) -> list[Any]:
    """Return the patterns that a settings file has the client refuse."""
    permissions = _settings(file).get("permissions")
    denied = permissions.get("deny") if isinstance(permissions, dict) else None
    return denied if isinstance(denied, list) else []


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


def utf16_length(text: str) -> int:
    """Return a text's length as JavaScript counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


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


def _user_settings(config: Path) -> dict[str, Any]:
    return _settings(config / "settings.json")


def _settings(file: Path) -> dict[str, Any]:
    """Return a file of the client's settings. Like the client, take unreadable ones as empty."""
    try:
        settings = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
