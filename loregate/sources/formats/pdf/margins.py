"""Tell a page's running head, foot and footnotes from its body. Nothing is dropped."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from loregate.sources.formats.pdf.lines import Line

PAGE_NUMBER = re.compile(r"\W*+(?:[Pp]age )?(?:\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,5})?\W*+")
NOTE_LABEL = re.compile(r"\d{1,3}(?!\d)|[*†‡]")

_OUTER_BAND = 0.08  # of the page's height: the body rarely comes this near an edge
_INNER_BAND = 0.15
_MOST_LINES = 3  # of one running head or foot
_FEWEST_PAGES = 3  # from which a document's habits can be told


class Margins:
    def __init__(self, pages: Sequence[Sequence[Line]], body_size: float) -> None:
        self._body_size = body_size
        self._repeats = Counter(
            key
            for lines in pages
            for key in {_key(line) for line in lines if _from_edge(line) < _INNER_BAND}
        )
        self._often = max(_FEWEST_PAGES, 0.4 * len(pages))  # odd and even pages may differ
        self._lowest, self._highest = self._text_area(pages)

    def split(self, lines: Sequence[Line]) -> tuple[list[Line], list[Line], list[Line], list[Line]]:
        """Head, body, footnotes and foot."""
        running = [line for line in lines if self._is_running(line, lines)]
        if len(running) == len(lines):  # with no body, there is nothing to be the margin of
            running = [line for line in lines if PAGE_NUMBER.fullmatch(line.text)]
        rest = [line for line in lines if line not in running]
        body: list[Line] = []
        notes: list[Line] = []
        for small, group in groupby(rest, self._is_small):
            run = list(group)
            start = self._notes_start(run, rest) if small else len(run)
            body += run[:start]
            notes += run[start:]
        head = [line for line in running if line.y > 0.5]
        return head, body, notes, [line for line in running if line.y <= 0.5]

    def _is_running(self, line: Line, lines: Sequence[Line]) -> bool:
        edge = _from_edge(line)
        if edge >= _INNER_BAND or line.size > 1.3 * self._body_size:
            return False
        repeats, block = self._repeats[_key(line)], _block(line, lines)
        if len(block) <= _MOST_LINES and all(
            self._repeats[_key(it)] >= self._often for it in block
        ):
            return True
        if len(block) > 1:
            return False  # it belongs to a paragraph or a table
        if PAGE_NUMBER.fullmatch(line.text):
            return True
        slack, is_legible = line.size / 2, line.size > 0.65 * self._body_size
        if is_legible and self._lowest - slack < line.y < self._highest + slack:
            return False  # a heading, a list item or a paragraph's last line, alone at the edge
        return edge < _OUTER_BAND or repeats > 1

    def _text_area(self, pages: Sequence[Sequence[Line]]) -> tuple[float, float]:
        """How low and how high the paragraphs of the fuller pages reach."""
        lows, highs = [], []
        for lines in pages:
            own = (it for it in lines if self._repeats[_key(it)] < 2)
            near = sorted(own, key=lambda line: line.y)
            lows += [it.y for it in near[:3] if _block(it, near[:4])[1:]][:1]
            highs += [it.y for it in near[-3:] if _block(it, near[-4:])[1:]][-1:]
        if min(len(lows), len(highs)) < _FEWEST_PAGES:
            return 1, 0
        return sorted(lows)[len(lows) // 10 + 1], sorted(highs)[-(len(highs) // 10) - 2]

    def _is_small(self, line: Line) -> bool:
        return line.size < 0.88 * self._body_size

    def _notes_start(self, run: Sequence[Line], lines: Sequence[Line]) -> int:
        """Footnotes are small type that opens with a label and has no body text beneath it."""
        full_size = [line for line in lines if not self._is_small(line)]
        for index, first in enumerate(run):
            beneath = (line.y < first.y and abs(line.x - first.x) < 0.15 for line in full_size)
            if NOTE_LABEL.match(first.text) and full_size and not any(beneath):
                return index
        return len(run)


def _from_edge(line: Line) -> float:
    return min(line.y, 1 - line.y)


def _block(line: Line, lines: Sequence[Line]) -> list[Line]:
    """A line with those of its type that follow on above and below, until there are too many."""
    block = [line]
    for known in block:
        near = (it for it in lines if 0.7 * line.size < abs(it.y - known.y) < 1.7 * line.size)
        block += [it for it in near if _same_type(it, line) and it not in block]
        if len(block) > _MOST_LINES:
            break
    return block


def _same_type(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) < 0.15 * one.size


def _key(line: Line) -> tuple[str, int]:
    return re.sub(r"[\d\s]+", "", line.text), round(line.y * 100)
