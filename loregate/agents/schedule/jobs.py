"""What is scheduled, whatever runs it."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from vault.errors import LoreError
from vault.text import digest, one_line
from vault.wiki import Wiki

NAMES = ("ingest", "lint")

_PROGRAMS = ("git", "claude", "node", "tesseract", "python3", "uv")
# Where things are on this machine. No key is among them: a crontab is no place for one.
_VARIABLES = (
    "LORE_CACHE",
    "LORE_DEVICE",
    "LORE_MODEL_BACKEND",
    "CLAUDE_CONFIG_DIR",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
)


class Job(NamedTuple):
    name: str
    day: int | None  # of the month; None for every day
    hour: int
    minute: int
    command: list[str]
    environment: dict[str, str]
    log: Path


def jobs(wiki: Wiki, hour: int, minute: int, *, deep: bool) -> list[Job]:
    """The lint runs an hour after the ingest, on the first of the month."""
    launcher = wiki.launcher
    if not os.access(launcher, os.X_OK):
        raise LoreError(f"{launcher} is missing or cannot be run.", "`lore doctor` tells why.")

    def job(name: str, day: int | None, at: int, *options: str) -> Job:
        command = [str(launcher), "schedule", "run", name, "--wiki", str(wiki.root), *options]
        return Job(name, day, at, minute, command, _environment(), log_file(wiki, name))

    options = ["--deep"] if deep else []
    return [job("ingest", None, hour), job("lint", 1, (hour + 1) % 24, *options)]


def label(wiki: Wiki, name: str) -> str:
    """By its folder, so that two clones of one wiki each have their own."""
    return f"loregate.{digest(bytes(wiki.root), 10)}.{name}"


def log_file(wiki: Wiki, name: str) -> Path:
    return wiki.state / f"scheduled-{name}.log"


def run(*command: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    env = {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run(command, input=stdin, capture_output=True, timeout=120, env=env)
    except FileNotFoundError:
        hint = "Install it, or have another scheduler run `lore ingest`."
        raise LoreError(f"`{command[0]}` was not found.", hint) from None
    except subprocess.TimeoutExpired:
        raise LoreError(f"`{command[0]}` did not finish.", "Try again.") from None


def failure(result: subprocess.CompletedProcess[bytes]) -> LoreError:
    said = one_line((result.stderr or result.stdout).decode(errors="replace"))
    message = f"`{' '.join(result.args[:2])}` failed: {said or f'exit code {result.returncode}'}"
    return LoreError(message, "Put that right and run it again.")


def _environment() -> dict[str, str]:
    """A scheduler's own PATH is too bare to find `claude`, and the user's is too long for cron."""
    found = {os.path.dirname(path) for path in map(shutil.which, _PROGRAMS) if path}
    in_order = [folder.rstrip("/") for folder in os.get_exec_path()]
    folders = [folder for folder in in_order if folder in found and os.path.isabs(folder)]
    path = os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))
    return {"PATH": path} | {name: os.environ[name] for name in _VARIABLES if name in os.environ}
