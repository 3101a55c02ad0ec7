"""The lines of a page's text layer, each with its place and its type size."""

import ctypes
import math
import re
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

BROKEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line

_LINE = re.compile(f"[^\\s{BROKEN}][^\r\n{BROKEN}]*+{BROKEN}?")
_NUMBER = re.compile(r"(?<![0-9])[0-9]{1,3}(?![0-9])")
_ACCENTS = dict(zip("´ˆ˜¨¸ˇ˘˚", "\u0301\u0302\u0303\u0308\u0327\u030c\u0306\u030a", strict=True))
_LOOSE_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")


class Line(NamedTuple):
    """One line of a page."""

    text: str
    x: float  # of its middle, as a share of the page's width
    y: float  # of its baseline from the bottom, as a share of the page's height
    size: float  # also as a share of the page's height
    raised: tuple[tuple[int, int], ...] = ()  # the spans of its superscript numbers


def read_lines(page: Any) -> list[Line]:
    """Return the lines of a PDFium page, in reading order."""
    layer = page.get_textpage()
    text = layer.get_text_range().replace("\x02", BROKEN)
    glyphs = _TextLayer(layer, page.get_bbox(), text)
    lines = [_measure(match, glyphs) for match in _LINE.finditer(text)]
    layer.close()
    return _rejoined(lines)


class _TextLayer:
    """Measures the characters of a page's text, as shares of the page's size."""

    def __init__(self, layer: Any, box: tuple[float, ...], text: str) -> None:
        self._layer = layer.raw
        self._left, self._bottom = box[:2]
        self._width, self._height = max(box[2] - box[0], 1), max(box[3] - box[1], 1)
        self._aligned = len(text) == layer.count_chars()
        # PDFium writes its answers into these.
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._matrix = pdfium.FS_MATRIX()

    def measure(self, at: int) -> tuple[float, float, float]:
        """Return the size, x and y of one character."""
        if not self._aligned:
            at = pdfium.FPDFText_GetCharIndexFromTextIndex(self._layer, at)
        pdfium.FPDFText_GetCharOrigin(self._layer, at, self._x, self._y)
        pdfium.FPDFText_GetMatrix(self._layer, at, self._matrix)
        scale = math.hypot(self._matrix.c, self._matrix.d)
        return (
            pdfium.FPDFText_GetFontSize(self._layer, at) * scale / self._height,
            (self._x.value - self._left) / self._width,
            (self._y.value - self._bottom) / self._height,
        )

    def is_raised(self, at: int, line_size: float, baseline: float) -> bool:
        size, _, y = self.measure(at)
        return _is_above(size, y, line_size, baseline)


def _measure(match: re.Match[str], glyphs: _TextLayer) -> Line:
    """Return a line with its place, its size and its superscripts.

    Two characters stand for the line: asking PDFium about each would cost most of the time.
    """
    text = match[0].rstrip()
    start = match.start()
    samples = set()
    for third in (1, 2):
        opening = text[: len(text) * third // 3 + 1].rstrip()  # so that it ends in no space
        samples.add(start + len(opening) - 1)
    size, x, y = max(map(glyphs.measure, samples))
    raised = tuple(
        number.span()
        for number in _NUMBER.finditer(text)
        if glyphs.is_raised(start + number.start(), size, y)
    )
    return Line(_with_accents(text, start, glyphs), x, y, size, raised)


def _with_accents(text: str, start: int, glyphs: _TextLayer) -> str:
    """Join each accent that is drawn as its own glyph to the letter that it stands over."""
    chars = list(text)
    for at in (accent.start() for accent in _LOOSE_ACCENT.finditer(text)):
        left, over, right = (glyphs.measure(start + at + step)[1] for step in (-1, 0, 1))
        mark = _ACCENTS[text[at]]
        after = text[at + 1 : at + 2]
        if after.isalpha() and abs(right - over) < abs(over - left):
            chars[at : at + 2] = after.replace("ı", "i"), mark
        elif text[at - 1 : at].isalpha():
            chars[at] = mark
    return "".join(chars)


def _rejoined(lines: list[Line]) -> list[Line]:
    """Put superscripts back into their lines.

    PDFium sometimes gives a superscript a line of its own, or ends the line after it.
    """
    joined: list[Line] = []
    for line in lines:
        if joined and _is_superscript(line, joined[-1]):
            joined[-1] = _with_superscript(joined[-1], line)
        elif joined and _is_superscript(joined[-1], line):
            joined[-1] = _with_superscript(line, joined[-1])
        elif joined and _continues_after_superscript(joined[-1], line):
            joined[-1] = _concatenated(joined[-1], line)
        else:
            joined.append(line)
    return joined


def _is_superscript(mark: Line, line: Line) -> bool:
    return bool(_NUMBER.fullmatch(mark.text)) and _is_above(mark.size, mark.y, line.size, line.y)


def _is_above(size: float, y: float, line_size: float, baseline: float) -> bool:
    """Return whether type of this size and height is a superscript to a line."""
    return size < 0.85 * line_size and 0.15 * line_size < y - baseline < line_size


def _continues_after_superscript(left: Line, right: Line) -> bool:
    ends_raised = any(end == len(left.text) for _, end in left.raised)
    return ends_raised and abs(left.y - right.y) < 0.1 * left.size


def _concatenated(left: Line, right: Line) -> Line:
    """Return two lines as one, with a space between."""
    shift = len(left.text) + 1
    raised = (*left.raised, *((start + shift, end + shift) for start, end in right.raised))
    return left._replace(text=f"{left.text} {right.text}", raised=raised)


def _with_superscript(line: Line, mark: Line) -> Line:
    """Return a line with a loose superscript at the end that it is nearer to."""
    if mark.x < line.x:
        return _concatenated(line._replace(text=mark.text, raised=()), line)
    text = line.text + mark.text
    return line._replace(text=text, raised=(*line.raised, (len(line.text), len(text))))
