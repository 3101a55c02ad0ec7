"""Rewrite a part of a Word document, so that mammoth keeps all that Word shows and nothing else."""

import email
import email.policy
import re
from collections.abc import Mapping
from html import escape

from lxml import etree

from loregate.sources.archive import Element, parse
from loregate.sources.formats import office
from loregate.sources.formats.docx.fields import shown_by_fields
from loregate.sources.formats.docx.styles import Numbering, Styles
from loregate.sources.formats.office import MIN_SHIFT, attribute, is_on
from loregate.sources.formulas import formula_text, local_name
from loregate.sources.losses import Omissions
from loregate.sources.numbering import integer
from loregate.sources.symbols import in_unicode

# HTML passes through mammoth as its number between two characters that no text may hold.
_FRAGMENT = re.compile("\ufdd8([0-9]+)\ufdd9")
# Mammoth would drop these with their text, or look for what they refer to.
_WRAPPERS = ("{*}fldSimple", "{*}dir", "{*}bdo", "{*}hyperlink")
_MAX_SHIFTED = 12  # characters; a longer run is moved for the layout's sake
_MAX_HEADING = 120  # characters


class Rewriter:
    """Rewrites the parts of one document, and keeps what they have in common."""

    def __init__(self, members: Mapping[str, bytes]) -> None:
        self.omissions = Omissions()
        self.readings: dict[Element, str] = {}  # the plain reading of the body, and of each note
        self._members = members
        self._styles = Styles(members.get("word/styles.xml"))
        self._numbering = Numbering(members.get("word/numbering.xml"), self._styles)
        self._fragments: list[str] = []

    def rewrite(self, part: str) -> Element:
        """Return a part's root element, rewritten."""
        root = parse(self._members.get(part))
        related = office.related_parts(self._members, part)
        parts = {key: self._members.get(name, b"") for key, name in related.items()}
        office.choose_alternatives(root)
        _accept_changes(root)
        for run in list(root.iter(_w(root, "r"))):
            self._apply_formatting(run)
        self.readings.update((each, _plain_reading(each)) for each in root)
        self._write_links(root, office.relationships(self._members, part))
        etree.strip_tags(root, *_WRAPPERS)
        for code, shown in shown_by_fields(root, self.omissions):
            put_text(code, shown)
        self._write_inline_parts(root)
        self._write_graphics(root, parts)
        for chunk in list(root.iter("{*}altChunk")):
            key = attribute(chunk, "id")
            html = self._imported(parts.get(key, b""), related.get(key, ""))
            put_text(chunk, self._fragment(html), "p", "r")
        _join_drop_caps(root)
        _fill_short_rows(root)
        self._write_numbers(root)
        self._mark_headings(root)
        return root

    def with_fragments(self, html: str) -> str:
        """Return mammoth's HTML with the fragments in their places."""
        fragments = dict(enumerate(self._fragments))
        return _FRAGMENT.sub(lambda found: fragments.get(int(found[1]), ""), html)

    def _fragment(self, html: str) -> str:
        self._fragments.append(html)
        return f"\ufdd8{len(self._fragments) - 1}\ufdd9"

    def _apply_formatting(self, run: Element) -> None:
        """Empty a hidden run. Give any other what its styles say, as mammoth reads it."""
        look = self._styles.of_run(run)
        if is_on(look.get("vanish")):
            self.omissions.count_hidden(_text_in(run))
            del run[:]
            return
        texts = run.findall("{*}t")
        for text in texts:
            text.text = in_unicode(text.text or "", attribute(look.get("rFonts"), "ascii"))
        settings = {}
        if is_on(look.get("strike")) or is_on(look.get("dstrike")):
            settings["strike"] = "1"
        is_drop_cap = run.getparent().find("{*}pPr/{*}framePr") is not None
        shift = 0 if is_drop_cap else integer(attribute(look.get("position")), 0)
        if attribute(look.get("vertAlign")).endswith("script"):
            settings["vertAlign"] = attribute(look["vertAlign"])
        elif abs(shift) >= MIN_SHIFT and 0 < sum(len(text.text) for text in texts) <= _MAX_SHIFTED:
            settings["vertAlign"] = "superscript" if shift > 0 else "subscript"
        if settings and run.find("{*}rPr") is None:
            run.insert(0, run.makeelement(_w(run, "rPr")))
        for name, value in settings.items():  # of two, mammoth reads the first
            run.find("{*}rPr").insert(0, run.makeelement(_w(run, name), {_w(run, "val"): value}))

    def _write_links(self, root: Element, addresses: Mapping[str, str]) -> None:
        for link in list(root.iter("{*}hyperlink")):
            if address := addresses.get(attribute(link, "id")):
                link.insert(0, _run(link, self._fragment(f'<a href="{escape(address)}">')))
                link.append(_run(link, self._fragment("</a>")))

    def _write_inline_parts(self, root: Element) -> None:
        """Write out symbols, breaks, formulas and ruby."""
        for symbol in list(root.iter(_w(root, "sym"))):
            font, code = attribute(symbol, "font"), attribute(symbol, "char")
            char = chr(int(code, 16)) if re.fullmatch("[0-9A-Fa-f]{2,4}", code) else "\uf000"
            shown = in_unicode(char, font)
            is_known = shown.isprintable()
            put_text(symbol, shown if is_known else self.omissions.placeholder("symbol", font))
        for gap in root.iter(*(_w(root, name) for name in ("br", "cr", "ptab"))):
            if attribute(gap, "type") in ("page", "column") or local_name(gap) == "ptab":
                gap.tag = _w(gap, "tab")
            else:
                gap.tag = _w(gap, "br")
        while formulas := list(root.iter("{*}oMathPara")) or list(root.iter("{*}oMath")):
            for formula in formulas:
                self._write_formula(formula, root)
        for ruby in list(root.iter("{*}ruby")):
            base, reading = (_text_in(ruby.find(name)) for name in ("{*}rubyBase", "{*}rt"))
            html = f"<ruby>{escape(base)}<rt>{escape(reading)}</rt></ruby>"
            put_text(ruby, self._fragment(html))

    def _write_formula(self, formula: Element, root: Element) -> None:
        text = escape(formula_text(formula))
        runs = formula.findall(".//{*}r")
        looks = map(self._styles.of_run, runs)
        if any(is_on(look.get("strike")) or is_on(look.get("dstrike")) for look in looks):
            text = f"<s>{text}</s>"
        if local_name(formula) == "oMathPara":  # it stands on a line of its own
            text = f" {text} "
        is_in_paragraph = next(formula.iterancestors("{*}p"), None) is not None
        formula.tag = _w(root, "t")
        put_text(formula, self._fragment(text), *(["r"] if is_in_paragraph else ["p", "r"]))

    def _write_graphics(self, root: Element, parts: Mapping[str, bytes]) -> None:
        """Move each text box below its paragraph, and write out all other graphics."""
        for box in reversed(list(root.iter("{*}txbxContent"))):
            anchor = next(box.iterancestors(_w(root, "p")), None)
            if anchor is not None:
                for block in list(reversed(box)):
                    anchor.addnext(block)
        for graphic in list(root.iter(*(_w(root, name) for name in ("drawing", "pict", "object")))):
            html = office.graphic_html(graphic, parts, self.omissions)
            drawn = [each.get("string", "") for each in graphic.iter("{*}textpath")]  # WordArt
            drawn += map(_text_in, graphic.iter("{*}p"))
            html += "".join(f" {escape(text)} " for text in drawn if text)
            put_text(graphic, self._fragment(html) if html else "")

    def _imported(self, data: bytes, name: str) -> str:
        """Return an included web page as HTML, or a placeholder for any other file."""
        from loregate.sources.formats.html import keep_what_shows, read_html  # seldom needed

        charset = ""
        if name.lower().endswith((".mht", ".mhtml")):
            message = email.message_from_bytes(data, policy=email.policy.default)
            if found := message.get_body(("html",)):
                data, charset = found.get_content().encode(), "utf-8"
        if not data or (name.lower().endswith(".xml") and b"<html" not in data):
            return escape(self.omissions.placeholder("included file", name.rpartition("/")[2]))
        page, _ = read_html(data, charset)
        keep_what_shows(page)
        return f"<div>{(page.body or page).decode_contents()}</div>"

    def _write_numbers(self, root: Element) -> None:
        for paragraph in root.iter(_w(root, "p")):
            if paragraph.find("{*}pPr/{*}rPr/{*}del") is not None:
                continue
            if label := self._numbering.label(paragraph):
                open_with(paragraph, f"{label} ")

    def _mark_headings(self, root: Element) -> None:
        """Give a heading's style to each paragraph that is one by its outline level."""
        for settings in root.iterfind("{*}body//{*}p/{*}pPr"):
            paragraph = settings.getparent()
            level = integer(self._styles.of_paragraph(paragraph, "{*}outlineLvl"), 9) + 1
            if level > 6 or local_name(paragraph.getparent()) == "tc":
                continue
            # Contracts give a level to whole clauses too.
            text = _text_in(paragraph).strip()
            if 0 < len(text) <= _MAX_HEADING and not text.endswith((".", ";", ",")):
                style = {_w(root, "val"): f"Heading{level}"}
                settings.insert(0, root.makeelement(_w(root, "pStyle"), style))


