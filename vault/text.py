"""Turn a file's bytes into text and back, and small helpers for text.

Read with `text_of` and write with `with_text`: in between, every line ends in LF. Code that works
with a parsed page's offsets reads with `text_as_saved`. `decode` is what those three are made of.
"""

import codecs
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# The scripts that put no space between words, as ranges for a pattern's character class.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)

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
        return _readable(self.content)

    def encode(self, content: str) -> bytes:
        """Return `content` in this file's encoding."""
        return self.mark + content.encode(self.codec, "surrogateescape")


def text_of(data: bytes | None, *, keep_invalid: bool = False) -> str:
    """Return a file's text, with LF line ends and no byte-order mark. An absent file is empty.

    A byte that is not UTF-8 becomes U+FFFD. With `keep_invalid` it becomes a lone surrogate, which
    cannot be printed, but which `with_text` writes back: use that to edit within lines.
    """
    saved = decode(data or b"")
    return with_newlines(saved.content if keep_invalid else saved.readable)


def text_as_saved(data: bytes | None) -> str:
    """Return a file's text with its own line ends, which is what a `Page`'s offsets count."""
    return decode(data or b"").readable


def with_text(data: bytes | None, text: str) -> bytes:
    """Return the file `data` with `text` as its text, in the file's own encoding.

    An unchanged line keeps its bytes, and an edited one its end. A new one ends as the first does.
    """
    saved = decode(data or b"")
    if with_newlines(saved.readable, saved.newline) == saved.content:
        return saved.encode(with_newlines(text, saved.newline))
    # The file has mixed line ends or invalid bytes, so each line must be traced.
    old_lines = split_lines(saved.content)
    new_lines = split_lines(with_newlines(text, saved.newline))
    for old, new in _paired_lines(old_lines, new_lines):
        old_words, old_end = _split_line_end(old_lines[old])
        new_words, new_end = _split_line_end(new_lines[new])
        words = old_words if _readable(old_words) == new_words else new_words
        # A last line may gain or lose its line end.
        new_lines[new] = words + (old_end if old_end and new_end else new_end)
    for index in range(1, len(new_lines)):
        if new_lines[index] == "\n" and new_lines[index - 1].endswith("\r"):
            new_lines[index] = "\r"  # CR and then LF would be read as one line end
    return saved.encode("".join(new_lines))


def _paired_lines(old_lines: list[str], new_lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the old and the new index of each line that is unchanged, or edited in its place.

    It takes one pass. `difflib` would take quadratic time over many scattered edits.
    """
    old = [_readable(line.rstrip("\r\n")) for line in old_lines]
    new = [_readable(line.rstrip("\r\n")) for line in new_lines]
    # Most edits are in one place, and pairing the two ends first is exact for those.
    start = 0
    while start < min(len(old), len(new)) and old[start] == new[start]:
        yield start, start
        start += 1
    while start < min(len(old), len(new)) and old[-1] == new[-1]:
        old.pop()
        new.pop()
        yield len(old), len(new)
    counts = Counter(old[start:])
    unique = {old[at]: at for at in range(start, len(old)) if counts[old[at]] == 1}
    surviving = set(new[start:])
    at = start  # the old line that should come next
    for index in range(start, len(new)):
        line = new[index]
        if line in unique:
            at = unique[line]
        elif line in counts:  # a repeated line, such as a blank one: pass over deleted lines
            while at < len(old) and old[at] not in surviving:
                at += 1
        if at < len(old) and (old[at] == line or old[at] not in surviving):
            yield at, index
            at += 1


def _split_line_end(line: str) -> tuple[str, str]:
    words = line.rstrip("\r\n")
    return words, line[len(words) :]


def _readable(content: str) -> str:
    return content if content.isascii() else re.sub(_UNDECODED, "\ufffd", content)


def first_invalid_line(data: bytes) -> int | None:
    """Return the number of a file's first line that is not text, or None if all of it is."""
    return undecodable_line(decode(data))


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
    if text.content.isascii() and "\0" not in text.content:
        return None
    bad = re.search(_UNDECODED + "|\0", text.content)
    return len(split_lines(text.content[: bad.end()])) if bad else None


def split_lines(content: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only LF, CRLF and CR end a line."""
    return re.findall(_LINE, content)


def with_newlines(content: str, newline: str = "\n") -> str:
    """Return a text with each LF, CRLF and CR turned into `newline`."""
    return content.replace("\r\n", "\n").replace("\r", "\n").replace("\n", newline)


def with_last_newline(text: str) -> str:
    """Return `text` with an end to its last line. An empty text has no line."""
    return text + "\n" if text and not text.endswith(("\n", "\r")) else text


def blank_line_after(content: str) -> str:
    """The line ends that make whatever follows `content` a paragraph of its own."""
    tail = with_newlines(content[-4:])
    if not tail or tail.endswith("\n\n"):
        return ""
    return "\n" if tail.endswith("\n") else "\n\n"


def well_formed(text: str) -> str:
    """Return a text with `?` for each byte that was not UTF-8, fit to be stored and sent."""
    return text.encode(errors="replace").decode()


def digest(content: str | bytes, length: int = 64) -> str:
    """The first `length` hex digits of its SHA-256."""
    import hashlib

    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:length]


def utf16_length(text: str) -> int:
    """Return a text's length as JavaScript counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def one_line(value: object) -> str:
    """Return a value as text, with one space for each run of white space."""
    return " ".join(str(value).split())


def clipped(text: str, limit: int) -> str:
    """Return a text, cut to `limit` characters that end in "…" if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def without_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return a text with these stretches cut out. They come in order."""
    pieces, position = [], 0
    for start, end in spans:
        pieces.append(text[position:start])
        position = end
    return "".join([*pieces, text[position:]])


def composed(name: str) -> str:
    """Return a name in Unicode's composed form, NFC."""
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def few(names: Sequence[str], limit: int) -> str:
    """Return the first `limit` names, and how many more there are."""
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def fold(name: str) -> str:
    """The form in which names compare: letter case and Unicode form do not count."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name.casefold())


def line_at(content: str, offset: int) -> int:
    """The number of the line that holds an offset. For many offsets, use a `LineFinder`."""
    count = content.count
    return 1 + count("\n", 0, offset) + count("\r", 0, offset) - count("\r\n", 0, offset)


class LineFinder:
    """Gives the number of the line that holds an offset, quickly for many offsets."""

    def __init__(self, content: str) -> None:
        self.starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", content))]

    def __call__(self, offset: int) -> int:
        return bisect_right(self.starts, offset)
