"""Plan an upgrade from a release and the wiki's manifest, and carry it out."""

import ctypes
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from loregate.gate.git_state import require_settled
from loregate.scaffold import release as shared_files
from loregate.scaffold.create import is_taken
from loregate.scaffold.migration import checklist_name
from loregate.scaffold.release import (
    File,
    Manifest,
    Release,
    describe,
    file_digest,
    read_manifest,
    read_tree,
    render,
)
from loregate.scaffold.template import (
    Template,
    fetched,
    recorded_answers,
    upgrade_address,
)
from vault.errors import LoreError
from vault.files import read_optional, write_atomic
from vault.git import git_line
from vault.layout import ANSWERS_FILE, CODE_FOLDER, MANIFEST_FILE
from vault.machine import CODE_ROOT, known_wikis
from vault.wiki import Wiki

NOT_CODE = frozenset({"__pycache__", ".DS_Store"})
_UNATTENDED_SECONDS = 60
_WORKFLOW = ".github/workflows/checks.yml"


class UpgradePlan(NamedTuple):
    old_schema: int
    new_schema: int
    code: Release  # all of the new .lore/
    changed_code: list[str]
    edited_code: list[str]  # changed by hand since the last upgrade; the new code would replace it
    updated: Release  # shared files and the record of the source
    created: Release  # the user's from now on
    unmerged: Release  # our version of each shared file whose edits are in the way

    @property
    def checklist(self) -> str | None:
        return checklist_name(self.new_schema) if self.new_schema > self.old_schema else None

    @property
    def paths(self) -> list[str]:
        """What to stage afterwards."""
        code = CODE_FOLDER if self.changed_code or self.checklist else None
        return list(filter(None, [code, *self.updated, *self.created, self.checklist]))

    def summary(self) -> dict[str, object]:
        """The plan with paths in place of contents."""
        fields = {name: value for name, value in self._asdict().items() if name != "code"}
        paths = {name: list(value) for name, value in fields.items() if isinstance(value, dict)}
        return fields | paths | {"checklist": self.checklist}


def plan_upgrade(wiki: Wiki, source: Template, *, by_copier: bool = False) -> UpgradePlan:
    """`by_copier`: copier has replaced the code and recorded the source, and the rest remains."""
    old = read_manifest(wiki.root)
    release = render(source, _answers(wiki), wiki.root.name, ask=False).release
    new = describe(release)
    if not by_copier:
        _refuse_downgrade(wiki, source, old, new)
    updated, unmerged = _update_shared(wiki.root, release, old, new)
    if not by_copier and read_optional(wiki.root / ANSWERS_FILE) != release[ANSWERS_FILE].data:
        updated[ANSWERS_FILE] = release[ANSWERS_FILE]
    fresh = [path for path in new.offered if path not in old.offered]
    created = {path: release[path] for path in fresh if not is_taken(wiki.root, path)}
    code = {path: release[path] for path in new.code}
    # The schema version rises only once the checklist is written, by the new code.
    offered = sorted({*old.offered, *new.offered})
    code[MANIFEST_FILE] = new._replace(schema=old.schema, offered=offered).file()
    present = _present_code(wiki.root)
    changed = [path for path in sorted(code | present) if _differs(code, present, path)]
    edited = [] if by_copier else sorted(set(edited_code(wiki.root)).intersection(changed))
    return UpgradePlan(old.schema, new.schema, code, changed, edited, updated, created, unmerged)


def trusted_address(wiki: Wiki) -> str:
    """Return where a known wiki came from.

    A folder that we merely stand in must not choose the code that is fetched and run.
    """
    if wiki.root not in known_wikis() and CODE_ROOT.resolve() != wiki.root / ".lore":
        hint = "If you trust it, run its own `.lore/lore upgrade`; or name a source with --from."
        raise LoreError(f"{wiki.root} was not created or installed on this machine.", hint)
    return upgrade_address(wiki.root)