def _join_drop_caps(root: Element) -> None:
    """Put each large initial back into its word. Word keeps it in a paragraph of its own."""
    for frame in list(root.iter("{*}framePr")):
        initial = frame.getparent().getparent()
        rest = next(initial.itersiblings("{*}p"), None)
        if attribute(frame, "dropCap", "none") != "none" and rest is not None:
            rest[:0] = initial.findall("{*}r")


def _fill_short_rows(root: Element) -> None:
    """Put an empty cell where a row starts late, or its values would slide to the left."""
    for gap in list(root.iterfind(".//{*}tr/{*}trPr/{*}gridBefore")):
        if integer(attribute(gap), 0) > 0:
            cell = root.makeelement(_w(root, "tc"))
            gap.getparent().addnext(cell)
            gap.tag = _w(root, "gridSpan")
            etree.SubElement(cell, _w(root, "tcPr")).append(gap)


def _accept_changes(root: Element) -> None:
    """Drop deleted text and rows. A deleted paragraph mark stays, for mammoth to join the two."""
    for change in list(root.iter("{*}del", "{*}moveFrom")):
        owner = change.getparent()
        if local_name(owner) == "trPr":
            del owner.getparent()[1:]
        elif local_name(owner) == "rPr":
            change.tag = _w(root, "del")
        del change[:]


