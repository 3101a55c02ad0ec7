"""What belongs to this machine and not to any wiki: its folders, its name, the wikis it knows."""

import os
from pathlib import Path

from vault import posix
from vault.files import read_json, write_json
from vault.locks import locked

CODE_ROOT = Path(__file__).parent.parent


def cache_dir() -> Path:
    """Return the folder of environments and logs. It may be deleted at any time."""
    chosen = os.environ.get("LORE_CACHE")
    return Path(chosen) if chosen else folder_from("XDG_CACHE_HOME", "~/.cache") / "lore"


def data_dir() -> Path:
    """Return the folder of the install receipt and the list of known wikis."""
    return folder_from("XDG_DATA_HOME", "~/.local/share") / "lore"


def portable_path(path: Path) -> str:
    """Return a resolved path as it may be committed: with `~` for the home folder."""
    home = Path.home().resolve()
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def folder_from(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, or else `default`."""
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def device() -> str:
    """Return this machine's name in `visibility_scope: machine:<name>`."""
    return os.environ.get("LORE_DEVICE") or os.environ.get("HYPO_DEVICE") or _host_name()


def known_wikis() -> list[Path]:
    """Return the wikis created or installed here. A `lore` on PATH runs only their code."""
    return [Path(root) for root in read_json(data_dir() / "wikis.json", [])]


def trust(root: Path) -> None:
    """Add the wiki at `root` to `known_wikis`."""
    with locked(data_dir() / "wikis.lock"):
        if posix.is_macos():
            write_json(data_dir() / "device.json", _host_name())
        known = known_wikis()
        if root.resolve() not in known:
            write_json(data_dir() / "wikis.json", [str(path) for path in (*known, root.resolve())])


def installed_wiki() -> Path | None:
    """Return the root of the wiki that this machine's agents are connected to."""
    root = read_json(data_dir() / "installed.json")
    return Path(root) if root else None


def set_installed_wiki(root: Path | None) -> None:
    """Record what `installed_wiki` returns."""
    if root is None:
        (data_dir() / "installed.json").unlink(missing_ok=True)
    elif installed_wiki() != root.resolve():
        write_json(data_dir() / "installed.json", str(root.resolve()))


def _host_name() -> str:
    """Return the host name. A Mac's changes with its network, so `trust` keeps the first one."""
    kept = read_json(data_dir() / "device.json") if posix.is_macos() else None
    return kept if kept and isinstance(kept, str) else posix.host_name()
