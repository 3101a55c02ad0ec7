"""What a pull may not change until the user accepts it: code that runs here, and its settings.

Acceptance covers only what was shown, so a later change waits again. Pages and rules never wait.
"""

import os
import posixpath
import re

from loregate.gate import history
from loregate.gate.commit import CONFIG_FILE
from loregate.gate.history import Difference
from vault.git import EXECUTABLE, SUBMODULE, SYMLINK, git, git_line
from vault.invisible import without_invisible
from vault.layout import IGNORE_FILE, SETTINGS_FILE, is_markdown, is_source
from vault.snapshot import Snapshot, committed, empty_tree
from vault.text import fold, text_of
from vault.wiki import Wiki

# Files and folders at the wiki's root.
GUARDED = (
    ".lore",
    "extensions",
    "companion",
    SETTINGS_FILE,
    ".copier-answers.yml",
    CONFIG_FILE,
    "prek.toml",
    ".claude",
    ".mcp.json",
    ".gitmodules",
    ".lfsconfig",
)
# In any folder, it can name a filter to run, or change how the bytes of code are read.
_ATTRIBUTES = ".gitattributes"
_IGNORE_FILES = (IGNORE_FILE, ".gitignore")


def guarded_changes(wiki: Wiki, head: str | None, commit: str) -> dict[str, Difference]:
    """Return the changes in `commit` that need acceptance, since it parted from `head`."""
    base = head and git_line(wiki.root, "merge-base", head, commit)
    here = committed(wiki, head)
    changes = history.differences(wiki, base, commit)
    places = tuple(f"{_normalized(place)}/" for place in (*GUARDED, *_run_from_guarded(here)))
    return {
        path: change
        for path, change in changes.items()
        if f"{_normalized(path)}/".startswith(places) or _is_guarded_kind(wiki, path, change)
        if not _is_here_already(here, path, change)
    }


def show_changes(wiki: Wiki, head: str | None, commit: str) -> str:
    """Return the guarded changes as a patch.

    No attribute can hide a file's lines or run a program over them.
    """
    base = (head and git_line(wiki.root, "merge-base", head, commit)) or empty_tree(wiki)
    paths = sorted(guarded_changes(wiki, head, commit))
    options = ("-r", "-p", "--stat", "--text", "--no-ext-diff", "--no-textconv", base, commit)
    batches = (paths[start : start + 500] for start in range(0, len(paths), 500))
    patches = (git(wiki.root, "diff-tree", *options, "--", *batch) for batch in batches)
    return b"".join(patches).decode(errors="replace")


def _normalized(path: str) -> str:
    """Return a path as the most forgiving file system would read it."""
    parts = fold(without_invisible(path)[0]).replace("\\", "/").split("/")
    return "/".join(part.rstrip(". ") for part in parts)


def _is_here_already(here: Snapshot, path: str, change: Difference) -> bool:
    """Return whether this machine has made the same change itself."""
    old, new = change
    if new is None:
        return path not in here.files
    same_kind = (new.mode == SYMLINK) == (path in here.symlinks) and (not old or old.id != new.id)
    return same_kind and here.files.get(path) == new.id


def _is_guarded_kind(wiki: Wiki, path: str, change: Difference) -> bool:
    """Return whether a change is guarded wherever it lies, as a symlink or a program is."""
    name = _normalized(path).rpartition("/")[2]
    mode = change.new.mode if change.new else None
    if name == _ATTRIBUTES or mode in (SYMLINK, SUBMODULE):
        return True
    if name in _IGNORE_FILES:
        return _ignores_less(*(history.read_entry(wiki, entry) for entry in change))
    return mode == EXECUTABLE and not is_markdown(path) and not is_source(path)


def _ignores_less(old: bytes, new: bytes) -> bool:
    """Return whether an ignore file may hide fewer files than before.

    The next sync would push what this machine has been keeping to itself.
    """
    before, after = (_patterns(data) for data in (old, new))
    return after[: len(before)] != before or any(line[0] == "!" for line in after[len(before) :])


def _patterns(data: bytes) -> list[str]:
    lines = text_of(data).splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _run_from_guarded(here: Snapshot) -> list[str]:
    """Return the files elsewhere that a guarded symlink leads to, or that a commit hook names."""
    config = re.sub(r"(?m)^[ \t]*#.*", "", here.text(CONFIG_FILE))
    words = (posixpath.normpath(word) for word in re.findall(r"[\w./-]+", config))
    found = [word for word in words if word in here.files and not is_markdown(word)]
    links = dict(here.read_many(here.symlinks))
    while reached := [link for link in links if _is_within(link, [*GUARDED, *found])]:
        for link in reached:
            target = os.path.join(
                here.wiki.root, os.path.dirname(link), os.fsdecode(links.pop(link))
            )
            ends = {os.path.normpath(target), os.path.realpath(target)}
            found += [os.path.relpath(end, here.wiki.root) for end in ends]
    return found


def _is_within(path: str, places: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{place}/") for place in places)
