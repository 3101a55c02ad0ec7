"""Where in an agent's file the blocks go, and how many of them the agent will read."""

from loregate.rules.blocks import (
    CLOSE,
    OPEN,
    Block,
    Span,
    after_front_matter,
    find_blocks,
    find_container,
    read_lines,
)
from loregate.rules.targets import ReadLimit
from vault.text import Text, split_lines, utf16_length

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
        return _replace(content, dict.fromkeys(old, "") | _assign_places(places, new))
    content = _replace(content, dict.fromkeys(old, ""))
    return _insert(content, "".join(new), text.newline, contained) if new else content


def without_empty_container(content: str, newline: str) -> str:
    """Return the content without a container of ours that has nothing left in it."""
    before, found, after = (newline + content).partition(_new_container("", newline))
    needs_line_end = found and after and not before.endswith(newline)
    return (before + (newline if needs_line_end else "") + after).removeprefix(newline)


def count_fitting(blocks: list[str], rest: str, limit: ReadLimit | None) -> int:
    """Return how many blocks, in order, the agent will read beside the `rest` of the file."""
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


def overflows(content: str, limit: ReadLimit) -> bool:
    """Return whether the agent reads less than all of this content."""
    lines, characters = _size(content, limit)
    return characters > limit.characters or lines > (limit.lines or lines)


def limit_in_words(limit: ReadLimit) -> str:
    """Return a limit as a message gives it."""
    return (f"{limit.lines} lines or " if limit.lines else "") + f"{limit.characters:,} characters"


def _assign_places(places: list[Block], new: list[str]) -> dict[Block, str]:
    """Return the text that replaces each old block: one new block, and the rest in the last."""
    last = len(places) - 1
    return dict(zip(places, [*new[:last], "".join(new[last:])], strict=False))


def _replace(content: str, replacements: dict[Block, str]) -> str:
    pieces = []
    position = 0
    for block in sorted(replacements, key=lambda block: block.start):
        pieces += [content[position : block.start], replacements[block]]
        position = block.end
    return "".join(pieces) + content[position:]


def _insert(content: str, blocks: str, newline: str, contained: bool) -> str:
    """Add blocks to a file that has none: at its top, or in its container, made if need be."""
    lines = read_lines(content)
    if not contained:
        position = after_front_matter(content)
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
    """Return the part of a file in which blocks count as being at the top."""
    lines = read_lines(content)
    start = after_front_matter(content)
    managed = {
        number
        for block in find_blocks(lines)
        for number in range(block.line, block.line + 3)  # two markers and an entry
    }
    others = [line.start for line in lines if line.start >= start and line.number not in managed]
    return Span(start, others[_PREFACE_LINES] if len(others) > _PREFACE_LINES else len(content))


def _size(text: str, limit: ReadLimit) -> tuple[int, int]:
    """Return the lines and characters of a text, as the agent counts them."""
    lines = [line for line in split_lines(text) if limit.counts_markers or not _is_comment(line)]
    return len(lines), sum(map(utf16_length, lines))


def _is_comment(line: str) -> bool:
    return line.startswith("<!--") and line.rstrip().endswith("-->")
