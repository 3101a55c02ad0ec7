"""What goes into an extractor, and what comes out."""

import codecs
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from loregate.sources.formats import TITLES
from loregate.sources.text import Sheet
from vault.errors import LoreError
from vault.text import decode, undecodable_line

UNSUPPORTED = f"not a {TITLES} file"
OUT_OF_MEMORY = 75  # the exit status of a child that ran out

Progress = Callable[[int, int], None]


class Refusal(LoreError):
    """This input cannot become a source. The message completes "it was refused: ..."."""


class Job(NamedTuple):
    data: bytes
    name: str  # only settles what the content leaves open
    settings: Mapping[str, Any]  # the [ingest] table
    charset: str = ""  # as an HTTP header declared it
    progress: Progress = lambda done, total: None


class Document(NamedTuple):
    """Every field is untrusted text: it is masked and escaped when it is stored."""

    sheets: Sequence[Sheet]
    title: str = ""
    author: str = ""
    scanned: Sequence[int] = ()  # the pages read by OCR
    notes: Sequence[str] = ()
    format: str = ""


# Files that carry these labels were mostly written in the Windows superset, as browsers assume.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
# Rare code pages only give the detector more ways to be wrong about a short text.
_CANDIDATES = (
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 iso8859_2 koi8_r cp866 "
    "cp932 euc_jp iso2022_jp cp949 gb18030 big5 utf_8 utf_16_le utf_16_be utf_32"
)
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def is_unicode(data: bytes) -> bool:
    # ISO-2022 passes for ASCII.
    return undecodable_line(decode(data)) is None and b"\x1b$" not in data


def to_text(data: bytes, *declared: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be guessed."""
    unicode = decode(data)
    if is_unicode(data):
        return _not_binary(unicode.content), []
    for label in filter(None, declared):
        try:
            name = codecs.lookup(label).name
            return _not_binary(data.decode(_SUPERSETS.get(name, name))), []
        except (LookupError, ValueError):
            continue
    guess = _guess(data, unicode.readable)
    note = f"its encoding is not declared or not valid, and was read as {guess}"
    return _not_binary(data.decode(guess, "replace")), [note]


def _guess(data: bytes, as_utf8: str) -> str:
    from charset_normalizer import from_bytes

    if as_utf8.count("\ufffd") * 4 < len(re.findall("[^\0-\x7f]", as_utf8)):
        return "utf-8"  # with a stray byte or two
    matches = from_bytes(data, cp_isolation=_CANDIDATES.split())
    best = matches.best()
    if best is None:
        raise Refusal(UNSUPPORTED)
    # A few accents cannot tell the Latin code pages apart, so the commonest wins a near tie.
    western = (match for match in matches if "cp1252" in match.could_be_from_charset)
    if any(m.chaos <= best.chaos + 0.02 and m.coherence >= best.coherence - 0.1 for m in western):
        return "cp1252"
    return best.encoding


def _not_binary(text: str) -> str:
    if len(_BINARY.findall(text, 0, 8192)) * 100 > min(len(text), 8192):
        raise Refusal(UNSUPPORTED)
    return text