def _plain_reading(root: Element) -> str:
    """Return every piece of text in an element. Anything but text and its look ends a line."""
    pieces = []
    for element in root.iterdescendants():
        name = local_name(element)
        if name == "t" and etree.QName(element).namespace == etree.QName(root).namespace:
            pieces.append(element.text or "")
        elif name == "t":  # of a formula or a drawing
            pieces.append(f"\n{element.text or ''}\n")
        elif name not in ("r", "rPr") and local_name(element.getparent()) != "rPr":
            pieces.append("\n")
    return "".join(pieces)


def _w(beside: Element, name: str) -> str:
    """Return the full name of a Word element. Strict documents use another namespace."""
    return str(etree.QName(beside, name))


def open_with(element: Element, text: str) -> None:
    """Put text at the start of a paragraph, or of the first that an element holds."""
    paragraph = next(element.iter("{*}p"), None)
    if paragraph is not None:
        paragraph.insert(0, _run(paragraph, text))


def _run(beside: Element, text: str) -> Element:
    run = beside.makeelement(beside.tag)
    put_text(run, text, "r")
    return run


def put_text(element: Element, text: str, *wrappers: str) -> None:
    """Turn an element into a piece of text, inside the `wrappers` that its place calls for."""
    outermost, *inner = (*wrappers, "t")
    element.clear()
    element.tag = _w(element, outermost)
    for name in inner:
        element = etree.SubElement(element, _w(element, name))
    element.text = text


def _text_in(element: Element) -> str:
    return "" if element is None else "".join(text.text or "" for text in element.iter("{*}t"))
