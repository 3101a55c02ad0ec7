"""Managed blocks: one rule's line between two markers in an agent's file, with its hash."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from vault.text import Text, digest, one_line, split_lines

OPEN = "<learned_behaviors>"
CLOSE = "</learned_behaviors>"

_MARKER = r"<!--\s*(LORE|HYPO):FEEDBACK-SYNC:(START|END)\b([^<>]*)-->"
_FENCE = r"(`{3,}(?!.*`)|~{3,})"


class Line(NamedTuple):
    number: int
    start: int
    end: int  # after the line end
    text: str  # stripped
    quoted: bool = False  # in a code fence or a comment, so an example and not structure

    @property
    def marker(self) -> re.Match[str] | None:
        is_candidate = not self.quoted and self.text.startswith("<!--")
        return re.fullmatch(_MARKER, self.text) if is_candidate else None

    @property
    def closes_container(self) -> bool:
        return not self.quoted and (self.text.endswith(CLOSE) or self.text.startswith(CLOSE))


class Span(NamedTuple):
    start: int
    end: int


def read_lines(content: str) -> list[Line]:
    lines, offset = [], 0
    for number, raw in enumerate(split_lines(content), start=1):
        lines.append(Line(number, offset, offset + len(raw), raw.strip()))
        offset += len(raw)
    for index in list(_quoted(lines)):
        lines[index] = lines[index]._replace(quoted=True)
    return lines


def find_container(content: str, lines: list[Line]) -> Span | None:
    """What lies between the tags of the first complete `<learned_behaviors>` pair."""
    start = None
    for line in lines:
        if not line.quoted and line.text.startswith(OPEN):
            start = content.index(OPEN, line.start) + len(OPEN)
        if start is not None and line.closes_container:
            alone = line.text.startswith(CLOSE)
            return Span(start, line.start if alone else content.index(CLOSE, line.start))
    return None


def body_start(lines: list[Line]) -> int:
    """The offset after any front matter, which must stay first."""
    if lines and lines[0].text == "---":
        return next((line.end for line in lines[1:] if line.text == "---"), 0)
    return 0


def _quoted(lines: list[Line]) -> Iterator[int]:
    """A fence or comment that is never closed quotes nothing, or it would hide what we add."""
    index, unclosed = 0, set()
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
    if text.startswith("<!--"):
        return "" if "-->" in text else "-->"
    fence = re.match(_FENCE, text[:200]) if text.startswith(("```", "~~~")) else None
    return fence[1] if fence else ""


def _closing_line(lines: list[Line], opening: int, closer: str) -> int | None:
    for index in range(opening + 1, len(lines)):
        text = lines[index].text
        if closer == "-->" and closer in text:
            return None if lines[index].marker else index
        if text.startswith(closer) and not text.strip(closer[0]):
            return index
    return None


END = "<!-- LORE:FEEDBACK-SYNC:END -->"
EDITED = "edited"
NO_END = "no-end-marker"
NO_START = "no-start-marker"
DUPLICATE = "duplicate"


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
    return f"- {inert(summary)} [[{inert(slug)}]]"


def summary_in(entry: str, slug: str) -> str:
    """The words of an entry that a person edited, less our bullet, link and escapes."""
    text = " ".join(re.sub(r"^[-*+] ", "", line) for line in entry.split("\n"))
    text = re.sub(r"^\[(?:\d{4}-\d\d-\d\d\] |[^\[\]]*\]\(feedback_[^()]*\) — )", "", text)
    text = re.sub(rf"(?: — 근거:)? ?\[\[{re.escape(slug)}\]\]", "", text)
    return text.replace("&lt;", "<").replace("--&gt;", "-->").replace("\\@", "@").strip()


def inert(text: str) -> str:
    """One line that opens no comment, closes no tag and imports no `@file`."""
    text = re.sub(r"(?i)<(?=!--|/|learned_behaviors)", "&lt;", one_line(text))
    return re.sub(r"(?<!\\)((?:\\\\)+|(?<![A-Za-z0-9]))@", r"\1\\@", text.replace("-->", "--&gt;"))


def render(wiki_id: str, slug: str, entry: str, newline: str = "\n") -> str:
    source = re.sub(r"[\s%<>]", lambda found: quote(found[0]), slug)
    start = (
        f"<!-- LORE:FEEDBACK-SYNC:START wiki={wiki_id} source={source} sha256={digest(entry)} -->"
    )
    return newline.join([start, entry, END, ""])


def find_blocks(lines: list[Line]) -> Iterator[Block]:
    """Every wiki's blocks and stray markers, in order. `lines` comes from `read_lines`."""
    since = 0  # the last marker, or the container's end: no block reaches back past it
    for index, line in enumerate(lines):
        marker = line.marker
        if not (marker or line.closes_container):
            continue
        before = lines[since].marker if since < index else None
        is_open = before is not None and before[2] == "START"
        is_end = marker is not None and marker[2] == "END"
        if is_open and is_end:
            yield _paired(lines[since : index + 1])
        elif is_open:
            yield _without_end(lines[since:index])
        elif is_end:
            yield _without_start(lines[max(index - 1, 0) : index + 1])
        since = index
    if lines and (last := lines[since].marker) and last[2] == "START":
        yield _without_end(lines[since:])


