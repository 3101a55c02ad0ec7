"""Make the mechanical fixes at once, and propose the others in review/.

No fix or proposal edits a query, a template or a formula: see `verbatim`.
"""

import contextlib
import difflib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.gate.check import Finding, errors
from loregate.gate.lint import lint
from loregate.upkeep.duplicates import duplicate_pairs
from loregate.upkeep.guesses import Guesser, dialect_doubt
from loregate.upkeep.merge import plan_merge
from loregate.upkeep.review import FRONT_MATTER, pages_rejected, propose, untouched_proposals
from loregate.upkeep.timeline import Timeline
from loregate.upkeep.verbatim import Templates, keeps_verbatim, without_verbatim
from vault.display import count
from vault.errors import LoreError
from vault.layout import LOG_FILE, is_feedback
from vault.links.editing import Splice, spliced
from vault.links.graph import link_graph
from vault.pages.cards import visible_cards
from vault.pages.page import LOGSEQ, OBSIDIAN, Link
from vault.pages.prose import HIDDEN
from vault.pages.writer import mend_quoting, set_fields
from vault.patterns import Patterns
from vault.secrets import mask, scan
from vault.snapshot import Snapshot, commit_id, committed
from vault.text import text_as_saved, text_of
from vault.wiki import Wiki

MAX_MERGES = 10
MAX_PROPOSALS = 50

Suggestion = tuple[str, Mapping[str, bytes | None]]  # a reason, and the files
Fixes = Iterator[tuple[str, bytes, str]]  # a path, its new bytes, and what was done


class Fix(NamedTuple):
    """A file, and what was done to it or proposed in it."""

    path: str
    what: str


class Repairs(NamedTuple):
    """What a repair fixed, proposed and could not do."""

    fixed: list[Fix]
    proposed: list[Fix]  # each proposal's path and reason
    held: list[Finding]  # errors that a fix would have uncovered, so that it was not made
    findings: list[Finding]  # what lint says now


def repair(wiki: Wiki, *, dry_run: bool = False, front_matter: bool = False) -> Repairs:
    """Make the safe fixes, propose the others, and lint the result.

    With `front_matter`, rough notes get their fields at once, and not by a proposal.
    """
    with editing(wiki) as change:
        head = committed(wiki)
        # In this order: quotes uncover links, and a mended link may gain a bar.
        fixed = _fix(change, _quotes) + _fix(change, lambda now: _links(now, head))
        fixed += _fix(change, _table_bars)
        if front_matter:
            fixed += _fix(change, _rough_notes)
        held = _withdraw_refused(change)
        proposed = list(itertools.islice(_propose(change, head), MAX_PROPOSALS))
        _withdraw_refused(change)
        fixed = [fix for fix in fixed if fix.path in change.pending]
        proposed = [fix for fix in proposed if fix.path in change.pending]
        if fixed or proposed:
            change.log("repair", f"{len(fixed)} fixed, {len(proposed)} proposed")
        own = {LOG_FILE, *change.pending}
        written = change.apply(dry_run=dry_run).written
        fixed += [Fix(path, "regenerated") for path in written if path not in own]
    return Repairs(fixed, proposed, held, lint(wiki))


def _fix(change: Change, find: Callable[[Snapshot], Fixes]) -> list[Fix]:
    """Write the fixes that `find` gives, and return them."""
    fixes = []
    for path, data, what in find(change.after):
        change.write(path, data)
        fixes.append(Fix(path, what))
    return fixes


def _quotes(now: Snapshot) -> Fixes:
    """Yield the pages whose front matter only lacked quotes."""
    templates = Templates(now)
    for path, data in now.read_many(path for path, page in now.pages().items() if page.problems):
        mended = None if path in templates else mend_quoting(data)
        if mended and not _changes_a_verbatim_line(text_of(data), text_of(mended)):
            yield path, mended, "quoted its front matter"


