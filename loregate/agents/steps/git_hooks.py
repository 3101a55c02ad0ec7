"""Arm the wiki's git hooks, and have them tell this machine of each commit and pull."""

import shlex
from collections.abc import Iterator

from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from loregate.gate.git_hooks import (
    arm,
    disarm,
    is_armed,
    is_current,
    later_runners,
    sets_edits_aside,
)
from vault.wiki import Wiki

_MARK = "installed"


def apply(receipt: Receipt) -> list[str]:
    wiki = receipt.wiki
    if not is_armed(wiki):
        receipt.part("git")["armed"] = True
        receipt.save()
        receipt.changed.append(wiki.root / ".git/hooks")
    arm(wiki)
    if not (wiki.state / _MARK).exists():
        wiki.state.mkdir(exist_ok=True)
        (wiki.state / _MARK).touch()
    return []


def reverse(receipt: Receipt) -> list[str]:
    """Hooks that `lore init` or `--git-only` armed belong to the wiki, and stay."""
    (receipt.wiki.state / _MARK).unlink(missing_ok=True)
    if not receipt.part("git").get("armed") or not is_armed(receipt.wiki):
        return []
    disarm(receipt.wiki)
    again = how_to_run(receipt.wiki, "install --git-only").removesuffix(".")
    return [f"Commits in this clone are unchecked, as before the install. {again} to check them."]


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    yield diagnose_gate(receipt.wiki)
    if not (receipt.wiki.state / _MARK).exists():
        yield ok_or_reinstall(
            receipt.wiki, False, "", "A commit does not update this machine's rules."
        )


def diagnose_gate(wiki: Wiki) -> Diagnosis:
    remedy = how_to_run(wiki, "install --git-only")
    if sets_edits_aside(wiki):
        cause = "The git hook sets unstaged edits aside during a commit, which can lose a save."
        return Diagnosis("error", cause, remedy)
    if not is_armed(wiki):
        return Diagnosis("error", "Commits are not checked.", remedy)
    if runners := [str(hook) for hook in later_runners(wiki)]:
        cause = f"{', '.join(runners)} sets unstaged edits aside, which can lose a save."
        how = f"If you can do without that stage, run `rm {shlex.join(runners)}`."
        return Diagnosis("warning", cause, f"{how} Then: {remedy}")
    if not is_current(wiki):
        return Diagnosis("warning", "The git hook is not this release's.", remedy)
    return Diagnosis("ok", "Every commit is checked.")


STEP = Step("git", apply, reverse, diagnose)
