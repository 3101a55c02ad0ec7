"""HTML to Markdown. Every format with structure comes through here, so all look alike."""

import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement, Script, Stylesheet, TemplateString
from markdownify import MarkdownConverter

from loregate.sources.controls import CONTROLS, shown_by_control
from loregate.sources.losses import Omissions
from loregate.sources.numbering import integer, numeral
from loregate.sources.tables import simplify_table
from loregate.sources.text import lowered, note_reference, raised, struck
from loregate.sources.urls import storable
from vault.text import one_line

# Markdownify would run these into their neighbours.
_OTHER_BLOCKS = "address aside center details fieldset figure footer header legend main summary"
_INLINE = ("span", "font", "a", "b", "strong", "i", "em", "u", "s", "sub", "sup", "code")
_MAX_SCRIPT = 40  # characters; longer text is set in `sub` or `sup` only to make it small

UNSEEN = ("head", "title", "desc", "metadata", "script", "style", "template", "datalist", "rp")

# What programs put in for a picture's description.
_NO_DESCRIPTION = re.compile(r"(?i)(?:picture|image)[\s\d]*|\S+\.(?:png|jpe?g|gif|svg|[ew]mf|webp)")
_ICON_WIDTH = 48  # pixels

_STRUCK_TAGS = {"s", "strike", "del"}
# Struck text stands between two of Unicode's noncharacters, until its pieces have been joined.
_STRIKE, _UNSTRIKE = "\ufdd0", "\ufdd1"
_ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th|er|re|ère|ème|TM|SM)\s*")


def html_to_markdown(html: str, omissions: Omissions | None = None) -> str:
    """Return a piece of HTML as Markdown."""
    return to_markdown(parse_html(html), omissions)


def parse_html(html: str) -> BeautifulSoup:
    """Parse HTML or XHTML, however badly it is formed."""
    # XHTML's `<title/>` or `<script/>` would swallow the rest of the page as HTML.
    html = re.sub(r"<(title|script|style|a|iframe|textarea)\b([^<>]*)/>", r"<\1\2></\1>", html)
    html = re.sub(r"(?<!</a>)</(su[bp])><\1>(?!<a\b|\[)", "", html)  # one script, in two pieces
    with warnings.catch_warnings(action="ignore"):
        html = re.sub(r"\A\s*<\?xml[^>]*>", "", html)
        # By default, the text of ruby would not count as text.
        containers = {"script": Script, "style": Stylesheet, "template": TemplateString}
        return BeautifulSoup(html, "lxml", string_containers=containers)


def to_markdown(root: Tag, omissions: Omissions | None = None) -> str:
    """Return an element as Markdown: its text and its links to the web, and no script.

    `omissions` is told of each picture that has no description.
    """
    for element in named(root, *UNSEEN, "iframe", "object", "video"):
        discard(element)
    for picture in named(root, "img"):
        if _NO_DESCRIPTION.fullmatch(str(picture.get("alt", ""))):
            del picture["alt"]
        if omissions and not picture.get("alt"):
            _name_picture(picture, omissions)
    for block in named(root, *_OTHER_BLOCKS.split()):
        block.name = "div"
    for control in named(root, *CONTROLS):
        set_text(control, f" {shown_by_control(control)} ")
    _write_numbers(root)
    ruby = _take_ruby(root)
    for table in root.find_all("table"):
        simplify_table(table)
    text = _Converter(
        heading_style="atx", bullets="-", table_infer_header=True, escape_underscores=False
    ).convert_soup(root)
    text = re.sub(f"{_UNSTRIKE}( *){_STRIKE}", r"\1", text)
    text = re.sub(f"{_STRIKE}([^{_UNSTRIKE}]*){_UNSTRIKE}", lambda found: struck(found[1]), text)
    if ruby:  # last, since in its place a reading would break up the sentence
        text += f"\n\nReadings over words: {', '.join(ruby)}"
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def styled(html: str, is_struck: bool, height: int) -> str:
    """Return HTML in the tags that strike it, and that raise or lower it by `height`'s sign."""
    if height:
        html = f"<sup>{html}</sup>" if height > 0 else f"<sub>{html}</sub>"
    return f"<s>{html}</s>" if is_struck else html


