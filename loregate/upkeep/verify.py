"""Pages that are due for a re-check, and the record of one."""

from collections.abc import Iterator
from datetime import date, timedelta
from shlex import quote

from loregate.gate.catalogue import page_link
from loregate.gate.change import Outcome, editing
from loregate.gate.check import Finding
from loregate.sources.code import GONE, Checkouts, citations_by_page, drift_problem
from vault.dates import date_readings, today
from vault.errors import UsageError
from vault.layout import is_log
from vault.links.names import find_page
from vault.pages.cards import Card, visible_cards
from vault.pages.writer import set_fields
from vault.snapshot import Snapshot, working_tree
from vault.wiki import Wiki

DEFAULT_DAYS = 90
MAX_DAYS = 36_500


def due(wiki: Wiki) -> list[Finding]:
    """Return the working tree's pages that need a re-check."""
    return due_in(working_tree(wiki))


def due_in(snapshot: Snapshot) -> list[Finding]:
    """Return overdue pages, the oldest first, then stale ones, then those whose code changed."""
    pages = {path: card for path, card in visible_cards(snapshot).items() if not card.is_retired}
    overdue = sorted(
        (path for path, card in pages.items() if "" < card.verify_by_date < today()),
        key=lambda path: pages[path].verify_by_date,
    )
    stale = [path for path, card in pages.items() if card.stale]
    snapshot.pages([*overdue, *stale])
    return [
        *(_finding(snapshot, path, "overdue", _question(pages[path])) for path in overdue),
        *(_finding(snapshot, path, "stale", f"Stale: {pages[path].stale}") for path in stale),
        *(finding for finding in _changed_code(snapshot) if finding.path in pages),
    ]


def record_check(
    wiki: Wiki, name: str, *, next_date: str = "", days: int | None = None, note: str = ""
) -> Outcome:
    """Say that a page still holds: date it, clear `stale`, and set when it is next due."""
    following = _next_date(next_date, days or DEFAULT_DAYS)
    with editing(wiki) as change:
        path = find_page(change.before, name)
        fields: dict[str, str | None] = {"last_verified_at": today(), "stale": None}
        if next_date or days or "verify_by_date" in change.before.page(path).key_lines:
            fields["verify_by_date"] = following
        change.write(path, set_fields(change.read(path) or b"", fields, path))
        change.log("verify", page_link(path, ""), note)
        return change.apply()


def _changed_code(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield the citations of code that this machine's checkouts no longer bear out."""
    checkouts = Checkouts(snapshot.wiki)
    for path, citations in citations_by_page(snapshot).items():
        for citation in citations:
            if not is_log(path) and (state := checkouts.state(citation)) in GONE:
                yield Finding(path, *drift_problem(citation, state), "warning")


def _question(card: Card) -> str:
    return f"Due since {card.verify_by_date}: {card.verify_by or 'Is this still true?'}"


def _finding(snapshot: Snapshot, path: str, rule: str, message: str) -> Finding:
    line = snapshot.page(path).line_of("stale" if rule == "stale" else "verify_by_date")
    hint = f"Check it, mend it if need be, then run: lore verify {quote(path)}"
    return Finding(path, line, rule, message, hint, "warning")


def _next_date(typed: str, days: int) -> str:
    if days > MAX_DAYS:
        raise UsageError(f"{days} days is too far off.", f"Give at most {MAX_DAYS}.")
    readings = date_readings(typed) if typed else [str(date.today() + timedelta(days))]
    if len(readings) != 1 or readings[0] <= today():
        raise UsageError(f"`{typed}` is not one date after today.", "Write it as YYYY-MM-DD.")
    return readings[0]
