"""Keep an installed machine in step with its wiki: commit a rule, and it is live."""

from pathlib import Path

from hooks.install.receipt import install_lock, read_receipt
from hooks.install.run import carry_out
from hooks.install.steps import steps_for
from vault.locks import Busy
from vault.machine import installed_wiki
from vault.wiki import Wiki

_LOCK_WAIT_SECONDS = 5


def refresh(wiki: Wiki, session_folder: Path | None = None) -> list[str]:
    """Apply the steps that follow the wiki or its code, and return the lines to show the user.

    Nothing happens unless this wiki is the installed one.
    """
    if installed_wiki() != wiki.root:
        return []
    if not wiki.settings["hooks"]["rules"]:
        return refresh_skills(wiki)  # a pull may have brought an upgrade
    return _reapply(wiki, session_folder, skills_only=False)


def refresh_skills(wiki: Wiki) -> list[str]:
    """Apply only the steps that follow the code. An upgrade may move or rewrite the skills."""
    if installed_wiki() != wiki.root:
        return []
    return _reapply(wiki, None, skills_only=True)


def _reapply(wiki: Wiki, session_folder: Path | None, *, skills_only: bool) -> list[str]:
    try:
        with install_lock(_LOCK_WAIT_SECONDS):
            receipt = read_receipt()
            if receipt is None or receipt.wiki.root != wiki.root:
                undone = "no skill was updated" if skills_only else "no rule was projected"
                return [f"The install receipt is lost, so {undone}. Run `lore install`."]
            receipt.session_folder = session_folder
            steps = [
                step
                for step in steps_for(receipt.agents)
                if step.follows_code or (step.follows_wiki and not skills_only)
            ]
            outcome = carry_out(receipt, (step.apply for step in steps))
            return outcome.problems + outcome.notes
    except Busy as error:
        undone = "The skills were not updated" if skills_only else "The rules were not projected"
        return [f"{undone}. {error.message} Run `lore install` afterwards."]
