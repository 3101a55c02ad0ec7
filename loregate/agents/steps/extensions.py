"""Mirror extensions/ into Claude Code's folder. Their code loads only when there are any."""

from collections.abc import Iterator

from loregate.agents.companion.files import EXTENSIONS, Source, committed_folder
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step


def apply(receipt: Receipt) -> list[str]:
    return _follow(receipt, committed_folder(receipt.wiki, EXTENSIONS))


def reverse(receipt: Receipt) -> list[str]:
    return _follow(receipt, None)


def _follow(receipt: Receipt, source: Source | None) -> list[str]:
    if (source is None or source.is_empty) and not receipt.done.get("extensions"):
        return []
    from loregate.agents.companion.mirror import Mirror

    return Mirror(receipt, source).apply()


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    from loregate.agents.companion.mirror import Mirror, orphans, unregistered, waiting
    from loregate.agents.companion.state import diagnoses_of

    mirror = Mirror(receipt, committed_folder(receipt.wiki, EXTENSIONS))
    items = [*mirror.faults(), *(item for target in mirror.copies for item in mirror.items(target))]
    yield from diagnoses_of(receipt.wiki, items, f"Extensions mirrored: {len(mirror.sound)}.")
    yield from unregistered(mirror)
    yield from waiting(receipt.wiki, EXTENSIONS)
    yield from orphans(mirror)


STEP = Step("extensions", apply, reverse, diagnose, agent="claude", follows_wiki=True)
