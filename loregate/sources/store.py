"""Add a source to a change, or move or remove one with everything that belongs to it."""

import os
import re
from typing import NamedTuple

from loregate.gate.change import Change
from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.sources.acquire import IncomingSource, refused, unchanged
from loregate.sources.dates import dated
from loregate.sources.document import Refusal
from loregate.sources.library import Library
from loregate.sources.outcome import SourceOutcome
from loregate.sources.text import MARKER, Provenance, render_source, render_tombstone
from loregate.sources.titles import distinct_title
from vault.dates import today
from vault.errors import LoreError
from vault.layout import (
    INBOX_FOLDER,
    SOURCES_FOLDER,
    TEXT_SUFFIX,
    is_markdown,
    is_source,
    stem,
    text_path,
)
from vault.pages.escape import unused_path
from vault.pages.writer import set_fields
from vault.secrets import mask
from vault.snapshot import Snapshot, blob_id, committed
from vault.text import decode, digest

_GIT_IGNORE = SOURCES_FOLDER + ".gitignore"
_GIT_ATTRIBUTES = SOURCES_FOLDER + ".gitattributes"

# Two texts are versions of one document if this part of the shorter's samples is in the longer.
_SAMPLES = 50
_SAMPLE_LENGTH = 30
_SHARED_PART = 0.2


class StaleMarks(NamedTuple):
    """The pages that were marked stale because a source that they cite has changed."""

    marked: list[str]
    notes: list[str]  # one for each citing page that could not be marked


def store(change: Change, incoming: IncomingSource) -> SourceOutcome:
    """Add a source and its text to a change. A refusal leaves the change as it was."""
    library = Library(change.after)
    known = library.with_hash(incoming.provenance.sha256)
    try:
        if incoming.again and incoming.provenance.origin in library.extracted:
            return _extract_again(change, library, incoming)
        if known:
            return unchanged(incoming.input, known, library.extracted[known])
        return _add(change, library, incoming)
    except Refusal as refusal:
        return refused(incoming.input, refusal)


def remove_source(change: Change, path: str, reason: str = "") -> StaleMarks:
    """Put a tombstone in a source's place, and return the pages that this marks stale.

    `path` is the original or its text. An original that git never had is left on disk, since
    nothing could bring it back.
    """
    library = Library(change.after)
    original, provenance = _identify(library, path)
    stale = _mark_stale(change, original, f"{original} was removed")
    files = library.snapshot.files
    # Links leave out `.md`, so a hand-added note's tombstone has to keep the note's own name.
    is_own_text = is_markdown(original) and text_path(original) not in files
    tombstone = original if is_own_text else text_path(original)
    provenance = provenance or Provenance(sha256=digest(change.read(original) or b""))
    if original in files:
        change.delete(original)
    change.write(tombstone, render_tombstone(provenance, today(), mask(reason)))
    return stale


def move_source(change: Change, path: str, new_original: str) -> dict[str, str]:
    """Move an original and its text. Returns each old path with its new one, for the links."""
    library = Library(change.after)
    original, provenance = _identify(library, path)
    if not is_source(new_original):
        raise LoreError(f"{original} is a source.", "Move it within sources/, or use `lore rm`.")
    moves = {original: new_original, text_path(original): text_path(new_original)}
    if taken := [new for new in moves.values() if change.read(new) is not None]:
        raise LoreError(f"{taken[0]} exists already.", "Choose another name.")
    for old, new in moves.items():
        if (data := change.read(old)) is None:
            continue
        change.delete(old)
        if old == original and provenance and provenance.local_only:
            _keep_out_of_git(change, new, data)
        else:
            change.write(new, data)
    return moves


def _add(change: Change, library: Library, incoming: IncomingSource) -> SourceOutcome:
    """Write a new source, and mark the pages that cite its previous version as stale."""
    in_place = _already_at(library.snapshot, incoming)
    path = in_place or _new_path(library.snapshot, incoming)
    old = _previous_version(library, incoming)
    title = distinct_title(incoming.provenance, _other_sources(library, old))
    provenance = _apply_loreignore(
        library.snapshot, path, incoming.provenance._replace(title=title, replaces=old)
    )
    if in_place and path in committed(change.wiki).files:  # too late to keep it out
        provenance = provenance._replace(local_only="")
    notes = list(incoming.notes)
    if provenance.local_only:
        _keep_out_of_git(change, path, incoming.data)
        notes.append(f"The original stays on this machine, out of git: {provenance.local_only}")
    else:
        change.write(path, incoming.data)
    change.write(text_path(path), render_source(provenance, incoming.body))
    stale: list[str] = []
    if old:
        stale, unmarked = _mark_stale(change, old, f"{old} has a new version, {path}")
        notes += [f"It is a new version of {old}", *unmarked]
    if stale:
        notes.append(f"Marked stale: {', '.join(stale)}")
    return SourceOutcome(
        incoming.input,
        "added",
        path,
        text_path(path),
        notes=tuple(notes),
        title=provenance.title,
        replaces=old,
        stale=tuple(stale),
        date=provenance.date,
    )


def _other_sources(library: Library, previous_version: str) -> list[Provenance]:
    """Return the sources, but for the earlier versions of the one being added."""
    versions = []
    if previous_version:
        versions = [previous_version, *dated(library, previous_version).older_versions]
    return [each for path, each in library.extracted.items() if path not in versions]


def _already_at(now: Snapshot, incoming: IncomingSource) -> str | None:
    """Return the path of a copy that someone put in sources/ by hand, if it lacks a text."""
    blob = blob_id(incoming.data, now.wiki)
    origin = incoming.provenance.origin
    copies = (path for path, held in now.files.items() if held == blob and is_source(path))
    places = [origin] if is_source(origin) else copies
    return next((path for path in places if text_path(path) not in now.files), None)


