"""OKF reserves index.md and log.md for listings, so a page of that name is given another.

A listing stands in at its path and takes its links. It is sealed, so that adoption can tell that
nobody's words are lost when the page gets its name back.
"""

import posixpath
import re
from collections.abc import Container

from vault.snapshot import Snapshot
from vault.text import decode, digest, with_newlines

RESERVED = ("index.md", "log.md")

_SEAL = re.compile(r"<!-- Stands in for ((?:index|log)-page(?:-\d+)?\.md)\. hash=(\w+) -->\n\Z")


def is_reserved(path: str) -> bool:
    return "/" in path and posixpath.basename(path) in RESERVED


def other_name(path: str, taken: Container[str]) -> str:
    name, number = f"{path[:-3]}-page.md", 1
    while name in taken:
        name = f"{path[:-3]}-page-{(number := number + 1)}.md"
    return name


def sealed(listing: str, page: str) -> str:
    return f"{listing}<!-- Stands in for {posixpath.basename(page)}. hash={_hash(listing)} -->\n"


def displaced_pages(bundle: Snapshot) -> dict[str, str]:
    """Each page that an untouched listing stands in for, with the listing's path."""
    found = {}
    for path, data in bundle.read_many(filter(is_reserved, bundle.files)):
        text = with_newlines(decode(data).readable)
        if (seal := _SEAL.search(text)) and seal[2] == _hash(text[: seal.start()]):
            found[posixpath.join(posixpath.dirname(path), seal[1])] = path
    return {page: path for page, path in sorted(found.items()) if page in bundle.files}


def _hash(text: str) -> str:
    return digest(text, 12)
