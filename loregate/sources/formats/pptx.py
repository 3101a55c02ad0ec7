"""PowerPoint. Each slide is one page, with its speaker's notes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any

from pptx import Presentation

from loregate.sources.archive import Element, described, parse, repack, unpack
from loregate.sources.document import Document, Job
from loregate.sources.formats import office
from loregate.sources.formulas import formula_text, local_name
from loregate.sources.losses import Omissions
from loregate.sources.markdown import html_to_markdown, nested_list, styled
from loregate.sources.numbering import Counters, integer, numeral
from loregate.sources.symbols import in_unicode
from loregate.sources.tables import table_html
from loregate.sources.text import HIDDEN_SLIDE, Sheet

_SCHEME = re.compile(r"(alpha[LU]c|roman[LU]c|circleNum|).*?(ParenBoth|ParenR|Period|)$")
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "": "{}"}
_FOOTERS = ("DATE", "FOOTER", "SLIDE_NUMBER")
_DRAWN = re.compile("chart|diagram")
_MAX_LEVEL = 8


def extract(job: Job) -> Document:
    """Return the slides in order. One with no text counts as unread."""
    members = unpack(job.data)
    slides = Presentation(repack(members)).slides
    omissions = Omissions()
    sheets = []
    for slide in job.counting(slides):
        _keep_what_shows(slide.element, omissions)
        reading = "\n".join(text.text or "" for text in slide.element.iter("{*}t"))
        body = html_to_markdown("".join(_slide_html(slide, omissions)), omissions)
        sheets.append(Sheet(body, unread=not body, reading=reading))
    return described(Document(sheets, losses=omissions.losses), members.get("docProps/core.xml"))


def _keep_what_shows(slide: Element, omissions: Omissions) -> None:
    """Drop hidden shapes and second copies, and spell out symbol fonts."""
    office.choose_alternatives(slide)
    for properties in list(slide.iter("{*}cNvPr")):
        if properties.get("hidden") in ("1", "true"):
            shape = properties.getparent().getparent()
            omissions.count_hidden(" ".join(text.text or "" for text in shape.iter("{*}t")))
            shape.getparent().remove(shape)
    for text in slide.iter("{*}t"):
        is_symbol = re.search("[\uf020-\uf0ff]", text.text or "")
        font = text.getparent().find("{*}rPr/{*}sym" if is_symbol else "{*}rPr/{*}latin")
        text.text = in_unicode(text.text or "", office.attribute(font, "typeface"))


def _slide_html(slide: Any, omissions: Omissions) -> Iterator[str]:
    """Yield a slide's title, shapes, notes and comments."""
    links = [link for link in slide.part.rels.values() if not link.is_external]
    parts = {link.rId: link.target_part.blob for link in links if _DRAWN.search(link.reltype)}
    if slide.element.get("show") in ("0", "false"):
        yield f"<p>{HIDDEN_SLIDE}</p>"
    title = slide.shapes.title
    heading = "" if title is None else " ".join(map(_runs, title.element.iter("{*}p")))
    if heading.strip():
        yield f"<h2>{heading}</h2>"
    yield from _shapes((shape for shape in slide.shapes if shape != title), parts, omissions)
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield "<h3>Notes</h3>"
        yield from (f"<p>{_runs(each)}</p>" for each in notes.element.iter("{*}p"))
    for link in links:
        if link.reltype.endswith("/comments"):
            for text in parse(link.target_part.blob).iter("{*}text", "{*}txBody"):
                yield f"<p>Comment: {escape(''.join(text.itertext()))}</p>"


def _shapes(
    shapes: Iterable[Any], parts: Mapping[str, bytes], omissions: Omissions
) -> Iterator[str]:
    """Yield each shape as HTML, in reading order."""
    for shape in sorted(shapes, key=_place):
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, parts, omissions)
        elif getattr(shape, "has_table", False):
            rows = shape.element.iter("{*}tr")
            yield table_html(map(_text_box, row.iter("{*}tc")) for row in rows)
        elif shape.has_text_frame:
            yield _text_box(shape.element, _inherited_bullets(shape))
        else:
            yield f"<div>{office.graphic_html(shape.element, parts, omissions)}</div>"


def _place(shape: Any) -> tuple[int, ...]:
    """Return a key that puts shapes from top to bottom, after those that the layout provides.

    Those keep their own order, in which a column follows its heading.
    """
    if shape.is_placeholder and shape.placeholder_format.type.name not in _FOOTERS:
        return ()
    return shape.top or 0, shape.left or 0


def _inherited_bullets(shape: Any) -> list[Element]:
    """Return the list styles that a shape's paragraphs fall back on: its own, then its layout's."""
    owners = [shape]
    if shape.is_placeholder:
        layout = shape.part.slide_layout
        owners.append(layout.placeholders.get(shape.placeholder_format.idx))
    return [style for owner in owners if owner for style in owner.element.iter("{*}lstStyle")]


def _text_box(box: Element, styles: Iterable[Element] = ()) -> str:
    """Return a text box as one paragraph, or as a list if it has several."""
    counters = Counters()
    schemes: dict[int, tuple[str, int] | None] = {}
    items = []
    for paragraph in box.iter("{*}p"):
        html = _runs(paragraph)
        if not html.strip():
            continue
        properties = paragraph.find("{*}pPr")
        level = min(max(integer(office.attribute(properties, "lvl"), 0), 0), _MAX_LEVEL)
        inherited = (style.find(f"{{*}}lvl{level + 1}pPr") for style in styles)
        scheme = _numbering_scheme([properties, *inherited])
        start = scheme[1] if scheme else 1
        # A paragraph that is numbered otherwise, or not at all, ends the count at its level.
        counters.advance(level, {level: start}, None if scheme == schemes.get(level) else start)
        schemes[level] = scheme
        if scheme and (names := _SCHEME.match(scheme[0])):
            number = numeral(counters.numbers[level], names[1], repeats_letters=True)
            html = f"{_PUNCTUATION[names[2]].format(number)} {html}"
        items.append((level, html))
    return f"<p>{items[0][1]}</p>" if len(items) == 1 else nested_list(items)


def _numbering_scheme(properties: Iterable[Element]) -> tuple[str, int] | None:
    """Return the scheme and first number of the nearest bullet setting, if that is a number."""
    for each in properties:
        for bullet in () if each is None else each.iter("{*}buAutoNum", "{*}buNone", "{*}buChar"):
            scheme = bullet.get("type")
            return (scheme, integer(bullet.get("startAt"), 1)) if scheme else None
    return None


def _runs(paragraph: Element) -> str:
    """Return a paragraph's text as HTML."""
    html = ""
    for child in paragraph:
        name = local_name(child)
        if name in ("r", "fld"):
            look = child.find("{*}rPr")
            is_struck = office.attribute(look, "strike", "noStrike") != "noStrike"
            height = integer(office.attribute(look, "baseline").rstrip("%"), 0)
            html += styled(escape(child.findtext("{*}t", "")), is_struck, height)
        elif name == "m":
            html += escape("; ".join(map(formula_text, child.iter("{*}oMath"))))
        elif name == "br":
            html += " "
    return html
