"""The review queue: each item's diff, and the decision on one item or on many."""

import secrets
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from starlette.responses import Response

from loregate.reader.markup.diffs import MAX_ROWS, diff_rows
from loregate.reader.markup.highlight import plain
from loregate.reader.views.projects import shown_projects
from loregate.reader.visit import Notice, Visit
from loregate.upkeep.decide import Decisions, accept_items, project_new_rules, reject_items
from loregate.upkeep.review import (
    ACCEPTED,
    REJECTED,
    ReviewItem,
    check_still_applies,
    is_setting,
    item_diff,
    lacks_scope,
    past_decision,
    waiting,
)
from vault.errors import LoreError
from vault.layout import is_markdown
from vault.pages.cards import shown
from vault.secrets import mask
from vault.text import digest, few

MAX_AT_ONCE = 100
_MAX_OUTCOMES = 50  # that are remembered, for the tabs that show them
_SEEN = "seen:"  # begins the name of a checkbox, whose value is the digest of that item's diff


class OpenItem(NamedTuple):
    """An item with what accepting it would do now."""

    item: ReviewItem
    diff: str
    clash: str  # why it no longer applies
    needs_scope: bool

    @property
    def seen(self) -> str:
        """What a form sends back, to show which diff was read."""
        return digest(self.diff)

    @property
    def is_too_long(self) -> bool:
        """Whether the reader shows only a part of its diff."""
        return self.diff.count("\n") > MAX_ROWS

    @property
    def changes_settings(self) -> bool:
        """Whether it would change settings or code."""
        return any(map(is_setting, self.item.files))

    @property
    def can_be_accepted(self) -> bool:
        """Whether the reader offers to accept it."""
        applies = self.item.kind == "proposal" or self.item.is_rule
        return applies and not (self.clash or self.is_too_long or self.changes_settings)


def queue(visit: Visit) -> Response:
    """Show one item of the queue or, with `kind`, all of that kind, to decide them together."""
    return _show(visit, visit["id"], visit.served.outcomes.get(visit["outcome"], []))


def accept_item(visit: Visit) -> Response:
    """Accept the posted items."""
    return _decide(visit, ACCEPTED)


def reject_item(visit: Visit) -> Response:
    """Reject the posted items."""
    return _decide(visit, REJECTED)


def _show(visit: Visit, name: str, notices: list[Notice], status: int = 200) -> Response:
    items = waiting(visit.wiki)
    chosen = [item for item in items if visit["kind"] in (item.group, "all")]
    is_many = bool(chosen)
    if not is_many:
        asked = _by_name(items).get(name) if name else None
        chosen = [asked] if asked else items[:1]
        if name and not asked and not notices:
            notices = _already_decided(visit, [name])
    return visit.show(
        "review.html",
        status,
        items=items,
        kinds=Counter(item.group for item in items).most_common(),
        opened=[_open(visit, item) for item in chosen[:MAX_AT_ONCE]],
        more=len(chosen[MAX_AT_ONCE:]),
        is_many=is_many,
        notices=notices,
        projects=shown_projects(visit),
        scrubbed=visit.redactor.scrubbed,
        diff_rows=diff_rows,
        subject=partial(_subject, visit),
    )


def _subject(visit: Visit, item: ReviewItem) -> str:
    """Return an item's heading: the title of the page that it changes, or else its own."""
    if item.files:
        return few([visit.title(item.files[0]), *item.files[1:]], 1)
    if not (is_markdown(item.path) and item.path in visit.snapshot.files):
        return item.id
    page = visit.snapshot.page(item.path)
    heading = plain(page.headings[0].text) if page.headings else ""
    return shown(page.written.get("title") or heading) or item.id


def _by_name(items: list[ReviewItem]) -> dict[str, ReviewItem]:
    """Return the items by whole id and path. A part of one could name another, which is unread."""
    return {name: it for it in items for name in (mask(it.id), mask(it.path), it.id, it.path)}


def _open(visit: Visit, item: ReviewItem) -> OpenItem:
    text = clash = ""
    try:
        text = item_diff(visit.wiki, item)
        check_still_applies(visit.wiki, item)
    except LoreError as error:
        clash = error.with_hint
    return OpenItem(item, text, clash, lacks_scope(visit.wiki, item))


