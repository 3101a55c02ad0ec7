"""What is cached about pages, by blob id, so that only edited pages are read again."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from vault.cache import ALL_CODE, Cache, code_stamp
from vault.layout import is_type_schema
from vault.links.resolver import link_name
from vault.pages.page import OBSIDIAN, Page

if TYPE_CHECKING:
    from vault.snapshot import Snapshot

Fact = TypeVar("Fact")

# How many entries of pages that are gone or edited may pile up before they are deleted.
_SPARE_PAGES = 20_000
_SPARE_FACTS = 500


class PageCache:
    """Parsed pages. The names that each links to are kept apart, to be read without the page."""

    def __init__(self, state: Path, dialect: str = OBSIDIAN) -> None:
        self._pages = Cache(state, "pages", f"{code_stamp()} {dialect}")
        self._link_names = Cache(state, "link-names", self._pages.version)

    def get(self, blobs: Collection[str]) -> dict[str, Page]:
        """Return those of the pages that are cached."""
        return self._pages.get_many(blobs)

    def put(self, pages: Mapping[str, Page], in_use: Collection[str]) -> None:
        """Save pages. Those whose blob is not `in_use` go once there are many of them."""
        names = {
            blob: {link_name(link.target) for link in page.links} for blob, page in pages.items()
        }
        self._pages.put_many(pages)
        self._link_names.put_many(names)
        self._pages.keep_only(in_use, _SPARE_PAGES)
        self._link_names.keep_only(in_use, _SPARE_PAGES)

    def not_linking_to(self, names: Iterable[str], blobs: Collection[str]) -> set[str]:
        """Return the `blobs` known to have no link by any of these names. See `link_name`."""
        wanted = set(names)
        known = self._link_names.get_many(blobs)
        return {blob for blob, linked in known.items() if wanted.isdisjoint(linked)}


def per_page(
    snapshot: "Snapshot",
    name: str,
    paths: list[str],
    compute: Callable[[list[str]], Mapping[str, Fact]],
) -> dict[str, Fact]:
    """Return a small fact about each of `paths`, calling `compute` only for new pages.

    A fact may depend on a page's bytes and the wiki's types and dialect, but not on its path.
    """
    blobs = snapshot.files
    schemas = sorted(blob for path, blob in blobs.items() if is_type_schema(path))
    version = " ".join([code_stamp(*ALL_CODE), snapshot.dialect, *schemas])
    cache = Cache(snapshot.wiki.state, name, version)
    # One entry holds them all, since callers want every page's fact at once.
    facts: dict[str, Fact] = cache.get("facts") or {}
    if unknown := [path for path in paths if blobs[path] not in facts]:
        facts.update({blobs[path]: fact for path, fact in compute(unknown).items()})
        if len(facts) > len(blobs) + _SPARE_FACTS:
            facts = {blob: facts[blob] for blob in blobs.values() if blob in facts}
        cache.put("facts", facts)
    return {path: facts[blobs[path]] for path in paths}