def _paired(lines: list[Line]) -> Block:
    entry = "\n".join(line.text for line in lines[1:-1] if line.text)
    block = _block(lines[0], lines, entry)
    return (
        block if _fields(lines[0]).get("sha256") == digest(entry) else block._replace(flaw=EDITED)
    )


def _without_end(lines: list[Line]) -> Block:
    """The next line belongs to the block only when it is plainly the block's entry."""
    block = _block(lines[0], lines[:1], "")
    entry = lines[1].text if len(lines) > 1 else ""
    if f"[[{block.source}]]" in entry or _fields(lines[0]).get("sha256") == digest(entry):
        block = _block(lines[0], lines[:2], entry)
    return block._replace(flaw=NO_END)


def _without_start(lines: list[Line]) -> Block:
    if link := re.fullmatch(r"- .* \[\[([^\[\]]+)\]\]", lines[0].text):
        return _block(lines[-1], lines, lines[0].text)._replace(source=link[1], flaw=NO_START)
    return _block(lines[-1], lines[-1:], "")._replace(flaw=NO_START)


def _block(marked: Line, lines: list[Line], entry: str) -> Block:
    fields, first = _fields(marked), lines[0]
    owner = fields["family"], fields.get("wiki", ""), unquote(fields.get("source", ""))
    return Block(*owner, entry, first.number, first.start, lines[-1].end)


def _fields(line: Line) -> dict[str, str]:
    marker = line.marker
    assert marker
    pairs = (word.partition("=") for word in marker[3].split())
    return {key: value for key, _, value in pairs} | {"family": marker[1]}


# Blocks may stay under a heading or a short preface; pushed further down, they move to the top.
_PREFACE_LINES = 20


def splice(text: Text, old: list[Block], new: list[str], *, contained: bool) -> str:
    """Replace the `old` blocks with the `new`, inside the container or else at the top.

    New blocks take the places of old ones, so lines written between them stay where they are.
    """
    content = text.content
    home = find_container(content, read_lines(content)) if contained else _top(content)
    places = [block for block in old if home and home.start <= block.start < home.end]
    if not contained:  # Hypomnema writes at the end, which is the part that the client cuts
        places = [block for block in places if block.family == "LORE"]
    if places:
        return _replace(content, dict.fromkeys(old, "") | _fill(places, new))
    content = _replace(content, dict.fromkeys(old, ""))
    return _insert(content, "".join(new), text.newline, contained) if new else content


def without_empty_container(content: str, newline: str) -> str:
    """Undo `_new_container` when nothing is left in it."""
    before, found, after = (newline + content).partition(_new_container("", newline))
    needs_line_end = found and after and not before.endswith(newline)
    return (before + (newline if needs_line_end else "") + after).removeprefix(newline)


def _fill(places: list[Block], new: list[str]) -> dict[Block, str]:
    """One block a place; the last place takes the rest."""
    last = len(places) - 1
    return dict(zip(places, [*new[:last], "".join(new[last:])], strict=False))


def _replace(content: str, replacements: dict[Block, str]) -> str:
    pieces, position = [], 0
    for block in sorted(replacements, key=lambda block: block.start):
        pieces += [content[position : block.start], replacements[block]]
        position = block.end
    return "".join(pieces) + content[position:]


def _insert(content: str, blocks: str, newline: str, contained: bool) -> str:
    lines = read_lines(content)
    if not contained:
        position = body_start(lines)
    elif container := find_container(content, lines):
        position = container.end
    else:
        added = _new_container(blocks, newline)
        return content + added if content else added.removeprefix(newline)
    starts_line = position == 0 or content[position - 1] in "\r\n"
    return content[:position] + ("" if starts_line else newline) + blocks + content[position:]


def _new_container(blocks: str, newline: str) -> str:
    # Without the blank line the client takes the markers for part of the tag, and sends them.
    return f"{newline}{OPEN}{newline}{newline}{blocks}{CLOSE}{newline}"


def _top(content: str) -> Span:
    lines = read_lines(content)
    start = body_start(lines)
    managed = {
        number
        for block in find_blocks(lines)
        for number in range(block.line, block.line + 3)  # two markers and an entry
    }
    others = [line.start for line in lines if line.start >= start and line.number not in managed]
    return Span(start, others[_PREFACE_LINES] if len(others) > _PREFACE_LINES else len(content))
