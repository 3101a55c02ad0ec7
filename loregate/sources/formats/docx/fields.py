"""The fields of a Word document that keep what they show in their code, and have no result."""

import re
from collections.abc import Iterator

from loregate.sources.archive import Element
from loregate.sources.formats.office import attribute
from loregate.sources.formulas import local_name
from loregate.sources.losses import Omissions
from loregate.sources.numbering import integer
from loregate.sources.symbols import in_unicode

_LINK = re.compile(r'\s*HYPERLINK\s+"[^"]*"')
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,4})\b(?:.*\\f\s*"([^"]*)")?')


def shown_by_fields(root: Element, omissions: Omissions) -> Iterator[tuple[Element, str]]:
    """Yield the code of each such field, with the text to put in its place."""
    pieces: list[Element] = []  # Word cuts a code into runs anywhere
    start = None
    for element in list(root.iter("{*}fldChar", "{*}instrText")):
        if local_name(element) == "instrText":
            pieces.append(element)
            continue
        code = "".join(piece.text or "" for piece in pieces)
        has_result = attribute(element, "fldCharType") == "separate"
        if link := _LINK.match(code):  # mammoth would take its switches for more of the address
            for piece in pieces:
                piece.text = link[0] if piece is pieces[0] else ""
        elif shown := _shown(code, start, omissions) or ("" if has_result else _sign(code)):
            yield pieces[0], shown
        start, pieces = element, []


def _shown(code: str, start: Element, omissions: Omissions) -> str:
    """Return a list's choice, a button's label, or a placeholder. `start` opens the field."""
    choices = None if start is None or not code else start.find("{*}ffData/{*}ddList")
    if choices is not None:
        entries = dict(enumerate(map(attribute, choices.iterfind("{*}listEntry"))))
        chosen = attribute(choices.find("{*}result")) or attribute(choices.find("{*}default"))
        return entries.get(integer(chosen, 0), "")
    if re.match(r"\s*EQ\b", code):
        return omissions.placeholder("equation", "EQ field")
    if counter := re.match(r"\s*(AUTONUM\w*|LISTNUM)", code):
        return omissions.placeholder("number", f"{counter[1]} field")
    button = re.match(r"\s*MACROBUTTON\s+\S+\s+(.+)", code)
    return button[1] if button else ""


def _sign(code: str) -> str:
    symbol = _SYMBOL.match(code)
    if not symbol or int(symbol[1]) < ord(" "):
        return ""
    return in_unicode(chr(int(symbol[1])), symbol[2] or "")
