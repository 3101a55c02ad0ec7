"""The characters of a page's text layer, and where each stands."""

import ctypes
import math
import re
from collections.abc import Iterable, Iterator
from ctypes import byref
from itertools import repeat
from typing import Any, NamedTuple

import pypdfium2_raw as pdfium

BROKEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
UNKNOWN = "\ufffd"
TATWEEL = "\u0640"  # the stroke that stretches an Arabic word
LEVEL = 0.3  # points: baselines this near each other are one

_CONTROL = "[\x00-\x1f]"
_ORDINARY = "[a-z0-9 .,\u2010-\u203a-]"
# TeX's bitmap fonts name no characters. These are their ligatures, in its two encodings.
_TEX_LIGATURES = dict(zip("\x0b\x0c\x0d\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬂﬃﬄ" * 2, strict=True))


def quick(function: Any) -> Any:
    """Return one of PDFium's functions without ctypes' check of its arguments.

    The check is most of a call's time. Use this for what is asked of every character or shape, and
    pass only integers, handles and `byref` values.
    """
    unchecked = ctypes.cast(function, ctypes.PYFUNCTYPE(function.restype))
    unchecked.argtypes = None  # type: ignore[assignment]
    return unchecked


_has_no_mapping = quick(pdfium.FPDFText_HasUnicodeMapError)
_get_origin = quick(pdfium.FPDFText_GetCharOrigin)
_get_matrix = quick(pdfium.FPDFText_GetMatrix)
_get_font_size = quick(pdfium.FPDFText_GetFontSize)


