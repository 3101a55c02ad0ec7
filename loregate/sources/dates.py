"""Find the date that a document gives itself, and tell which of two sources is the later.

A date is in ISO form, and only as exact as is known: 2024-03-01, 2024-03 or 2024.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loregate.sources.library import Library
from loregate.sources.text import MARKER, Provenance
from vault.dates import date_readings, today
from vault.layout import text_path
from vault.text import fold

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
# The months in German, French, Spanish, Portuguese, Italian and Dutch, where English has another.
_OTHER_MONTHS = {
    "january": "januar jänner janvier enero janeiro gennaio januari",
    "february": "februar février febrero fevereiro febbraio februari",
    "march": "märz mars marzo março maart",
    "april": "avril abril aprile",
    "may": "mai mayo maio maggio mei",
    "june": "juni juin junio junho giugno",
    "july": "juli juillet julio julho luglio",
    "august": "août agosto augustus",
    "september": "septembre septiembre setembro settembre",
    "october": "oktober octobre octubre outubro ottobre",
    "november": "novembre noviembre novembro",
    "december": "dezember décembre diciembre dezembro dicembre",
}
_IN_ENGLISH = {name: month for month, names in _OTHER_MONTHS.items() for name in names.split()}
# A word before a year, with what joins it to the numbers: "1er mars 2024", "3 de mayo de 2024".
_BEFORE_A_YEAR = re.compile(
    r"(?:(?<=\d)(?:er|º)?( )(?:de )?)?\b([^\W\d]+)(?: del?)?(?=[- ]\d{4})", re.I
)
_YEAR = r"(?:1[89]|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?<![a-z\d])(?:(?P<day>{_YEAR}(?:[-/. 年]|년 ?)\d\d?(?:[-/. 月]|월 ?)\d\d?[日일]?"
    rf"|{_YEAR}[01]\d[0-3]\d"
    rf"|{_DAY}[-. ]+{_MONTH}[-, ]+{_YEAR}|{_MONTH}[- ]{_DAY}[-, ]+{_YEAR}"
    rf"|\d\d?[-/.]\d\d?[-/.]{_YEAR})"
    rf"|(?P<month>{_MONTH}[-, ]+{_YEAR}|{_YEAR}[-年][01]?\d月?)"
    rf"|(?P<year>{_YEAR}))(?!\d)",
    re.I,
)
# A year that numbers something, as in "RFC 2018" or "ISO-2022".
_NUMBERED = re.compile(r"\b(?:rfc|iso|pep|no|nr|img|dsc|scan|invoice|issue)[-. #]*\d+", re.I)
_LINE_START = r"(?:^|[(,;|·•]|\. )[ \t>#(|-]*"
_REVISED = re.compile(
    rf"(?:\blast[ -]?|{_LINE_START})(?:updated?|modified|revised|reviewed|edited|changed|mod"
    r"|(?:zuletzt )?(?:aktualisiert|geändert)|(?:dernière )?mise? à jour|actualizado|atualizado"
    r"|aggiornato|bijgewerkt)\b(?: on| in| at| am| le| el| em| il| op)?"
    r"[:\s\"'|]*(?:[a-z]+day,? |[a-z]{3}, )?",
    re.I | re.M,
)
_ISSUED = re.compile(
    rf"{_LINE_START}(?:dated?|published|posted|issued|released|written|created|effective|as of"
    r"|valid from|stand|datum|fecha|(?:version|release|revision|edition)(?: [\d.]+[-,( ]+)?)\b"
    r"(?: date| on| in| from| of)?[:\s\"'|]*(?:[a-z]+day,? |[a-z]{3}, )?",
    re.I | re.M,
)
_COPYRIGHT = re.compile(rf"(?:©|copyright)(?:[ ©,–-]|\(c\)|{_YEAR}){{1,60}}", re.I)
_HEADING = re.compile(r"^#{1,3} (.{1,200})", re.M)
_EDGE = 1200  # the characters at each end of a text, where it says when it was written
_UNSET = ("1970-01-01", "1980-01-01")  # what a program writes when it has no clock


class Dated(NamedTuple):
    """A source, with what is known of its age."""

    path: str
    title: str
    date: str  # its own, or "" if it has none
    added: str  # the day on which it was ingested, or "" if it was put there by hand
    older_versions: tuple[str, ...] = ()

    @property
    def when(self) -> str:
        """Its date in words that claim no more than is known."""
        if self.date:
            return self.date
        return f"undated, added {self.added}" if self.added else "undated"

    @property
    def shown(self) -> str:
        """Its path and date, as a message gives them."""
        return f"{self.path} ({self.when})"

    def is_later_than(self, other: "Dated") -> bool:
        """Return whether it is known to be the later. Being added later does not show that."""
        if self.date and other.date and not _overlap(self.date, other.date):
            return self.date > other.date
        if other.path in self.older_versions:
            return True
        # An undated source was written by the day on which it was added.
        has_bound = bool(other.added) and not other.date
        return has_bound and self.date > other.added and self.path not in other.older_versions


def later_side(old: Sequence[Dated], new: Sequence[Dated]) -> str:
    """Return the side that has a source later than all of the other's: old, new or unknown."""
    for side, own, others in (("old", old, new), ("new", new, old)):
        if others and any(all(map(source.is_later_than, others)) for source in own):
            return side
    return "unknown"


