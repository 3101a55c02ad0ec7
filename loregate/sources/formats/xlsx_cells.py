"""What a workbook's cells show: numbers and dates by their format, and text with its marks."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.escape import unescape
from xlfmt import format_value

from loregate.sources.archive import Element
from loregate.sources.formats.grid import Cell, escaped
from loregate.sources.formats.office import attribute, is_on
from loregate.sources.numbering import integer
from loregate.sources.symbols import SYMBOL_FONTS, in_unicode
from loregate.sources.text import lowered, raised, struck

_GENERAL = "General"
_ISO_DATE = "yyyy-mm-dd"
# Excel shows these dates by the reader's region. Only ISO's order cannot be misread.
_REGIONAL_DATES = (14, *range(27, 32), 34, 35, 36, *range(50, 59))
_BUILT_IN = {
    **BUILTIN_FORMATS,
    **dict.fromkeys(_REGIONAL_DATES, _ISO_DATE),
    22: f"{_ISO_DATE} h:mm",
    32: "h:mm",
    33: "h:mm:ss",
    44: '"$"#,##0.00;("$"#,##0.00);"$"-',  # openpyxl's lacks the semicolons
    47: "mm:ss.0",  # and this one its colon
}
_LITERAL = r'"[^"]*"|\\.|\[[^\]]*\]'
_EXACT_DIGITS = 15


class CellStyles:
    """The number format and the font of each of a workbook's styles."""

    def __init__(self, styles: Element, counts_from_1904: bool) -> None:
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = _BUILT_IN | {
            integer(each.get("numFmtId"), 0): each.get("formatCode") for each in own
        }
        fonts = dict(enumerate(styles.iterfind("{*}fonts/{*}font")))
        self._counts_from_1904 = counts_from_1904
        self._codes: dict[int, str] = {}
        self._struck: set[int] = set()
        self._symbol_fonts: dict[int, str] = {}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            self._codes[number] = codes.get(integer(style.get("numFmtId"), 0)) or _GENERAL
            font = fonts.get(integer(style.get("fontId"), 0))
            if _is_struck(font):
                self._struck.add(number)
            if font is not None and (name := attribute(font.find("{*}name"))) in SYMBOL_FONTS:
                self._symbol_fonts[number] = name

    def shown(self, cell: Mapping[str, Any]) -> Cell:
        """Return what a cell from openpyxl shows. A text's value is its element."""
        value, style = cell["value"], cell["style_id"] or 0
        code, is_struck = self._codes.get(style, _GENERAL), style in self._struck
        font = self._symbol_fonts.get(style, "")
        if font and hasattr(value, "tag") and value.find("{*}r") is None:
            value = value.findtext("{*}t", "")
        if not hasattr(value, "tag"):
            value = in_unicode(unescape(value), font) if isinstance(value, str) else value
            text = value if cell["data_type"] == "e" else self._formatted(value, code)
            return Cell(struck(escaped(text)) if is_struck else escaped(text))
        markdown = rich_text(value, is_struck)
        if code != _GENERAL:
            markdown = self._formatted(markdown, code)
        plain = "".join(piece.text or "" for piece in _pieces(value))
        return Cell(markdown, unescape(plain))

    def _formatted(self, value: Any, code: str) -> str:
        is_whole = isinstance(value, int) and not isinstance(value, bool)
        if code == _GENERAL and is_whole and len(str(value)) <= _EXACT_DIGITS:
            return str(value)  # an account number, which Excel would round to 1.23457E+11
        try:
            text = str(format_value(value, _for_xlfmt(code), self._counts_from_1904)).strip()
        except (ArithmeticError, ValueError, TypeError):  # no number or date that it can show
            return str(value)
        is_negative = isinstance(value, int | float) and value < 0
        if is_negative and ";[red]" in code.lower() and text == self._formatted(-value, code):
            return f"-{text}"  # only its colour showed the sign
        return str(value) if text.startswith("####") else text


def rich_text(element: Element, is_struck: bool = False) -> str:
    """Return a string of a workbook as Markdown. A run's own font replaces the cell's."""
    runs = []
    for piece in _pieces(element):
        text = escaped(unescape(piece.text or ""))
        font = piece.getprevious()
        height = "" if font is None else attribute(font.find("{*}vertAlign"))
        if height in ("superscript", "subscript"):
            text = raised(text) if height == "superscript" else lowered(text)
        is_run_struck = is_struck if font is None else _is_struck(font)
        runs.append(struck(text) if is_run_struck else text)
    return "".join(runs).replace("~~~~", "")


def is_true(value: str | None) -> bool:
    """Return whether an attribute's value is XML's true."""
    return value in ("1", "true")


def _pieces(element: Element) -> list[Element]:
    """Return a string's pieces of text, without the readings that Japanese input leaves in it."""
    return [piece for piece in element.iter("{*}t") if not piece.getparent().tag.endswith("rPh")]


def _is_struck(font: Element) -> bool:
    return font is not None and is_on(font.find("{*}strike"))


@cache
def _for_xlfmt(code: str) -> str:
    """Return a date's format in a form that xlfmt gets right. It drops a bare full stop."""
    signs = re.sub(_LITERAL, "", code).lower().replace("general", "")
    if not is_date_format(signs) or re.search("[#?]", signs):
        return code
    if re.search("[geb]|aaa", signs):  # the Japanese and Thai calendars, which it lacks
        return f"{_ISO_DATE} h:mm" if "h" in signs else _ISO_DATE
    return re.sub(rf"({_LITERAL})|\.(?!0)", lambda found: found[1] or "\\.", code)
