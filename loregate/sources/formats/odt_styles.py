"""What an OpenDocument's styles make of its text, its lists and its headings."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import odfdo

from loregate.sources.archive import Element
from loregate.sources.numbering import Counters, integer, numeral
from loregate.sources.symbols import SYMBOL_FONTS

_MAX_LEVEL = 10
_AFTER_A_SLIDES_LIST = "self::*[ancestor::draw:page]/preceding-sibling::*[1][self::text:list]"


class Look(NamedTuple):
    """The formatting that changes what text says, and the lists that it stands in."""

    struck: bool = False
    hidden: bool = False
    height: int = 0
    font: str = ""
    lists: tuple["NumberedList", ...] = ()


def setting(element: Element, *names: str) -> str:
    """Return the first of these attributes that an element has, or ""."""
    return next(filter(None, map(element.get_attribute_string, names)), "")


class NumberedList:
    """One list, or the headings, with its count so far."""

    def __init__(self, style: Element, counters: Counters) -> None:
        self.counters = counters
        self.style = style
        self.kinds: dict[int, tuple[str, int]] = {}  # each level's last format and start
        levels = style.children if style is not None else []
        self._levels = {integer(setting(each, "text:level"), 1) - 1: each for each in levels}

    def label(self, level: int, item: Element) -> str:
        """Count an item and return its number as shown, or "" for a bullet."""
        if level not in self._levels or level >= _MAX_LEVEL:
            return ""
        starts = {
            n: integer(setting(each, "text:start-value"), 1) for n, each in self._levels.items()
        }
        restart = setting(item, "text:start-value")
        own = self._levels[level]
        counted = setting(own, "style:num-format"), starts[level]
        if self.kinds.get(level, counted) != counted:
            restart = restart or str(starts[level])
        self.kinds[level] = counted
        self.counters.advance(level, starts, integer(restart, 1) if restart else None)
        if not setting(own, "style:num-format"):
            return ""
        first = max(level + 1 - integer(setting(own, "text:display-levels"), 1), 0)
        numbers = []
        for at in range(first, level + 1):
            style = self._levels.get(at, own)
            repeats = setting(style, "style:num-letter-sync") == "true"
            if kind := setting(style, "style:num-format"):
                numbers.append(numeral(self.counters.numbers[at], kind, repeats_letters=repeats))
        return (
            setting(own, "style:num-prefix") + ".".join(numbers) + setting(own, "style:num-suffix")
        )


class Styles:
    """A document's styles, and the count of its lists, which must be entered in order."""

    def __init__(self, package: odfdo.Document) -> None:
        self.altering: set[str] = set()  # the styles met so far that hide or replace letters
        # Both parts name their automatic styles alike, and the body means its own.
        parts = (package.styles, package.content)
        self._styles = {
            (setting(style, "style:family") or "list", setting(style, "style:name")): style
            for part in parts
            for style in part.get_elements("//style:style | //text:list-style")
        }
        self._changes: dict[tuple[str, str], dict[str, Any]] = {}
        outline = package.styles.get_element("//text:outline-style")
        self._headings = NumberedList(outline, Counters())
        self._earlier_lists: dict[str, Counters] = {}  # by their ids, and by their styles' names
        self._last_list = self._headings

    def look(self, family: str, name: str, around: Look) -> Look:
        """Return the look of text in a style, given that of the text around it."""
        key = family, name
        if key not in self._changes:
            self._changes[key] = {}
            for style in reversed(self._lineage(*key)):
                for properties in style.get_elements("style:text-properties"):
                    self._changes[key].update(_changes(properties))
            if self._changes[key].get("hidden") or self._changes[key].get("font") in SYMBOL_FONTS:
                self.altering.add(name)
        return around._replace(**self._changes[key])

    def hides(self, family: str, name: str) -> bool:
        """Return whether the style of a sheet or a slide hides it."""
        hiding = "*[@table:display='false' or @presentation:visibility='hidden']"
        return any(style.get_elements(hiding) for style in self._lineage(family, name))

    def enter_list(self, element: Element, around: Look) -> NumberedList:
        """Return the count for a list that begins here, which may go on from an earlier one."""
        outer = around.lists[-1] if around.lists else None
        name = setting(element, "text:style-name")
        if not name and not outer:
            first = element.get_element(".//text:p | .//text:h")
            name = "" if first is None else self._list_style_of(first) or ""
        style = self._styles.get(("list", name), outer.style if outer else None)
        # On a slide the count follows the paragraphs, which are cut into lists by their looks.
        before = outer or (self._last_list if element.xpath(_AFTER_A_SLIDES_LIST) else None)
        counters = before.counters if before else self._counters(element, name)
        self._last_list = NumberedList(style, counters)
        if before:
            self._last_list.kinds = before.kinds
        return self._last_list

    def _counters(self, element: Element, style: str) -> Counters:
        """Return an outermost list's count: new, or that of the list which it continues."""
        goes_on = setting(element, "text:continue-numbering") == "true"
        earlier = setting(element, "text:continue-list") or (f"style {style}" if goes_on else "")
        counters = self._earlier_lists.get(earlier) or Counters()
        for key in filter(None, (setting(element, "xml:id"), f"style {style}")):
            self._earlier_lists[key] = counters
        return counters

    def heading_label(self, heading: Element, level: int) -> str:
        """Count a heading that stands in no list, and return its number as shown or ""."""
        if setting(heading, "text:is-list-header") == "true" or self._list_style_of(heading) == "":
            return ""
        return self._headings.label(level - 1, heading)

    def _list_style_of(self, paragraph: Element) -> str | None:
        """Return the list style that a paragraph's style names. "" turns numbering off."""
        styles = self._lineage("paragraph", setting(paragraph, "text:style-name"))
        names = (style.get_attribute_string("style:list-style-name") for style in styles)
        return next((name for name in names if name is not None), None)

    def _lineage(self, family: str, name: str) -> list[Element]:
        """Return a style and those that it inherits from, the nearest first."""
        found = {}
        while name not in found and (family, name) in self._styles:
            found[name] = self._styles[family, name]
            name = setting(found[name], "style:parent-style-name")
        return list(found.values())


def _changes(properties: Element) -> Iterator[tuple[str, bool | int | str]]:
    """Yield each field of `Look` that a style sets, with its value."""
    if line := setting(properties, "style:text-line-through-style", "style:text-line-through-type"):
        yield "struck", line != "none"
    if display := setting(properties, "text:display"):
        yield "hidden", display == "none"
    if font := setting(properties, "style:font-name"):
        yield "font", re.sub(r"(?<! )\d+$", "", font)  # a font's second declaration is numbered
    if position := setting(properties, "style:text-position").strip():
        shift = position.split()[0]
        percent = integer(shift.rstrip("%").partition(".")[0], 0)
        # Text is moved by less than a fifth of its height to line it up, and not to raise it.
        yield "height", {"super": 1, "sub": -1}.get(shift, percent if abs(percent) >= 20 else 0)