def _changes_a_verbatim_line(old: str, new: str) -> bool:
    """Return whether a line that differs has a part of a query, a template or a formula."""
    kept = set(new.split("\n"))
    lines = zip(old.split("\n"), without_verbatim(old).split("\n"), strict=True)
    return any(line not in kept and HIDDEN in rest for line, rest in lines)


def _editable(
    now: Snapshot, links: Iterable[tuple[str, Link]]
) -> Iterator[tuple[str, bytes, list[Link]]]:
    """Yield each page with its bytes, and those of its `links` that a repair may edit."""
    if dialect_doubt(now):
        return
    templates = Templates(now)
    for path, pairs in itertools.groupby(links, lambda pair: pair[0]):
        if path not in templates:
            data = now.read(path) or b""
            rest = without_verbatim(text_as_saved(data))
            yield path, data, [link for _, link in pairs if HIDDEN not in rest[slice(*link.span)]]


def _links(now: Snapshot, head: Snapshot) -> Fixes:
    """Yield the pages with broken links whose file is beyond doubt, mended."""
    guesser = Guesser(now, head)
    for path, data, dangling in _editable(now, link_graph(now).dangling):
        broken = (link for link in dangling if not now.resolver.is_beyond(link, path))
        found = {link: want for link in broken if (want := guesser.obvious(link, path))}
        content = text_as_saved(data)
        edits = {link: guesser.splices(link, path, found[link], content) for link in found}
        if mended := [f"{link.shown} now leads to {found[link]}" for link in edits if edits[link]]:
            result = spliced(data, itertools.chain.from_iterable(edits.values()))
            yield path, result, "; ".join(dict.fromkeys(mended))


def _table_bars(now: Snapshot) -> Fixes:
    """Yield the pages in which an alias's bar split a table's cell, mended."""
    pages = now.pages(filter(now.has_links, now.files))
    split = ((path, link) for path in pages for link in pages[path].links if link.bare_bar)
    for path, data, links in _editable(now, split):
        if escapes := [Splice(link.bare_bar, link.bare_bar, "\\") for link in links]:
            yield path, spliced(data, escapes), "escaped alias bars in a table"


def _withdraw_refused(change: Change) -> list[Finding]:
    """Drop the writes that the gate refuses, so that they hold up no others. Return why."""
    held: list[Finding] = []
    while refused := [each for each in errors(change.findings()) if each.path in change.pending]:
        held += refused
        for finding in refused:
            change.pending.pop(finding.path, None)
    return held


def _propose(change: Change, head: Snapshot) -> Iterator[Fix]:
    yield from _propose_front_matter(change)
    for reason, files in suggestions(change.after, head):
        with contextlib.suppress(LoreError):  # a file that no proposal may change
            if (path := propose(change, reason, "repair", files, once=True)) in change.pending:
                yield Fix(str(path), reason)


def _propose_front_matter(change: Change) -> Iterator[Fix]:
    """File one proposal for all the rough notes, in place of any earlier one."""
    now = change.after
    rejected = pages_rejected(now, FRONT_MATTER)
    # A secret in one note would have the gate refuse the proposal for all.
    files = {
        path: data
        for path, data, _ in _rough_notes(now)
        if path not in rejected and not scan(text_as_saved(data))
    }
    reason = f"Fill in the title, type and date of {count(len(files), 'page')}, as a guess."
    filed = None
    with contextlib.suppress(LoreError):  # too large; lint still names each page
        filed = propose(change, reason, FRONT_MATTER, files)
    for older in untouched_proposals(change, f"{FRONT_MATTER}-"):
        if older != filed:
            change.delete(older)
    if filed and filed in change.pending:
        yield Fix(filed, reason)


