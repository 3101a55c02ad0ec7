"""Which wiki a command means."""

import os
import sys
from pathlib import Path

from vault.errors import LoreError
from vault.layout import LAUNCHER, SETTINGS_FILE
from vault.machine import CODE_ROOT, installed_wiki
from vault.wiki import Wiki, is_wiki


def find_wiki(named: str | None = None, *, from_cwd: bool = True) -> Wiki:
    """Try `named`, $LORE_WIKI, the current folder, the launcher's wiki, then the installed one.

    A launcher that was called by its own path comes before the current folder.
    """
    if named := named or os.environ.get("LORE_WIKI"):
        root = Path(os.path.expanduser(named))
        if not is_wiki(root):
            hint = "Point --wiki or LORE_WIKI at a wiki's top folder, or make one with `lore init`."
            raise LoreError(f"{root} is not a wiki: it has no {SETTINGS_FILE}.", hint)
        return Wiki(root)
    candidates = [Path.cwd(), *Path.cwd().parents] if from_cwd else []
    if CODE_ROOT.name == ".lore":
        candidates.insert(0 if _is_called_by_path() else len(candidates), CODE_ROOT.parent)
    found = next(filter(is_wiki, candidates), None) or installed_wiki()
    if found and is_wiki(found):
        return Wiki(found)
    if found:
        hint = "If it has moved, run `.lore/lore install` in its new folder."
        raise LoreError(f"The installed wiki is no longer at {found}.", hint)
    hint = (
        "Run this inside a wiki, pass --wiki DIR, or make one with `lore init DIR`.\n"
        "  After `.lore/lore install` in a wiki, it is found from any folder."
    )
    raise LoreError("No wiki was found.", hint)


def _is_called_by_path() -> bool:
    """Whether someone typed `~/team/.lore/lore`, and not the `lore` that serves every wiki.

    That one is a link to a launcher or, in an agent's shell, a launcher whose folder is on PATH.
    """
    called = sys.argv[0]
    return called.endswith(LAUNCHER) and os.path.dirname(called) not in os.get_exec_path()
