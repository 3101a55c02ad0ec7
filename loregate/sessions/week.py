"""A week's use of the wiki, and its page in the journal."""

import datetime
import re
import zlib
from collections import Counter
from typing import NamedTuple

from loregate.gate.change import Outcome, editing
from loregate.sessions.usage import totals
from vault.dates import date_readings, today
from vault.errors import UsageError
from vault.files import read_optional
from vault.layout import LOG_FILE
from vault.machine import device
from vault.pages.escape import as_text
from vault.pages.writer import render_page, set_fields
from vault.regions import fill_region
from vault.text import text_of
from vault.wiki import Wiki

_LOG_ENTRY = re.compile(r"^- (\d{4}-\d\d-\d\d) ([\w-]+):", re.M)


class Week(NamedTuple):
    """The figures of one ISO week."""

    week: str
    first_day: str
    last_day: str
    lookups: int  # every prompt on this machine
    hits: int  # those that got a passage or a pointer
    injected_tokens: int
    ingests: int  # from log.md, so on every machine
    corrections: int

    def rows(self) -> list[tuple[str, str]]:
        """Return each figure's label and text."""
        rate = f" ({self.hits / self.lookups:.0%})" if self.lookups else ""
        return [
            ("Prompts", f"{self.lookups:,}"),
            ("Hits", f"{self.hits:,}{rate}"),
            ("Got nothing", f"{self.lookups - self.hits:,}"),
            ("Ingests", f"{self.ingests:,}"),
            ("Corrections", f"{self.corrections:,}"),
            ("Injected tokens", f"about {self.injected_tokens:,}"),
        ]


def week_usage(wiki: Wiki, day: str = "") -> Week:
    """Return the figures of the week that holds a day, or is named as 2026-W05, or of this one."""
    year, number, _ = _date(day or today()).isocalendar()
    days = [str(datetime.date.fromisocalendar(year, number, weekday)) for weekday in range(1, 8)]
    log = text_of(read_optional(wiki.root / LOG_FILE))
    logged = Counter(kind for date, kind in _LOG_ENTRY.findall(log) if date in days)
    used = totals(wiki, days)
    figures = used["lookups"], used["hits"], used["tokens"], logged["ingest"], logged["feedback"]
    return Week(f"{year}-W{number:02}", days[0], days[-1], *figures)


def week_page(week: Week) -> str:
    """Return the path of a week's page."""
    return f"journal/weekly/{week.week}.md"


def write_week(wiki: Wiki, week: Week) -> Outcome:
    """Write the figures to the week's page.

    Each machine has a region of its own on the page. What a person wrote there stays.
    """
    path = week_page(week)
    fields = {"title": f"Week {week.week}", "type": "weekly-journal"}
    table = ["| What | Count |", "|---|---|", *(f"| {what} | {n} |" for what, n in week.rows())]
    lines = [f"## Use of the wiki, seen from {as_text(device())}", "", *table]
    with editing(wiki) as change:
        old = change.read(path)
        start = old or render_page(fields | {"updated": today(), "week": week.week}).encode()
        if (new := fill_region(start, _region_name(), lines, lambda: lines)) != old:
            change.write(path, set_fields(new, {"updated": today()}, path))
        return change.apply()


def _region_name() -> str:
    """Return the name of this machine's region, which may hold only letters."""
    digits = f"{zlib.crc32(device().encode(errors='replace')):08x}"
    return "USAGE-" + "".join(chr(ord("A") + int(digit, 16)) for digit in digits)


def _date(spelling: str) -> datetime.date:
    """Return the day that a user wrote, or the first of the week that they wrote."""
    readings = date_readings(spelling)
    try:
        date = datetime.date.fromisoformat(readings[0] if len(readings) == 1 else spelling.upper())
        if date.year < datetime.MAXYEAR:
            return date
    except ValueError:
        pass
    raise UsageError(f"`{spelling}` is not a day or a week.", "Write 2026-01-28, or 2026-W05.")
