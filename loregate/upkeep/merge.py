"""Fold one page into another. Its text is appended, and links to it follow."""

import re
from typing import Any, NamedTuple

from loregate.gate.change import editing
from loregate.upkeep.relink import Relinker, follow
from loregate.upkeep.report import UpkeepReport, done_already, keep_copies
from vault.dates import today
from vault.errors import LoreError
from vault.layout import is_feedback
from vault.links.names import NoSuchFile, find_page
from vault.pages.body import body_of
from vault.pages.edits import with_new_labels
from vault.pages.escape import as_code, as_text
from vault.pages.page import Fields
from vault.pages.parser import parse_page
from vault.pages.prose import find_prose
from vault.pages.quotations import NOTE_MARK
from vault.pages.writer import set_fields
from vault.snapshot import Snapshot
from vault.text import text_of, with_text
from vault.wiki import Wiki

_LISTS = ("tags", "aliases", "cues", "related", "supersedes", "contradicts", "sources")
_CARRIED = ("description", "verify_by", "verify_by_date", "stale")
_OWN = ("title", "type", "updated", "created")
_HEADING = re.compile(r"(?<=\n\n)#{1,6} ")
_DEFINITION = re.compile(r"^ {0,3}\[([^^\[\]\n][^\[\]\n]*)\]:[ \t]*(\S*[./]\w\S*)", re.M)


class MergePlan(NamedTuple):
    """What a merge would write, its steps in words, and what it leaves for a person."""

    files: dict[str, bytes | None]
    steps: list[str]
    left: list[str]


def merge(wiki: Wiki, old: str, into: str, *, dry_run: bool = False) -> UpkeepReport:
    """Merge the page `old` into the page `into`, and remove it."""
    with editing(wiki) as change:
        try:
            old, into = find_page(change.before, old), find_page(change.before, into)
        except NoSuchFile:
            if done := done_already(change, "merge", old):
                return done
            raise
        plan = plan_merge(change.before, old, into)
        change.delete(old)
        for path, data in plan.files.items():
            if data is not None:
                change.write(path, data)
        change.log("merge", f"{as_code(old)} into {as_code(into)}")
        copies = [] if dry_run else keep_copies(wiki, [old])
        return UpkeepReport.of(plan.steps, plan.left + copies, change.apply(dry_run=dry_run))


def plan_merge(snapshot: Snapshot, old: str, into: str) -> MergePlan:
    """Return the files of a merge, without writing any. Raise if it could lose something."""
    _check_mergeable(snapshot, old, into)
    followed = follow(Relinker(snapshot, {old: into}))
    giver, taker = (followed.files.get(path) or snapshot.read(path) or b"" for path in (old, into))
    _check_link_labels(giver, taker, old)
    given, own = (snapshot.types.tidy(parse_page(data).written) for data in (giver, taker))
    changes = _joined_fields(snapshot, into, own, {**given, "title": snapshot.title(old)})
    appended = _appended(taker, giver, snapshot.title(old), snapshot.title(into))
    merged = set_fields(appended, changes, into)
    kept = own | changes
    joined = _LISTS if snapshot.page(into).has_front_matter else ()
    lost = [key for key in given if key not in (*_OWN, *joined) and kept.get(key) != given[key]]
    left = [f"These fields of {old} are not carried over: {', '.join(lost)}."] if lost else []
    steps = [f"merge {old} into {into}", *followed.steps]
    return MergePlan({**followed.files, into: merged, old: None}, steps, followed.left + left)


def _check_mergeable(snapshot: Snapshot, old: str, into: str) -> None:
    """Raise unless both are valid pages, shown on the same machines, and `old` is no rule."""
    if old == into:
        raise LoreError(f"{old} cannot be merged into itself.", "Name two different pages.")
    for path in (old, into):
        if problems := snapshot.page(path).problems:
            raise problems[0].error(path)
    if is_feedback(old):
        hint = "Add it to the other rule with `lore feedback`, then set `status: superseded` here."
        raise LoreError(f"{old} is a rule, and merging would withdraw it.", hint)
    if len({str(snapshot.fields(p).get("visibility_scope", "shared")) for p in (old, into)}) > 1:
        hint = "Give both the same `visibility_scope` first."
        raise LoreError(f"{old} and {into} are not shown on the same machines.", hint)


def _check_link_labels(giver: bytes, taker: bytes, old: str) -> None:
    """Raise if both pages define one `[label]: address` differently: only the first counts."""
    given, own = (
        {label.lower(): to for label, to in _DEFINITION.findall(find_prose(_body(data)).text)}
        for data in (giver, taker)
    )
    for label in given.keys() & own.keys():
        if given[label] != own[label]:
            message = f"Both pages define the link [{label}], with different addresses."
            raise LoreError(message, f"Give it another label in {old} first.")


def _joined_fields(snapshot: Snapshot, into: str, own: Fields, given: Fields) -> Fields:
    """Return the fields to set so that the page that stays has the other's lists and names."""
    if not snapshot.page(into).has_front_matter:
        return {}
    changes = {key: given[key] for key in _CARRIED if key in given and key not in own}
    if given["title"] != own.get("title"):
        given = {**given, "aliases": [*_listed(given.get("aliases")), given["title"]]}
    for key in _LISTS:
        items = [*_listed(own.get(key)), *_listed(given.get(key))]
        joined = list({str(item): item for item in items}.values())
        if key not in ("tags", "aliases", "cues", "sources"):  # a page is not related to itself
            joined = [item for item in joined if _page_named(snapshot, item, into) != into]
        if joined != _listed(own.get(key)):
            changes[key] = joined or None
    return {**changes, "updated": today()}


def _page_named(snapshot: Snapshot, item: object, path: str) -> str | None:
    return snapshot.resolver.find(re.split(r"[|#\]]", str(item).lstrip("["))[0], path)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _appended(taker: bytes, giver: bytes, title: str, own_title: str) -> bytes:
    """The taker with the giver's text as a section at its end."""
    own = _body(taker)
    body = _body(giver)
    # One line may be the answer to its own page's title, so it is no copy.
    if not body or (body == own and ("\n" in body or title == own_title)):
        return taker
    body = with_new_labels(body, dict.fromkeys(NOTE_MARK.findall(own)), own)
    body = _without_shared_introduction(body, own)
    heading = "#" if body.startswith("# ") else f"## {as_text(title)}\n\n"
    text = text_of(taker)
    gap = "\n" if text.endswith("\n") else "\n\n"
    return with_text(taker, f"{text}{gap}{heading}{body}\n")


def _body(data: bytes) -> str:
    return body_of(data).strip("\n")


def _without_shared_introduction(body: str, other: str) -> str:
    """Leave out the text above the first heading, if the other page opens with the same.

    Nothing else is left out: "No." under one heading does not repeat "No." under another.
    """
    heading = _HEADING.search(find_prose(body).text)
    if not heading:
        return body
    introduction = body[: heading.start()]
    # A bare "No." answers the page's title, and the two titles differ.
    if len(introduction.split()) > 1 and f"{other}\n\n".startswith(introduction):
        return body[heading.start() :]
    return body
