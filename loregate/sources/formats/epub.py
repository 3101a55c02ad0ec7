"""EPUB 2 and 3. Each chapter file, in reading order, is one page."""

import posixpath
from collections.abc import Mapping
from urllib.parse import unquote

from defusedxml.ElementTree import fromstring

from loregate.sources.archive import normal_name, title_and_author, unpack
from loregate.sources.document import Document, Job, Refusal
from loregate.sources.formats.html import read_html
from loregate.sources.markdown import to_markdown
from loregate.sources.text import Sheet


def extract(job: Job) -> Document:
    """Return the book's chapters. A missing one keeps its number, as an unread page."""
    members = unpack(job.data)
    container = fromstring(members["META-INF/container.xml"])
    package = normal_name(container.find(".//{*}rootfile").get("full-path"))
    chapters = _reading_order(package, members[package])
    if _encrypted(members).intersection(chapters):
        raise Refusal("its chapters are encrypted (DRM)")
    sheets = []
    for name in chapters:
        if members.get(name):
            chapter, _ = read_html(members[name])
            sheets.append(Sheet(to_markdown(chapter)))
        else:
            sheets.append(Sheet("", unread=True))
        job.progress(len(sheets), len(chapters))
    return Document(sheets, *title_and_author(members[package]))


def _reading_order(package: str, xml: bytes) -> list[str]:
    """Return the names of the chapter files that the package lists, each once."""
    root = fromstring(xml)
    files = {item.get("id"): item.get("href", "") for item in root.iterfind(".//{*}item")}
    addresses = (files.get(entry.get("idref"), "") for entry in root.iterfind(".//{*}itemref"))
    return list(dict.fromkeys(_member(posixpath.dirname(package), href) for href in addresses))


def _encrypted(members: Mapping[str, bytes]) -> set[str]:
    """Return the names of the encrypted members."""
    root = fromstring(members.get("META-INF/encryption.xml") or b"<none/>")
    return {_member("", entry.get("URI", "")) for entry in root.iterfind(".//{*}CipherReference")}


def _member(folder: str, href: str) -> str:
    """Return the name of the member that a link from `folder` leads to."""
    return posixpath.normpath(posixpath.join(folder, normal_name(unquote(href.partition("#")[0]))))
