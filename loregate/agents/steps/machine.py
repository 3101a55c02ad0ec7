"""The steps that concern no one agent: git's hooks, `lore` on PATH, and the scheduled jobs."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from loregate.agents.own_paths import OwnLinks
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, find_lore, how_to_run
from loregate.gate.git_hooks import (
    arm,
    disarm,
    is_armed,
    is_current,
    later_runners,
    sets_edits_aside,
)
from vault.wiki import Wiki, is_wiki

# With this file in .git/lore/, git's hooks also update the agents after each commit and pull.
_INSTALLED_MARK = "installed"
_OFF_PATH = "~/.local/bin is not on PATH, so your shell does not find `lore`."
_ADD_TO_PATH = """Add `export PATH="$HOME/.local/bin:$PATH"` to your shell's start-up file."""


def _arm_git(receipt: Receipt) -> list[str]:
    """Arm the wiki's git hooks, and mark this clone as the installed one."""
    wiki = receipt.wiki
    if not is_armed(wiki):
        receipt.part("git")["armed"] = True
        receipt.save()
        receipt.changed.append(wiki.root / ".git/hooks")
    arm(wiki)
    if not (wiki.state / _INSTALLED_MARK).exists():
        wiki.state.mkdir(exist_ok=True)
        (wiki.state / _INSTALLED_MARK).touch()
    return []


def _disarm_git(receipt: Receipt) -> list[str]:
    """Undo `_arm_git`. Hooks that `lore init` or `--git-only` armed are the wiki's, and stay."""
    (receipt.wiki.state / _INSTALLED_MARK).unlink(missing_ok=True)
    if not receipt.part("git").get("armed") or not is_armed(receipt.wiki):
        return []
    disarm(receipt.wiki)
    remedy = how_to_run(receipt.wiki, "install --git-only").removesuffix(".")
    return [f"Commits in this clone are unchecked, as before the install. {remedy} to check them."]


def _diagnose_git(receipt: Receipt) -> Iterator[Diagnosis]:
    yield diagnose_gate(receipt.wiki)
    if not (receipt.wiki.state / _INSTALLED_MARK).exists():
        message = "A commit does not update this machine's rules."
        yield Diagnosis("error", message, how_to_run(receipt.wiki, "install"))


def diagnose_gate(wiki: Wiki) -> Diagnosis:
    """Say whether git's hooks check each commit, and do so without risk to unstaged edits."""
    remedy = how_to_run(wiki, "install --git-only")
    if sets_edits_aside(wiki):
        cause = "The git hook sets unstaged edits aside during a commit, which can lose a save."
        return Diagnosis("error", cause, remedy)
    if not is_armed(wiki):
        return Diagnosis("error", "Commits are not checked.", remedy)
    if runners := [str(hook) for hook in later_runners(wiki)]:
        cause = f"{', '.join(runners)} sets unstaged edits aside, which can lose a save."
        removal = f"If you can do without that stage, run `rm {shlex.join(runners)}`."
        return Diagnosis("warning", cause, f"{removal} Then: {remedy}")
    if not is_current(wiki):
        return Diagnosis("warning", "The git hook is not this release's.", remedy)
    return Diagnosis("ok", "Every commit is checked.")


GIT_STEP = Step("git", _arm_git, _disarm_git, _diagnose_git)


def _link_launcher(receipt: Receipt) -> list[str]:
    """Link ~/.local/bin/lore to the wiki's launcher. A shell's start-up files are never edited."""
    links = _wanted_link(receipt)
    links.apply()
    if links.taken:
        return [f"{_link()} was there already, and stays."]
    return [f"{_OFF_PATH} {_ADD_TO_PATH}"] if _is_off_path() else []


def _unlink_launcher(receipt: Receipt) -> list[str]:
    OwnLinks(receipt, PATH_STEP.name, {}).apply()
    return []


def _diagnose_link(receipt: Receipt) -> Iterator[Diagnosis]:
    if _link() in _wanted_link(receipt).due:
        message = f"{_link()} does not lead to this wiki."
        yield Diagnosis("error", message, how_to_run(receipt.wiki, "install"))
    elif _is_off_path():
        yield Diagnosis("warning", _OFF_PATH, _ADD_TO_PATH)
    else:
        yield Diagnosis("ok", f"`lore` is {find_lore() or _link()}.")


def _wanted_link(receipt: Receipt) -> OwnLinks:
    return OwnLinks(receipt, PATH_STEP.name, {_link(): receipt.wiki.launcher})


def _link() -> Path:
    return Path(os.path.expanduser("~/.local/bin/lore"))


def _is_off_path() -> bool:
    return not find_lore() and _link().parent not in map(Path, os.get_exec_path())


PATH_STEP = Step("path", _link_launcher, _unlink_launcher, _diagnose_link)


def _remove_stale_jobs(receipt: Receipt) -> list[str]:
    """Remove the jobs from before the wiki moved. An install itself schedules nothing."""
    return _remove_jobs(_former_places(receipt))


def _remove_all_jobs(receipt: Receipt) -> list[str]:
    """Remove this clone's jobs too, so that an uninstall leaves nothing running."""
    here = [clone for clone in _clones_with_jobs(receipt) if clone.root == receipt.wiki.root]
    return _remove_jobs(here + _former_places(receipt))


def _diagnose_jobs(receipt: Receipt) -> Iterator[Diagnosis]:
    for former in _former_places(receipt):
        message = f"Jobs are scheduled for {former.root}, which is gone."
        yield Diagnosis("error", message, how_to_run(receipt.wiki, "install"))


def _former_places(receipt: Receipt) -> list[Wiki]:
    """Return the folders that have jobs for this wiki, but hold a wiki no more."""
    return [clone for clone in _clones_with_jobs(receipt) if not is_wiki(clone.root)]


def _clones_with_jobs(receipt: Receipt) -> list[Wiki]:
    from loregate.agents import schedule  # slow to import, and a session's start needs none of it

    return schedule.scheduled_clones(receipt.wiki_id)


def _remove_jobs(wikis: list[Wiki]) -> list[str]:
    from loregate.agents import schedule  # as above

    notes = []
    for wiki in wikis:
        if schedule.remove(wiki):
            remedy = "`lore schedule install` adds them again."
            notes.append(f"The scheduled jobs of {wiki.root} were removed. {remedy}")
    return notes


SCHEDULE_STEP = Step("schedule", _remove_stale_jobs, _remove_all_jobs, _diagnose_jobs)
