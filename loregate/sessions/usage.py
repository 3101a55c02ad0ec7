"""How much this machine's sessions use the wiki: counts by day, and none of the text."""

import math
import time
from collections import Counter
from pathlib import Path

from vault.files import append_line, read_lines
from vault.wiki import Wiki

_KEEP_SECONDS = 400 * 86_400


def count(wiki: Wiki, **amounts: int) -> None:
    """Add to today's counts."""
    if any(amounts.values()) and wiki.settings["hooks"]["usage"]:
        append_line(_file(wiki, time.strftime("%Y-%m-%d")), amounts)


def totals(wiki: Wiki, days: list[str]) -> Counter[str]:
    """Return the counts of these days, summed."""
    summed = Counter[str]()
    for day in days:
        for line in read_lines(_file(wiki, day)):
            summed.update({name: amount for name, amount in line.items() if type(amount) is int})
    return summed


def estimate_tokens(text: str) -> int:
    """Return a text's tokens at four bytes each: right for English, low for other scripts."""
    return math.ceil(len(text.encode(errors="replace")) / 4)


def prune_usage(wiki: Wiki) -> None:
    """Delete the counts that are older than 400 days."""
    oldest = _file(wiki, time.strftime("%Y-%m-%d", time.localtime(time.time() - _KEEP_SECONDS)))
    for file in oldest.parent.glob("*.jsonl"):
        if file < oldest:
            file.unlink(missing_ok=True)


def _file(wiki: Wiki, day: str) -> Path:
    return wiki.state / "usage" / f"{day}.jsonl"
