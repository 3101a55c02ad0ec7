"""The sources in a snapshot: their texts, their provenance, and who relies on them."""

from collections.abc import Iterator
from functools import cached_property

from loregate.sources.text import Provenance, SourceText, parse_source
from vault.layout import TEXT_SUFFIX, find_text, is_markdown, is_source, is_text
from vault.snapshot import Snapshot

_HEADER_BYTES = 32 * 1024
_provenance_by_blob: dict[str, Provenance | None] = {}


class Library:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def text(self, path: str) -> SourceText | None:
        """The text of a source, given the path of its original or of the text itself."""
        found = find_text(path, self.snapshot.files)
        return parse_source(self.snapshot.read(found) or b"") if found else None

    def provenance(self, path: str) -> Provenance | None:
        """Of a file that we wrote: an extracted text or a tombstone. None for any other."""
        files = self.snapshot.files
        if not (is_markdown(path) and is_text(path, files)):
            return None
        if files[path] not in _provenance_by_blob:
            header = (self.snapshot.read(path) or b"")[:_HEADER_BYTES]
            _provenance_by_blob[files[path]] = parse_source(header).provenance
        return _provenance_by_blob[files[path]]

    def is_tombstone(self, path: str) -> bool:
        provenance = self.provenance(path)
        return bool(provenance and provenance.removed)

    def original_of(self, path: str) -> str:
        """The path that names a source, whether or not its original is in git."""
        return path.removesuffix(TEXT_SUFFIX) if self.provenance(path) else path

    @cached_property
    def extracted(self) -> dict[str, Provenance]:
        """Every source with an extracted text, by its original's path. Tombstones are left out."""
        found = ((path, self.provenance(path)) for path in filter(is_source, self.snapshot.files))
        return {self.original_of(path): it for path, it in found if it and not it.removed}

    def with_hash(self, sha256: str) -> str | None:
        return next((path for path, it in self.extracted.items() if it.sha256 == sha256), None)

    def current_from(self, origin: str) -> list[str]:
        """The documents from this path or URL that nothing replaces, the newest first."""
        versions = {path: it for path, it in self.extracted.items() if it.origin == origin}
        newest = versions.keys() - {it.replaces for it in versions.values()}
        return sorted(newest, key=lambda path: (versions[path].ingested, path), reverse=True)

    def citing_pages(self, original: str) -> list[str]:
        """The pages that link to a source anywhere, or list it under `sources`."""
        names = {original, original + TEXT_SUFFIX}
        pages = filter(self.snapshot.has_links, self.snapshot.pages())
        return [path for path in pages if not names.isdisjoint(self._targets(path))]

    def _targets(self, path: str) -> Iterator[str | None]:
        page, resolver = self.snapshot.page(path), self.snapshot.resolver
        yield from (resolver.resolve(link, path) for link in page.links)
        if "sources" in page.key_lines:
            listed = self.snapshot.fields(path).get("sources")
            yield from map(str, listed if isinstance(listed, list) else [listed])
