"""Bytes to text and back, so that an edit leaves the rest of a file as it was saved."""

import codecs
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_UNDECODED = "[\ud800-\udfff]"


class Text(NamedTuple):
    """A file's text, with its line ends as saved and without its byte-order mark."""

    content: str
    codec: str = "utf-8"
    mark: bytes = b""

    @property
    def newline(self) -> str:
        """The line end to use for lines that we add."""
        first = re.search(r"\r\n|\r|\n", self.content)
        return first[0] if first else "\n"

    @property
    def readable(self) -> str:
        """The content with U+FFFD for each undecodable byte. Offsets stay the same."""
        content = self.content
        return content if content.isascii() else re.sub(_UNDECODED, "\ufffd", content)

    def encode(self, content: str) -> bytes:
        """Return `content` in this file's encoding."""
        return self.mark + content.encode(self.codec, "surrogateescape")


def decode(data: bytes) -> Text:
    """Read UTF-8, or UTF-16 with a mark. Never fails: `text.encode(text.content) == data`."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            try:
                return Text(data[len(mark) :].decode(codec), codec, mark)
            except UnicodeDecodeError:
                break
    return Text(data.decode("utf-8", "surrogateescape"))


def undecodable_line(text: Text) -> int | None:
    """The first line that is not valid in the file's encoding."""
    bad = re.search(_UNDECODED + "|\0", text.content)
    return len(split_lines(text.content[: bad.end()])) if bad else None


def split_lines(content: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only LF, CRLF and CR end a line."""
    return re.findall(_LINE, content)


def with_newlines(content: str, newline: str = "\n") -> str:
    return content.replace("\r\n", "\n").replace("\r", "\n").replace("\n", newline)


def blank_line_after(content: str) -> str:
    """The line ends that make whatever follows `content` a paragraph of its own."""
    tail = with_newlines(content[-4:])
    if not tail or tail.endswith("\n\n"):
        return ""
    return "\n" if tail.endswith("\n") else "\n\n"


def well_formed(text: str) -> str:
    """With `?` for each byte that was not UTF-8, so that it can be stored and sent."""
    return text.encode(errors="replace").decode()


def digest(content: str | bytes, length: int = 64) -> str:
    """The first `length` hex digits of its SHA-256."""
    import hashlib

    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:length]


def one_line(value: object) -> str:
    return " ".join(str(value).split())


def composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def few(names: Sequence[str], limit: int) -> str:
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest} more" if rest > 0 else "")


def fold(name: str) -> str:
    """The form in which names compare: letter case and Unicode form do not count."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name.casefold())


def line_at(content: str, offset: int) -> int:
    """The number of the line that holds an offset. For many offsets, use a `LineFinder`."""
    count = content.count
    return 1 + count("\n", 0, offset) + count("\r", 0, offset) - count("\r\n", 0, offset)


class LineFinder:
    def __init__(self, content: str) -> None:
        self.starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", content))]

    def __call__(self, offset: int) -> int:
        return bisect_right(self.starts, offset)
