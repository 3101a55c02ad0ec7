"""What a rule looks like in an agent's file: one line, the entry, between two markers.

The START marker names the wiki and the rule, and holds the entry's hash. In a global file the
blocks lie in a container, `<learned_behaviors>`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from vault.pages.body import find_front_matter
from vault.regions import Marker, marker, read_marker
from vault.text import digest, one_line, split_lines

OPEN = "<learned_behaviors>"
CLOSE = "</learned_behaviors>"
_NAME = "FEEDBACK-SYNC"
END = marker(_NAME, "END")
# What can be wrong with a block.
EDITED = "edited"
NO_END = "no-end-marker"
NO_START = "no-start-marker"
DUPLICATE = "duplicate"
_FENCE = r"(`{3,}(?!.*`)|~{3,})"


class Line(NamedTuple):
    """One line of an agent's file."""

    number: int
    start: int
    end: int  # after the line end
    text: str  # stripped
    quoted: bool = False  # in a code fence or a comment, so an example and not structure

    @property
    def marker(self) -> Marker | None:
        """The marker of a block that this line is, if it is one."""
        return None if self.quoted else read_marker(self.text, _NAME)

    @property
    def closes_container(self) -> bool:
        """Whether the container's closing tag is on this line."""
        return not self.quoted and (self.text.endswith(CLOSE) or self.text.startswith(CLOSE))


class Span(NamedTuple):
    """The offsets of a part of a file."""

    start: int
    end: int


class Block(NamedTuple):
    """Whole lines of a file, from `start` to `end`. One with a `flaw` is never rewritten."""

    family: str  # LORE, or HYPO for Hypomnema's
    wiki: str
    source: str
    entry: str
    line: int
    start: int
    end: int
    flaw: str = ""


def entry_for(summary: str, slug: str) -> str:
    """Return the line that stands for a rule."""
    return f"- {_escaped(summary)} [[{_escaped(slug)}]]"


def summary_in(entry: str, slug: str) -> str:
    """Return the words of an entry that a person edited, less our bullet, link and escapes."""
    text = " ".join(re.sub(r"^[-*+] ", "", line) for line in entry.split("\n"))
    text = re.sub(r"^\[(?:\d{4}-\d\d-\d\d\] |[^\[\]]*\]\(feedback_[^()]*\) — )", "", text)
    text = re.sub(rf"(?: — 근거:)? ?\[\[{re.escape(slug)}\]\]", "", text)
    return text.replace("&lt;", "<").replace("--&gt;", "-->").replace("\\@", "@").strip()


def _escaped(text: str) -> str:
    """Return a text as one line that opens no comment, closes no tag and imports no `@file`."""
    text = re.sub(r"(?i)<(?=!--|/|learned_behaviors)", "&lt;", one_line(text))
    return re.sub(r"(?<!\\)((?:\\\\)+|(?<![A-Za-z0-9]))@", r"\1\\@", text.replace("-->", "--&gt;"))


def render(wiki_id: str, slug: str, entry: str, newline: str = "\n") -> str:
    """Return a rule's whole block, with its last line end."""
    source = re.sub(r"[\s%<>]", lambda found: quote(found[0]), slug)
    start = marker(_NAME, "START", wiki=wiki_id, source=source, sha256=digest(entry))
    return newline.join([start, entry, END, ""])


def read_lines(content: str) -> list[Line]:
    """Split a file into lines, and mark those in a code fence or a comment."""
    lines = []
    offset = 0
    for number, raw in enumerate(split_lines(content), start=1):
        lines.append(Line(number, offset, offset + len(raw), raw.strip()))
        offset += len(raw)
    for index in list(_quoted_lines(lines)):
        lines[index] = lines[index]._replace(quoted=True)
    return lines


