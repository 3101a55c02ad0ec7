"""What Word and PowerPoint files share: parts, symbol fonts, charts and SmartArt."""

import posixpath
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from lxml import etree
from mammoth.docx.dingbats import dingbats

from loregate.sources.archive import normal_name
from loregate.sources.formulas import local_name
from loregate.sources.losses import Omissions
from loregate.sources.numbering import integer

Element = Any  # of lxml, which has no type annotations

MIN_SHIFT = 4  # half-points; text is moved less than this to line it up, and not to raise it

_SYMBOL_FONTS = {font for font, _ in dingbats}
_USUAL_SIGNS = str.maketrans("🗹🗷🗸🗶", "☑☒✓✗")  # few fonts have the exact ones
_PRIVATE_USE = 0xF000  # where Office keeps a symbol font's characters


def parse(xml: bytes | None) -> Element:
    """Parse a part that passed `archive.unpack`. A missing one is an empty element."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, huge_tree=True)
    return etree.fromstring(xml or b"<none/>", parser)


def attribute(element: Element, name: str = "val", default: str = "") -> str:
    """Return an attribute in whatever namespace. The element may be None."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def relationships_of(part: str) -> str:
    """Return the name of the member that lists what a part refers to."""
    folder, name = posixpath.split(part)
    return f"{folder}/_rels/{name}.rels"


def related_parts(members: Mapping[str, bytes], part: str) -> dict[str, str]:
    """Return the name of each member that a part refers to, by the reference's id."""
    related = {}
    for link in parse(members.get(relationships_of(part))):
        target = posixpath.join(posixpath.dirname(part), normal_name(link.get("Target", "")))
        related[link.get("Id")] = posixpath.normpath(target).lstrip("/")
    return related


def choose_alternatives(root: Element) -> None:
    """Where content is given twice, for new and old programs, keep the form that says more."""
    for both in list(root.iter("{*}AlternateContent")):
        new, old = both.find("{*}Choice"), both.find("{*}Fallback")
        says_more = new is not None and any(True for _ in new.iter("{*}oMath", "{*}graphicData"))
        chosen = new if says_more or old is None else old
        both[:] = [] if chosen is None else list(chosen)
    etree.strip_tags(root, "{*}AlternateContent")


def in_unicode(text: str, font: str) -> str:
    """Return what text shows in a font such as Symbol, where m is μ. Other fonts change nothing."""
    if font not in _SYMBOL_FONTS:
        return text
    codes = (ord(char) - _PRIVATE_USE if ord(char) >> 8 == 0xF0 else ord(char) for char in text)
    return "".join(chr(dingbats.get((font, code), code)) for code in codes).translate(_USUAL_SIGNS)


def graphic_html(graphic: Element, parts: Mapping[str, bytes], omissions: Omissions) -> str:
    """Return a chart or SmartArt as HTML, or a placeholder for an object. Others give "".

    `parts` has the content of what the graphic may refer to, by id.
    """
    html = ""
    for element in graphic.iter("{*}chart", "{*}relIds", "{*}oleObj", "{*}OLEObject", "{*}control"):
        name = local_name(element)
        part = parts.get(attribute(element, "dm") or attribute(element, "id"))
        if name == "chart":
            html += _chart(parse(part)) or omissions.placeholder("chart")
        elif name == "relIds":
            html += _smart_art(parse(part)) if part else omissions.placeholder("diagram")
        else:
            program = element.get("progId") or element.get("ProgID") or attribute(element, "name")
            html += escape(omissions.object_placeholder(program))
    return html


def table_html(rows: Iterable[Iterable[str]]) -> str:
    """Return a table, given the HTML of its cells."""
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _smart_art(data: Element) -> str:
    texts = filter(None, map(_words, data.iter("{*}p")))
    return "<ul>" + "".join(f"<li>{text}</li>" for text in texts) + "</ul>"


def _chart(chart: Element) -> str:
    """Return a chart's titles, and its data as tables. Without data it gives ""."""
    tables: dict[tuple[str, ...], list[list[str]]] = {}  # series that share their categories
    for series in chart.iter("{*}ser"):
        categories, values = _points(series, "cat", "xVal"), _points(series, "val", "yVal")
        places = sorted({*categories, *values})
        heads = tuple(categories.get(at, "") for at in places)
        row = [_words(series.find("{*}tx")), *(values.get(at, "") for at in places)]
        tables.setdefault(heads, []).append(row)
    if not tables:
        return ""
    titles = "".join(f"<p>{_words(title)}</p>" for title in chart.iter("{*}title"))
    return titles + "".join(table_html([["", *heads], *rows]) for heads, rows in tables.items())


def _points(series: Element, *names: str) -> dict[int, str]:
    """Return a series' categories or values by their place. Levels of categories are joined."""
    points: dict[int, str] = {}
    for name in names:
        for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
            at = integer(point.get("idx"), 0)
            points[at] = f"{_short_number(_words(point))} {points.get(at, '')}".strip()
    return points


def _short_number(text: str) -> str:
    """Return 4.4 for 4.4000000000000004, as Office writes it. Other text stays."""
    try:
        return f"{float(text):.15g}" if "." in text and len(text) > 16 else text
    except ValueError:
        return text


def _words(element: Element) -> str:
    pieces = () if element is None else element.iter("{*}t", "{*}v", "{*}br")
    return escape("".join(piece.text or " " for piece in pieces).strip())
