"""Put a form's values into the page's text, each beside its label."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from loregate.sources.formats.pdf.annotations import Value
from loregate.sources.formats.pdf.glyphs import Box, Glyph
from loregate.sources.formats.pdf.rows import Row
from loregate.sources.text import check_box

_NEAR = 150  # points between a label and its field, on one line
_ABOVE = 16  # points between a field and the label over it
_WORD_GAP = 9  # points; a wider gap ends a label


class _Spot(NamedTuple):
    """A glyph with its place on the page as it is shown, mirrored if the script runs leftward."""

    glyph: Glyph
    box: Box


class Labels:
    """A page's printed text near some fields, in which to find their labels."""

    def __init__(self, rows: Sequence[Row], rotation: int, fields: Sequence[Box]) -> None:
        self._rotation = rotation  # of the page, in degrees
        self._is_mirrored = 2 * sum(row.has_right_to_left for row in rows) > len(rows)
        self._lines = []
        for row in rows:
            is_near = any(box.bottom - _ABOVE < row.y < box.top + 2 * _ABOVE for box in fields)
            if row.is_upright and not is_near:
                continue
            inked = (glyph for glyph in row.glyphs if glyph.text.strip())
            if spots := [_Spot(glyph, self._as_read(glyph.box)) for glyph in inked]:
                self._lines.append(sorted(spots, key=lambda spot: spot.box.left))

    def place_all(self, values: Iterable[Value]) -> list[Value]:
        """Put values beside their labels, and return those that have none."""
        as_read = sorted(values, key=lambda value: self._as_read(value.box).left)
        return [value for value in as_read if not self.place(value)]

    def place(self, value: Value, only_in_a_blank: bool = False) -> bool:
        """Put a value beside its label, and return whether it has one.

        With `only_in_a_blank`, the label must end in a colon or in a line to write on.
        """
        box = self._as_read(value.box)
        level = self._level_with(box)
        blank = [spot for spot in level if spot.glyph.text == "_" and box.holds(*spot.box.middle)]
        printed = [spot for spot in level if spot.glyph.text != "_"]
        before = [spot for spot in printed if spot.box.middle[0] < box.left + 2]
        after = [spot for spot in printed if spot.box.middle[0] > box.right - 2]
        left = max(before, key=lambda spot: spot.box.right, default=None)
        right = min(after, key=lambda spot: spot.box.left, default=None)
        if only_in_a_blank and not (left and (blank or left.glyph.text in ":：")):
            return False
        for spot in blank:
            spot.glyph.text = ""
        left_gap = box.left - left.box.right if left else float("inf")
        is_tick = value.text in (check_box(True), check_box(False))
        if right and is_tick and right.box.left - box.right < min(left_gap, _NEAR):
            right.glyph.before += f"{value.text} "
        elif label := left if left_gap < _NEAR else self._above(box) or left:
            label.glyph.after = f"{label.glyph.after.rstrip()} {value.text} "
        elif right and right.box.left - box.right < _NEAR:
            right.glyph.before += f"{value.text} "
        else:
            return False
        return True

    def _level_with(self, box: Box) -> list[_Spot]:
        """Return the glyphs at a field's height. Beside a tall field, only its top line."""
        heights = {}
        for index, line in enumerate(self._lines):
            height = line[len(line) // 2].box.middle[1]
            if box.bottom - 2 < height < box.top + 2:
                heights[index] = height
        if not heights:
            return []
        first_line = box.top - min(box.height, 20) / 2
        best = min(heights.values(), key=lambda height: abs(height - first_line))
        return [spot for at in heights if abs(heights[at] - best) < 5 for spot in self._lines[at]]

    def _above(self, box: Box) -> _Spot | None:
        """Return the end of the label that starts over a field, or inside its top."""
        ends = []
        for line in self._lines:
            if not box.top - 14 < line[0].box.bottom < box.top + _ABOVE:
                continue
            for label in _split_at_gaps(line):
                if box.left - 20 < label[0].box.left < box.middle[0]:
                    ends.append(label[-1])
        return min(ends, key=lambda spot: (round(spot.box.bottom), spot.box.left), default=None)

    def _as_read(self, box: Box) -> Box:
        for _ in range(self._rotation // 90):
            box = Box(box.bottom, -box.right, box.top, -box.left)
        return box._replace(left=-box.right, right=-box.left) if self._is_mirrored else box


def _split_at_gaps(line: list[_Spot]) -> list[list[_Spot]]:
    labels = [[line[0]]]
    for spot in line[1:]:
        if spot.box.left - labels[-1][-1].box.right > _WORD_GAP:
            labels.append([])
        labels[-1].append(spot)
    return labels