def outranks(cited: Sequence[Dated], new: Dated) -> bool:
    """Return whether a claim that cites these sources stays ahead of a new source's.

    If neither is known to be the later, a dated source leads an undated one. Otherwise an undated
    one would take the lead from the latest, and then lose it to the earliest.
    """
    side = later_side(cited, [new])
    if side == "unknown":
        return not new.date and any(source.date for source in cited)
    return side == "old"


def dated(library: Library, path: str) -> Dated:
    """Return a source with its date, given the path of its original or of its text."""
    path = library.original_of(path)
    about = library.provenance(text_path(path)) or Provenance()
    date = about.date
    if not date and (text := library.text(path)):  # added by hand, or by the first release
        name = (about.origin or path).rpartition("/")[2]
        date, _ = find_date(name, about.title, text.body)
    versions: list[str] = []
    older = about.replaces
    while older and older not in versions:
        versions.append(older)
        older = (library.provenance(text_path(older)) or Provenance()).replaces
    return Dated(path, about.title, date, about.ingested[:10], tuple(versions))


def find_date(
    name: str, title: str, body: str, metadata: str = "", last_modified: str = ""
) -> tuple[str, str]:
    """Return a document's own date and where it stands, or two empty strings.

    What a reader sees comes before metadata, which often tells only when a copy was saved.
    """
    head = _plain(body[:_EDGE])
    edges = f"{head}\n{_plain(body[-_EDGE:])}"
    heading = _HEADING.search(head)
    in_heading = _named_date(f"{title} / {heading[1] if heading else ''}")
    in_name = _named_date(name)
    candidates = [
        (max(_labelled(_REVISED, edges), default=""), "its text"),
        (next(_labelled(_ISSUED, head), ""), "its text"),
        (_with_month(in_name), "its name"),
        (_with_month(in_heading), "its heading"),
        (_date_on_its_own_line(head), "its text"),
        (_stamp(metadata), "its metadata"),
        (in_name, "its name"),
        (in_heading, "its heading"),
        (_stamp(last_modified), "its server"),
        (max(_dates(" ".join(_COPYRIGHT.findall(edges))), default=""), "its copyright notice"),
    ]
    return next((candidate for candidate in candidates if candidate[0]), ("", ""))


def _overlap(one: str, other: str) -> bool:
    """Return whether two dates may be the same day, as 2024 and 2024-03-01 may."""
    return one.startswith(other) or other.startswith(one)


def _plain(text: str) -> str:
    """Return a stored text without our markers, emphasis and escapes, and with English months."""
    text = re.sub(r"[*\\]", "", MARKER.sub("", text)).replace("_", " ").replace("\xa0", " ")
    return _BEFORE_A_YEAR.sub(_english_month, text)


def _english_month(found: re.Match[str]) -> str:
    month = _IN_ENGLISH.get(fold(found[2]))
    return f"{found[1] or ''}{month}" if month else found[0]


def _with_month(date: str) -> str:
    """Return the date, or "" if it is a bare year, which may be a subject or a model number."""
    return date if "-" in date else ""


def _named_date(name: str) -> str:
    """Return the most exact date in a file name or a title, and the latest of those."""
    words = _NUMBERED.sub(" ", _plain(name.replace("_", "-")))
    return max(_dates(words), key=lambda date: (len(date), date), default="")


def _labelled(label: re.Pattern[str], text: str) -> Iterator[str]:
    """Yield each date that directly follows a label."""
    for found in label.finditer(text):
        if (match := _DATE.match(text, found.end())) and (date := _iso(match)):
            yield date


def _date_on_its_own_line(head: str) -> str:
    """Return the date under a title or above a letter. Several make a diary, which has none."""
    lines = (_DATE.fullmatch(line.strip(" ()")) for line in head.splitlines())
    dates = {_iso(match) for match in lines if match}
    return _with_month(dates.pop()) if len(dates) == 1 else ""


def _stamp(text: str) -> str:
    """Return the date of a timestamp that a program wrote."""
    date = next(_dates(text[:100]), "")
    return "" if date in _UNSET else date


def _dates(text: str) -> Iterator[str]:
    return filter(None, map(_iso, _DATE.finditer(text)))


def _iso(match: re.Match[str]) -> str:
    """Return a match of `_DATE` in ISO form, or "" if no document can have that date."""
    if match["day"]:
        readings = date_readings(match["day"])
        # 01/02/2024 has two readings, which share only the year.
        date = readings[0][:4] if len(readings) > 1 else "".join(readings)
    elif month := match["month"]:
        first_day = f"{month} 1" if month[0].isdigit() else f"1 {month}"
        date = "".join(date_readings(first_day))[:7] or month[:4]
    else:
        date = match["year"]
    # Next year's price list is common. A later year is what a text is about.
    return date if date and int(date[:4]) <= int(today()[:4]) + 1 else ""
