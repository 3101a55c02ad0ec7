"""Read what was written by hand in an agent's files, and tell the rules from the facts."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from loregate.rules.blocks import (
    CLOSE,
    OPEN,
    Line,
    after_front_matter,
    find_blocks,
    find_container,
    read_lines,
)
from loregate.rules.claude import MEMORY_INDEX
from loregate.rules.corrections import is_instruction
from loregate.rules.feedback import MAX_RULE_CHARACTERS
from loregate.rules.targets import read_target
from vault.regions import read_marker
from vault.secrets import mask
from vault.sentences import sentences_of
from vault.text import one_line, with_newlines

_BULLET = r"(?:[-*+]|\d{1,3}[.)])\s+"
_ITEM = re.compile(rf"{_BULLET}(?:\[\d{{4}}-\d\d-\d\d\] )?")
_INDEX_ENTRY = re.compile(rf"{_BULLET}\[([^\[\]]*)\]\(([^()/]+\.md)\)[\s—–:-]*(.*)")
# One or two words and a colon, as in "staging: …" or "**Important:** …".
_LABEL = re.compile(r"[^\s:]{1,40}(?: [^\s:]{1,40})?:\**\s+")
# A list item that gives no order is a fact if it has a label, a figure, code, an address or a verb
# of being. Any other, such as "Small commits", is taken for a rule.
_FACT = re.compile(r"[:=`/@\d]|\w\.\w|\b(?:is|are|was|has|have|lives?|runs|uses)\b")
_BOILERPLATE = "This file provides guidance to"  # Claude Code's /init writes it


class HandwrittenRule(NamedTuple):
    """A rule in an agent's file."""

    summary: str
    line: int
    details: str = ""


class Handwritten(NamedTuple):
    """What one file says."""

    rules: list[HandwrittenRule]
    facts: str = ""  # Markdown
    title: str = ""
    description: str = ""


class _Statement(NamedTuple):
    """A list item or a paragraph, with the lines that it wraps onto."""

    kind: str  # heading, item, paragraph, row (of a table), or learned (in the rules' container)
    text: str
    line: int


def read_instructions(file: Path) -> Handwritten:
    """Return the rules and facts in a file such as CLAUDE.md, outside what a program wrote."""
    rules = []
    facts: list[str] = []
    heading = ""  # it is kept only if a fact stands under it
    for kind, text, line in _statements(_content(file)):
        if kind == "heading":
            heading = f"\n## {text.lstrip('# ')}\n"
            continue
        for part in sentences_of(text) if kind == "paragraph" else [text]:
            if _is_rule(kind, part):
                rules.append(HandwrittenRule(part, line))
            elif not part.startswith(_BOILERPLATE):
                facts += filter(None, [heading, part if kind == "row" else f"- {part}"])
                heading = ""
    return Handwritten(rules, "\n".join(facts).strip())


def read_auto_memory(file: Path) -> Handwritten:
    """Return what a file of Claude Code's auto-memory holds: one rule, or one page of facts."""
    if file.name == MEMORY_INDEX:
        return read_instructions(file)
    content = _content(file)
    start = after_front_matter(content)
    body = content[start:].strip()
    if not body or "HYPO:FEEDBACK-SYNC" in content:  # a copy of a page that Hypomnema projected
        return Handwritten([])
    description = _field(content[:start], "description")
    if not _is_feedback(file.name, content[:start]):
        title = _field(content[:start], "name") or file.stem
        return Handwritten([], body, title.replace("_", " "), description)
    paragraphs = [each.text for each in _statements(body) if each.kind != "heading"]
    wordings = [*sentences_of("".join(paragraphs[:1]))[:1], description]
    summary = next(filter(is_instruction, wordings), description or wordings[0])
    return Handwritten([HandwrittenRule(summary, 1, body)] if summary else [])


def rules_in_index(index: Path) -> Iterator[HandwrittenRule]:
    """Yield the entries of a MEMORY.md whose file is feedback, with that file's text."""
    content = _content(index)
    for line in _unmanaged(content, read_lines(content)):
        if entry := _INDEX_ENTRY.fullmatch(line.text):
            title, name, summary = entry.groups()
            note = _content(index.parent / name)
            start = after_front_matter(note)
            if _is_feedback(name, note[:start]):
                yield HandwrittenRule(summary or title, line.number, note[start:].strip())


def _content(file: Path) -> str:
    """Return a file's text. It is masked whole, as a credential can take several lines."""
    text = read_target(file)
    return mask(with_newlines(text.readable)) if text else ""


def _field(front_matter: str, key: str) -> str:
    """Return a one-line field, at any depth. A model wrote it, so it is often no valid YAML."""
    found = re.search(rf"(?im)^[ \t]*{key}:(.*)", front_matter)
    return one_line(found[1]).strip("\"'>|") if found else ""


def _is_feedback(name: str, front_matter: str) -> bool:
    return name.startswith("feedback") or _field(front_matter, "type").lower() == "feedback"


def _is_rule(kind: str, text: str) -> bool:
    if kind == "row" or len(text) > MAX_RULE_CHARACTERS:
        return False
    label = _LABEL.match(text)
    # In "Run: `make all`", neither the label nor the command is an order.
    words = re.sub(r"`[^`]*`", "code", text[label.end() :] if label else text)
    if kind == "learned" or is_instruction(words):
        return True
    return kind == "item" and not _FACT.search(text)


def _statements(content: str) -> list[_Statement]:
    """Return the hand-written statements of a file, but for the entries of a memory's index."""
    lines = read_lines(content)
    container = find_container(content, lines)
    found: list[_Statement] = []
    open_until = -1  # the end of the last line, if the next may go on from it
    for line in _unmanaged(content, lines):
        if _INDEX_ENTRY.fullmatch(line.text):
            continue
        is_learned = container and container.start <= line.start < container.end
        item = _ITEM.match(line.text)
        if line.text.startswith(("#", "|")):
            found.append(_Statement("row" if line.text[0] == "|" else "heading", line.text, 0))
            continue
        goes_on = not item and line.start == open_until
        if goes_on and (found[-1].kind == "paragraph" or content[line.start] in " \t"):
            # Rules are often written one to a line, with no full stop.
            gap = "\n" if found[-1].kind == "paragraph" and _begins_anew(line.text) else " "
            found[-1] = found[-1]._replace(text=found[-1].text + gap + line.text)
        elif item:
            kind = "learned" if is_learned else "item"
            found.append(_Statement(kind, line.text[item.end() :], line.number))
        else:
            found.append(
                _Statement("learned" if is_learned else "paragraph", line.text, line.number)
            )
        open_until = line.end
    return found


def _begins_anew(line: str) -> bool:
    return line[0].isupper() and is_instruction(line.split()[0])


def _unmanaged(content: str, lines: list[Line]) -> Iterator[Line]:
    """Yield the lines that lie outside code, every rule's block and the companion's region."""
    blocks = list(find_blocks(lines))[::-1]  # the next one is last
    start = after_front_matter(content)
    in_companion = False
    for line in lines:
        while blocks and blocks[-1].end <= line.start:
            blocks.pop()
        if marker := read_marker(line.text, "COMPANION"):
            in_companion = marker.side == "START"
        is_managed = in_companion or (blocks and blocks[-1].start <= line.start)
        is_markup = line.quoted or line.text.startswith(("<!--", "```", "~~~", "@", OPEN, CLOSE))
        if line.text.strip("-=*_ ") and line.start >= start and not is_managed and not is_markup:
            yield line
