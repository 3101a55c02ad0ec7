"""What one agent's file should hold, and which of its blocks were edited. Nothing is written."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from loregate.rules import blocks
from loregate.rules.blocks import (
    CLOSE,
    OPEN,
    Block,
    entry_for,
    find_blocks,
    read_lines,
    render,
    splice,
)
from loregate.rules.claude import utf16_length
from loregate.rules.conflicts import CONFLICT
from loregate.rules.rule import DEMOTE, GLOBAL, Skipped
from loregate.rules.rulebook import Rulebook
from loregate.rules.targets import Limit, Target
from vault.secrets import mask
from vault.text import Text, split_lines, well_formed

_CAUSES = {
    blocks.EDITED: "was edited by hand",
    blocks.NO_END: "has lost its END marker",
    blocks.NO_START: "has lost its START marker",
    blocks.DUPLICATE: "is there twice",
}
_DIFF_LINES = 40


class Conflict(NamedTuple):
    path: str
    line: int
    rule: str
    kind: str
    message: str
    found: str  # the block's text, with any credential masked
    diff: str


def own_blocks(
    found: list[Block], wiki_id: str, known: Collection[str], inherited: Collection[str]
) -> list[Block]:
    """Ours by id; Hypomnema's for the `inherited` rules; and strays that name no other rule."""

    def is_ours(block: Block) -> bool:
        if block.family == "HYPO":
            return block.source in inherited
        if block.wiki:
            return block.wiki == wiki_id
        return not block.source or block.source in known

    return [block for block in found if is_ours(block)]


def judged(own: list[Block], entries: Mapping[str, str]) -> list[Block]:
    """Flag repeats, and forgive an edit that the page has since been made to match."""
    seen: Counter[tuple[str, str]] = Counter()
    result = []
    for block in own:
        seen[block.family, block.source] += 1
        flaw = block.flaw
        if flaw == blocks.EDITED and block.entry == entries.get(block.source):
            flaw = ""
        if not flaw and seen[block.family, block.source] > 1:
            flaw = blocks.DUPLICATE
        result.append(block._replace(flaw=flaw))
    return result


def describe(path: str, block: Block, expected: str) -> Conflict:
    subject = f"The block for `{block.source}`" if block.source else "A block"
    message = f"{CONFLICT}: {subject} {_CAUSES[block.flaw]}."
    found = mask(well_formed(block.entry))
    diff = _diff(_shown(expected, ""), _shown(found, block.flaw))
    return Conflict(path, block.line, block.source, block.flaw, message, found, diff)


def _shown(entry: str, flaw: str) -> list[str]:
    lines = ["<!-- START -->"] * (flaw != blocks.NO_START) + entry.splitlines()[:_DIFF_LINES]
    lines += ["<!-- END -->"] * (flaw != blocks.NO_END)
    return lines * (2 if flaw == blocks.DUPLICATE else 1)


def _diff(expected: list[str], found: list[str]) -> str:
    import difflib

    return "\n".join(difflib.unified_diff(expected, found, "the wiki", "the file", lineterm=""))


def fitting(blocks: list[str], rest: str, limit: Limit | None) -> int:
    """How many of the blocks, taken in order, the agent will read beside the `rest` of the file."""
    if limit is None:
        return len(blocks)
    if limit.counts_markers and OPEN not in rest:
        rest += f"\r\n{OPEN}\r\n\r\n{CLOSE}\r\n"
    lines, characters = _size(rest, limit)
    free = max(limit.characters - characters, limit.characters * limit.reserved)
    most = len(blocks)
    if limit.lines:
        most = min(most, max(limit.lines - lines, int(limit.lines * limit.reserved)))
    for index, block in enumerate(blocks[:most]):
        free -= _size(block, limit)[1]
        if free < 0:
            return index
    return most


def overflows(content: str, limit: Limit) -> bool:
    lines, characters = _size(content, limit)
    return characters > limit.characters or lines > (limit.lines or lines)


