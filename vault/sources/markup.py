"""The markers in a source's text, and the escaping that keeps a document from forging them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

PAGE_MARKER = re.compile(r"^<!-- page (\d{1,7}) -->$\n?", re.MULTILINE)
MARGIN_START = "<!-- margin -->"
MARGIN_END = "<!-- /margin -->"
MARGIN = rf"{MARGIN_START}[^<]*+(?:<(?!!--)[^<]*+)*{MARGIN_END}"
UNREAD = "<!-- no readable text on this page: a scan, a picture or a blank -->"
MARKER = re.compile("|".join((PAGE_MARKER.pattern, MARGIN_START, MARGIN_END, UNREAD)), re.MULTILINE)

_COLOUR_CODE = r"\x1b\[[0-9;]*+m"  # as in a saved terminal log
_CONTROLS = re.compile(
    _COLOUR_CODE + "|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
)
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})")
# Each is broken by a backslash, which Markdown does not show and a quote does not need.
_OUR_SYNTAX = re.compile(r"(?<=\[)(?=\[)|(?<=<)(?=!--)")
_ACTIVE_SYNTAX = re.compile(r"(?<!\\)((?:\\\\)*)(<(?=[A-Za-z/?])|(?<=!)\[|(?<=%)%)")


class Sheet(NamedTuple):
    """One page, slide or chapter, as an extractor hands it over."""

    body: str
    head: str = ""  # running head
    foot: str = ""  # footnotes, running foot, page number
    unread: bool = False  # a scan that nothing could read


def render_sheets(sheets: Sequence[Sheet]) -> str:
    return "\n".join(_render_sheet(number, sheet) for number, sheet in enumerate(sheets, 1))


def _render_sheet(number: int, sheet: Sheet) -> str:
    blocks = (UNREAD * sheet.unread, _margin(sheet.head), inert(sheet.body), _margin(sheet.foot))
    return f"<!-- page {number} -->\n" + "".join(f"\n{block}\n" for block in blocks if block)


def _margin(text: str) -> str:
    return f"{MARGIN_START}\n{inert(text)}\n{MARGIN_END}" if text.strip() else ""


def note_reference(label: object) -> str:
    return f"[^{label}]"


def raised(number: str) -> str:
    """A superscript. Run together with its base, 10 to the power 3 would read as 103."""
    return number.translate(str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"))


def inert(text: str) -> str:
    """A document's text, unable to act as a wikilink, marker, comment, image or HTML tag."""
    text = normalize("NFC", _CONTROLS.sub("", "\n".join(text.splitlines())))
    return "\n".join(_escaped_lines(_OUR_SYNTAX.sub(r"\\", text))).strip("\n")


def _escaped_lines(text: str) -> Iterator[str]:
    fence = ""
    for line in map(str.rstrip, text.split("\n")):
        if fence:
            closes = len(line) - len(line.lstrip(" ")) < 4 and line.lstrip().startswith(fence)
            fence = "" if closes and not line.lstrip().strip(fence[0]) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        else:
            line = _ACTIVE_SYNTAX.sub(r"\1\\\2", line)
        yield line
    if fence:  # left open, it would swallow the next page's marker
        yield fence
