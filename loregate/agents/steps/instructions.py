"""Put the wiki's text in Claude Code's CLAUDE.md. Its code loads only when there is any."""

from collections.abc import Iterator
from contextlib import suppress

from loregate.agents.companion.files import COMPANION, INSTRUCTIONS, committed_folder
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step
from loregate.rules.targets import read_target
from vault.snapshot import Snapshot


def apply(receipt: Receipt) -> list[str]:
    source = committed_folder(receipt.wiki, COMPANION)
    return reverse(receipt) if source.is_empty else _follow(receipt, source.snapshot)


def reverse(receipt: Receipt) -> list[str]:
    text = None
    with suppress(OSError):  # the rules' step reports a file that cannot be read
        text = read_target(receipt.claude_home / INSTRUCTIONS)
    return _follow(receipt, None) if text and "LORE:COMPANION" in text.content else []


def _follow(receipt: Receipt, snapshot: Snapshot | None) -> list[str]:
    from loregate.agents.companion.instructions import Instructions

    return Instructions(receipt, snapshot).apply()


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    from loregate.agents.companion.instructions import LOOSE, Instructions
    from loregate.agents.companion.mirror import waiting
    from loregate.agents.companion.state import diagnoses_of

    instructions = Instructions(receipt, committed_folder(receipt.wiki, COMPANION).snapshot)
    items = instructions.items()
    well = f"{instructions.path} has the wiki's text." if items else "No text follows the wiki."
    if instructions.read().text(LOOSE):
        well += " `lore capture CLAUDE.md` would add this machine's own."
    yield from diagnoses_of(receipt.wiki, items, well)
    yield from waiting(receipt.wiki, COMPANION)


STEP = Step("instructions", apply, reverse, diagnose, agent="claude", follows_wiki=True)
