"""Dates as people spell them."""

import re
from datetime import date, datetime

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_TIME = r"(?:t|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? *(?:[ap]m)? *(?:z|utc|gmt|[+-][\d:]+)?$"
_PART = r"(\d+)(?:st|nd|rd|th)?|([a-z]+)|[-/., 年月日년월일]|(.)"


def today() -> str:
    """The local date, which every writer uses."""
    return date.today().isoformat()


def local_minute(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).strftime("%Y-%m-%d %H:%M")


def date_readings(spelling: str) -> list[str]:
    """Each ISO date that a spelling can mean: none, one, or two for the likes of 01/02/2026."""
    parts = _parts(spelling) if len(spelling) < 60 else []
    if len(parts) != 3:
        return []
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        orders = [(first, second, third)]
    else:
        orders = [(third, second, first), (third, first, second)]
    return sorted({reading for order in orders if (reading := _iso(*order))})


def _parts(spelling: str) -> list[str]:
    bare = re.sub(_TIME, "", re.sub(_WEEKDAY, "", spelling.strip().lower()))
    if re.fullmatch(r"\d{8}", bare):
        return [bare[:4], bare[4:6], bare[6:]]
    return [part for groups in re.findall(_PART, bare) for part in groups if part]


def _iso(year: str, month: str, day: str) -> str | None:
    named = [n for n, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    try:
        reading = date(int(year), named[0] if named else int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return reading.isoformat() if len(year) == 4 else None
