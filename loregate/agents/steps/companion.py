"""The steps that give Claude Code the wiki's settings, instructions and extensions.

Every session's start runs them, and most wikis have none of these. So each step imports its part
of `loregate.agents.companion` only when it has something to do.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from loregate.agents.companion.files import (
    COMPANION,
    EXTENSIONS,
    INSTRUCTIONS,
    CommittedFolder,
    committed_folder,
)
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step
from loregate.rules.targets import read_target
from vault.snapshot import Snapshot

if TYPE_CHECKING:
    from loregate.agents.companion.instructions import Instructions
    from loregate.agents.companion.mirror import Mirror
    from loregate.agents.companion.preferences import Preferences

_step = partial(Step, agent="claude", follows_wiki=True)


# The chosen keys of settings.json.


def _preferences(receipt: Receipt, snapshot: Snapshot | None) -> "Preferences":
    from loregate.agents.companion.preferences import Preferences

    return Preferences(receipt, snapshot)


def _apply_preferences(receipt: Receipt) -> list[str]:
    committed = committed_folder(receipt.wiki, COMPANION)
    if committed.is_empty:
        return _remove_preferences(receipt)
    return _preferences(receipt, committed.snapshot).apply()


def _remove_preferences(receipt: Receipt) -> list[str]:
    return _preferences(receipt, None).apply() if receipt.done.get("preferences") else []


def _diagnose_preferences(receipt: Receipt) -> Iterator[Diagnosis]:
    return _preferences(receipt, committed_folder(receipt.wiki, COMPANION).snapshot).diagnose()


PREFERENCES_STEP = _step(
    "preferences", _apply_preferences, _remove_preferences, _diagnose_preferences
)


# The text of CLAUDE.md.


def _instructions(receipt: Receipt, snapshot: Snapshot | None) -> "Instructions":
    from loregate.agents.companion.instructions import Instructions

    return Instructions(receipt, snapshot)


def _apply_instructions(receipt: Receipt) -> list[str]:
    committed = committed_folder(receipt.wiki, COMPANION)
    if committed.is_empty:
        return _remove_instructions(receipt)
    return _instructions(receipt, committed.snapshot).apply()


def _remove_instructions(receipt: Receipt) -> list[str]:
    text = None
    with suppress(OSError):  # the rules' step reports a file that cannot be read
        text = read_target(receipt.claude_home / INSTRUCTIONS)
    if text and "LORE:COMPANION" in text.content:
        return _instructions(receipt, None).apply()
    return []


def _diagnose_instructions(receipt: Receipt) -> Iterator[Diagnosis]:
    return _instructions(receipt, committed_folder(receipt.wiki, COMPANION).snapshot).diagnose()


INSTRUCTIONS_STEP = _step(
    "instructions", _apply_instructions, _remove_instructions, _diagnose_instructions
)


# Agents, commands, hooks and skills.


def _mirror(receipt: Receipt, committed: CommittedFolder | None) -> "Mirror":
    from loregate.agents.companion.mirror import Mirror

    return Mirror(receipt, committed)


def _apply_extensions(receipt: Receipt) -> list[str]:
    committed = committed_folder(receipt.wiki, EXTENSIONS)
    if committed.is_empty and not receipt.done.get("extensions"):
        return []
    return _mirror(receipt, committed).apply()


def _remove_extensions(receipt: Receipt) -> list[str]:
    return _mirror(receipt, None).apply() if receipt.done.get("extensions") else []


def _diagnose_extensions(receipt: Receipt) -> Iterator[Diagnosis]:
    return _mirror(receipt, committed_folder(receipt.wiki, EXTENSIONS)).diagnose()


EXTENSIONS_STEP = _step("extensions", _apply_extensions, _remove_extensions, _diagnose_extensions)


# Hypomnema's hooks. They go only when the user says so, so this step has nothing to apply.


def _restore_hypomnema(receipt: Receipt) -> list[str]:
    from loregate.agents.companion import hypomnema

    hypomnema.restore(receipt)
    return []


def _diagnose_hypomnema(receipt: Receipt) -> Iterator[Diagnosis]:
    from loregate.agents.companion import hypomnema

    return hypomnema.diagnose(receipt)


HYPOMNEMA_STEP = Step(
    "hypomnema", lambda _: [], _restore_hypomnema, _diagnose_hypomnema, agent="claude"
)