def has_update(wiki: Wiki) -> bool:
    """Whether the recorded source has newer code. It never prompts, and unreachable means no."""
    try:
        with fetched(upgrade_address(wiki.root), timeout=_UNATTENDED_SECONDS) as source:
            return MANIFEST_FILE in plan_upgrade(wiki, source).changed_code
    except LoreError:
        return False


def edited_code(root: Path) -> list[str]:
    """Files in .lore/ that were changed or added by hand."""
    given = read_manifest(root).code
    present = _present_code(root)
    present.pop(MANIFEST_FILE, None)
    return [path for path, file in present.items() if given.get(path) != file_digest(file.data)]


def refuse_edits(edited: list[str]) -> None:
    if edited:
        shown = "".join(f"\n  {path}" for path in edited[:10])
        more = f"\n  and {len(edited) - 10} more" if len(edited) > 10 else ""
        hint = "Undo the edits, or run `lore upgrade --apply --force`, which keeps a copy of them."
        raise LoreError(f"An upgrade would replace these edits to the code:{shown}{more}", hint)


def _answers(wiki: Wiki) -> dict[str, object]:
    settings = wiki.settings["wiki"]
    answers = {key: settings[key] for key in ("name", "language", "id") if settings[key].strip()}
    answers |= {"workflow": (wiki.root / _WORKFLOW).exists(), "starter": False}
    created = recorded_answers(wiki.root).get("created")
    return answers | ({"created": str(created)} if created else {})


def _refuse_downgrade(wiki: Wiki, source: Template, old: Manifest, new: Manifest) -> None:
    hint = "Name a newer release with --from or --ref. To go back, revert the upgrade's commit."
    if new.schema < old.schema:
        message = f"The template has schema version {new.schema}; this wiki has {old.schema}."
        raise LoreError(message, hint)
    commit = recorded_answers(wiki.root).get("_commit")
    if commit and source.commit and _is_behind(source.folder, str(commit)):
        raise LoreError(f"The template at {source.commit} is older than this wiki's code.", hint)


def _is_behind(folder: Path, commit: str) -> bool:
    """The folder's HEAD is an ancestor of `commit`. False for a commit that it does not know."""
    counts = git_line(folder, "rev-list", "--left-right", "--count", f"HEAD...{commit}")
    ahead, behind = map(int, (counts or "0 0").split())
    return behind > 0 and ahead == 0


def _update_shared(
    root: Path, release: Release, old: Manifest, new: Manifest
) -> tuple[Release, Release]:
    updated, unmerged = {}, {}
    for path, ours in new.shared.items():
        if (current := read_optional(root / path)) is None:
            continue
        merged = shared_files.updated(current, old.shared.get(path, "").encode(), ours.encode())
        if merged is None:
            unmerged[path] = release[path]
        elif merged != current:
            updated[path] = File(merged)
    return updated, unmerged


def _present_code(root: Path) -> Release:
    folder = root / CODE_FOLDER
    return read_tree(folder, CODE_FOLDER, NOT_CODE) if folder.is_dir() else {}


def _differs(one: Release, other: Release, path: str) -> bool:
    return path not in one or path not in other or one[path].data != other[path].data


_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS


def swap_in(new: Path, place: Path) -> None:
    """Move `new` to `place`. What was there is left in the folder that held `new`."""
    if _exchanged(bytes(new), bytes(place)):
        return
    if place.exists():
        place.rename(new.with_name("old"))
    new.rename(place)


def _exchanged(one: bytes, other: bytes) -> bool:
    """False where the system or the file system cannot, or `other` is missing."""
    name, arguments = "renameat2", [_AT_FDCWD, one, _AT_FDCWD, other]
    if sys.platform == "darwin":
        name, arguments = "renamex_np", [one, other]
    call = getattr(ctypes.CDLL(None), name, None)
    return call is not None and call(*arguments, _EXCHANGE) == 0


def apply_upgrade(wiki: Wiki, plan: UpgradePlan) -> Path | None:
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
