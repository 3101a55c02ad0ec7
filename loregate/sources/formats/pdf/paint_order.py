"""Put a printed web page's text back where it stands.

A browser paints whatever is positioned or translucent after all the rest. That may be a block, a
link, a power or the `not` of a sentence, and the text layer has it at the end of the page.
"""

from itertools import pairwise

from loregate.sources.formats.pdf.glyphs import Glyph
from loregate.sources.formats.pdf.rows import Row

_MOST_ROWS = 1000  # each is compared with those before it


def in_reading_order(rows: list[Row]) -> list[Row]:
    """Return the rows with each late one inside its line, or above the text that it precedes."""
    if len(rows) > _MOST_ROWS or not all(row.is_upright for row in rows):
        return rows
    placed: list[Row] = []
    for row in rows:
        column = [other for other in placed if _share_a_column(row, other)]
        if any(_merge(other, row) for other in column if _are_level(row, other)):
            continue
        below = next((it for it in column if it.y < row.y and not _are_level(row, it)), None)
        placed.insert(placed.index(below) if below else len(placed), row)
    return placed


def _share_a_column(one: Row, other: Row) -> bool:
    """Return whether two rows would overlap or nearly touch, if they were at one height."""
    return one.left < other.right + other.size and other.left < one.right + one.size


def _are_level(one: Row, other: Row) -> bool:
    return abs(one.y - other.y) < 0.6 * max(one.size, other.size)


def _merge(line: Row, late: Row) -> bool:
    """Put a late row's characters into the gaps of a line, and return whether they fit."""
    if line.has_right_to_left or late.has_right_to_left:
        return False
    size = max(line.size, late.size)
    rows = (_letters(line), _letters(late))
    neighbours = {(left[0], right[0]) for row in rows for left, right in pairwise(row)}
    letters = sorted(rows[0] + rows[1], key=lambda letter: letter[0].x)
    # Between new neighbours, only the gap can say whether there is a space.
    seams = [
        (left, right[0].x - left[0].end)
        for left, right in pairwise(letters)
        if (left[0], right[0]) not in neighbours
    ]
    if any(gap < -0.3 * size for _, gap in seams):  # it is printed over the line
        return False
    for left, gap in seams:
        del left[1:]
        left[0].after = " " if gap > 0.15 * size else ""
    line.absorb(late, [glyph for letter in letters for glyph in letter])
    line.text = "".join(glyph.text + glyph.after for glyph in line.glyphs)
    return True


def _letters(row: Row) -> list[list[Glyph]]:
    """Return each of a row's characters, with the spaces that follow it."""
    letters: list[list[Glyph]] = []
    for glyph in row.glyphs:
        if glyph.text.isspace() and letters:
            letters[-1].append(glyph)
        else:
            letters.append([glyph])
    return letters
