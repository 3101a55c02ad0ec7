"""The one guard that every ZIP container passes before a library sees it."""

import io
import re
import stat
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping
from functools import lru_cache

from defusedxml.ElementTree import ParseError, fromstring

from loregate.sources.document import Refusal

MAX_ENTRIES = 10_000
MAX_UNPACKED = 500 * 10**6

_CHUNK = 2**20
_NESTED = (b"PK\x03\x04", b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ", b"BZh")
_MARKUP_NAMES = (".xml", ".rels", ".opf", ".html", ".htm", ".xhtml")
_PADDING = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"


@lru_cache(maxsize=1)
def unpack(data: bytes) -> Mapping[str, bytes]:
    """Each member by its NFKC name. Only markup keeps its bytes: scripts, pictures and nested
    archives come back empty. Nothing is written to disk."""
    members: dict[str, bytes] = {}
    room = MAX_UNPACKED
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name, entry in _entries(archive):
            if name in members:
                raise Refusal(f"it holds two entries named {name!r}")
            members[name], size = _read(archive, entry, room)
            room -= size
    for name, content in members.items():
        _refuse_entities(name, content)
    return members


def repack(members: Mapping[str, bytes]) -> io.BytesIO:
    """Guarded members as a container again, for a library that wants a file."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).replace("\\", "/")


def _entries(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    for count, entry in enumerate(archive.infolist(), 1):
        name = normal_name(_written_name(entry))
        if count > MAX_ENTRIES:
            raise Refusal(f"it holds more than {MAX_ENTRIES:,} entries")
        if re.match("/|[A-Za-z]:", name) or ".." in name.split("/"):
            raise Refusal(f"the path of its entry {name!r} escapes the container")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise Refusal(f"its entry {name!r} is a symlink")
        if entry.flag_bits & 0x1:
            raise Refusal("it is password-protected", "Save a copy without the password.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(f"its entry {name!r} is packed in a way that documents do not use")
        if not name.endswith("/"):
            yield name, entry


def _written_name(entry: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 names without setting the flag that says so."""
    try:
        return (
            entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
        )
    except UnicodeError:
        return entry.filename


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, room: int) -> tuple[bytes, int]:
    kept, size, wanted = [], 0, False
    with archive.open(entry) as file:
        while chunk := file.read(_CHUNK):
            wanted = wanted if size else _is_markup(entry.filename, chunk)
            size += len(chunk)
            if size > room:
                raise Refusal(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB")
            if wanted:
                kept.append(chunk)
    return b"".join(kept), size


def _is_markup(name: str, opening: bytes) -> bool:
    if opening.startswith(_NESTED) or name.lower().endswith(".svg"):
        return False
    return name.lower().endswith(_MARKUP_NAMES) or opening.lstrip(_PADDING).startswith(b"<")


def _refuse_entities(name: str, content: bytes) -> None:
    """`<!DOCTYPE html>` is fine, and so is a book that prints a declaration as an example."""
    text = content.replace(b"\0", b"")  # UTF-16 too
    declared = text.find(b"<!ENTITY")
    if declared >= 0 and not _root_opens_before(text, declared):
        raise Refusal(f"its entry {name!r} declares XML entities")


def _root_opens_before(text: bytes, end: int) -> bool:
    prolog = (
        rb"[^<]*+(?>(?:(?><\?.*?\?>|<!--.*?-->"
        rb"|<!DOCTYPE(?>(?:[^\[>\"']++|\"[^\"]*+\"|'[^']*+')*)>)\s*+)*)<[A-Za-z]"
    )
    return re.compile(prolog, re.DOTALL).match(text, 0, end) is not None


_DUBLIN_CORE = ".//{http://purl.org/dc/elements/1.1/}"


def title_and_author(xml: bytes | None) -> tuple[str, str]:
    try:
        root = fromstring(xml or b"")
    except ParseError:
        return "", ""
    return root.findtext(_DUBLIN_CORE + "title", ""), root.findtext(_DUBLIN_CORE + "creator", "")
