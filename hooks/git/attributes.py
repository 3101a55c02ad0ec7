"""Send this clone's logs to our merge driver.

`.gitattributes` leaves log.md to git's `union` merge, which works in a clone that has no driver,
but drops the lines that two entries share. `info/attributes` overrides it where there is one.
"""

from pathlib import Path

from vault.files import read_optional, write_atomic
from vault.git import git_line
from vault.wiki import Wiki

_LINES = b"""\
# Loregate's merge driver keeps every entry of a log whole.
/log.md merge=lore
**/session-log/**/*.md merge=lore
"""


def add(wiki: Wiki) -> None:
    """Our lines go on top, so that the user's have the last word."""
    file = _file(wiki)
    present = read_optional(file) or b""
    if _LINES not in present:
        write_atomic(file, _LINES + present)


def remove(wiki: Wiki) -> None:
    file = _file(wiki)
    present = read_optional(file) or b""
    if present == _LINES:
        file.unlink()
    elif _LINES in present:
        write_atomic(file, present.replace(_LINES, b""))


def _file(wiki: Wiki) -> Path:
    return wiki.root / (git_line(wiki.root, "rev-parse", "--git-path", "info/attributes") or "")
