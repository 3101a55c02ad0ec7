"""What an install says and asks that a refresh, which nobody attends, does not."""

import sys
from contextlib import suppress

from loregate.agents.companion import hypomnema
from loregate.agents.companion.files import COMPANION, EXTENSIONS, uncommitted
from loregate.agents.install import Outcome, carry_out
from loregate.agents.receipt import install_lock, read_receipt
from loregate.agents.steps.hypomnema import diagnose
from loregate.cli.output import agrees, count
from vault.errors import LoreError


def finish_install(outcome: Outcome, *, replace: bool, may_ask: bool) -> Outcome:
    """Offer to unregister Hypomnema's hooks. `replace` is the answer, given beforehand."""
    receipt = read_receipt()
    if receipt is None or "claude" not in outcome.agents:
        return outcome
    with suppress(LoreError, OSError):  # settings that cannot be read are in the outcome already
        found = hypomnema.registered(receipt)
        if found and (replace or (may_ask and _wants_them_gone(found))):
            with install_lock():
                done = carry_out(read_receipt() or receipt, [hypomnema.unregister])
            outcome.changed.extend(path for path in done.changed if path not in outcome.changed)
            outcome.notes.extend(done.notes)
            outcome.problems.extend(done.problems)
        outcome.notes.extend(f"{each.message} {each.remedy}" for each in diagnose(receipt))
    if waiting := uncommitted(receipt.wiki, EXTENSIONS, COMPANION):
        note = f"Not committed, and so not in use: {count(len(waiting), 'file')} ({waiting[0]})."
        outcome.notes.append(f"{note} Run `lore sync`.")
    return outcome


def _wants_them_gone(found: int) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    question = f"Hypomnema has {count(found, 'hook')} registered. {hypomnema.HARM}"
    return agrees(f"{question}\nUnregister them?")
