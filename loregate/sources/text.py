"""The stored text of a source: provenance in front matter, then its pages between markers."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from vault.pages.body import find_front_matter
from vault.text import digest, one_line, text_of

PAGE_MARKER = re.compile(r"^<!-- page (\d{1,7}) -->$\n?", re.MULTILINE)
MARGIN_START = "<!-- margin -->"
MARGIN_END = "<!-- /margin -->"
MARGIN = rf"{MARGIN_START}[^<]*+(?:<(?!!--)[^<]*+)*{MARGIN_END}"
HIDDEN_SLIDE = "(This slide is hidden in the show.)"
UNREAD = "<!-- no readable text on this page: a scan, a picture or a blank -->"
_LOSSES = r"^<!-- losses -->.*<!-- /losses -->$"
MARKER = re.compile(
    "|".join((PAGE_MARKER.pattern, MARGIN_START, MARGIN_END, UNREAD, _LOSSES)),
    re.MULTILINE,
)

PLAIN_SIGNS = "0123456789+-"
RAISED_SIGNS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
LOWERED_SIGNS = "₀₁₂₃₄₅₆₇₈₉₊₋"
_ALWAYS_RAISED = "®™©†‡§¶′″°'\\*,. "

# These are compiled when first used: the process that extracts a document needs none of them.
_PAGE_NUMBER = r"(?i)\W*(?:page\W*)?(?:\d{1,3}\W*(?:of\W*)?){0,2}"
_COLOUR_CODE = r"\x1b\[[0-9;]*+m"  # as in a saved terminal log
_CONTROLS = _COLOUR_CODE + "|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
# It is broken by a backslash, which Markdown does not show and a quote does not need.
_OUR_SYNTAX = r"(?<=\[)(?=\[)|(?<=<)(?=!--)"

_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})")
# This is broken by a backslash too.
_ACTIVE_SYNTAX = re.compile(r"(?<!\\)((?:\\\\)*)(<(?=[A-Za-z/?])|(?<=!)\[|(?<=%)%)")

# Only the front matter that `render_source` writes. Any other is part of a document's words.
_PROVENANCE_LINES = re.compile(r"(?:[a-z0-9_]+: .*\n)+")


class Sheet(NamedTuple):
    """One page, slide or chapter, as an extractor hands it over."""

    body: str
    head: str = ""  # running head
    foot: str = ""  # footnotes, running foot, page number
    unread: bool = False  # a scan that nothing could read
    reading: str = ""  # the original's plain words, which `losses.py` compares with the rest


class Provenance(NamedTuple):
    """Where a text came from. A field that does not apply is empty and is not written."""

    title: str = ""
    author: str = ""
    date: str = ""  # the document's own, as exact as it is known
    date_from: str = ""  # where that stands, such as "its metadata"
    origin: str = ""  # a URL, or a path with `~` for the home folder
    ingested: str = ""
    format: str = ""
    sha256: str = ""  # of the original's bytes
    extractor: str = ""
    scanned_pages: str = ""  # read by OCR, such as "2-5, 9"
    unread_pages: str = ""
    local_only: str = ""  # why the original is not in git
    replaces: str = ""  # the previous version's path
    removed: str = ""  # the date; this makes the file a tombstone
    reason: str = ""
    text_sha256: str = ""  # of everything after the front matter


class SourcePage(NamedTuple):
    """One page of a stored text."""

    number: int
    start: int  # offset of `text` in the source's body
    text: str

    @property
    def plain(self) -> str:
        """The text without our markers, to index or to show to a model."""
        return MARKER.sub("", self.text).strip()


class SourceText(NamedTuple):
    """A source's stored text, as read."""

    provenance: Provenance | None  # None for a file added by hand
    body: str

    @property
    def is_tombstone(self) -> bool:
        return bool(self.provenance and self.provenance.removed)

    @property
    def is_intact(self) -> bool:
        """Whether the body is still what the extractor wrote."""
        return self.provenance is None or self.provenance.text_sha256 == digest(self.body)

    @property
    def pages(self) -> list[SourcePage]:
        """The pages in order. A text with no markers is page 1; a tombstone has none."""
        if self.is_tombstone:
            return []
        markers = list(PAGE_MARKER.finditer(self.body))
        if not markers:
            return [SourcePage(1, 0, self.body)]
        starts = [marker.end() for marker in markers]
        if self.body[: markers[0].start()].strip():
            starts[0] = 0
        ends = [marker.start() for marker in markers[1:]] + [len(self.body)]
        return [
            SourcePage(int(marker[1]), start, self.body[start:end])
            for marker, start, end in zip(markers, starts, ends, strict=True)
        ]


def parse_source(data: bytes) -> SourceText:
    """Read a source's text. Never fails: a file without our provenance is all body."""
    text = text_of(data)
    span = find_front_matter(text)
    if span and _PROVENANCE_LINES.fullmatch(text, span.start, span.end):
        provenance = _parse_provenance(text[span.start : span.end])
        if provenance:
            return SourceText(provenance, text[span.body_start :])
    return SourceText(None, text)


def render_source(provenance: Provenance, body: str) -> bytes:
    """Return the file for a body from `render_sheets`. Values are JSON, so they stay text."""
    fields = provenance._replace(text_sha256=digest(body))._asdict()
    lines = "".join(f"{key}: {_quoted(value)}\n" for key, value in fields.items() if value)
    return f"---\n{lines}---\n{body}".encode()