def suggestions(snapshot: Snapshot, head: Snapshot) -> Iterator[Suggestion]:
    """Yield the fixes that are guesses: mistyped links and types, and merges."""
    yield from _typos(snapshot, Guesser(snapshot, head))
    yield from _mistyped_types(snapshot)
    if snapshot.dialect != OBSIDIAN or dialect_doubt(snapshot):
        return  # a merge rewrites links, and elsewhere takes a note out of its hierarchy
    for path, twin in itertools.islice(duplicate_pairs(snapshot), MAX_MERGES):
        with contextlib.suppress(LoreError):  # lint still names the two
            reason = f"Merge {path} into {twin}, which says nearly the same."
            files = plan_merge(snapshot, path, twin).files
            if keeps_verbatim(snapshot, files, Templates(snapshot)):
                yield reason, files


def _typos(snapshot: Snapshot, guesser: Guesser) -> Iterator[Suggestion]:
    """Yield a suggestion for each link that is one slip away from a page's name."""
    for path, data, dangling in _editable(snapshot, link_graph(snapshot).dangling):
        guesses = {link: want for link in dangling if (want := guesser.likely(link, path))}
        content = text_as_saved(data)
        for want in sorted(set(guesses.values())):
            links = [link for link in guesses if guesses[link] == want]
            edits = [edit for link in links for edit in guesser.splices(link, path, want, content)]
            yield f"{links[0].shown} may be a slip for {want}.", {path: spliced(data, edits)}


def _rough_notes(snapshot: Snapshot) -> Fixes:
    """Yield each page that lacks a title, a type or a date, with them filled in."""
    for path, guessed, data in _completed_pages(snapshot):
        if not _corrects_type(snapshot, path, guessed):
            yield path, data, mask(f"filled in {_described(guessed)}")


def _mistyped_types(snapshot: Snapshot) -> Iterator[Suggestion]:
    """Yield a suggestion for each page whose type is close to a known one."""
    for path, guessed, data in _completed_pages(snapshot):
        if _corrects_type(snapshot, path, guessed):
            yield f"Fill in {_described(guessed)} in {path}, as a guess.", {path: data}


def _corrects_type(snapshot: Snapshot, path: str, guessed: dict[str, str]) -> bool:
    return "type" in guessed and bool(snapshot.fields(path).get("type"))


def _described(guessed: dict[str, str]) -> str:
    return ", ".join(key if key == "updated" else f"{key} `{guessed[key]}`" for key in guessed)


def _completed_pages(snapshot: Snapshot) -> Iterator[tuple[str, dict[str, str], bytes]]:
    """Yield each page that lacks a title, a known type or a date: path, guesses and new bytes."""
    if snapshot.dialect == LOGSEQ:  # front matter would displace `title::`, and rename the page
        return
    templates = Templates(snapshot)
    optional = Patterns(snapshot.settings["pages"]["front_matter_optional"])
    timeline = cache(lambda: Timeline(snapshot, commit_id(snapshot.wiki)))  # seldom needed
    for path, card in visible_cards(snapshot).items():
        is_whole = card.title and card.updated and card.type in snapshot.types.names
        if is_whole or path in optional or is_feedback(path) or snapshot.page(path).problems:
            continue
        with contextlib.suppress(LoreError):
            day = card.updated or timeline().last_edit(path)[:10]
            if path not in templates and (guessed := _guessed_fields(snapshot, path, day)):
                data = set_fields(snapshot.read(path) or b"", guessed, path)
                if keeps_verbatim(snapshot, {path: data}, templates):
                    yield path, guessed, data


def _guessed_fields(snapshot: Snapshot, path: str, last_edited: str) -> dict[str, str]:
    """Return likely values for a page's missing or mistyped fields."""
    fields = snapshot.fields(path)
    headings = snapshot.page(path).headings
    title = headings[0].text if headings and headings[0].level == 1 else snapshot.title(path)
    defaults = {"title": title, "type": "note", "updated": last_edited}
    guessed = {key: value for key, value in defaults.items() if not fields.get(key)}
    if "type" not in guessed and fields["type"] not in snapshot.types.names:
        close = difflib.get_close_matches(str(fields["type"])[:100], snapshot.types.names, 1, 0.8)
        if close:
            guessed["type"] = close[0]
    return guessed
