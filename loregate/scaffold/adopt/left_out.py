"""Files that adoption kept out of git. This clone's `info/exclude` lists them, between markers.

A check reads the list at every commit, so this module imports little.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from vault.files import read_optional, write_atomic
from vault.git import git_line
from vault.patterns import literal
from vault.wiki import Wiki

_START = "# Left out of git by `lore adopt`. `git add --force FILE` adds one all the same.\n"
_END = "# End of what `lore adopt` left out.\n"


def leave_out(wiki: Wiki, paths: Iterable[str]) -> None:
    """Have `git add -A` pass over these, so that they do not get the next commit refused."""
    if lines := "".join(f"{literal(path)}\n" for path in paths):
        file = _exclude_file(wiki)
        present = read_optional(file) or b""
        gap = b"\n" if present and not present.endswith(b"\n") else b""
        write_atomic(file, present + gap + os.fsencode(_START + lines + _END))


def left_out(wiki: Wiki) -> list[str]:
    """Return the paths that `leave_out` has listed in this clone."""
    if not wiki.git_dir:
        return []
    text = os.fsdecode(read_optional(_exclude_file(wiki)) or b"")
    paths = set()
    for block in text.split(_START)[1:]:
        for line in block.partition(_END)[0].split("\n"):
            if line.startswith("/"):
                paths.add(re.sub(r"\\(.)", r"\1", line[1:]))  # undo `literal`
    return sorted(paths)


def _exclude_file(wiki: Wiki) -> Path:
    if (wiki.root / ".git").is_dir():
        return wiki.root / ".git/info/exclude"
    return wiki.root / (git_line(wiki.root, "rev-parse", "--git-path", "info/exclude") or "")
