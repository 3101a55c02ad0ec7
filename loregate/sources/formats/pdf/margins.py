"""Tell a page's running head, foot and footnotes from its body. Nothing is dropped."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from operator import attrgetter

from loregate.sources.formats.pdf.lines import RAISED_START, Line

PAGE_NUMBER = re.compile(r"\W*+(?:[Pp]age )?(?:\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,5})?\W*+")
NOTE_LABEL = re.compile(rf"{RAISED_START}?(\d{{1,3}}(?!\d)|[*†‡])")

_OUTER_BAND = 0.08  # of the page's height: the body rarely comes this near an edge
_INNER_BAND = 0.15
_MOST_LINES = 3  # of one running head or foot
_FEWEST_PAGES = 3  # from which a document's habits can be told

_height = attrgetter("y")


class Margins:
    """What a document repeats near its edges and where its body lies, learnt from all its pages."""

    def __init__(self, pages: Sequence[Sequence[Line]], body_size: float) -> None:
        self._body_size = body_size
        self._repeats: Counter[tuple[str, int]] = Counter()  # the pages that have each line
        for lines in pages:
            near_an_edge = [line for line in lines if _from_edge(line) < _INNER_BAND]
            self._repeats.update(set(map(_repeat_key, near_an_edge)))
        self._often = max(_FEWEST_PAGES, 0.4 * len(pages))  # odd and even pages may differ
        self._lowest, self._highest = self._text_area(pages)

    def split(self, lines: Sequence[Line]) -> tuple[list[Line], list[Line], list[Line], list[Line]]:
        """Return a page's lines as its head, body, footnotes and foot."""
        rising = sorted(lines, key=_height)
        running = [line for line in lines if self._is_running(line, rising)]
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

    def _is_running(self, line: Line, rising: Sequence[Line]) -> bool:
        """Return whether a line belongs to the running head or foot."""
        edge = _from_edge(line)
        if edge >= _INNER_BAND or line.points > 1.3 * self._body_size:
            return False
        block = _block(line, rising)
        is_repeated = all(self._repeats[_repeat_key(other)] >= self._often for other in block)
        if len(block) <= _MOST_LINES and is_repeated:
            return True
        if len(block) > 1:
            return False  # it belongs to a paragraph or a table
        if PAGE_NUMBER.fullmatch(line.text):
            return True
        slack = line.size / 2
        is_legible = line.points > 0.65 * self._body_size
        if is_legible and self._lowest - slack < line.y < self._highest + slack:
            return False  # a heading, a list item or a paragraph's last line, alone at the edge
        if self._repeats[_repeat_key(line)] > 1:
            return True
        may_be_body = line.text.endswith((".", ":", "?"))
        if self._lowest > self._highest:  # too few pages to tell where the body ends
            may_be_body |= _is_next_paragraph(line, rising)
        return edge < _OUTER_BAND and not (may_be_body and line.points > 0.95 * self._body_size)

    def _text_area(self, pages: Sequence[Sequence[Line]]) -> tuple[float, float]:
        """Return how low and how high the paragraphs of the fuller pages reach."""
        lows, highs = [], []
        for lines in pages:
            rising = sorted(lines, key=_height)
            bottom = list(islice(filter(self._is_unrepeated, rising), 4))
            top = list(islice(filter(self._is_unrepeated, reversed(rising)), 4))[::-1]
            if low := [line.y for line in bottom[:3] if len(_block(line, bottom)) > 1]:
                lows.append(min(low))
            if high := [line.y for line in top[-3:] if len(_block(line, top)) > 1]:
                highs.append(max(high))
        if min(len(lows), len(highs)) < _FEWEST_PAGES:
            return 1, 0  # an area that holds nothing
        # The outermost tenth, and one page more, may be exceptions.
        return sorted(lows)[len(lows) // 10 + 1], sorted(highs)[-(len(highs) // 10) - 2]

    def _is_unrepeated(self, line: Line) -> bool:
        return self._repeats[_repeat_key(line)] < 2

    def _is_small(self, line: Line) -> bool:
        return line.points < 0.88 * self._body_size

    def _notes_start(self, run: Sequence[Line], lines: Sequence[Line]) -> int:
        """Return where the footnotes start in a run of small lines, or its length.

        Footnotes are small type that opens with a label and has no body text beneath it.
        """
        full_size = [line for line in lines if not self._is_small(line)]
        for index, first in enumerate(run):
            beneath = (line.y < first.y and abs(line.x - first.x) < 0.15 for line in full_size)
            if NOTE_LABEL.match(first.text) and full_size and not any(beneath):
                return index
        return len(run)


def _from_edge(line: Line) -> float:
    return min(line.y, 1 - line.y)


def _block(line: Line, rising: Sequence[Line]) -> list[Line]:
    """Return a line with those of its type that follow on above and below, up to a few.

    `rising` are the lines to choose from, sorted by height.
    """
    block = [line]
    for known in block:
        start = bisect_left(rising, known.y - 2 * line.size, key=_height)
        end = bisect_left(rising, known.y + 2 * line.size, key=_height)
        least, most = 0.7 * line.size, 1.7 * line.size
        near = (other for other in rising[start:end] if least < abs(other.y - known.y) < most)
        block += [other for other in near if _same_type(other, line) and other not in block]
        if len(block) > _MOST_LINES:
            break
    return block


def _is_next_paragraph(line: Line, lines: Sequence[Line]) -> bool:
    """Return whether a line is as near to another, in no smaller type, as paragraphs are."""
    others = (other for other in lines if other is not line and other.size > 0.85 * line.size)
    return any(abs(other.y - line.y) < 3.5 * line.size for other in others)


def _same_type(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) < 0.15 * one.size


def _repeat_key(line: Line) -> tuple[str, int]:
    """Return what a running line keeps from page to page: its words and its height."""
    return re.sub(r"[\d\s]+", "", line.text), round(line.y * 100)
