"""The review queue: each item's diff, and the decision on it."""

from starlette.responses import Response

from loregate.reader.markup.diffs import MAX_ROWS, diff_rows
from loregate.reader.visit import Visit
from loregate.upkeep.review import (
    ReviewItem,
    accept,
    check_still_applies,
    diff,
    find_item,
    is_setting,
    reject,
    waiting,
)
from vault.errors import LoreError
from vault.text import digest


def queue(visit: Visit) -> Response:
    """Show the review queue."""
    items = waiting(visit.wiki)
    item = next((it for it in items if it.id == visit["id"]), items[0] if items else None)
    if not item:
        return visit.show("review.html", items=[])
    text, refusal = _diff(visit, item)
    return visit.show(
        "review.html",
        items=items,
        item=item,
        rows=diff_rows(text) if text else [],
        refusal=refusal,
        seen=digest(text),
        is_too_long=text.count("\n") > MAX_ROWS,
        changes_settings=any(map(is_setting, item.files)),
    )


def accept_item(visit: Visit) -> Response:
    """Accept an item of the review queue."""
    accept(visit.wiki, _as_it_was_seen(visit).path)
    return visit.go("review", done="accepted")


def reject_item(visit: Visit) -> Response:
    """Reject an item of the review queue."""
    reject(visit.wiki, _as_it_was_seen(visit).path)
    return visit.go("review", done="rejected")


def _as_it_was_seen(visit: Visit) -> ReviewItem:
    """A sync or an editor may have changed the proposal while its diff was on the screen."""
    visit.must_own()
    item = find_item(visit.wiki, visit["item"])
    if digest(_diff(visit, item)[0]) != visit["seen"]:
        hint = "Nothing was written. Open it again, and read what it would do now."
        raise LoreError("This item has changed since you read it.", hint)
    return item


def _diff(visit: Visit, item: ReviewItem) -> tuple[str, str]:
    """The diff, if there is one, and why it cannot be accepted."""
    text = ""
    try:
        text = diff(visit.wiki, item.path)
        check_still_applies(visit.wiki, item)
    except LoreError as error:
        return text, error.with_hint
    return text, ""