def in_words(limit: Limit) -> str:
    return (f"{limit.lines} lines or " if limit.lines else "") + f"{limit.characters:,} characters"


def _size(text: str, limit: Limit) -> tuple[int, int]:
    lines = [line for line in split_lines(text) if limit.counts_markers or not _is_comment(line)]
    return len(lines), sum(map(utf16_length, lines))


def _is_comment(line: str) -> bool:
    return line.startswith("<!--") and line.rstrip().endswith("-->")


class Drift(NamedTuple):
    rule: str
    action: str  # add, update, remove, take-over (from Hypomnema), or tidy (order and markers)


class Plan(NamedTuple):
    content: str
    live: list[str]  # the rules in `content`
    drift: list[Drift]
    conflicts: list[Conflict]
    skipped: list[Skipped]


def plan_target(book: Rulebook, target: Target, text: Text, *, discard: bool = False) -> Plan:
    """With `discard`, blocks in conflict are rewritten like any other, and still reported."""
    entries = {
        rule.slug: entry_for(rule.summary(target.layer), rule.slug)
        for rule in book.rules
        if rule.reaches(target.layer) and target.serves(rule)
    }
    own = judged(_own(book, target, text, entries), entries)
    flawed = [block for block in own if block.flaw]
    kept = _kept(book, own, discard)
    old = [block for block in own if block not in kept]
    new, skipped = _wanted(book, target, text, entries, old, kept)
    content = splice(text, old, list(new.values()), contained=target.layer == GLOBAL)
    drift = list(_drift(old, {slug: entries[slug] for slug in new}))
    if content != text.content and not drift:
        drift = [Drift("", "tidy")]
    conflicts = [describe(str(target.path), b, entries.get(b.source, "")) for b in flawed]
    live = sorted({*new, *(block.source for block in kept if block.entry)})
    return Plan(content, live, drift, conflicts, skipped)


def _own(book: Rulebook, target: Target, text: Text, entries: dict[str, str]) -> list[Block]:
    """Hypomnema's block goes when ours replaces it, or when its page has left this layer."""
    retired = {rule.slug for rule in book.rules if not rule.reaches(target.layer)}
    known = {item.slug for item in book.rules} | {item.rule for item in book.skipped}
    found = list(find_blocks(read_lines(text.content)))
    return own_blocks(found, book.wiki_id, known, retired | entries.keys())


def _kept(book: Rulebook, own: list[Block], discard: bool) -> set[Block]:
    """Blocks in conflict stay, and so does the last good block of a page that is now invalid."""
    invalid = {item.rule for item in book.skipped if item.kind == "invalid"}
    held = {block for block in own if block.source in invalid and not block.flaw}
    disputed = set() if discard else {block.source for block in own if block.flaw}
    return held | {block for block in own if block.source in disputed}


def _wanted(
    book: Rulebook,
    target: Target,
    text: Text,
    entries: dict[str, str],
    old: list[Block],
    kept: set[Block],
) -> tuple[dict[str, str], list[Skipped]]:
    """The blocks to write, best first, and the rules that there is no room for."""
    staying = {block.source for block in kept if block.entry}
    slugs = [slug for slug in entries if slug not in staying]
    cap = max(book.cap - len(staying), 0) if target.layer == GLOBAL else len(slugs)
    blocks = [render(book.wiki_id, slug, entries[slug], text.newline) for slug in slugs[:cap]]
    count = fitting(blocks, splice(text, old, [], contained=False), target.limit)
    skipped = [_over_limit(slug, target) for slug in slugs[count:cap]]
    skipped += [_over_cap(slug, book.cap) for slug in slugs[cap:]]
    return dict(zip(slugs, blocks[:count], strict=False)), skipped


def _drift(old: list[Block], new: dict[str, str]) -> Iterator[Drift]:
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
    reason = f"The agent reads only {in_words(target.limit)} of this file."
    return Skipped(slug, "over-limit", reason, "Shorten the file, or archive a rule.")
