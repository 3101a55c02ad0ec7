"""Blocks that someone edited, broke or doubled in an agent's file. They are reported, and stay."""

import difflib
from typing import NamedTuple

from loregate.rules import blocks
from loregate.rules.blocks import Block
from vault.secrets import mask
from vault.text import well_formed

CONFLICT = "CONFLICT_MANUAL_EDIT"
REMEDY = (
    "Run `lore feedback-sync --import` to keep the edit as a draft page, "
    "or `lore feedback-sync --discard` to drop it."
)
_CAUSES = {
    blocks.EDITED: "was edited by hand",
    blocks.NO_END: "has lost its END marker",
    blocks.NO_START: "has lost its START marker",
    blocks.DUPLICATE: "is there twice",
}
_DIFF_LINES = 40


class Conflict(NamedTuple):
    """A block with a flaw, as it is reported."""

    path: str
    line: int
    rule: str
    kind: str
    message: str
    found: str  # the block's text, with any credential masked
    diff: str


def describe_conflict(path: str, block: Block, expected: str) -> Conflict:
    """Return the report of a flawed block, with a diff from the `expected` entry."""
    subject = f"The block for `{block.source}`" if block.source else "A block"
    message = f"{CONFLICT}: {subject} {_CAUSES[block.flaw]}."
    found = mask(well_formed(block.entry))
    sides = _diff_lines(expected, ""), _diff_lines(found, block.flaw)
    diff = "\n".join(difflib.unified_diff(*sides, "the wiki", "the file", lineterm=""))
    return Conflict(path, block.line, block.source, block.flaw, message, found, diff)


def _diff_lines(entry: str, flaw: str) -> list[str]:
    """Return a block as a diff shows it, with short markers."""
    lines = entry.splitlines()[:_DIFF_LINES]
    if flaw != blocks.NO_START:
        lines.insert(0, "<!-- START -->")
    if flaw != blocks.NO_END:
        lines.append("<!-- END -->")
    return lines + lines if flaw == blocks.DUPLICATE else lines
