"""The slow step of an ingest: read or fetch a document, extract and mask it. It writes nothing."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from loregate.sources.dates import find_date
from loregate.sources.document import Document, Job, Progress, Refusal
from loregate.sources.extract import extract_limited, extractor_of, needs_libraries
from loregate.sources.formats import SUFFIXES, format_named
from loregate.sources.library import Library
from loregate.sources.outcome import SourceOutcome
from loregate.sources.text import Provenance, Sheet, loss_notice, render_sheets
from loregate.sources.titles import best_title, first_heading
from loregate.sources.unreadable import refuse_other_kinds
from loregate.sources.urls import is_url, storable
from vault.environment import require
from vault.errors import LoreError
from vault.invisible import without_invisible
from vault.layout import is_source
from vault.machine import portable_path
from vault.pages.escape import slugify
from vault.secrets import mask, scan
from vault.snapshot import working_tree
from vault.text import digest, one_line, text_of, well_formed
from vault.visibility import Visibility
from vault.wiki import Wiki

_MAX_FIELD = 200
_MAX_ORIGIN = 2000
_MAX_RANGES = 4000
_SECRET = "it holds a secret"


class IncomingSource(NamedTuple):
    """A document that is extracted and masked, and not yet in the wiki."""

    input: str  # as given, less a URL's credentials
    data: bytes
    stem: str
    suffix: str
    provenance: Provenance
    body: str
    notes: tuple[str, ...] = ()
    again: bool = False  # it is an original in sources/, named to have it extracted again


class _Original(NamedTuple):
    """A document's bytes, as they were read or fetched."""

    data: bytes
    name: str
    origin: str  # relative to the wiki for a file inside it
    charset: str = ""
    last_modified: str = ""


def acquire(
    wiki: Wiki, given: str, progress: Progress | None = None
) -> IncomingSource | SourceOutcome:
    """Read or fetch one file or URL, and extract and mask it.

    A `SourceOutcome` is final: the input is refused, or is in the wiki already.
    """
    shown = shown_input(given)
    try:
        raw = _read_input(wiki, given)
        library = Library(working_tree(wiki))
        if known := _stored_original(library, raw):
            return unchanged(shown, known, library.extracted[known])
        job = Job(raw.data, raw.name, wiki.settings["ingest"], raw.charset)
        # A page that is extracted again finds its style sheets where it first lay.
        origin = library.extracted.get(raw.origin, raw).origin
        if not is_url(origin):
            job = job._replace(folder=str((wiki.root / os.path.expanduser(origin)).parent))
        if needs_libraries(job):
            require("ingest")
        if progress:
            job = job._replace(progress=progress)
        document = extract_limited(job)
    except Refusal as refusal:
        return refused(shown, refusal)
    incoming = _as_incoming(wiki, shown, raw, document)
    return incoming._replace(again=raw.origin in library.extracted)


def shown_input(given: str) -> str:
    """Return an input as a report may name it, without a URL's credentials."""
    return storable(given) if is_url(given) else well_formed(given)


def refused(given: str, error: LoreError) -> SourceOutcome:
    """Return the outcome for an input that cannot be ingested."""
    cause = error.message[:1].upper() + error.message[1:].rstrip(".")
    return SourceOutcome(given, "refused", reason=mask(f"{cause}. {error.hint}".strip()))


def unchanged(given: str, original: str, provenance: Provenance) -> SourceOutcome:
    """Return the outcome for an input whose content the wiki has already."""
    reason = f"The same content is already in {original}."
    outcome = SourceOutcome(given, "unchanged", original, original + ".md", reason)
    return outcome._replace(title=provenance.title, date=provenance.date)


def _read_input(wiki: Wiki, given: str) -> _Original:
    """Fetch a URL or read a file. Raises `Refusal`."""
    if is_url(given):
        require("ingest")
        from loregate.sources.fetch import download  # needs the extra that was just installed

        found = download(given, wiki.settings["ingest"])
        return _Original(
            found.data, found.name, storable(given), found.charset, found.last_modified
        )
    file = Path(os.path.expanduser(given))
    try:
        return _Original(_read_file(wiki, file), file.name, _origin(wiki, file.resolve()))
    except FileNotFoundError:
        placeholder = file.with_name(f".{file.name}.icloud")
        if os.path.exists(placeholder):
            refuse_other_kinds(b"", placeholder.name)
        raise Refusal("there is no such file") from None
    except (OSError, ValueError) as error:
        raise Refusal(f"it cannot be read ({getattr(error, 'strerror', error)})") from None


def _read_file(wiki: Wiki, file: Path) -> bytes:
    status = file.stat()
    limit = wiki.settings["ingest"]["max_file_mb"]
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("it is not a regular file")
    if status.st_size > limit * 10**6:
        hint = "Split it, or raise `max_file_mb` under [ingest] in lore.toml."
        raise Refusal(f"it is larger than {limit} MB", hint)
    return file.read_bytes()


def _origin(wiki: Wiki, file: Path) -> str:
    """Return a file's path as its provenance records it. Refuse one that .loreignore names."""
    if file.is_relative_to(wiki.root):
        path = file.relative_to(wiki.root).as_posix()
        if path in Visibility(wiki).ignored:
            raise Refusal(".loreignore keeps it out of the wiki", "Move it elsewhere to ingest it.")
        return path
    return portable_path(file)


