"""The few fields of every page that listings need, without loading the pages themselves."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from vault.dates import date_readings
from vault.invisible import first_invisible
from vault.layout import stem
from vault.pages.cached import per_page
from vault.pages.page import LOGSEQ, Fields
from vault.secrets import mask
from vault.snapshot import Snapshot
from vault.text import one_line, well_formed
from vault.visibility import is_for_this_machine

MAX_CARD_TEXT = 200
RETIRED = ("archived", "superseded", "deprecated")


class Card(NamedTuple):
    """What a listing shows of a page. Each value is one masked line, or empty. Dates are ISO."""

    title: str
    type: str
    description: str
    status: str
    stale: str
    verify_by: str
    updated: str
    verify_by_date: str
    scope: str  # empty for a page that every machine sees

    def name(self, path: str) -> str:
        """Return the title, or else the file's name."""
        return self.title or shown(stem(path))

    @property
    def is_retired(self) -> bool:
        """Whether the page is archived, superseded or deprecated."""
        return self.status.lower() in RETIRED

    @property
    def is_visible(self) -> bool:
        """Whether this machine may show the page."""
        return not self.scope or is_for_this_machine({"visibility_scope": self.scope})


_cards: WeakKeyDictionary[Snapshot, dict[str, Card]] = WeakKeyDictionary()


def cards(snapshot: Snapshot) -> dict[str, Card]:
    """A card for every page, in order of path."""

    def read(paths: list[str]) -> dict[str, tuple[str, ...]]:
        return {path: _values(snapshot.fields(path)) for path in snapshot.pages(paths)}

    if snapshot not in _cards:
        facts = per_page(snapshot, "cards", snapshot.page_paths, read)
        _cards[snapshot] = {path: Card(*values) for path, values in facts.items()}
        if snapshot.dialect == LOGSEQ:  # `a___b.md` is no name to show
            _cards[snapshot] = {
                path: card._replace(title=card.title or shown(snapshot.file_title(path)))
                for path, card in _cards[snapshot].items()
            }
    return _cards[snapshot]


def visible_cards(snapshot: Snapshot) -> dict[str, Card]:
    """Return the cards of the pages that this machine may show."""
    return {path: card for path, card in cards(snapshot).items() if card.is_visible}


def shown(value: object) -> str:
    """Return a text as one short, masked line. Masking is first: half a secret is not found."""
    if not isinstance(value, str):
        return ""
    text = well_formed(one_line(mask(value))[:MAX_CARD_TEXT])
    while hidden := first_invisible(text):
        text = text[: hidden.start()] + text[hidden.end() :]
    return text


def _values(fields: Fields) -> tuple[str, ...]:
    texts = [shown(fields.get(key)) for key in Card._fields[:6]]
    dates = [_date(fields.get(key)) for key in ("updated", "verify_by_date")]
    scope = str(fields.get("visibility_scope", "shared"))
    return (*texts, *dates, "" if scope == "shared" else scope or "?")


def _date(value: object) -> str:
    readings = date_readings(value) if isinstance(value, str) else []
    return readings[0] if len(readings) == 1 else ""