def find_blocks(lines: list[Line]) -> Iterator[Block]:
    """Yield every wiki's blocks and stray markers, in order. `lines` comes from `read_lines`."""
    start = None  # the START marker that still waits for its END
    opened = 0  # the index of its line
    for index, line in enumerate(lines):
        found = line.marker
        if not (found or line.closes_container):
            continue
        if found and found.side == "END":
            if start:
                yield _paired(start, lines[opened : index + 1])
            else:
                yield _without_start(found, lines[max(index - 1, 0) : index + 1])
        elif start:
            yield _without_end(start, lines[opened:index])
        start = found if found and found.side == "START" else None
        opened = index
    if start:
        yield _without_end(start, lines[opened:])


def find_container(content: str, lines: list[Line]) -> Span | None:
    """Return what lies between the tags of the first complete `<learned_behaviors>` pair."""
    start = None
    for line in lines:
        if not line.quoted and line.text.startswith(OPEN):
            start = content.index(OPEN, line.start) + len(OPEN)
        if start is not None and line.closes_container:
            alone = line.text.startswith(CLOSE)
            return Span(start, line.start if alone else content.index(CLOSE, line.start))
    return None


def after_front_matter(content: str) -> int:
    """Return the offset after any front matter, which must stay first. A lone `---` is a rule."""
    span = find_front_matter(content)
    return span.body_start if span and span.is_closed else 0


def _quoted_lines(lines: list[Line]) -> Iterator[int]:
    """Yield the index of each line in a code fence or a comment.

    One that is never closed quotes nothing, or it would hide what we add.
    """
    index = 0
    unclosed = set()
    while index < len(lines):
        closer = _closer(lines[index].text)
        if closer and closer[:3] not in unclosed:
            last = _closing_line(lines, index, closer)
            if last is None:
                unclosed.add(closer[:3])
            else:
                yield from range(index, last + 1)
                index = last
        index += 1


def _closer(text: str) -> str:
    """Return what ends the fence or comment that a line opens. Empty if it opens none."""
    if text.startswith("<!--"):
        return "" if "-->" in text else "-->"
    fence = re.match(_FENCE, text[:200]) if text.startswith(("```", "~~~")) else None
    return fence[1] if fence else ""


def _closing_line(lines: list[Line], opening: int, closer: str) -> int | None:
    """Return the index of the line that ends a fence or comment, if one does."""
    for index in range(opening + 1, len(lines)):
        text = lines[index].text
        if closer == "-->" and closer in text:
            return None if lines[index].marker else index
        if text.startswith(closer) and not text.strip(closer[0]):
            return index
    return None


def _paired(start: Marker, lines: list[Line]) -> Block:
    """Return the block between two markers."""
    entry = "\n".join(line.text for line in lines[1:-1] if line.text)
    return _block(start, lines, entry, "" if start.matches(entry) else EDITED)


def _without_end(start: Marker, lines: list[Line]) -> Block:
    """Return the block of a lone START marker, with the next line if that is plainly its entry."""
    alone = _block(start, lines[:1], "", NO_END)
    entry = lines[1].text if len(lines) > 1 else ""
    if f"[[{alone.source}]]" in entry or start.matches(entry):
        return _block(start, lines[:2], entry, NO_END)
    return alone


def _without_start(end: Marker, lines: list[Line]) -> Block:
    """Return the block of a lone END marker, with the line before if that looks like an entry."""
    if link := re.fullmatch(r"- .* \[\[([^\[\]]+)\]\]", lines[0].text):
        return _block(end, lines, lines[0].text, NO_START)._replace(source=link[1])
    return _block(end, lines[-1:], "", NO_START)


def _block(found: Marker, lines: list[Line], entry: str, flaw: str) -> Block:
    return Block(
        family=found.family,
        wiki=found.fields.get("wiki", ""),
        source=unquote(found.fields.get("source", "")),
        entry=entry,
        line=lines[0].number,
        start=lines[0].start,
        end=lines[-1].end,
        flaw=flaw,
    )
