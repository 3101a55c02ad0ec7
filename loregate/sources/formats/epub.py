"""EPUB 2 and 3. Each chapter file, in reading order, is one page."""

import posixpath
from collections.abc import Mapping
from urllib.parse import unquote

from loregate.sources.archive import described, normal_name, parse, unpack
from loregate.sources.document import Document, Job, Refusal
from loregate.sources.formats.html import keep_what_shows, read_content, read_html
from loregate.sources.losses import Omissions
from loregate.sources.text import Sheet
from vault.text import text_of


def extract(job: Job) -> Document:
    """Return the book's chapters. A missing one keeps its number, as an unread page."""
    members = unpack(job.data)
    container = parse(members["META-INF/container.xml"])
    package = normal_name(container.find(".//{*}rootfile").get("full-path"))
    chapters = _reading_order(package, members[package])
    if _encrypted(members).intersection(chapters):
        raise Refusal("its chapters are encrypted (DRM)")
    omissions = Omissions()
    sheets = [_chapter(members, name, omissions) for name in job.counting(chapters)]
    return described(Document(sheets, losses=omissions.losses), members[package])


def _chapter(members: Mapping[str, bytes], name: str, omissions: Omissions) -> Sheet:
    if not members.get(name):
        return Sheet("", unread=True)
    page, _ = read_html(members[name])
    folder = posixpath.dirname(name)
    keep_what_shows(page, lambda href: text_of(members.get(_member(folder, href), b"")))
    return read_content(page, omissions)


def _reading_order(package: str, xml: bytes) -> list[str]:
    """Return the names of the chapter files that the package lists, each once."""
    root = parse(xml)
    files = {item.get("id"): item.get("href", "") for item in root.iterfind(".//{*}item")}
    addresses = (files.get(entry.get("idref"), "") for entry in root.iterfind(".//{*}itemref"))
    return list(dict.fromkeys(_member(posixpath.dirname(package), href) for href in addresses))


def _encrypted(members: Mapping[str, bytes]) -> set[str]:
    """Return the names of the encrypted members."""
    root = parse(members.get("META-INF/encryption.xml"))
    return {_member("", entry.get("URI", "")) for entry in root.iterfind(".//{*}CipherReference")}


def _member(folder: str, href: str) -> str:
    """Return the name of the member that a link from `folder` leads to."""
    return posixpath.normpath(posixpath.join(folder, normal_name(unquote(href.partition("#")[0]))))
