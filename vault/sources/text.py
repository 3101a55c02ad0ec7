"""The stored text of a source: provenance in front matter, then its pages."""

import json
import re
from typing import NamedTuple

from vault.sources.markup import MARKER, PAGE_MARKER
from vault.text import decode, digest, with_newlines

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
