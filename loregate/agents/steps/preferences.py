"""Give Claude Code the wiki's chosen settings. Their code loads only when there are any."""

from collections.abc import Iterator

from loregate.agents.companion.files import COMPANION, committed_folder
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step
from vault.snapshot import Snapshot


def apply(receipt: Receipt) -> list[str]:
    source = committed_folder(receipt.wiki, COMPANION)
    return reverse(receipt) if source.is_empty else _follow(receipt, source.snapshot)


def reverse(receipt: Receipt) -> list[str]:
    return _follow(receipt, None) if receipt.done.get("preferences") else []


def _follow(receipt: Receipt, snapshot: Snapshot | None) -> list[str]:
    from loregate.agents.companion.preferences import Preferences

    return Preferences(receipt, snapshot).apply()


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    from loregate.agents.companion.preferences import Preferences
    from loregate.agents.companion.state import diagnoses_of

    preferences = Preferences(receipt, committed_folder(receipt.wiki, COMPANION).snapshot)
    items = list(preferences.items().values())
    yield from diagnoses_of(receipt.wiki, items, f"Settings that follow the wiki: {len(items)}.")


STEP = Step("preferences", apply, reverse, diagnose, agent="claude", follows_wiki=True)
