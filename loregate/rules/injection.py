"""The rules that a session is given by a hook, because no memory file brings them.

That is so when Claude Code's memory is off, moved or shared, and in every other agent.
"""

import contextlib
from pathlib import Path

from loregate.rules.blocks import entry_for, find_blocks, read_lines
from loregate.rules.rule import Rule
from loregate.rules.rulebook import Rulebook
from loregate.rules.targets import read_target
from vault.text import utf16_length

MAX_INJECTED = 5_000  # characters: half of all that a hook may inject


def rules_to_inject(book: Rulebook, project: str, memory: Path | None) -> list[Rule]:
    """Return the rules for a session of `project` that reads `memory`, as many as fit."""
    known = _rules_in(memory, book.wiki_id) | {rule.slug for rule in book.global_rules}
    rules = []
    free = MAX_INJECTED
    for rule in book.rules:
        if rule.is_remembered and rule.project in ("", project) and rule.slug not in known:
            free -= utf16_length(line_for(rule)) + 1
            if free < 0:
                break
            rules.append(rule)
    return rules


def line_for(rule: Rule) -> str:
    """Return a rule as it would stand in a memory file."""
    return entry_for(rule.memory_summary, rule.slug)


def _rules_in(memory: Path | None, wiki_id: str) -> set[str]:
    with contextlib.suppress(OSError):  # what we cannot read, the client may not either
        if memory and (text := read_target(memory)):
            blocks = find_blocks(read_lines(text.content))
            return {block.source for block in blocks if block.wiki == wiki_id}
    return set()
