"""What Word, PowerPoint and Excel files share: parts, charts and SmartArt."""

import posixpath
from collections.abc import Mapping
from html import escape

from lxml import etree

from loregate.sources.archive import Element, normal_name, parse
from loregate.sources.formulas import local_name
from loregate.sources.losses import Omissions
from loregate.sources.numbering import integer
from loregate.sources.tables import table_html
from vault.text import one_line

MIN_SHIFT = 4  # half-points; text is moved less than this to line it up, and not to raise it


def attribute(element: Element, name: str = "val", default: str = "") -> str:
    """Return an attribute in whatever namespace. The element may be None."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def is_on(setting: Element) -> bool:
    """Return whether a switch such as `<w:strike/>` is there and is not turned off."""
    return setting is not None and attribute(setting) not in ("0", "false", "off")


def relationships(members: Mapping[str, bytes], part: str) -> dict[str, str]:
    """Return the path or the address of all that a part refers to, by the reference's id."""
    folder, name = posixpath.split(part)
    links = parse(members.get(f"{folder}/_rels/{name}.rels"))
    return {link.get("Id"): link.get("Target", "") for link in links}


def related_parts(members: Mapping[str, bytes], part: str) -> dict[str, str]:
    """Return the name of each member that a part refers to, by the reference's id."""
    related = {}
    for key, path in relationships(members, part).items():
        target = posixpath.join(posixpath.dirname(part), normal_name(path))
        related[key] = posixpath.normpath(target).lstrip("/")
    return related


def choose_alternatives(root: Element) -> None:
    """Where content is given twice, for new and old programs, keep the form that says more."""
    for both in list(root.iter("{*}AlternateContent")):
        new, old = both.find("{*}Choice"), both.find("{*}Fallback")
        says_more = new is not None and any(True for _ in new.iter("{*}oMath", "{*}graphicData"))
        chosen = new if says_more or old is None else old
        both[:] = [] if chosen is None else list(chosen)
    etree.strip_tags(root, "{*}AlternateContent")


def graphic_html(graphic: Element, parts: Mapping[str, bytes], omissions: Omissions) -> str:
    """Return a chart, SmartArt or a picture as HTML, or a placeholder for an object.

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
    if html:
        return html
    if description := "".join(graphic.xpath("(.//@descr)[1]")):
        return f'<img alt="{escape(description)}">'
    return "<img>" * len([*graphic.iter("{*}blip", "{*}imagedata")])


def words(element: Element) -> str:
    """Return the text of a drawing's paragraph or a chart's label. The element may be None."""
    pieces = () if element is None else element.iter("{*}t", "{*}v", "{*}br")
    return one_line("".join(piece.text or " " for piece in pieces))


def _smart_art(data: Element) -> str:
    texts = filter(None, map(words, data.iter("{*}p")))
    return "<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>"


def _chart(chart: Element) -> str:
    """Return a chart's titles, and its data as tables. Without data it gives ""."""
    tables: dict[tuple[str, ...], list[list[str]]] = {}  # series that share their categories
    for series in chart.iter("{*}ser"):
        categories, values = _points(series, "cat", "xVal"), _points(series, "val", "yVal")
        places = sorted({*categories, *values})
        heads = tuple(categories.get(at, "") for at in places)
        row = [escape(words(series.find("{*}tx"))), *(values.get(at, "") for at in places)]
        tables.setdefault(heads, []).append(row)
    if not tables:
        return ""
    titles = "".join(f"<p>{escape(words(title))}</p>" for title in chart.iter("{*}title"))
    return titles + "".join(table_html([["", *heads], *rows]) for heads, rows in tables.items())


def _points(series: Element, *names: str) -> dict[int, str]:
    """Return a series' categories or values by their place. Levels of categories are joined."""
    points: dict[int, str] = {}
    for name in names:
        for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
            at = integer(point.get("idx"), 0)
            points[at] = f"{escape(_short_number(words(point)))} {points.get(at, '')}".strip()
    return points


def _short_number(text: str) -> str:
    """Return 4.4 for 4.4000000000000004, as Office writes it. Other text stays."""
    try:
        return f"{float(text):.15g}" if "." in text and len(text) > 16 else text
    except ValueError:
        return text
