"""Adopt a folder: plan, then write and commit. A run that is cut short is finished by the next."""

from collections.abc import Callable, Mapping
from pathlib import Path

from loregate.gate.commit import as_on_disk, commit_entries
from loregate.scaffold.adopt.hypomnema import RETIRED_HOOK
from loregate.scaffold.adopt.left_out import leave_out
from loregate.scaffold.adopt.plan import AdoptionPlan, plan_adoption
from loregate.scaffold.adopt.survey import require_adoptable
from loregate.scaffold.create import finish_git_init, new_release, start_repository
from loregate.scaffold.release import file_digest
from vault.errors import LoreError
from vault.files import read_json, read_optional, write_json
from vault.git import unknown_author
from vault.snapshot import commit_id
from vault.wiki import Wiki

_RECORD = "adopting.json"  # the digest of each file that an unfinished run was to create


def adopt(
    root: Path,
    answers: Mapping[str, object],
    arm: Callable[[Wiki], None],
    *,
    source: str | None = None,
    ref: str | None = None,
    dry_run: bool = False,
) -> AdoptionPlan:
    """Adopt the folder `root`, and return what was done.

    `arm` installs the git hooks. copier.yml lists the answers.
    """
    wiki = Wiki(root)
    record = read_json(wiki.state / _RECORD) if wiki.git_dir else None
    require_adoptable(wiki, is_resumed=record is not None)
    if not dry_run and (hint := unknown_author(root)):
        raise LoreError("Git does not know who you are, so nothing was changed.", hint)
    finish_git_init(root)  # or git could not list the notes
    release, _ = new_release(root, {**answers, "starter": False}, source=source, ref=ref)
    plan = plan_adoption(root, release, _leftovers(root, record or {}))
    if not dry_run:
        start_repository(root)
        wiki = Wiki(root)  # again, since it may only just have become a repository
        with wiki.lock():
            _carry_out(wiki, plan, arm)
    return plan


def _leftovers(root: Path, record: Mapping[str, str]) -> set[str]:
    """Return the files that an earlier run wrote, unless they were edited since."""
    found = ((path, read_optional(root / path)) for path in record)
    return {path for path, data in found if data is not None and file_digest(data) == record[path]}


def _carry_out(wiki: Wiki, plan: AdoptionPlan, arm: Callable[[Wiki], None]) -> None:
    """Commit the notes if they have no history, then write and commit our files."""
    root = wiki.root
    if plan.imported:
        _commit(wiki, plan.imported, "Import the notes as they are")
    record = {path: file_digest(file.data) for path, file in plan.created.items()}
    write_json(wiki.state / _RECORD, record)
    for path, file in (plan.created | plan.extended).items():
        if read_optional(root / path) != file.data:
            file.write(root / path)
    for old, new in plan.moved.items():
        (root / old).replace(root / new)
    if plan.retired_hook:
        plan.retired_hook.replace(plan.retired_hook.with_name(RETIRED_HOOK))
    arm(wiki)
    paths = [*plan.created, *plan.extended, *plan.moved, *plan.moved.values()]
    _commit(wiki, [path for path in paths if path not in plan.held], "Adopt the notes as a wiki")
    leave_out(wiki, [*plan.held, *plan.ignored])  # last, since a second run would not see them
    (wiki.state / _RECORD).unlink()


def _commit(wiki: Wiki, paths: list[str], message: str) -> None:
    """Commit these paths as they are on disk.

    No hook runs: a formatter among the user's would rewrite their pages, and our code.
    """
    head = commit_id(wiki)
    if entries := as_on_disk(wiki, head, paths):
        commit_entries(wiki, head, entries, message)