class Box(NamedTuple):
    """A rectangle on a page, in points from the lower left."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def within(self, other: "Box") -> "Box":
        """Return the part inside another box. If there is none, a side is negative."""
        left, bottom = max(self.left, other.left), max(self.bottom, other.bottom)
        return Box(left, bottom, min(self.right, other.right), min(self.top, other.top))


def box_around(boxes: list[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return Box(min(lefts), min(bottoms), max(rights), max(tops))


def box_of(points: Iterable[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


class Glyph:
    """One character. `x` runs along its line and `y` across it, however the line is turned.

    Its size and its boxes are asked of PDFium only when needed: they would cost most of the time.
    """

    __slots__ = ("after", "before", "index", "is_struck", "layer", "text", "x", "y")

    def __init__(self, layer: "TextLayer", index: int, x: float, y: float) -> None:
        self.layer, self.index, self.x, self.y = layer, index, x, y
        self.text = layer.text[index]
        self.before = self.after = ""  # what a form or a black box adds beside it
        self.is_struck = False

    @property
    def size(self) -> float:
        return self.layer.size(self.index)

    @property
    def box(self) -> Box:
        """The room that it takes in its line."""
        return self.layer.room(self.index)

    @property
    def ink(self) -> Box:
        return self.layer.ink(self.index)

    @property
    def end(self) -> float:
        """The `x` at which the next character would follow."""
        along_x, along_y = self.layer.direction(self.index)
        left, bottom, right, top = self.box
        return max(left * along_x, right * along_x) + max(bottom * along_y, top * along_y)


class TextLayer:
    """A page's text, with one character in `text` for each of PDFium's.

    So a character past U+FFFF stands there as two surrogates.
    """

    def __init__(self, page: Any) -> None:
        self.raw = page.text_layer()
        # PDFium writes its answers into these.
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._matrix = pdfium.FS_MATRIX()
        self._to_x, self._to_y, self._to_matrix = map(byref, (self._x, self._y, self._matrix))
        indexes = range(pdfium.FPDFText_CountChars(self.raw))
        buffer = (ctypes.c_ushort * (2 * len(indexes) + 1))()
        written = pdfium.FPDFText_GetText(self.raw, 0, len(indexes), buffer)
        text = bytes(buffer)[: 2 * max(written - 1, 0)].decode("utf-16-le", "ignore")
        if len(text) != len(indexes):
            codes = map(pdfium.FPDFText_GetUnicode, repeat(self.raw), indexes)
            text = "".join(chr(code) if code <= 0x10FFFF else UNKNOWN for code in codes)
        has_arabic = re.search("[\u0620-\u064a]", text)
        unmapped = []
        # Asking about each character is slow, so first ask about one of every kind.
        samples = dict(zip(text, indexes, strict=True)).values()
        if has_arabic or any(map(_has_no_mapping, repeat(self.raw), samples)):
            unmapped = [index for index in indexes if _has_no_mapping(self.raw, index)]
        if has_arabic:
            # Programs leave that stroke unmapped, or map it to some Latin letter or digit.
            latin = (found.start() for found in re.finditer("[A-Za-z0-9]", text))
            strokes = set(filter(self._is_flat, [*unmapped, *latin]))
            text = "".join(TATWEEL if at in strokes else char for at, char in enumerate(text))
            unmapped = [index for index in unmapped if index not in strokes]
        text, self.unknown = _with_unmapped(text, unmapped)
        self.text = text.replace("\x02", BROKEN)

    def _is_flat(self, index: int) -> bool:
        """Return whether a glyph is only a level stroke. One with no shape here is not."""
        return 0.02 < self.ink(index).height / max(self.size(index), 1) < 0.2

    def room(self, index: int) -> Box:
        rect = pdfium.FS_RECTF()
        pdfium.FPDFText_GetLooseCharBox(self.raw, index, rect)
        return Box(rect.left, rect.bottom, rect.right, rect.top)

    def ink(self, index: int) -> Box:
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        pdfium.FPDFText_GetCharBox(self.raw, index, left, right, bottom, top)
        return Box(left.value, bottom.value, right.value, top.value)

    def origin(self, index: int) -> tuple[float, float]:
        _get_origin(self.raw, index, self._to_x, self._to_y)
        return self._x.value, self._y.value

    def size(self, index: int) -> float:
        """Return a character's type size in points."""
        _get_matrix(self.raw, index, self._to_matrix)
        scale = math.hypot(self._matrix.c, self._matrix.d)
        return abs(float(_get_font_size(self.raw, index))) * scale

    def direction(self, index: int) -> tuple[float, float]:
        """Return the unit vector that points to the right for a character's reader."""
        _get_matrix(self.raw, index, self._to_matrix)
        a, b = self._matrix.a, self._matrix.b
        length = math.hypot(a, b)
        if not length or (a < 0 < self._matrix.d):  # OCR mirrors its right-to-left words
            return 1, 0
        return a / length, b / length

    def is_level(self, start: int, end: int) -> bool:
        """Return whether these characters share a baseline."""
        baseline = self.origin(start)[1]
        for index in range(start, end):
            _get_origin(self.raw, index, self._to_x, self._to_y)
            if abs(self._y.value - baseline) > LEVEL:
                return False
        return True

    def glyphs(self, start: int, end: int) -> Iterator[Glyph]:
        along_x, along_y = self.direction(start)
        for index in range(start, end):
            x, y = self.origin(index)
            yield Glyph(self, index, x * along_x + y * along_y, y * along_x - x * along_y)


def _with_unmapped(text: str, unmapped: list[int]) -> tuple[str, int]:
    """Return the text with glyphs of no known character replaced, and how many are in doubt.

    For such a glyph PDFium gives its number in the font. In many fonts that is its character all
    the same, and then the numbers read like text. In the others some are control characters.
    """
    if not unmapped:
        return text, 0
    guesses = "".join(text[index] for index in unmapped)
    is_like_text = 2 * len(re.findall(_ORDINARY, guesses)) > len(guesses)
    has_controls = bool(re.search(_CONTROL, guesses))
    if not has_controls:
        return text, 0 if is_like_text else len(unmapped)
    is_prose = 2 * len(re.findall("[a-z]", guesses)) > len(guesses)
    chars = list(text)
    for index in unmapped:
        if not is_prose:
            chars[index] = UNKNOWN
        elif chars[index] < " ":
            chars[index] = _TEX_LIGATURES.get(chars[index], UNKNOWN)
    return "".join(chars), chars.count(UNKNOWN)
