"""What a page draws: runs of text, filled shapes, thin lines and pictures, in their order."""

import ctypes
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import product, repeat
from typing import Any, NamedTuple

import pypdfium2_raw as pdfium

from loregate.sources.formats.pdf.glyphs import LEVEL, Box, box_around, box_of, quick

Colour = tuple[int, int, int, int]  # red, green, blue and opacity, each up to 255
Groups = tuple[Any, ...]  # the matrices of the groups around an object, the innermost first

WHITE = (255, 255, 255, 255)

_THICKEST_RULE = 4.5  # points
_WIDEST_FRACTION = 300
_NEAR = 16
_MORE_THAN_A_LOGO = 0.04  # of a page with its margins
_UNINKED = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)
_TALL_SIGN = re.compile("[∑∏∫-∳√⋀-⋃⎛-⎳]")

_new = tuple.__new__  # makes a named tuple in a third of the time
_overlap = lru_cache(maxsize=64)(Box.within)
_get_object = quick(pdfium.FPDFPage_GetObject)
_get_type = quick(pdfium.FPDFPageObj_GetType)
_get_bounds = quick(pdfium.FPDFPageObj_GetBounds)
_get_matrix = quick(pdfium.FPDFPageObj_GetMatrix)
_get_fill = quick(pdfium.FPDFPageObj_GetFillColor)
_get_stroke = quick(pdfium.FPDFPageObj_GetStrokeColor)
_get_render_mode = quick(pdfium.FPDFTextObj_GetTextRenderMode)
_get_draw_mode = quick(pdfium.FPDFPath_GetDrawMode)
_get_clip = quick(pdfium.FPDFPageObj_GetClipPath)
_count_clip_paths = quick(pdfium.FPDFClipPath_CountPaths)
_get_clip_segment = quick(pdfium.FPDFClipPath_GetPathSegment)
_get_mark = quick(pdfium.FPDFPageObj_GetMark)
_count_marks = quick(pdfium.FPDFPageObj_CountMarks)


class Shape(NamedTuple):
    """One thing drawn."""

    order: int
    box: Box
    colour: Colour | None = None  # None for a picture, a gradient, and text with no ink
    handle: Any = None
    layer: int | str = ""  # the layer or group that it is in, which may be switched off
    baseline: float = 0


