"""Dates as people spell them."""

import re
from datetime import UTC, date, datetime

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_TIME = r"(?:t|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? *(?:[ap]m)? *(?:z|utc|gmt|[+-][\d:]+)?$"
_PART = r"(\d+)(?:st|nd|rd|th)?|([a-z]+)|[-/., 年月日년월일]|(.)"


def today() -> str:
    """Return the local date in ISO form. Every writer uses it."""
    return date.today().isoformat()


def local_minute(timestamp: float) -> str:
    """Return a time as its local date, hour and minute."""
    return datetime.fromtimestamp(timestamp).strftime("%Y-%m-%d %H:%M")


def date_readings(spelling: str) -> list[str]:
    """Return each ISO date that a spelling can mean: none, one, or two as for 01/02/2026."""
    if len(spelling) == 13 and spelling.isascii() and spelling.isdigit():
        # Milliseconds since 1970, as Dendron writes. UTC, so that every machine reads one day.
        return [datetime.fromtimestamp(int(spelling) // 1000, UTC).date().isoformat()]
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
    """Return the numbers and words of a date, without its weekday and time."""
    bare = re.sub(_TIME, "", re.sub(_WEEKDAY, "", spelling.strip().lower()))
    if re.fullmatch(r"\d{8}", bare):
        return [bare[:4], bare[4:6], bare[6:]]
    return [part for groups in re.findall(_PART, bare) for part in groups if part]


def _iso(year: str, month: str, day: str) -> str | None:
    """Return the date in ISO form, or None if there is no such day."""
    if len(year) != 4:
        return None
    try:
        reading = date(int(year), _month_number(month), int(day))
    except (ValueError, OverflowError):
        return None
    return reading.isoformat()


def _month_number(month: str) -> int:
    """Return the number of a month given in digits, or by three or more letters of its name."""
    for number, name in enumerate(MONTHS, 1):
        if len(month) > 2 and name.startswith(month):
            return number
    return int(month)
