"""What a format's `extract` is given and what it returns, and a document's bytes as text."""

import codecs
import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from loregate.sources.text import Sheet
from vault.errors import LoreError
from vault.text import first_invalid_line, text_as_saved

LOCKED = "it is password-protected", "Save a copy without the password."

T = TypeVar("T")
Progress = Callable[[int, int], None]  # the pages that are done, and all of them

# Files that carry these labels were mostly written in the Windows superset, as browsers assume.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
# Labels that mail and web pages use, and Python does not know.
_ALIASES = {"windows-874": "cp874", "iso-8859-8-i": "iso8859_8", "x-sjis": "cp932", "x-gbk": "gbk"}
# A few accents cannot tell the Latin code pages apart, and with Western text's closest rivals
# (cp1250, cp1257, cp1258) on offer the detector garbles whole paragraphs of it.
_CANDIDATES = (
    "cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 iso8859_2 koi8_r cp866 "
    "cp932 euc_jp iso2022_jp cp949 gb18030 big5 utf_8 utf_16_le utf_16_be utf_32"
)
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


class Refusal(LoreError):
    """This input cannot become a source. The message completes "it was refused: ..."."""


class NotText(Refusal):
    """Bytes that were to be read as text are none."""


def over_limit(cause: str, setting: str) -> Refusal:
    """Return the refusal for an input that exceeds one of the [ingest] settings."""
    return Refusal(cause, f"If you trust it, raise `{setting}` under [ingest] in lore.toml.")


class Job(NamedTuple):
    """One document to extract."""

    data: bytes
    name: str  # only settles what the content leaves open
    settings: Mapping[str, Any]  # the [ingest] table
    charset: str = ""  # as an HTTP header declared it
    progress: Progress = lambda done, total: None
    folder: str = ""  # in which the file lies, if it is one

    def counting(self, pages: Sequence[T]) -> Iterator[T]:
        """Yield each page, and report progress when it has been read."""
        for done, page in enumerate(pages, 1):
            yield page
            self.progress(done, len(pages))


class Document(NamedTuple):
    """An extracted document.

    Every field is untrusted text: it is masked and escaped when it is stored.
    """

    sheets: Sequence[Sheet]
    title: str = ""
    author: str = ""
    scanned: Sequence[int] = ()  # the pages read by OCR
    notes: Sequence[str] = ()
    format: str = ""
    losses: Sequence[str] = ()  # what it shows and the sheets lack, such as "2 embedded objects"
    date: str = ""  # as its metadata gives it, in ISO 8601 or RFC 2822


def to_text(data: bytes, *declared: str | None) -> tuple[str, list[str]]:
    """Return a document's text, and a note if its encoding had to be guessed.

    `declared` are the encodings that its server or its own markup name.
    """
    if is_unicode(data):
        return _not_binary(text_as_saved(data)), []
    for label in filter(None, declared):
        with contextlib.suppress(LookupError, ValueError):  # an unknown or a false label
            name = codecs.lookup(_ALIASES.get(label.lower(), label)).name
            return _not_binary(data.decode(_SUPERSETS.get(name, name))), []
    from charset_normalizer import from_bytes  # in the extra, which Unicode text does without

    guess = from_bytes(data, cp_isolation=_CANDIDATES.split()).best()
    if guess is None:
        raise NotText("it is in no known encoding")
    note = f"its encoding is not declared or not valid, and was read as {guess.encoding}"
    return _not_binary(str(guess)), [note]


def is_unicode(data: bytes) -> bool:
    """Return whether the bytes are UTF-8, or UTF-16 with a mark. Those need no library."""
    # ISO-2022 passes for ASCII.
    return first_invalid_line(data) is None and b"\x1b$" not in data


def _not_binary(text: str) -> str:
    """Return the text, unless its control characters show that it is no text at all."""
    if len(_BINARY.findall(text, 0, 8192)) * 100 > min(len(text), 8192):
        raise NotText("it is not text")
    return text
