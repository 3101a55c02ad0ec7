"""Files that editors and other programs keep beside a person's own. Sync never commits one."""

import fnmatch
import re
from collections.abc import Container

from vault.layout import is_source

# Each of these may hold the text of another file, even of one that is ignored or held back.
_TEMPORARY_NAMES = {
    "many editors": "*~ *.bak *.bak[0-9] *.bck *.tmp *.temp *.autosave .~*",
    "Vim": ".*.sw? .*.md.s[a-v][a-z] *.sw[g-p] *.md.sw? *.swx *.swpx 4913 5036 5159",
    "Emacs": "#*# .#*",
    "nano": "*.save *.save.[0-9] *.save.[0-9][0-9]",
    "Kate": "*.kate-swp",
    "gedit": ".goutputstream-* .gedit-save-*",
    "JetBrains": "*___jb_???___",
    "Kakoune and Joe": ".*.kak.?????? DEADJOE",
    "Word": "~$* *.wbk",
    "VS Code and browsers": "*.vsctmp *.crswap *.crdownload",
    "macOS": "._* *.sb-????????-??????",
    "Obsidian": ".OBSIDIANTEST",
    "coding agents": "*.tmp.[0-9]*[0-9a-f][0-9a-f][0-9a-f]",
    "merge tools": "*.orig *.rej",
    "a file removed while open": ".fuse_hidden* .nfs????????*",
}
_TEMPORARY_FOLDERS = (
    "/.history/",  # VS Code's Local History
    "/.stversions/",  # Syncthing
    "/.trash/",  # Obsidian
    "/logseq/.recycle/",
    "/logseq/bak/",
    "/logseq/version-files/",
    "/nppbackup/",  # Notepad++
)
# Which windows are open on this machine, and the like. They change whenever the program runs.
_STATE_PATHS = (
    "*/.obsidian*/workspace",
    "*/.obsidian*/workspace.json",
    "*/.obsidian*/workspace-*.json",
    "*/.obsidian*/cache",
    "*/.obsidian*/plugins/recent-files-obsidian/data.json",
    "*/.idea/workspace.xml",
    "*.sublime-workspace",
    "*/.netrwhist",
    "*/.DS_Store",
    "*/Thumbs.db",
    "*/desktop.ini",
)
_SETTINGS_FOLDERS = (".obsidian", ".vscode/", ".idea/")


def _any_of(patterns: list[str] | tuple[str, ...]) -> re.Pattern[str]:
    """Return an expression that matches any of these shell patterns, in any letter case."""
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


_TEMPORARY_NAME = _any_of(" ".join(_TEMPORARY_NAMES.values()).split())
_STATE_PATH = _any_of(_STATE_PATHS)


def is_temporary(path: str, files: Container[str] = ()) -> bool:
    """Whether this is a swap, lock, autosave or backup file.

    A source whose text is among `files` is not, whatever its name: it was added on purpose.
    """
    if any(folder in f"/{path.lower()}" for folder in _TEMPORARY_FOLDERS):
        return True
    if is_source(path) and f"{path}.md" in files:
        return False
    return bool(_TEMPORARY_NAME.match(path.rpartition("/")[2]))


def is_editor_file(path: str, files: Container[str] = ()) -> bool:
    """Whether this is a temporary file, or a program's record of its state on one machine."""
    return is_temporary(path, files) or bool(_STATE_PATH.match(f"/{path}"))


def is_editor_setting(path: str) -> bool:
    """Whether an editor keeps settings here. They are synced, and it rewrites them unasked."""
    return path.startswith(_SETTINGS_FOLDERS)