def _stored_original(library: Library, raw: _Original) -> str | None:
    """Return the path of the source that has this content already, if there is one.

    An original in sources/ gives None, because naming it asks for a new extraction.
    """
    if not is_source(raw.origin):
        return library.with_hash(digest(raw.data))
    if provenance := library.provenance(raw.origin):  # not a document, but a text of ours
        if provenance.removed:
            raise Refusal("it is the tombstone of a removed source")
        return library.original_of(raw.origin)
    stored = library.extracted.get(raw.origin)
    if stored and stored.sha256 != digest(raw.data):
        hint = "Move the changed file out of sources/, restore the original, and ingest the copy."
        raise Refusal("it was changed after it was ingested", hint)
    return None


def _as_incoming(wiki: Wiki, given: str, raw: _Original, document: Document) -> IncomingSource:
    """Mask an extracted document, and work out its provenance and its file name."""
    allowed = wiki.settings["secrets"]["allow"]
    # Twice: escaping could break a secret up, and a page break could too.
    sheets = [_masked(sheet, allowed) for sheet in document.sheets]
    losses = [mask(loss, allowed) for loss in document.losses]
    unmasked = render_sheets(sheets, losses)
    body = mask(unmasked, allowed)
    was_masked = sheets != list(document.sheets) or body != unmasked
    has_secret = was_masked or bool(scan(f"{document.title}\n{document.author}", allowed))
    stem, suffix = _split_name(raw.name, document.format)
    extractor = extractor_of(document.format)
    if document.scanned:
        extractor += " with tesseract"
    # A spreadsheet's first heading is only the name of a sheet.
    heading = "" if document.format in ("xlsx", "ods") else first_heading(sheets[0].body)
    title = best_title(*map(_clean_field, (document.title, heading, stem)))
    date, date_from = find_date(stem, title, body, document.date, raw.last_modified)
    if document.format == "eml" and (sent := find_date("", "", "", document.date)[0]):
        date, date_from = sent, "its Date header"  # whatever dates its text speaks of
    provenance = Provenance(
        title=title,
        author=_clean_field(document.author),
        date=date,
        date_from=date_from,
        origin=mask(well_formed(raw.origin))[:_MAX_ORIGIN],
        ingested=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        format=document.format,
        sha256=digest(raw.data),
        extractor=extractor,
        scanned_pages=_page_ranges(document.scanned),
        unread_pages=_page_ranges([at for at, sheet in enumerate(sheets, 1) if sheet.unread]),
        local_only=_SECRET if has_secret else _why_local_only(wiki, raw.data, allowed),
    )
    name = title if is_url(given) and document.format == "html" else mask(stem)
    notes = (*_notes(provenance, losses), *map(mask, document.notes))
    return IncomingSource(given, raw.data, slugify(name), suffix, provenance, body, notes)


def _masked(sheet: Sheet, allowed: Collection[str]) -> Sheet:
    body, head, foot = (mask(text, allowed) for text in sheet[:3])
    return sheet._replace(body=body, head=head, foot=foot)


def _why_local_only(wiki: Wiki, data: bytes, allowed: Collection[str]) -> str:
    """Return why an original must stay out of git, or "" if it may go in."""
    limit = wiki.settings["ingest"]["max_git_mb"]
    if len(data) > limit * 10**6:
        return f"it is larger than {limit} MB"
    # The gate reads the original's own bytes, where a web page's script may hold a key.
    text = text_of(data, keep_invalid=True).replace("\0", "")
    return _SECRET if scan(text, allowed) else ""


def _split_name(name: str, format_name: str) -> tuple[str, str]:
    """Return a file name's stem, and a suffix that fits the format of its content."""
    suffixes = format_named(format_name).suffixes
    suffix = PurePath(name).suffix.lower()
    if suffix in suffixes:
        return PurePath(name).stem, suffix
    if suffix in SUFFIXES:  # that of another format
        return PurePath(name).stem, suffixes[0]
    return name, suffixes[0]


def _clean_field(text: str) -> str:
    """Return a title or an author as one short line, masked and printable."""
    visible = without_invisible(one_line(text))[0]
    return mask("".join(filter(str.isprintable, visible)))[:_MAX_FIELD].strip()


def _page_ranges(numbers: Sequence[int]) -> str:
    """Return rising page numbers as ranges, such as "2-5, 9"."""
    ranges = []
    # Within a run, each number is the same distance from its place in the list.
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        ranges.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]))
    return ", ".join(ranges)[:_MAX_RANGES]


def _notes(provenance: Provenance, losses: Sequence[str]) -> Iterator[str]:
    """Yield what the user should know about lost content, and scanned and unread pages."""
    if losses:
        yield loss_notice(losses)
    if provenance.scanned_pages:
        yield f"Pages read by OCR, which makes mistakes: {provenance.scanned_pages}"
    if provenance.unread_pages:
        yield f"Pages with no readable text (scanned or blank): {provenance.unread_pages}"
