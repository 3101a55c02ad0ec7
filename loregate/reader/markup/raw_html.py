"""Let the harmless part of a page's own HTML through, and show any other tag as it was typed."""

import re
from collections import Counter
from collections.abc import Callable
from html import unescape
from pathlib import Path
from urllib.parse import quote
from xml.parsers import expat

import nh3
from markdown_it.token import Token
from markupsafe import Markup, escape

from loregate.reader.markup.anchors import named_id

MAX_OPEN_TAGS = 100

# ruff: noqa: SIM905  (a list of names reads best as words)

# No form, frame, script or media, and none of the landmarks that the reader's frame is made of.
_TAGS = nh3.ALLOWED_TAGS - set("area map article aside header nav".split())
_TAGS |= {"font", "tfoot"}
_NEED_NO_END = "br col hr img li p tbody td tfoot th thead tr wbr".split()
_PLAIN_ATTRIBUTES = set("align color colspan dir lang open reversed rowspan start title".split())
_CHECKED_ATTRIBUTES = set("alt class height href id name src style width".split())
# Nothing here can move an element over another.
_STYLES = set(
    "background background-color color font-family font-size font-style font-weight "
    "text-align text-decoration".split()
)
_STYLE_WITHOUT_ADDRESSES = re.compile(r"(?:(?:rgba?|hsla?)\(|[^(\\])*")
# With a class that the reader's own styles or scripts name, a page could pose as a verdict.
_OWN_CLASSES = {
    name
    for file in Path(__file__).parent.with_name("static").glob("*.*s")
    for name in re.findall(r"\.([a-z][\w-]*)", file.read_text("utf-8"))
}
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9-]*)")

_attribute_cleaner = nh3.Cleaner(
    attributes={"*": _PLAIN_ATTRIBUTES | _CHECKED_ATTRIBUTES},
    filter_style_properties=_STYLES,
)
_MATHML = set(
    "math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot "
    "mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover".split()
)
_balancer = nh3.Cleaner(
    tags=_TAGS | _MATHML | {"input"},
    generic_attribute_prefixes={""},
    link_rel=None,
    url_schemes={"http", "https", "mailto", "tel", "zotero", "obsidian", "data"},
)


def starts_with_allowed_tag(text: str, start: int) -> bool:
    """Return whether a tag that may pass begins at `start`."""
    found = _TAG_NAME.match(text, start)
    return found is not None and found[2].lower() in _TAGS


def unclosed_tags(words: list[Token]) -> list[Token]:
    """Return the tags that a paragraph opens and does not close, as in "the <code> tag"."""
    by_name: dict[str, list[Token]] = {}
    for word in words:
        if word.type == "html_inline" and (found := _TAG_NAME.match(word.content)):
            opened = by_name.setdefault(found[2].lower(), [])
            if found[1]:
                del opened[-1:]
            elif found[2].lower() not in _NEED_NO_END and not word.content.endswith("/>"):
                opened.append(word)
    return [word for opened in by_name.values() for word in opened]


def balanced(html: str) -> Markup:
    """Return HTML whose tags are clean already, with each one closed within it."""
    return Markup(_balancer.clean(html))


def svg_address(svg: str) -> str:
    """Return an `<svg>` element as a picture's address, or "" if it is not well-formed.

    In a picture, a browser runs and loads nothing.
    """
    if "xmlns=" not in svg.partition(">")[0]:
        svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
    try:
        expat.ParserCreate().Parse(svg, True)
    except expat.ExpatError:
        return ""
    return f"data:image/svg+xml,{quote(following_theme(svg))}"


def following_theme(svg: str) -> str:
    """Return an SVG whose `currentColor` is light on a dark page. In a picture it is black."""
    if "currentcolor" not in svg.lower():
        return svg
    return svg.replace("</svg>", "<style>:root { color-scheme: light dark }</style></svg>", 1)


class TagCleaner:
    """Cleans the tags of one text, one at a time, since Markdown may stand between them."""

    def __init__(
        self, link: Callable[[str], Markup], picture: Callable[[str, str, str], Markup]
    ) -> None:
        self._link = link  # gives the opening tag for an address
        self._picture = picture  # takes an address, a name and a size
        self._open = Counter[str]()

    def clean(self, tag: str) -> Markup:
        """Return a tag with only its harmless attributes, or else as text."""
        found = _TAG_NAME.match(tag)
        if not found or found[2].lower() not in _TAGS:
            return escape(tag)
        is_end, name = found[1], found[2].lower()
        if name not in _NEED_NO_END:
            # An end without a start would close an element of ours.
            if self._open[name] == 0 if is_end else self._open.total() == MAX_OPEN_TAGS:
                return escape(tag)
            self._open[name] += -1 if is_end else 1
        if is_end:
            return Markup("</{}>").format(name)
        # As a span, because a parser drops a tag such as <td> that stands alone.
        cleaned = _attribute_cleaner.clean(f"<span{tag[found.end() :]}")
        given = {key: unescape(value) for key, value in re.findall(r' (\w+)="([^"]*)"', cleaned)}
        if tag.endswith("/>") and name not in _NEED_NO_END:  # as in <a id="top"/>
            return self._opening(name, given) + self.clean(f"</{name}>")
        return self._opening(name, given)

    def _opening(self, name: str, given: dict[str, str]) -> Markup:
        if name == "img":
            size = "x".join(given.get(it, "").removesuffix("px") for it in ("width", "height"))
            return self._picture(given.get("src", ""), given.get("alt", ""), size)
        kept = {key: value for key, value in given.items() if key in _PLAIN_ATTRIBUTES}
        if anchor := given.get("id") or given.get("name"):
            kept["id"] = named_id(anchor)
        if classes := [it for it in given.get("class", "").split() if it not in _OWN_CLASSES]:
            kept["class"] = " ".join(classes)
        if given.get("style") and _STYLE_WITHOUT_ADDRESSES.fullmatch(given["style"]):
            kept["data-style"] = given["style"]  # the policy forbids `style`; prose.js applies this
        is_link = name == "a" and "href" in given
        start = self._link(given["href"])[:-1] if is_link else Markup("<{}").format(name)
        attributes = (Markup(' {}="{}"').format(key, value) for key, value in kept.items())
        return start + Markup().join(attributes) + Markup(">")
