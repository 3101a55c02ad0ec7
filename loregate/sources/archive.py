"""Read a ZIP container safely. Every one passes this guard before a library sees it."""

import io
import re
import stat
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from lxml import etree

from loregate.sources.document import LOCKED, Document, Refusal

Element = Any  # of lxml or odfdo, whose elements have no type in common

MAX_ENTRIES = 10_000
MAX_UNPACKED = 500 * 10**6

_CHUNK = 2**20
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_ARCHIVE_SIGNATURES = (b"PK\x03\x04", b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ", b"BZh")
_MARKUP_NAMES = (".xml", ".rels", ".opf", ".html", ".htm", ".xhtml", ".css", ".mht", ".mhtml")
_PADDING = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"

_DUBLIN_CORE = ".//{http://purl.org/dc/elements/1.1/}"
_DATES = ("modified", "date", "created", "creation-date")


@lru_cache(maxsize=1)
def unpack(data: bytes) -> Mapping[str, bytes]:
    """Return each member of a container by its NFKC name. Nothing is written to disk.

    Only markup keeps its bytes: scripts, pictures and nested archives come back empty.
    """
    members: dict[str, bytes] = {}
    bytes_left = MAX_UNPACKED
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name, entry in _checked_entries(archive):
            if name in members:
                raise Refusal(f"it holds two entries named {name!r}")
            members[name], size = _read_entry(archive, entry, bytes_left)
            bytes_left -= size
    for name, content in members.items():
        _refuse_entities(name, content)
    return members


def parse(xml: bytes | None) -> Element:
    """Parse a member that passed `unpack`. A missing one is an empty element."""
    parser = etree.XMLParser(
        resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True
    )
    return etree.fromstring(xml or b"<none/>", parser)


def repack(members: Mapping[str, bytes]) -> io.BytesIO:
    """Return guarded members as a container again, for a library that wants a file."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def normal_name(name: str) -> str:
    """Return a member's name in the form under which `unpack` lists it."""
    return unicodedata.normalize("NFKC", name).replace("\\", "/")


def described(document: Document, xml: bytes | None) -> Document:
    """Return a document with the title, author and date in its container's Dublin Core metadata."""
    try:
        root = parse(xml)
    except etree.XMLSyntaxError:
        return document
    title, author = (root.findtext(_DUBLIN_CORE + name, "") for name in ("title", "creator"))
    dates = (root.findtext(".//{*}" + name, "").strip() for name in _DATES)
    return document._replace(title=title, author=author, date=next(filter(None, dates), ""))


def _checked_entries(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Yield each file's name and entry. Refuse a container with an unsafe one."""
    for count, entry in enumerate(archive.infolist(), 1):
        name = normal_name(_written_name(entry))
        if count > MAX_ENTRIES:
            raise Refusal(f"it holds more than {MAX_ENTRIES:,} entries")
        if re.match("/|[A-Za-z]:", name) or ".." in name.split("/"):
            raise Refusal(f"the path of its entry {name!r} escapes the container")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise Refusal(f"its entry {name!r} is a symlink")
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise Refusal(*LOCKED)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(f"its entry {name!r} is packed in a way that documents do not use")
        if not name.endswith("/"):
            yield name, entry


def _written_name(entry: zipfile.ZipInfo) -> str:
    """Return an entry's name. Many tools write UTF-8 without setting the flag that says so."""
    if entry.flag_bits & _UTF8_FLAG:
        return entry.filename
    try:
        return entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _read_entry(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, bytes_left: int
) -> tuple[bytes, int]:
    """Return an entry's bytes, or none unless it is markup, and its unpacked size."""
    kept = []
    size = 0
    is_wanted = False
    with archive.open(entry) as file:
        while chunk := file.read(_CHUNK):
            if size == 0:
                is_wanted = _is_markup(entry.filename, chunk)
            size += len(chunk)
            if size > bytes_left:
                raise Refusal(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB")
            if is_wanted:
                kept.append(chunk)
    return b"".join(kept), size


def _is_markup(name: str, opening: bytes) -> bool:
    if opening.startswith(_ARCHIVE_SIGNATURES) or name.lower().endswith(".svg"):
        return False
    return name.lower().endswith(_MARKUP_NAMES) or opening.lstrip(_PADDING).startswith(b"<")


def _refuse_entities(name: str, content: bytes) -> None:
    """Refuse XML that declares entities, which could expand without bound.

    `<!DOCTYPE html>` is fine, and so is a book that prints a declaration as an example.
    """
    text = content.replace(b"\0", b"")  # UTF-16 too
    declared = text.find(b"<!ENTITY")
    if declared >= 0 and not _root_opens_before(text, declared):
        raise Refusal(f"its entry {name!r} declares XML entities")


def _root_opens_before(text: bytes, end: int) -> bool:
    """Return whether the root element starts before `end`, with only a plain prolog above it."""
    prolog = (
        rb"[^<]*+(?>(?:(?><\?.*?\?>|<!--.*?-->"
        rb"|<!DOCTYPE(?>(?:[^\[>\"']++|\"[^\"]*+\"|'[^']*+')*)>)\s*+)*)<[A-Za-z]"
    )
    return re.compile(prolog, re.DOTALL).match(text, 0, end) is not None