def render_tombstone(provenance: Provenance, removed: str, reason: str) -> bytes:
    """Return what is left of a removed source: its provenance, and none of its words."""
    kept = provenance._replace(removed=removed, reason=reason, local_only="")
    return render_source(kept, "This source was removed.\n")


def render_sheets(sheets: Sequence[Sheet], losses: Sequence[str] = ()) -> str:
    """Return the body of a stored text: each sheet under its page marker, escaped.

    Losses are named at the top. That line counts as a marker, so no quote can be taken from it.
    """
    body = "\n".join(_render_sheet(number, sheet) for number, sheet in enumerate(sheets, 1))
    if not losses:
        return body
    first_marker, _, rest = body.partition("\n")
    return f"{first_marker}\n\n<!-- losses -->{inert(loss_notice(losses))}<!-- /losses -->\n{rest}"


def loss_notice(losses: Sequence[str]) -> str:
    """Return one line that names a document's losses."""
    named = re.sub(_CONTROLS, "", one_line("; ".join(losses)))
    return f"Not stored from the original: {named}"


def margin_of(texts: Iterable[str]) -> str:
    """Return running heads or feet as one text: each once, and none that only numbers the page."""
    kept = (text for text in texts if not re.fullmatch(_PAGE_NUMBER, text))
    return "\n\n".join(dict.fromkeys(kept))


def note_reference(label: object) -> str:
    """Return the Markdown mark of a footnote."""
    return f"[^{label}]"


def check_box(is_checked: bool) -> str:
    """Return the sign for a check box or a radio button."""
    return "☒" if is_checked else "☐"


def raised(text: str) -> str:
    """Return text as a superscript: `³`, `^n` or `^(n+1)`. Run together, 10³ would read as 103."""
    return _script(text, "^", RAISED_SIGNS)


def lowered(text: str) -> str:
    """Return text as a subscript: `₂`, `_max` or `_(i+1)`."""
    return _script(text, "_", LOWERED_SIGNS)


def struck(text: str) -> str:
    """Return text as struck out, line by line. A quote has to repeat the marks, or skip it all."""
    # A tilde of its own would end the mark. A quote reads the two signs alike.
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text.replace("~~", "").replace("~", "∼"))


def whole_characters(text: str) -> str:
    """Return a text with each pair of surrogates as the one character that it stands for."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def inert(text: str) -> str:
    """Escape a text, so that it cannot act as a wikilink, marker, comment, image or HTML tag."""
    text = normalize("NFC", re.sub(_CONTROLS, "", "\n".join(text.splitlines())))
    return "\n".join(_escaped_lines(re.sub(_OUR_SYNTAX, r"\\", text))).strip("\n")


def _script(text: str, mark: str, signs: str) -> str:
    """Return a number in Unicode's raised or lowered `signs`, and other text after `mark`."""
    inside = text.strip()
    plain = inside.replace("−", "-").replace("–", "-")
    if all(char in PLAIN_SIGNS for char in plain):
        written = plain.translate(str.maketrans(PLAIN_SIGNS, signs))
    elif not inside.strip(_ALWAYS_RAISED):
        written = inside
    elif inside.isalnum() and (mark == "_" or len(inside) == 1):
        written = mark + inside
    else:
        written = f"{mark}({inside})"
    return text.replace(inside, written, 1)


def _render_sheet(number: int, sheet: Sheet) -> str:
    blocks = [_margin(sheet.head), inert(sheet.body), _margin(sheet.foot)]
    if sheet.unread:
        blocks.insert(0, UNREAD)
    return f"<!-- page {number} -->\n" + "".join(f"\n{block}\n" for block in blocks if block)


def _margin(text: str) -> str:
    """Return a running head or foot between the markers that let a quote skip it."""
    return f"{MARGIN_START}\n{inert(text)}\n{MARGIN_END}" if text.strip() else ""


def _escaped_lines(text: str) -> Iterator[str]:
    """Yield the lines with HTML, images and comments escaped, except inside fenced code."""
    fence = ""
    for line in map(str.rstrip, text.split("\n")):
        if fence:
            if _closes_fence(line, fence):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        else:
            line = _ACTIVE_SYNTAX.sub(r"\1\\\2", line)
        yield line
    if fence:  # left open, it would swallow the next page's marker
        yield fence


def _closes_fence(line: str, fence: str) -> bool:
    indent = len(line) - len(line.lstrip(" "))
    marks = line.lstrip()
    return indent < 4 and marks.startswith(fence) and not marks.strip(fence[0])


def _quoted(value: str) -> str:
    """Return a value as a JSON string that holds no wikilink."""
    printable = "".join(char if char.isprintable() else " " for char in value)
    return json.dumps(printable, ensure_ascii=False).replace("[[", "[\\u005b")


def _parse_provenance(header: str) -> Provenance | None:
    """Return the provenance in front matter, or None if it lacks our two hashes."""
    pairs = (line.partition(": ") for line in header.splitlines())
    fields = {key: _unquoted(value) for key, _, value in pairs if key in Provenance._fields}
    return Provenance(**fields) if "sha256" in fields and "text_sha256" in fields else None


def _unquoted(value: str) -> str:
    try:
        return str(json.loads(value)) if value.startswith('"') else value
    except ValueError:
        return value
