"""The way back into the wiki: what was written in an agent's file becomes a draft in review/."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.rules.blocks import (
    CLOSE,
    OPEN,
    Line,
    after_front_matter,
    find_blocks,
    find_container,
    read_lines,
    summary_in,
)
from loregate.rules.feedback import topic_for
from loregate.rules.projection import ProjectionReport, project_rules
from loregate.rules.rule import GLOBAL, Rule
from loregate.rules.rulebook import read_rulebook
from loregate.rules.targets import Destinations, Target, find_targets, read_target
from vault.dates import today
from vault.files import read_optional
from vault.layout import REVIEW_FOLDER
from vault.pages.escape import slugify, unused_path
from vault.pages.page import Fields
from vault.pages.writer import render_page
from vault.secrets import mask
from vault.text import fold, text_of
from vault.wiki import Wiki

DRAFTS_FOLDER = f"{REVIEW_FOLDER}feedback/"
_BULLET = r"(?:[-*+]|\d{1,3}[.)])\s+"
_INDEX_ENTRY = rf"{_BULLET}\[([^\[\]]*)\]\(([^()/]+\.md)\)[\s—–:-]*(.*)"
_SAME_RULE = 0.8  # the share of words that two wordings have in common
_NEGATIONS = {"no", "not", "never", "t", "without"}  # "t" is what is left of "don't"


class Draft(NamedTuple):
    """What became of one rule that was written in an agent's file."""

    status: str  # drafted, waiting (drafted before), or duplicate (of the page in `path`)
    path: str
    summary: str
    origin: str


class _Handwritten(NamedTuple):
    summary: str
    line: int
    details: str = ""


def import_edits(
    wiki: Wiki, destinations: Destinations, *, dry_run: bool = False
) -> tuple[list[Draft], ProjectionReport]:
    """Draft each hand edit. Only once the drafts are saved are the blocks put back."""
    report = project_rules(wiki, destinations=destinations)
    rules = {rule.slug: rule for rule in read_rulebook(wiki).rules}
    drafts = []
    with editing(wiki) as change:
        for target in report.targets:
            for conflict in target.conflicts:
                rule = rules.get(conflict.rule)
                summary = summary_in(conflict.found, conflict.rule)
                if summary and not (rule and summary == rule.summary(target.layer)):
                    origin = f"{conflict.path}:{conflict.line}"
                    drafts.append(
                        draft_rule(change, target.layer, summary, origin, topic=conflict.rule)
                    )
        change.apply(dry_run=dry_run, commit="Keep hand edits of rules as drafts")
    return drafts, project_rules(
        wiki, write=not dry_run, destinations=destinations, discard=not dry_run
    )


def bootstrap(wiki: Wiki, destinations: Destinations, *, dry_run: bool = False) -> list[Draft]:
    """Draft each hand-written rule that is not a page yet. The agents' files stay as they are."""
    book = read_rulebook(wiki)
    drafts = []
    with editing(wiki) as change:
        for target in find_targets(book, destinations):
            for summary, line, details in _handwritten(target):
                summary = mask(summary)
                origin = f"{target.path}:{line}"
                if twin := _same_rule(summary, book.rules):
                    drafts.append(Draft("duplicate", twin.path, summary, origin))
                else:
                    drafts.append(
                        draft_rule(change, target.layer, summary, origin, details=details)
                    )
        change.apply(dry_run=dry_run, commit="Draft pages for hand-written rules")
    return drafts


def draft_rule(
    change: Change,
    layer: str,
    summary: str,
    origin: str,
    *,
    topic: str = "",
    details: str = "",
    decided: Fields | None = None,
) -> Draft:
    """Add a rule's draft to a change, unless the same one is waiting.

    Fields of meaning that are not `decided` are left out, for the person who accepts it.
    """
    stem = DRAFTS_FOLDER + (f"{slugify(topic)}-edit" if topic else topic_for(summary))
    field = "global_summary" if layer == GLOBAL else "memory_summary"
    fields = {"title": summary, "type": "feedback", "status": "draft", "topic": topic or None}
    fields |= {field: summary, "source": origin.rpartition("/")[2].partition(":")[0]}
    fields |= decided or {}
    undated = render_page(fields, mask(details) or summary)
    taken = [path for path in (*change.before.files, *change.pending) if path.startswith(stem)]
    for path in taken:
        if re.sub(rb"(?m)^updated: .*\n", b"", change.read(path) or b"") == undated.encode():
            return Draft("waiting", path, summary, origin)
    path = unused_path(stem, ".md", taken)
    change.write(path, render_page(fields | {"updated": today()}, mask(details) or summary))
    return Draft("drafted", path, summary, origin)


def _handwritten(target: Target) -> Iterator[_Handwritten]:
    """Yield what looks like a rule in a target, outside any block."""
    if (text := read_target(target.path)) and target.layer == GLOBAL:
        yield from _in_instructions(text.readable)
    elif text:
        yield from _in_memory(text.readable, target.path.parent)


def _in_instructions(content: str) -> list[_Handwritten]:
    """Return each list item, with the lines it wraps onto, and the container's other lines."""
    lines = read_lines(content)
    container = find_container(content, lines)
    found: list[_Handwritten] = []
    item_end = -1
    for line in _unmanaged(content, lines):
        if bullet := re.match(rf"{_BULLET}(?:\[\d{{4}}-\d\d-\d\d\] )?", line.text):
            found.append(_Handwritten(line.text[bullet.end() :], line.number))
            item_end = line.end
        elif line.start == item_end and content[line.start] in " \t":
            found[-1] = found[-1]._replace(summary=f"{found[-1].summary} {line.text}")
            item_end = line.end
        elif container and container.start <= line.start < container.end:
            found.append(_Handwritten(line.text, line.number))
    return found


def _in_memory(content: str, folder: Path) -> Iterator[_Handwritten]:
    """Yield the index entries whose file is feedback, by name or type, with that file's text."""
    for line in _unmanaged(content, read_lines(content)):
        if entry := re.fullmatch(_INDEX_ENTRY, line.text):
            title, name, summary = entry.groups()
            note = text_of(read_optional(folder / name))
            start = after_front_matter(note)
            if name.startswith("feedback") or "type: feedback" in note[:start]:
                yield _Handwritten(summary or title, line.number, note[start:].strip())


def _unmanaged(content: str, lines: list[Line]) -> Iterator[Line]:
    """Yield the lines of prose that lie outside every block."""
    blocks = list(find_blocks(lines))[::-1]  # the next one is last
    start = after_front_matter(content)
    for line in lines:
        while blocks and blocks[-1].end <= line.start:
            blocks.pop()
        in_block = blocks and blocks[-1].start <= line.start
        is_markup = line.quoted or line.text.startswith(("#", "<!--", OPEN, CLOSE))
        if line.text and line.start >= start and not in_block and not is_markup:
            yield line


def _same_rule(summary: str, rules: list[Rule]) -> Rule | None:
    """Return a rule that has nearly the same words, and no other negation."""
    words = _words(summary)
    for rule in rules:
        for other in map(_words, (rule.memory_summary, rule.global_summary)):
            shared = len(words & other) / len(words | other) if words else 0
            if shared >= _SAME_RULE and not (words ^ other) & _NEGATIONS:
                return rule
    return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))
