"""What one agent's file should hold, and which of its blocks were edited. Nothing is written."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from loregate.rules.blocks import (
    DUPLICATE,
    EDITED,
    Block,
    entry_for,
    find_blocks,
    read_lines,
    render,
)
from loregate.rules.conflicts import Conflict, describe_conflict
from loregate.rules.placement import count_fitting, limit_in_words, splice
from loregate.rules.rule import DEMOTE, GLOBAL, Skipped
from loregate.rules.rulebook import Rulebook
from loregate.rules.targets import Target
from vault.reconcile import CONFLICTS, reconcile_sealed
from vault.text import Text


class Drift(NamedTuple):
    """One way in which a file differs from the wiki."""

    rule: str
    action: str  # add, update, remove, take-over (from Hypomnema), or tidy (order and markers)


class TargetPlan(NamedTuple):
    """What one file should hold, and how that differs from what it does."""

    content: str
    live: list[str]  # the rules in `content`
    drift: list[Drift]
    conflicts: list[Conflict]
    skipped: list[Skipped]


def plan_target(book: Rulebook, target: Target, text: Text, *, discard: bool = False) -> TargetPlan:
    """Return what a target that holds `text` should hold.

    With `discard`, blocks in conflict are rewritten like any other, and still reported.
    """
    entries = {
        rule.slug: entry_for(rule.summary(target.layer), rule.slug)
        for rule in book.rules
        if rule.reaches(target.layer) and target.serves(rule)
    }
    own = _with_final_flaws(_own_blocks(book, target, text, entries), entries)
    flawed = [block for block in own if block.flaw]
    kept = _blocks_to_keep(book, own, discard)
    old = [block for block in own if block not in kept]
    new, skipped = _blocks_to_write(book, target, text, entries, old, kept)
    content = splice(text, old, list(new.values()), contained=target.layer == GLOBAL)
    drift = list(_drift(old, {slug: entries[slug] for slug in new}))
    if content != text.content and not drift:
        drift = [Drift("", "tidy")]
    conflicts = [describe_conflict(str(target.path), b, entries.get(b.source, "")) for b in flawed]
    live = sorted({*new, *(block.source for block in kept if block.entry)})
    return TargetPlan(content, live, drift, conflicts, skipped)


def _own_blocks(book: Rulebook, target: Target, text: Text, entries: dict[str, str]) -> list[Block]:
    """Return the blocks that this wiki answers for.

    They are those with its id, and strays that name no other wiki's rule. Hypomnema's block counts
    when ours replaces it, or when its page has left this layer.
    """
    retired = {rule.slug for rule in book.rules if not rule.reaches(target.layer)}
    known = {item.slug for item in book.rules} | {item.rule for item in book.skipped}

    def is_ours(block: Block) -> bool:
        if block.family == "HYPO":
            return block.source in retired or block.source in entries
        if block.wiki:
            return block.wiki == book.wiki_id
        return not block.source or block.source in known

    return [block for block in find_blocks(read_lines(text.content)) if is_ours(block)]


def _with_final_flaws(own: list[Block], entries: dict[str, str]) -> list[Block]:
    """Return the blocks with repeats flagged. An edit that its page matches is no flaw."""
    seen: Counter[tuple[str, str]] = Counter()
    judged = []
    for block in own:
        seen[block.family, block.source] += 1
        wanted = entries.get(block.source)
        if block.flaw not in ("", EDITED):  # it has lost a marker
            flaw = block.flaw
        elif reconcile_sealed(wanted, block.entry, is_intact=not block.flaw) in CONFLICTS:
            flaw = EDITED
        elif seen[block.family, block.source] > 1:
            flaw = DUPLICATE
        else:
            flaw = ""
        judged.append(block._replace(flaw=flaw))
    return judged


def _blocks_to_keep(book: Rulebook, own: list[Block], discard: bool) -> set[Block]:
    """Return the blocks in conflict, and the last good block of each page that is invalid."""
    invalid = {item.rule for item in book.skipped if item.kind == "invalid"}
    held = {block for block in own if block.source in invalid and not block.flaw}
    disputed = set() if discard else {block.source for block in own if block.flaw}
    return held | {block for block in own if block.source in disputed}


def _blocks_to_write(
    book: Rulebook,
    target: Target,
    text: Text,
    entries: dict[str, str],
    old: list[Block],
    kept: set[Block],
) -> tuple[dict[str, str], list[Skipped]]:
    """Return the new blocks by rule, best first, and the rules that there is no room for."""
    staying = {block.source for block in kept if block.entry}
    slugs = [slug for slug in entries if slug not in staying]
    cap = max(book.cap - len(staying), 0) if target.layer == GLOBAL else len(slugs)
    blocks = [render(book.wiki_id, slug, entries[slug], text.newline) for slug in slugs[:cap]]
    count = count_fitting(blocks, splice(text, old, [], contained=False), target.limit)
    skipped = [_over_limit(slug, target) for slug in slugs[count:cap]]
    skipped += [_over_cap(slug, book.cap) for slug in slugs[cap:]]
    return dict(zip(slugs, blocks[:count], strict=False)), skipped


def _drift(old: list[Block], new: dict[str, str]) -> Iterator[Drift]:
    """Yield what changes when the `new` entries replace the `old` blocks."""
    before = {block.source: block for block in sorted(old, key=lambda b: b.family == "HYPO")}
    for slug, entry in new.items():
        if slug not in before:
            yield Drift(slug, "add")
        elif before[slug].family == "HYPO":
            yield Drift(slug, "take-over")
        elif before[slug].entry != entry:
            yield Drift(slug, "update")
    yield from (Drift(slug, "remove") for slug in before if slug and slug not in new)


def _over_cap(slug: str, cap: int) -> Skipped:
    return Skipped(slug, "over-cap", f"The global layer holds only {cap} rules.", DEMOTE)


def _over_limit(slug: str, target: Target) -> Skipped:
    assert target.limit
    reason = f"The agent reads only {limit_in_words(target.limit)} of this file."
    return Skipped(slug, "over-limit", reason, "Shorten the file, or archive a rule.")
