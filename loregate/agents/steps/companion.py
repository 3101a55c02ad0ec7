"""The steps that give Claude Code the wiki's settings, instructions and extensions.

Every session's start runs them, and most wikis have none of these. So each step imports its part
of `loregate.agents.companion` only when it has something to do.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Protocol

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


class _Part(Protocol):
    """What a folder of the wiki asks of this machine. With no folder, it takes that out again."""

    def apply(self) -> list[str]: ...

    def diagnose(self) -> Iterator[Diagnosis]: ...


def _step(
    name: str,
    folder: str,
    load: Callable[[Receipt, CommittedFolder | None], _Part],
    is_in_use: Callable[[Receipt], object],
) -> Step:
    """Return the step of a part, which is loaded only if it is in use or its folder has files."""

    def apply(receipt: Receipt) -> list[str]:
        committed = committed_folder(receipt.wiki, folder)
        if committed.is_empty and not is_in_use(receipt):
            return []
        return load(receipt, committed).apply()

    def reverse(receipt: Receipt) -> list[str]:
        return load(receipt, None).apply() if is_in_use(receipt) else []

    def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
        return load(receipt, committed_folder(receipt.wiki, folder)).diagnose()

    return Step(name, apply, reverse, diagnose, agent="claude", follows_wiki=True)


def _preferences(receipt: Receipt, committed: CommittedFolder | None) -> _Part:
    from loregate.agents.companion.preferences import Preferences

    return Preferences(receipt, committed.snapshot if committed else None)


def _instructions(receipt: Receipt, committed: CommittedFolder | None) -> _Part:
    from loregate.agents.companion.instructions import Instructions

    return Instructions(receipt, committed.snapshot if committed else None)


def _mirror(receipt: Receipt, committed: CommittedFolder | None) -> _Part:
    from loregate.agents.companion.mirror import Mirror

    return Mirror(receipt, committed)


def _has_instructions(receipt: Receipt) -> bool:
    with suppress(OSError):  # the rules' step reports a file that cannot be read
        text = read_target(receipt.claude_home / INSTRUCTIONS)
        return text is not None and "LORE:COMPANION" in text.content
    return False


PREFERENCES_STEP = _step(
    "preferences", COMPANION, _preferences, lambda receipt: receipt.done.get("preferences")
)
INSTRUCTIONS_STEP = _step("instructions", COMPANION, _instructions, _has_instructions)
EXTENSIONS_STEP = _step(
    "extensions", EXTENSIONS, _mirror, lambda receipt: receipt.done.get("extensions")
)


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