def nested_list(items: Iterable[tuple[int, str]]) -> str:
    """Return a list as HTML, given each item's level, from 0, and its HTML."""
    html, depth = "", 0
    for level, item in items:
        html += "</li></ul>" * (depth - level - 1)
        html += "<ul><li>" * (level + 1 - depth) if level >= depth else "</li><li>"
        html += item
        depth = level + 1
    return html + "</li></ul>" * depth


def named(root: Tag, *names: str) -> list[Tag]:
    """Return the elements that have one of these names. `find_all` takes many times as long."""
    return [each for each in root.descendants if isinstance(each, Tag) and each.name in names]


def discard(element: Tag) -> None:
    """Drop an element's content.

    Emptied where it stands: taking it out would search its parent's children each time.
    """
    element.clear()
    element.name = "span"


def set_text(element: Tag, text: str, name: str = "span") -> None:
    """Turn an element into plain text, where it stands."""
    element.name, element.attrs = name, {}
    element.clear()
    element.append(text)


class _Converter(MarkdownConverter):
    """Markdownify's converter, with our forms of links, pictures, superscripts and cells."""

    def process_text(self, el: Any, parent_tags: set[str]) -> str:
        tags = {*parent_tags, "_noformat"} if "tex" in parent_tags else parent_tags
        return _marked_if_struck(super().process_text(el, tags), tags)  # type: ignore[misc]

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        if "_inline" not in parent_tags:  # "> 5 mg" is no quotation, and "# 4" no heading
            text = re.sub(r"\A\s*(?=>|#+ )", r"\\", text)
        return super().convert_p(el, text, parent_tags)  # type: ignore[misc]

    def convert_del(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text  # its pieces are marked one by one, since it may hold whole paragraphs

    convert_s = convert_del

    def convert_text(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} "  # a label, which styles or its place in a drawing set apart

    convert_label = convert_button = convert_text

    def convert_tspan(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text}" if el.has_attr("x") and {"y", "dy"} & el.attrs.keys() else text  # a line

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        text = text.strip()
        if not text or getattr(_opening(el), "name", "") == "ul":  # it only holds a deeper list
            return f"{text}\n"
        number = re.match(r"\d{1,9}[.)](?: |$)", text)
        marker = number[0] if number else "- "
        indented = textwrap.indent(text.removeprefix(marker) if number else text, " " * len(marker))
        return f"{marker}{indented.lstrip()}\n"

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("href", ""))
        label = text.strip()
        plain = "_noformat" in parent_tags or not label or re.search(r"[\n\[\]]", label)
        if plain or not re.match("https?://", address):
            return text
        target = quote(storable(address), safe="%/:?#@!$&+,;=")
        return text.replace(label, f"[{label}]({target})", 1)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        alt = one_line(el.get("alt", ""))
        return _marked_if_struck(f" {alt} " if alt else "", parent_tags)

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.find("a"):  # it leads to a note
            return note_reference(text) if re.fullmatch("[0-9]+", text) else text
        if (
            text.lstrip(f"{_STRIKE} *").startswith("[")
            or "[^" in text
            or _ORDINAL_ENDING.fullmatch(text)
        ):
            return text
        return _as_script(text, raised)

    def convert_sub(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return _as_script(text, lowered)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        cell = one_line(text).replace("|", "\\|")
        return super().convert_td(el, cell, parent_tags)  # type: ignore[misc]

    convert_th = convert_td


def _marked_if_struck(text: str, parent_tags: set[str]) -> str:
    if _STRUCK_TAGS.isdisjoint(parent_tags):
        return text
    return re.sub(r"\S(?:.*\S)?", rf"{_STRIKE}\g<0>{_UNSTRIKE}", text)


def _as_script(text: str, script: Callable[[str], str]) -> str:
    """Return converted text raised or lowered, without its emphasis and inside any strike."""
    if len(text) > _MAX_SCRIPT:
        return text
    bare = re.sub(rf"(?<!\\)\*|[{_STRIKE}{_UNSTRIKE}]", "", text)
    return f"{_STRIKE}{script(bare)}{_UNSTRIKE}" if _STRIKE in text else script(bare)


def _name_picture(picture: Tag, omissions: Omissions) -> None:
    """Count a picture that has no description, unless it is a speck, an icon or an ornament."""
    is_ornament = picture.has_attr("alt")  # an empty one says so, but editors leave it empty too
    width = integer(picture.get("width"), 0 if is_ornament else _ICON_WIDTH + 1)
    if width > 1 and not is_ornament and _is_in_a_sentence(picture):
        set_text(picture, omissions.placeholder("inline picture"))
    elif width > _ICON_WIDTH and not str(picture.get("src")).startswith("cid:"):  # mail names those
        omissions.placeholder("picture")


def _is_in_a_sentence(picture: Tag) -> bool:
    """Return whether a picture has words on both sides, as a formula has."""
    while picture.parent and picture.parent.name in _INLINE and not picture.parent.text.strip():
        picture = picture.parent
    return _opens_with_text(picture.previous_siblings) and _opens_with_text(picture.next_siblings)


def _opens_with_text(siblings: Iterable[PageElement]) -> bool:
    """Return whether some text comes before any block or line break does."""
    for each in siblings:
        if isinstance(each, Tag) and each.name not in (*_INLINE, "img"):
            return False
        if each.text.strip():
            return True
    return False


def _write_numbers(root: Tag) -> None:
    """Write each item's number into its text. Markdown's own lists can only count 1, 2, 3."""
    for numbered in named(root, "ol", "ul"):
        usual_style = str(numbered.get("type") or ("1" if numbered.name == "ol" else "disc"))
        numbered.name = "ul"
        items = list(_items(numbered))
        step = -1 if numbered.has_attr("reversed") else 1
        number = integer(numbered.get("start"), len(items) if step < 0 else 1)
        for item in items:
            number = integer(item.get("value"), number)
            style = str(item.get("type") or usual_style)
            if style.lower() not in ("disc", "circle", "square", "none") and _opening(item):
                _first_block(item).insert(0, f"{numeral(number, style)}. ")
            number += step


def _items(parent: Tag) -> Iterator[Tag]:
    """Yield a list's own items, from inside any wrappers."""
    for child in parent.find_all(True, recursive=False):
        if child.name == "li":
            yield child
        elif child.name not in ("ol", "ul"):
            yield from _items(child)


def _opening(element: Tag) -> PageElement | None:
    """Return an element's first child that is not blank."""
    children = element.children
    return next((each for each in children if isinstance(each, Tag) or each.text.strip()), None)


def _first_block(item: Tag) -> Tag:
    """Return the paragraph or heading that an item opens with, or the item itself."""
    first = _opening(item)
    is_block = isinstance(first, Tag) and re.fullmatch(r"p|div|dl|dt|h\d", first.name)
    return _first_block(first) if is_block and isinstance(first, Tag) else item


def _take_ruby(root: Tag) -> list[str]:
    """Take out the readings over words, and return each once, after its word."""
    readings = root.find_all("rt")
    pairs = []
    for reading in readings:
        before = takewhile(
            lambda each: getattr(each, "name", "") != "rt", reading.previous_siblings
        )
        base = "".join(each.text for each in reversed(list(before)))
        pairs.append(f"{one_line(base)} ({one_line(reading.text)})")
    for reading in readings:
        discard(reading)
    return list(dict.fromkeys(pairs))
