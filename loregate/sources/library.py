"""The sources in a snapshot: their texts, their provenance, and who relies on them."""

from collections.abc import Iterator
from functools import cached_property

from loregate.sources.text import Provenance, SourceText, parse_source
from vault.layout import TEXT_SUFFIX, find_text, is_markdown, is_source, is_text
from vault.snapshot import Snapshot

_HEADER_BYTES = 32 * 1024
_provenance_by_blob: dict[str, Provenance | None] = {}


class Library:
    """The sources of a snapshot. Each is an original, such as a.pdf, and its text, a.pdf.md."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def text(self, path: str) -> SourceText | None:
        """Return a source's text, given the path of its original or of the text itself."""
        found = find_text(path, self.snapshot.files)
        return parse_source(self.snapshot.read(found) or b"") if found else None

    def provenance(self, path: str) -> Provenance | None:
        """Return the provenance of an extracted text or a tombstone. None for any other file."""
        files = self.snapshot.files
        if not (is_markdown(path) and is_text(path, files)):
            return None
        if files[path] not in _provenance_by_blob:
            header = (self.snapshot.read(path) or b"")[:_HEADER_BYTES]
            _provenance_by_blob[files[path]] = parse_source(header).provenance
        return _provenance_by_blob[files[path]]

    def is_tombstone(self, path: str) -> bool:
        """Return whether this file is what is left of a removed source."""
        provenance = self.provenance(path)
        return bool(provenance and provenance.removed)

    def original_of(self, path: str) -> str:
        """Return the path that names a source, whether or not its original is in git."""
        return path.removesuffix(TEXT_SUFFIX) if self.provenance(path) else path

    @cached_property
    def extracted(self) -> dict[str, Provenance]:
        """Every source with an extracted text, by its original's path. Tombstones are left out."""
        sources = {}
        for path in filter(is_source, self.snapshot.files):
            provenance = self.provenance(path)
            if provenance and not provenance.removed:
                sources[self.original_of(path)] = provenance
        return sources

    def with_hash(self, sha256: str) -> str | None:
        """Return the path of the original whose bytes have this hash."""
        return next((path for path, each in self.extracted.items() if each.sha256 == sha256), None)

    def current_from(self, origin: str) -> list[str]:
        """Return the documents from this path or URL that nothing replaces, newest first."""
        versions = {path: each for path, each in self.extracted.items() if each.origin == origin}
        newest = versions.keys() - {each.replaces for each in versions.values()}
        return sorted(newest, key=lambda path: (versions[path].ingested, path), reverse=True)

    def citing_pages(self, original: str) -> list[str]:
        """Return the pages that link to a source anywhere, or list it under `sources`."""
        names = {original, original + TEXT_SUFFIX}
        pages = filter(self.snapshot.has_links, self.snapshot.pages())
        return [path for path in pages if not names.isdisjoint(self._targets(path))]

    def _targets(self, path: str) -> Iterator[str | None]:
        """Yield where a page's links lead, and what its `sources` field lists."""
        page = self.snapshot.page(path)
        yield from (self.snapshot.resolver.resolve(link, path) for link in page.links)
        if "sources" in page.key_lines:
            listed = self.snapshot.fields(path).get("sources")
            yield from map(str, listed if isinstance(listed, list) else [listed])
