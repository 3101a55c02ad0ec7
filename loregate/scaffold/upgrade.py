"""Plan an upgrade from a release and the wiki's manifest, and carry it out.

The old code plans and writes, and then starts the new code for `run_step`. Released wikis do so
too, so its steps are interface.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from loregate.agents.install import refresh
from loregate.gate import git_hooks
from loregate.gate.git_state import require_settled
from loregate.scaffold.create import is_taken
from loregate.scaffold.migration import checklist_name, migrate
from loregate.scaffold.release import (
    File,
    Manifest,
    Release,
    file_digest,
    manifest_of,
    read_manifest,
    read_tree,
    render,
    update_shared_file,
)
from loregate.scaffold.template import (
    Template,
    fetched,
    recorded_answers,
    upgrade_address,
)
from loregate.upkeep.guesses import dialect_doubt
from vault.errors import LoreError
from vault.files import read_optional, write_atomic
from vault.git import git_line
from vault.layout import ANSWERS_FILE, CODE_FOLDER, MANIFEST_FILE, WORKFLOW_FILE
from vault.machine import CODE_ROOT, known_wikis
from vault.snapshot import working_tree
from vault.wiki import Wiki

_NOT_CODE = frozenset({"__pycache__", ".DS_Store"})
_UNATTENDED_SECONDS = 60
_MOST_EDITS_SHOWN = 10

Warn = Callable[[str, str], None]  # shows a message and its hint


class UpgradePlan(NamedTuple):
    """Everything that an upgrade will write."""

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
        """The name of the migration checklist, if the schema version rises."""
        return checklist_name(self.new_schema) if self.new_schema > self.old_schema else None

    @property
    def paths(self) -> list[str]:
        """The paths to stage afterwards."""
        paths = [*self.updated, *self.created]
        if self.changed_code or self.checklist:
            paths.insert(0, CODE_FOLDER)
        if self.checklist:
            paths.append(self.checklist)
        return paths

    def summary(self) -> dict[str, object]:
        """Return the plan with paths in place of contents."""
        return {
            "old_schema": self.old_schema,
            "new_schema": self.new_schema,
            "changed_code": self.changed_code,
            "edited_code": self.edited_code,
            "updated": list(self.updated),
            "created": list(self.created),
            "unmerged": list(self.unmerged),
            "checklist": self.checklist,
        }


def plan_upgrade(wiki: Wiki, source: Template, *, by_copier: bool = False) -> UpgradePlan:
    """Work out what an upgrade to this template changes. Nothing is written.

    With `by_copier`, copier has replaced the code and recorded the source, and the rest remains.
    """
    old = read_manifest(wiki.root)
    release = render(source, _answers(wiki), wiki.root.name, ask=False).release
    new = manifest_of(release)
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


def apply_upgrade(wiki: Wiki, plan: UpgradePlan, warn: Warn) -> None:
    """Write the plan. Warn of each edit that was in the way, and say where its copy is."""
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
    if plan.edited_code:
        warn(f"Your edits to the code were replaced. A copy is in {copies}.", "")
    for path in plan.unmerged:
        hint = f"Take what you need from the new version, {copies}/{path}."
        warn(f"{path} was left as it is: your edits are in the way of this release's.", hint)


def finish_with_new_code(wiki: Wiki) -> None:
    """Start the new code for the last step: only it knows the new schema and git hooks."""
    command = [str(wiki.launcher), "upgrade", f"--wiki={wiki.root}", "--step=finish"]
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
        hint = "Put right what is reported above, and run `lore upgrade --apply` again."
        raise LoreError("The new code is in place, but the upgrade is not finished.", hint)


def run_step(wiki: Wiki, step: str, address: str, say: Callable[[str], None], warn: Warn) -> None:
    """Do the part of an upgrade that copier, or the code being replaced, hands over.

    `copier update` runs "guard" before it writes and "copied" after. `lore upgrade` runs "finish".
    """
    if step == "guard":
        refuse_edits(edited_code(wiki.root))
        return
    if step == "copied":
        with fetched(address) as source:
            plan = plan_upgrade(wiki, source, by_copier=True)
        apply_upgrade(wiki, plan, warn)
    _remove_emptied_folders(wiki.root)
    for line in refresh(wiki, skills_only=True):
        warn(line, "")
    if checklist := migrate(wiki):
        say(f"The schema version rose. {checklist} lists what each page now lacks.")
    if doubt := dialect_doubt(working_tree(wiki)):
        say(f"`lore repair` leaves links alone: {doubt}")
    git_hooks.refresh(wiki)


def has_update(wiki: Wiki) -> bool:
    """Return whether the recorded source has newer code. Unreachable means no; it never prompts."""
    try:
        with fetched(upgrade_address(wiki.root), timeout=_UNATTENDED_SECONDS) as source:
            return MANIFEST_FILE in plan_upgrade(wiki, source).changed_code
    except LoreError:
        return False


def trusted_address(wiki: Wiki) -> str:
    """Return where a known wiki came from.

    A folder that we merely stand in must not choose the code that is fetched and run.
    """
    if wiki.root not in known_wikis() and CODE_ROOT.resolve() != wiki.root / ".lore":
        hint = "If you trust it, run its own `.lore/lore upgrade`; or name a source with --from."
        raise LoreError(f"{wiki.root} was not created or installed on this machine.", hint)
    return upgrade_address(wiki.root)


def edited_code(root: Path) -> list[str]:
    """Return the files in .lore/ that were changed or added by hand."""
    given = read_manifest(root).code
    present = _present_code(root)
    present.pop(MANIFEST_FILE, None)
    return [path for path, file in present.items() if given.get(path) != file_digest(file.data)]


def refuse_edits(edited: list[str]) -> None:
    """Stop an upgrade that would replace these hand-edited files, if there are any."""
    if not edited:
        return
    shown = "".join(f"\n  {path}" for path in edited[:_MOST_EDITS_SHOWN])
    if len(edited) > _MOST_EDITS_SHOWN:
        shown += f"\n  and {len(edited) - _MOST_EDITS_SHOWN} more"
    hint = "Undo the edits, or run `lore upgrade --apply --force`, which keeps a copy of them."
    raise LoreError(f"An upgrade would replace these edits to the code:{shown}", hint)


def _answers(wiki: Wiki) -> dict[str, object]:
    """Return the answers that render the template as this wiki has it."""
    settings = wiki.settings["wiki"]
    answers = {key: settings[key] for key in ("name", "language", "id") if settings[key].strip()}
    answers |= {"workflow": (wiki.root / WORKFLOW_FILE).exists(), "starter": False}
    if created := recorded_answers(wiki.root).get("created"):
        answers["created"] = str(created)
    return answers


def _refuse_downgrade(wiki: Wiki, source: Template, old: Manifest, new: Manifest) -> None:
    hint = "Name a newer release with --from or --ref. To go back, revert the upgrade's commit."
    if new.schema < old.schema:
        message = f"The template has schema version {new.schema}; this wiki has {old.schema}."
        raise LoreError(message, hint)
    commit = recorded_answers(wiki.root).get("_commit")
    if commit and source.commit and _is_behind(source.folder, str(commit)):
        raise LoreError(f"The template at {source.commit} is older than this wiki's code.", hint)


def _is_behind(folder: Path, commit: str) -> bool:
    """Return whether the folder's HEAD is an ancestor of `commit`. False for an unknown commit."""
    counts = git_line(folder, "rev-list", "--left-right", "--count", f"HEAD...{commit}")
    ahead, behind = map(int, (counts or "0 0").split())
    return behind > 0 and ahead == 0


