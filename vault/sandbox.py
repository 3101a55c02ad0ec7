"""Recognise a write that Claude Code's sandbox refused, and name the setting that allows it."""

import errno
import json
import os
from pathlib import Path

from vault.machine import cache_dir, installed_wiki

SETTING = "sandbox.filesystem.allowWrite"


def is_inside() -> bool:
    """Return whether this process runs in the sandbox."""
    return bool(os.environ.get("SANDBOX_RUNTIME"))


def is_refusal(error: OSError) -> bool:
    """Return whether this is how the sandbox refuses: EROFS on Linux, and EPERM on macOS."""
    return is_inside() and error.errno in (errno.EROFS, errno.EPERM)


def needed_folders() -> list[Path]:
    """Return what commands write to: the wiki, and the cache with its libraries."""
    wiki = installed_wiki()
    return [wiki, cache_dir().absolute()] if wiki else [cache_dir().absolute()]


def remedy(refused: str | None = None) -> str:
    """Return the sentence that gives the setting, if that covers the `refused` file."""
    if refused and not any(Path(refused).is_relative_to(each) for each in needed_folders()):
        return "Run this command in a terminal, outside the sandbox."
    folders = [str(folder) for folder in needed_folders()]
    setting = json.dumps({"sandbox": {"filesystem": {"allowWrite": folders}}}, ensure_ascii=False)
    return f"Add these folders to `{SETTING}` in Claude Code's settings.json: {setting}"
