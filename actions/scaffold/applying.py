"""Carry out an upgrade's plan, replacing the code in one move."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from actions.history.operations import require_settled
from actions.scaffold.manifest import MANIFEST_FILE
from actions.scaffold.release import Release
from actions.scaffold.swap import swap_in
from actions.scaffold.upgrade import NOT_CODE, Plan
from vault.errors import LoreError
from vault.files import write_atomic
from vault.layout import CODE_FOLDER
from vault.wiki import Wiki


def apply_upgrade(wiki: Wiki, plan: Plan) -> Path | None:
    """Write the plan. Returns the folder of copies for the user to look at, if there are any."""
    copies = wiki.state / "upgrades" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    with wiki.lock():
        require_settled(wiki)
        for path in plan.edited_code:
            write_atomic(copies / path, (wiki.root / path).read_bytes())
        for path, file in plan.unmerged.items():
            file.write(copies / path)
        # The manifest goes in last, with the code, so a run that is killed can be repeated.
        for path, file in (plan.updated | plan.created).items():
            file.write(wiki.root / path)
        if plan.changed_code == [MANIFEST_FILE]:
            plan.code[MANIFEST_FILE].write(wiki.root / MANIFEST_FILE)
        elif plan.changed_code:
            _replace_code(wiki.root, plan.code)
    return copies if plan.edited_code or plan.unmerged else None


def finish_with_new_code(wiki: Wiki) -> None:
    """Only the new code knows the new schema and the new git hooks."""
    command = [str(wiki.launcher), "upgrade", f"--wiki={wiki.root}", "--step=finish"]
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
        hint = "Put right what is reported above, and run `lore upgrade --apply` again."
        raise LoreError("The new code is in place, but the upgrade is not finished.", hint)


def remove_emptied_folders(root: Path) -> None:
    """Remove each folder in .lore/ that holds nothing but Python's caches.

    Copier and git leave one behind when its code has moved, and Python would still import it, as
    an empty package.
    """
    for folder, _, _ in os.walk(root / CODE_FOLDER, topdown=False):
        if Path(folder).name not in NOT_CODE and set(os.listdir(folder)) <= NOT_CODE:
            shutil.rmtree(folder, ignore_errors=True)


def _replace_code(root: Path, code: Release) -> None:
    """Write the new code beside the old and swap the two, so that no hook meets a mixture."""
    work = root / ".lore-upgrade.tmp"
    shutil.rmtree(work, ignore_errors=True)
    new = work / os.urandom(4).hex()  # old code in a read-only folder may be left in `work`
    for path, file in code.items():
        file.write(new / path)
    swap_in(new / CODE_FOLDER, root / CODE_FOLDER)
    shutil.rmtree(work, ignore_errors=True)
