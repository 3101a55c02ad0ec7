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
    if not items:
        return visit.show("review.html", items=[])
    item = next((each for each in items if each.id == visit["id"]), items[0])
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
    accept(visit.wiki, _unchanged_item(visit).path)
    return visit.redirect("review", done="accepted")


def reject_item(visit: Visit) -> Response:
    """Reject an item of the review queue."""
    reject(visit.wiki, _unchanged_item(visit).path)
    return visit.redirect("review", done="rejected")


def _unchanged_item(visit: Visit) -> ReviewItem:
    """Return the posted item. Refuse it if a sync or an editor changed it after it was shown."""
    visit.require_own_wiki()
    item = find_item(visit.wiki, visit["item"])
    text, _ = _diff(visit, item)
    if digest(text) != visit["seen"]:
        hint = "Nothing was written. Open it again, and read what it would do now."
        raise LoreError("This item has changed since you read it.", hint)
    return item


def _diff(visit: Visit, item: ReviewItem) -> tuple[str, str]:
    """Return an item's diff, if it has one, and the reason why it cannot be accepted, if any."""
    text = ""
    try:
        text = diff(visit.wiki, item.path)
        check_still_applies(visit.wiki, item)
    except LoreError as error:
        return text, error.with_hint
    return text, ""