def _update_shared(
    root: Path, release: Release, old: Manifest, new: Manifest
) -> tuple[Release, Release]:
    """Return the shared files that merge cleanly, and our version of those that do not."""
    updated, unmerged = {}, {}
    for path, ours in new.shared.items():
        if (current := read_optional(root / path)) is None:
            continue
        merged = update_shared_file(current, old.shared.get(path, "").encode(), ours.encode())
        if merged is None:
            unmerged[path] = release[path]
        elif merged != current:
            updated[path] = File(merged)
    return updated, unmerged


def _present_code(root: Path) -> Release:
    folder = root / CODE_FOLDER
    return read_tree(folder, CODE_FOLDER, _NOT_CODE) if folder.is_dir() else {}


def _differs(one: Release, other: Release, path: str) -> bool:
    return path not in one or path not in other or one[path].data != other[path].data


def _remove_emptied_folders(root: Path) -> None:
    """Remove each folder in .lore/ that holds nothing but Python's caches.

    Copier and git leave one behind when its code has moved, and Python would still import it, as
    an empty package.
    """
    for folder, _, _ in os.walk(root / CODE_FOLDER, topdown=False):
        if Path(folder).name not in _NOT_CODE and set(os.listdir(folder)) <= _NOT_CODE:
            shutil.rmtree(folder, ignore_errors=True)


def _replace_code(root: Path, code: Release) -> None:
    """Write the new code beside the old, then exchange the two, so that no hook meets a mixture.

    A kill between the two renames leaves no .lore/. `git restore .lore`, which the git hook then
    advises, brings it back, and the upgrade can be run again.
    """
    work = root / ".lore-upgrade.tmp"
    shutil.rmtree(work, ignore_errors=True)
    attempt = work / os.urandom(4).hex()  # old code in a read-only folder may be left in `work`
    for path, file in code.items():
        file.write(attempt / path)
    place = root / CODE_FOLDER
    old = attempt / "old"
    try:
        if place.exists():
            place.rename(old)
        (attempt / CODE_FOLDER).rename(place)
    finally:
        if old.exists() and not place.exists():  # an error or Ctrl-C came between the two
            old.rename(place)
    shutil.rmtree(work, ignore_errors=True)
