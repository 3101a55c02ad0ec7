"""Merge two versions of one file. Only `merge_for_git` ever writes conflict markers."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from loregate.gate.catalogue import blank_regions, generated_files, generated_paths
from loregate.sessions import handoff
from loregate.sync.logs import head_and_body, merge_logs
from vault import layout, overview
from vault.git import run_git
from vault.merging import merge_cleanly
from vault.pages.body import body_start
from vault.snapshot import Snapshot, committed
from vault.text import (
    first_invalid_line,
    text_as_saved,
    text_of,
    with_text,
)
from vault.wiki import Wiki

_UPDATED = re.compile(r"""^updated:[ \t]*["']?(\d{4}-\d\d-\d\d)["']?[ \t]*(?=\r?$)""", re.M)


def merge_versions(
    path: str, base: bytes, ours: bytes, theirs: bytes, sides: Sequence[Snapshot]
) -> bytes | None:
    """Both sides' edits, saved the way `ours` is. None when they clash.

    `sides` are the snapshots that the versions come from. Generated text follows the first.
    """
    if layout.is_source(path):
        return None  # half of each would be neither document
    merged = _merge(path, *(blank_regions(path, data, sides) for data in (base, ours, theirs)))
    return merged and _with_generated_text(path, merged, sides[0])


def merge_for_git(wiki: Wiki, path: str, base: Path, ours: Path, theirs: Path) -> bool:
    """Merge git's three versions of `path` into the file `ours`; return whether nothing clashed."""
    here = committed(wiki)
    if layout.is_log(path):
        old, own, other = (file.read_bytes() for file in (base, ours, theirs))
        merged = merge_versions(path, old, own, other, [here])
        if merged is not None:
            ours.write_bytes(merged)
            return True
    for file in (base, ours, theirs):
        file.write_bytes(blank_regions(path, file.read_bytes(), [here]))
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    result = run_git(wiki.root, "merge-file", *labels, str(ours), str(base), str(theirs))
    ours.write_bytes(_with_generated_text(path, ours.read_bytes(), here))
    return result.returncode == 0


def _with_generated_text(path: str, data: bytes, snapshot: Snapshot) -> bytes:
    """Return a merged file with its generated regions filled in again."""
    if path not in generated_paths(snapshot):
        return data
    return generated_files(snapshot.changed({path: data})).get(path, data)


def _merge(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge three versions by the rules for their kind of file. None means a clash."""
    if path == overview.FILE:
        base, ours, theirs = _with_one_overview(base, ours, theirs)
    if layout.is_markdown(path):
        base, ours, theirs = _with_later_date(base, ours, theirs)
    if base in (ours, theirs) or ours == theirs:
        return theirs if base == ours else ours
    if layout.is_log(path) and layout.is_markdown(path):
        return merge_logs(path, base, ours, theirs)
    merged = merge_cleanly(base, ours, theirs)
    if merged is None and handoff.is_handoff(path):
        return _both_handoffs(base, ours, theirs)
    return None if path == layout.SETTINGS_FILE and not _is_toml(merged) else merged


def _both_handoffs(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Return a handoff that holds both sides' parts.

    Two sessions closed one project. The next must see both, and would not look in review/.
    """
    if any(first_invalid_line(data) for data in (base, ours, theirs)):
        return None
    heads, bodies = zip(*map(head_and_body, (base, ours, theirs)), strict=True)
    if (head := merge_cleanly(*(text.encode() for text in heads))) is None:
        return None
    old, own, other = (handoff.parts_of(body.removesuffix("\n")) for body in bodies)
    kept = [part for part in (*own, *other) if part not in old or (part in own and part in other)]
    gap = "\n" if bodies[1].startswith("\n") else ""
    return with_text(ours, f"{head.decode()}{gap}{handoff.joined(kept)}\n")


def _with_one_overview(base: bytes, ours: bytes, theirs: bytes) -> list[bytes]:
    """Return the three versions with one and the same overview region.

    A model's synthesis is kept whole, and gives way to one that a person has edited.
    """
    old, own, other = (overview.split(data)[1] for data in (base, ours, theirs))
    if old in (own, other) or not (overview.is_untouched(own) or overview.is_untouched(other)):
        return [base, ours, theirs]
    kept = other if overview.is_untouched(own) else own
    return [overview.with_inside(data, kept) for data in (base, ours, theirs)]


def _with_later_date(base: bytes, ours: bytes, theirs: bytes) -> list[bytes]:
    """Return the three versions, each with the later of the two `updated` dates.

    Any two edits on different days would otherwise clash over `updated`.
    """
    versions = [base, ours, theirs]
    texts = [text_of(data, keep_invalid=True) for data in versions]
    found = [_UPDATED.search(text, 0, body_start(text)) for text in texts]
    if not (found[1] and found[2]):
        return versions
    later = max(found[1], found[2], key=lambda match: match[1])[0]
    return [
        with_text(data, text[: at.start()] + later + text[at.end() :]) if at else data
        for data, text, at in zip(versions, texts, found, strict=True)
    ]


def _is_toml(data: bytes | None) -> bool:
    """Return whether `data` parses as TOML.

    Two machines that each add the same table merge without a clash, into nonsense.
    """
    try:
        tomllib.loads(text_as_saved(data))
    except ValueError:
        return False
    return True
