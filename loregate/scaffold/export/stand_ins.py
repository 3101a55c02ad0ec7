"""OKF reserves index.md and log.md for listings, so a page of that name is given another.

A listing stands in at its path and takes its links. It is sealed, so that adoption can tell that
nobody's words are lost when the page gets its name back.
"""

import posixpath
import re

from vault.regions import Seal
from vault.snapshot import Snapshot
from vault.text import text_of

RESERVED = ("index.md", "log.md")

_SEAL = Seal("<!-- Stands in for {page}. hash={hash} -->", 12)
_OTHER_NAME = re.compile(r"(?:index|log)-page(?:-\d+)?\.md")


def is_reserved(path: str) -> bool:
    """Return whether a path below the top has a name that OKF keeps for listings."""
    return "/" in path and posixpath.basename(path) in RESERVED


def sealed(listing: str, page: str) -> str:
    """Return a listing with the seal that names the page it stands in for."""
    return _SEAL.append(listing, page=posixpath.basename(page))


def displaced_pages(bundle: Snapshot) -> dict[str, str]:
    """Return each page that an untouched listing stands in for, with the listing's path."""
    found = {}
    for path, data in bundle.read_many(filter(is_reserved, bundle.files)):
        listing = _SEAL.split(text_of(data))
        if listing.is_intact and _OTHER_NAME.fullmatch(listing.fields["page"]):
            found[posixpath.join(posixpath.dirname(path), listing.fields["page"])] = path
    return {page: path for page, path in sorted(found.items()) if page in bundle.files}