def _new_path(now: Snapshot, incoming: IncomingSource) -> str:
    """Return a path in sources/ that clashes with no source, page or agent's file."""
    folder = now.wiki.root / SOURCES_FOLDER
    on_disk = os.listdir(folder) if folder.is_dir() else []  # with originals that git ignores
    taken = {SOURCES_FOLDER + name for name in on_disk} | set(filter(is_source, now.files))
    taken |= {path.removesuffix(TEXT_SUFFIX) for path in taken}
    if incoming.suffix == ".md":  # or `[[kiln]]` could lead here instead of to the page
        taken |= {f"{SOURCES_FOLDER}{stem(path)}.md" for path in now.page_paths}
    return unused_path(SOURCES_FOLDER + incoming.stem, incoming.suffix, taken)


def _apply_loreignore(now: Snapshot, path: str, provenance: Provenance) -> Provenance:
    """Keep an original out of git if .loreignore names it. Refuse if it names the text."""
    if text_path(path) in now.ignored:
        raise Refusal(f".loreignore forbids {text_path(path)}", "Give the file another name.")
    if path in now.ignored:
        return provenance._replace(local_only=".loreignore lists it")
    return provenance


def _previous_version(library: Library, incoming: IncomingSource) -> str:
    """Return the original that this document is a new version of, or "".

    The same path or URL is enough, except in the inbox, where every scan is scan.pdf.
    """
    origin = incoming.provenance.origin
    for old in library.current_from(origin):
        text = library.text(old) if origin.startswith(INBOX_FOLDER) else None
        if text is None or _are_alike(text.body, incoming.body):
            return old
    return ""


def _are_alike(one: str, other: str) -> bool:
    """Return whether two texts share enough to be versions of one document."""
    unspaced = ("".join(MARKER.sub("", text).split()) for text in (one, other))
    short, long = sorted(unspaced, key=len)
    length = min(_SAMPLE_LENGTH, len(short) // 3 + 1)
    starts = {(len(short) - length) * number // _SAMPLES for number in range(_SAMPLES + 1)}
    return sum(short[at : at + length] in long for at in starts) >= _SHARED_PART * len(starts)


def _extract_again(change: Change, library: Library, incoming: IncomingSource) -> SourceOutcome:
    """Replace a source's text with a new extraction, unless that breaks a quote of it."""
    new = incoming.provenance
    path = new.origin
    old = library.extracted[path]
    outcome = unchanged(incoming.input, path, old)
    if (text := library.text(path)) and text.is_intact and text.body == incoming.body:
        return outcome
    if old.scanned_pages and not new.scanned_pages:
        raise Refusal(
            "its scanned pages cannot be read here, and would be lost", *incoming.notes[-1:]
        )
    if not old.date:
        old = old._replace(date=new.date, date_from=new.date_from)
    provenance = old._replace(
        format=new.format,
        extractor=new.extractor,
        scanned_pages=new.scanned_pages,
        unread_pages=new.unread_pages,
    )
    data = render_source(provenance, incoming.body)
    before = library.snapshot
    if broken := errors(gate(before, before.changed({text_path(path): data}), ("integrity",))):
        places = ", ".join(f"{finding.path}:{finding.line}" for finding in broken)
        raise Refusal(f"extracting it again would break {places}", "Remove those quotes first.")
    change.write(text_path(path), data)
    return outcome._replace(notes=("Its text was extracted again", *incoming.notes))


def _identify(library: Library, path: str) -> tuple[str, Provenance | None]:
    """Return the original's path and provenance for either file of a source that is still there."""
    original = library.original_of(path)
    files = library.snapshot.files
    if not is_source(original) or not (original in files or text_path(original) in files):
        raise LoreError(f"{path} is not a source.", "Give its path, such as sources/paper.pdf.")
    provenance = library.provenance(text_path(original))
    if provenance and provenance.removed:
        raise LoreError(f"{original} was removed on {provenance.removed}.")
    return original, provenance


def _mark_stale(change: Change, original: str, reason: str) -> StaleMarks:
    """Add `reason` to the `stale` field of each page that cites a source.

    An earlier reason stays, since nobody has dealt with it yet.
    """
    now = change.after
    stale = StaleMarks([], [])
    for path in Library(now).citing_pages(original):
        earlier = now.fields(path).get("stale")
        reasons = earlier.split("; ") if earlier and isinstance(earlier, str) else []
        fields = {"stale": "; ".join(dict.fromkeys([*reasons, reason]))}
        try:
            change.write(path, set_fields(change.read(path) or b"", fields, path))
            stale.marked.append(path)
        except LoreError as error:
            said = f"{path} cites {original}, and could not be marked stale."
            stale.notes.append(f"{said} {error.message} Mend it, and add `stale:` by hand.")
    return stale


def _keep_out_of_git(change: Change, original: str, data: bytes) -> None:
    """Write an original that git is to ignore, and its line in sources/.gitignore.

    The line comes first, so that the file is never on disk without it.
    """
    pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", original.removeprefix(SOURCES_FOLDER))
    _add_line(change, _GIT_IGNORE, f"/{pattern}")
    _add_line(change, _GIT_ATTRIBUTES, "/.gitignore merge=union")
    change.write_untracked(original, data)


def _add_line(change: Change, path: str, line: str) -> None:
    """Add a line to one of git's files. It ends in LF, since git takes no lone CR for an end."""
    text = decode(change.read(path) or b"")
    if line not in text.content.splitlines():
        gap = "\n" if text.content and not text.content.endswith("\n") else ""
        change.write(path, text.encode(f"{text.content}{gap}{line}\n"))
