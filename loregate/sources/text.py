"""The stored text of a source: provenance in front matter, then its pages between markers."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from vault.text import decode, digest, with_newlines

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


_FRONT_MATTER = re.compile(r"---\n((?:[a-z0-9_]+: .*\n)+)---\n")


class Provenance(NamedTuple):
    """Where a text came from. A field that does not apply is empty and is not written."""

    title: str = ""
    author: str = ""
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
    number: int
    start: int  # offset of `text` in the source's body
    text: str

    @property
    def plain(self) -> str:
        """The text without our markers, to index or to show to a model."""
        return MARKER.sub("", self.text).strip()


class SourceText(NamedTuple):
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
    text = with_newlines(decode(data).readable)
    header = _FRONT_MATTER.match(text)
    provenance = _parse_provenance(header[1]) if header else None
    return SourceText(provenance, text[header.end() :] if header and provenance else text)


def render_source(provenance: Provenance, body: str) -> bytes:
    """The file for a body from `render_sheets`. Each value is a JSON string, so it stays text."""
    fields = provenance._replace(text_sha256=digest(body))._asdict()
    lines = "".join(f"{key}: {_quoted(value)}\n" for key, value in fields.items() if value)
    return f"---\n{lines}---\n{body}".encode()


def render_tombstone(provenance: Provenance, removed: str, reason: str) -> bytes:
    """What is left of a removed source: who it was, and none of its words."""
    kept = provenance._replace(removed=removed, reason=reason, local_only="")
    return render_source(kept, "This source was removed.\n")


def _quoted(value: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in value)
    return json.dumps(printable, ensure_ascii=False).replace("[[", "[\\u005b")


def _parse_provenance(header: str) -> Provenance | None:
    pairs = (line.partition(": ") for line in header.splitlines())
    fields = {key: _unquoted(value) for key, _, value in pairs if key in Provenance._fields}
    return Provenance(**fields) if "sha256" in fields and "text_sha256" in fields else None


def _unquoted(value: str) -> str:
    try:
        return str(json.loads(value)) if value.startswith('"') else value
    except ValueError:
        return value
