"""Remove pages, attachments or sources. Links to a page or attachment become plain words."""

from collections.abc import Iterable, Iterator, Sequence

from loregate.gate.change import Change, editing
from loregate.sources.library import Library
from loregate.sources.store import remove_source
from loregate.upkeep.guesses import refuse_to_guess_labels
from loregate.upkeep.relink import other_mentions, why_left
from loregate.upkeep.report import (
    UpkeepReport,
    done_already,
    files_in,
    keep_copies,
    on_lines,
    refuse_own_file,
)
from vault import layout
from vault.errors import LoreError
from vault.layout import text_path
from vault.links.editing import (
    editable_links,
    is_bare,
    linking_files,
    spliced,
    target_of,
    targets,
    unlinking,
)
from vault.links.names import NoSuchFile, find_file
from vault.pages.cards import cards
from vault.pages.escape import as_code
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot
from vault.text import text_as_saved
from vault.wiki import Wiki


def remove(
    wiki: Wiki,
    names: Sequence[str],
    *,
    reason: str = "",
    recursive: bool = False,
    dry_run: bool = False,
) -> UpkeepReport:
    """Remove the named files. A source leaves a tombstone, and takes its own summary along."""
    with editing(wiki) as change:
        found, left = _find(change, names, recursive)
        if not found:
            return UpkeepReport([], left, [], [], [])
        paths = {path for each in found.values() for path in each}
        sources = live_sources(change.before, paths)
        summaries = set(_own_summaries(change.before, sources))
        removed = {path for path in paths if not layout.is_source(path)} | summaries
        steps = _delete(change, removed, left)
        for source in sources:
            steps += _leave_tombstone(change, source, reason, left)
        for name in found:
            change.log("remove", f"{as_code(name)}:" if reason else as_code(name), reason)
        gone = [path for path in change.pending if path in removed or layout.is_source(path)]
        left += [] if dry_run else keep_copies(wiki, gone)
        return UpkeepReport.of(steps, left, change.apply(dry_run=dry_run))


def _find(
    change: Change, names: Sequence[str], recursive: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """The files of each name, and a note for each that an earlier run removed."""
    found = {}
    notes = []
    for name in names:
        if inside := files_in(change.before, name):
            if not recursive:
                raise LoreError(f"{name} is a folder.", "Add --recursive to remove all of it.")
            found[name] = inside
            continue
        try:
            path = find_file(change.before, name)
        except NoSuchFile:
            if not (done := done_already(change, "remove", name)):
                raise
            notes += done.left
            continue
        if Library(change.before).is_tombstone(path):
            notes.append(f"Done already: {path} is the tombstone of a removed source.")
        else:
            found[Library(change.before).original_of(path)] = [path]
    return found, notes


def live_sources(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """Return the originals of the sources among `paths`, less those that were removed."""
    library = Library(snapshot)
    live = (path for path in paths if layout.is_source(path) and not library.is_tombstone(path))
    return sorted(set(map(library.original_of, live)))


def _own_summaries(snapshot: Snapshot, sources: list[str]) -> Iterator[str]:
    """The one summary of each source, if it summarises nothing else."""
    library = Library(snapshot)
    about = dict[str, list[str]]()
    pages = cards(snapshot) if sources else {}
    for path in (path for path, card in pages.items() if card.type == SUMMARY_TYPE):
        links = editable_links(snapshot.page(path), text_as_saved(snapshot.read(path)))
        listed = [link for link in links if link.field == "sources"]
        named = {library.original_of(target_of(snapshot.resolver, x, path) or "") for x in listed}
        if len(named) == 1:
            about.setdefault(named.pop(), []).append(path)
    yield from (about[source][0] for source in sources if len(about.get(source, ())) == 1)


def _delete(change: Change, removed: set[str], left: list[str]) -> list[str]:
    """Delete the files and unlink them. Return the steps, and add notes to `left`."""
    snapshot = change.before
    refuse_to_guess_labels(snapshot, removed)
    steps = [f"remove {path}" for path in sorted(removed)]
    for path in removed:
        refuse_own_file(path)
        change.delete(path)
    for path, page in snapshot.pages(linking_files(snapshot)).items():
        if path not in removed and not removed.isdisjoint(targets(snapshot.resolver, page, path)):
            steps += _unlink(change, path, removed, left)
    if removed:
        left += other_mentions(change.after, removed)
    return steps


def _unlink(change: Change, path: str, removed: set[str], left: list[str]) -> list[str]:
    """Turn one file's links to removed files into words. Return the steps."""
    snapshot = change.before
    data = change.read(path) or b""
    content = text_as_saved(data)
    links = editable_links(snapshot.page(path), content)
    dead = [link for link in links if target_of(snapshot.resolver, link, path) in removed]
    # Where a dialect's link needs no file, it stays as its own tool would leave it.
    dead = [link for link in dead if not change.after.resolver.needs_no_file(link)]
    if not dead:
        return []
    if why := why_left(snapshot, path):
        left.append(f"{on_lines('Links are left in', path, [x.line for x in dead])}: {why}.")
        return []
    if bare := [link.line for link in dead if is_bare(link)]:
        left.append(f"{on_lines('A property still names it in', path, bare)}.")
    change.write(path, spliced(data, (cut for link in dead for cut in unlinking(link, content))))
    lines = [link.line for link in dead if not is_bare(link)]
    return [on_lines("turn links into words in", path, lines)] if lines else []


def _leave_tombstone(change: Change, source: str, reason: str, left: list[str]) -> list[str]:
    """Replace a source by its tombstone, mark the pages that cite it, and return the steps."""
    if source not in change.before.files and text_path(source) in change.before.files:
        left.append(f"Git never had {source}, so if it is on this disk it stays.")
    stale, unmarked = remove_source(change, source, reason)
    left += unmarked
    return [f"remove {source}, leaving a tombstone", *(f"mark {path} stale" for path in stale)]