class Drawing:
    """A page's shapes by kind. `texts` leaves out those in `clipped`."""

    def __init__(self, page: Any) -> None:
        self.area = Box(*page.sides)
        self.texts: list[Shape] = []
        self.clipped: list[Shape] = []  # text outside the page, or outside its frame
        self.fills: list[Shape] = []
        self.pictures: list[Shape] = []
        self.rules: list[Box] = []  # thin, level lines
        self.steps: list[float] = []  # the baselines of texts that follow on higher or lower
        self._order = 0
        self._last_end = 0.0, 0.0  # the right side and the baseline of the text before
        self._clips: dict[bytes, Box] = {}
        self._layers: dict[bytes, str] = {}
        # PDFium writes its answers into these.
        self._sides = [ctypes.c_float() for _ in range(4)]
        self._channels = [ctypes.c_uint() for _ in range(4)]
        self._to_sides = tuple(map(ctypes.byref, self._sides))
        self._to_channels = tuple(map(ctypes.byref, self._channels))
        self._matrix = pdfium.FS_MATRIX()
        count = pdfium.FPDFPage_CountObjects(page)
        handles = map(_get_object, repeat(page.raw), range(count))
        self._add_all(handles, (), self.area, "")
        self.steps.sort()

    @property
    def picture_share(self) -> float:
        """How much of the page its pictures take."""
        boxes = (picture.box.within(self.area) for picture in self.pictures)
        area = sum(max(box.width, 0) * max(box.height, 0) for box in boxes)
        return area / max(self.area.width * self.area.height, 1)

    @property
    def has_pictures(self) -> bool:
        """Whether pictures take more of the page than a logo, and are not just behind its text."""
        if self.picture_share < _MORE_THAN_A_LOGO:
            return False
        over = {text.order for it in self.pictures for text in self.texts_across(it.box)}
        return 2 * len(over) <= len(self.texts)

    def runs_through_text(self, rule: Box) -> bool:
        """Return whether a rule passes through some text, above its baseline."""
        y = rule.middle[1]
        texts = self.texts_across(Box(rule.left + 0.5, y - 8, rule.right - 0.5, y + 8))
        return any(text.colour and text.baseline + 0.3 < y < text.box.top for text in texts)

    def texts_across(self, box: Box) -> list[Shape]:
        """Return the texts that reach into a box, and whose middle is at its height."""
        texts, heights = self._by_height
        level = texts[bisect_left(heights, box.bottom) : bisect_left(heights, box.top)]
        left, right = box.left, box.right
        return [text for text in level if text.box.left < right and text.box.right > left]

    def has_formula(self, text: str) -> bool:
        """Return whether the page has mathematics that one line of text cannot hold."""
        return bool(_TALL_SIGN.search(text)) or any(map(self._is_fraction_bar, self.rules))

    def _is_fraction_bar(self, rule: Box) -> bool:
        """Return whether a rule just parts two centred texts."""
        if rule.width > _WIDEST_FRACTION:
            return False
        x, y = rule.middle
        # A bar in a line has that line's text beside it and lower, which no other rule has.
        near = self.texts_across(Box(rule.left - 10, y - 2.5, rule.right + 10, y + 6))
        is_in_a_line = any(text.baseline < y - 1 for text in near)
        slack = max(3 + 1.5 * rule.height, 0.3 * rule.width if is_in_a_line else 0)
        widths = []
        for bottom, top in ((y + 2.5, y + 11), (y - 11, y - 2.5)):
            # Wider than the rule: the lines around an underline run on past its ends.
            texts = self.texts_across(Box(rule.left - 3, bottom, rule.right + 3, top))
            is_underline = not is_in_a_line and any(-1 < it.baseline - y < 2.5 for it in texts)
            if not texts or is_underline:
                return False
            part = box_around([text.box for text in texts])
            gap = max(part.bottom - y, y - part.top)
            if abs(part.middle[0] - x) > max(1.5, slack / 4) or not 0 < gap < 7:
                return False
            widths.append(part.width)
        return -1 < rule.width - max(widths) < slack

    @cached_property
    def _by_height(self) -> tuple[list[Shape], list[float]]:
        texts = sorted(self.texts, key=lambda text: text.box.bottom + text.box.top)
        return texts, [(text.box.bottom + text.box.top) / 2 for text in texts]

    def _add_all(
        self, handles: Iterator[Any], groups: Groups, frame: Box, layer: int | str
    ) -> None:
        """Add the objects of the page or of a group, which `groups` place and `frame` clips."""
        left, bottom, right, top = self._sides
        for handle in handles:
            self._order += 1
            kind = _get_type(handle)
            _get_bounds(handle, *self._to_sides)
            sides = left.value, bottom.value, right.value, top.value
            box = _placed_box(Box(*sides), groups) if groups else _new(Box, sides)
            if kind == pdfium.FPDF_PAGEOBJ_PATH:
                self._add_path(handle, box)
                continue
            clip = _get_clip(handle)
            shown = self._clipped(frame, clip, groups) if _count_clip_paths(clip) > 0 else frame
            if kind == pdfium.FPDF_PAGEOBJ_TEXT:
                self._add_text(handle, box, self._baseline(handle, box, groups), shown, layer)
            elif kind == pdfium.FPDF_PAGEOBJ_FORM:
                self._add_group(handle, groups, shown)
            else:
                self.fills.append(Shape(self._order, box.within(shown)))
                if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                    self.pictures.append(self.fills[-1])

    def _add_group(self, group: Any, outer: Groups, frame: Box) -> None:
        own = pdfium.FS_MATRIX()
        pdfium.FPDFPageObj_GetMatrix(group, own)
        count = pdfium.FPDFFormObj_CountObjects(group)
        handles = (pdfium.FPDFFormObj_GetObject(group, index) for index in range(count))
        self._add_all(handles, (own, *outer), frame, self._order)

    def _baseline(self, handle: Any, box: Box, groups: Groups) -> float:
        """Return a text's baseline, and note it in `steps` if it is one."""
        own = self._matrix
        _get_matrix(handle, ctypes.byref(own))
        baseline: float = _placed(own.e, own.f, groups)[1] if groups else own.f
        last_right, last_baseline = self._last_end
        rise = abs(baseline - last_baseline)
        if rise > LEVEL and (rise < _NEAR / 2 or abs(box.left - last_right) < _NEAR):
            self.steps.append(baseline)
        self._last_end = box.right, baseline
        return baseline

    def _add_text(self, handle: Any, box: Box, y: float, frame: Box, layer: int | str) -> None:
        left, bottom, right, top = box
        if top - bottom < 0.01:  # only spaces, or a font that cannot be drawn here
            return
        if right < frame.left or left > frame.right or top < frame.bottom or bottom > frame.top:
            self.clipped.append(Shape(self._order, box, None, handle))
            return
        colour = None
        if _get_render_mode(handle) not in _UNINKED:
            colour = self._colour(_get_fill, handle)
        for index in range(_count_marks(handle)):
            mark = _get_mark(handle, index)
            key = bytes(mark)  # its address: many objects share one mark
            if key not in self._layers:
                self._layers[key] = _layer_name(mark)
            layer = self._layers[key] or layer
        self.texts.append(_new(Shape, (self._order, box, colour, handle, layer, y)))

    def _add_path(self, handle: Any, box: Box) -> None:
        left, bottom, right, top = box
        if right - left < min(top - bottom, _THICKEST_RULE):  # an upright line
            return
        _get_draw_mode(handle, *self._to_channels[:2])
        is_filled = self._channels[0].value
        colour = self._colour(_get_fill if is_filled else _get_stroke, handle)
        if top - bottom <= _THICKEST_RULE:
            if colour != WHITE and colour[3]:
                self.rules.append(box)
        elif is_filled or pdfium.FPDFPath_CountSegments(handle) == 2:  # or a broad stroke
            self.fills.append(_new(Shape, (self._order, box, colour, None, "", 0)))

    def _colour(self, ask: Any, handle: Any) -> Colour:
        red, green, blue, opacity = self._channels
        if not ask(handle, *self._to_channels):
            return 0, 0, 0, 255
        return red.value, green.value, blue.value, opacity.value

    def _clipped(self, frame: Box, clip: Any, groups: Groups) -> Box:
        """Return the part of a frame that an object's clipping paths leave."""
        for path in range(_count_clip_paths(clip)):
            first = _get_clip_segment(clip, path, 0)
            if not first:
                continue
            key = bytes(first)  # its address: many objects share one path
            if key not in self._clips:
                self._clips[key] = _placed_box(_clip_box(clip, path), groups)
            frame = _overlap(frame, self._clips[key])
        return frame


def _clip_box(clip: Any, path: int) -> Box:
    x, y = ctypes.c_float(), ctypes.c_float()
    points = []
    for index in range(pdfium.FPDFClipPath_CountPathSegments(clip, path)):
        pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
        points.append((x.value, y.value))
    return box_of(points)


def _placed(x: float, y: float, groups: Groups) -> tuple[float, float]:
    """Return where a point lies on the page, once its groups are moved, scaled and turned."""
    for it in groups:
        x, y = it.a * x + it.c * y + it.e, it.b * x + it.d * y + it.f
    return x, y


def _placed_box(box: Box, groups: Groups) -> Box:
    corners = product((box.left, box.right), (box.bottom, box.top))
    return box_of(_placed(x, y, groups) for x, y in corners)


def _layer_name(mark: Any) -> str:
    """Return the name of the layer that a mark opens, or "" if it is another kind of mark."""
    name, length = (ctypes.c_ushort * 64)(), ctypes.c_ulong()
    pdfium.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
    if name[:3] != [ord("O"), ord("C"), 0]:
        return ""
    pdfium.FPDFPageObjMark_GetParamStringValue(mark, b"Name", name, ctypes.sizeof(name), length)
    return bytes(name).decode("utf-16-le", "replace")