def _decide(visit: Visit, decision: str) -> Response:
    """Decide each posted item that is still as it was read, and tell what became of every one."""
    visit.require_own_wiki()
    read = {key.removeprefix(_SEEN): visit[key] for key in visit.form if key.startswith(_SEEN)}
    if visit["item"]:
        read[visit["item"]] = visit["seen"]
    if not read:
        return _show(visit, "", [Notice("warning", "Nothing was chosen.", "Tick the items.")], 400)
    notices = []
    ready = []
    gone = []
    # Under the lock, so that of two requests for one item the second finds it gone.
    with visit.wiki.lock():
        items = waiting(visit.wiki)
        by_name = _by_name(items)
        for name, seen in read.items():
            if not (item := by_name.get(name)):
                gone.append(name)
            elif obstacle := _obstacle(visit, _open(visit, item), seen, decision):
                notices.append(Notice("bad", f"Not {decision}: {_name_of(item)}.", obstacle))
            else:
                ready.append(item)
        if decision == ACCEPTED:
            done = accept_items(visit.wiki, ready, scope=visit["scope"])
        else:
            done = reject_items(visit.wiki, ready)
    notices = _told(visit, decision, ready, done) + notices + _already_decided(visit, gone)
    if not done.decided and not gone:
        return _show(visit, visit["item"], notices, 409)
    key = secrets.token_hex(6)
    visit.served.outcomes[key] = notices
    for old in list(visit.served.outcomes)[:-_MAX_OUTCOMES]:
        visit.served.outcomes.pop(old, None)
    following = items[items.index(ready[0]) + 1 :] if len(ready) == 1 else []
    return visit.redirect(
        "review",
        done=decision if done.decided else "",
        outcome=key,
        kind=visit["kind"],
        id=following[0].masked().id if following else "",
    )


def _obstacle(visit: Visit, opened: OpenItem, seen: str, decision: str) -> str:
    """Return why the reader will not decide an item, or ""."""
    if opened.seen != seen:
        return "It has changed since you read it. Read what it would do now."
    if decision == ACCEPTED and opened.is_too_long:
        return "It is too long to show in full, so it is accepted only in a terminal."
    if decision == ACCEPTED and opened.needs_scope and not visit["scope"]:
        return "Choose where this rule holds."
    return ""


def _already_decided(visit: Visit, names: list[str]) -> list[Notice]:
    """Return what became of items that no longer wait: one notice for each outcome."""
    by_decision = defaultdict(list)
    for name in names:
        by_decision[past_decision(visit.wiki, name)].append(f"`{name}`")
    notices = []
    for decision, each in by_decision.items():
        heading = f"Already {decision}." if decision else "No longer waiting."
        cause = "Not decided again" if decision else "Removed or replaced"
        notices.append(Notice("warning", heading, f"{cause}: {few(each, 3)}."))
    return notices


def _told(visit: Visit, decision: str, items: list[ReviewItem], done: Decisions) -> list[Notice]:
    """Return the notices for what was decided, and for what failed."""
    by_id = {item.masked().id: item for item in items}
    decided = [by_id[name] for name in done.decided]
    notices = []
    if decided:
        amount = f" {len(decided)} items" if len(decided) > 1 else ""
        said = f"You {decision} {few([_name_of(item) for item in decided], 3)}."
        is_left_to_sync = decision == REJECTED or not all(item.is_rule for item in decided)
        if is_left_to_sync and not done.not_committed:
            said += " The next `lore sync` commits this."
        notices.append(Notice("good", f"{decision.capitalize()}{amount}.", said))
    if decision == ACCEPTED:
        notices += [Notice("", "", note) for note in done.notes]
        notices += [Notice("warning", "", it) for it in project_new_rules(visit.wiki, items, done)]
    if done.not_committed:
        notices.append(Notice("warning", "It is saved, but not committed.", done.not_committed))
    for failure in done.failed:
        heading = f"Not {decision}: {_name_of(by_id[failure.id])}."
        if failure.findings:
            findings = visit.redactor.findings(failure.findings, refusal=True)
            notices.append(Notice("bad", heading, "The checks refused it.", findings))
        else:
            notices.append(Notice("bad", heading, f"{failure.message} {failure.hint}"))
    return notices


def _name_of(item: ReviewItem) -> str:
    """Return what to call an item in a sentence."""
    if item.is_rule:
        return f"the rule `{item.id.rpartition('/')[2]}`"
    return f"the change to {few(item.files, 2)}" if item.files else item.path
