"""What a Word document's styles and numbering make of a run or a paragraph."""

import re
from collections import defaultdict
from collections.abc import Iterator

from loregate.sources.archive import Element, parse
from loregate.sources.formats.office import attribute, is_on
from loregate.sources.numbering import Counters, integer, numeral
from loregate.sources.symbols import in_unicode

_LEVELS = range(9)


class Styles:
    """A document's named styles."""

    def __init__(self, xml: bytes | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in parse(xml)}

    def of_run(self, run: Element) -> dict[str, Element]:
        """Return a run's properties by name: its own, its style's and its paragraph's style's."""
        paragraph = next(run.iterancestors("{*}p"), run)
        names = paragraph.find("{*}pPr/{*}pStyle"), run.find("{*}rPr/{*}rStyle")
        styles = [style for name in names for style in reversed(self.lineage(attribute(name)))]
        settings = (each for owner in (*styles, run) for each in owner.iterfind("{*}rPr/*"))
        return {each.tag.rpartition("}")[2]: each for each in settings}

    def of_paragraph(self, paragraph: Element, path: str) -> str:
        """Return the nearest value of a property, among a paragraph and its styles."""
        styles = self.lineage(attribute(paragraph.find("{*}pPr/{*}pStyle")))
        values = (attribute(owner.find("{*}pPr/" + path)) for owner in (paragraph, *styles))
        return next(filter(None, values), "")

    def lineage(self, name: str) -> list[Element]:
        """Return a style and those that it is based on, the nearest first."""
        found: list[Element] = []
        while name and (style := self._styles.get(name)) is not None and style not in found:
            found.append(style)
            name = attribute(style.find("{*}basedOn"))
        return found


class Numbering:
    """Counts a document's numbered paragraphs, which must be given in order.

    A paragraph names a list, and a list names a definition. The lists of one definition count on
    from each other, unless one overrides its start.
    """

    def __init__(self, xml: bytes | None, styles: Styles) -> None:
        root = parse(xml)
        self._styles = styles
        self._lists = {attribute(each, "numId"): each for each in root.iterfind("{*}num")}
        definitions = root.findall("{*}abstractNum")
        self._definitions = {attribute(each, "abstractNumId"): each for each in definitions}
        self._list_styles = {attribute(each.find("{*}styleLink")): each for each in definitions}
        self._counters: dict[Element, Counters] = defaultdict(Counters)
        self._begun: set[tuple[Element, int]] = set()

    def label(self, paragraph: Element) -> str:
        """Count a paragraph and return its number as shown, such as "2.1" or "(b)", or ""."""
        styles = self._styles.lineage(attribute(paragraph.find("{*}pPr/{*}pStyle")))
        numbered = self._lists.get(self._styles.of_paragraph(paragraph, "{*}numPr/{*}numId"))
        definition = None if numbered is None else self._definition(numbered)
        if numbered is None or definition is None:
            return ""
        levels = dict(_by_level(definition.iterfind("{*}lvl")))
        levels.update(_by_level(numbered.iterfind("{*}lvlOverride/{*}lvl")))
        given = self._styles.of_paragraph(paragraph, "{*}numPr/{*}ilvl")
        at = integer(given, _level_of_style(levels, styles))
        if at not in levels:
            return ""
        marks = [paragraph.find("{*}pPr/{*}rPr/{*}vanish")]
        marks += (style.find("{*}rPr/{*}vanish") for style in styles)
        if any(map(is_on, marks)) and paragraph.find(".//{*}t") is None:  # all of it is hidden
            return ""
        return _label(levels, at, self._count(numbered, definition, levels, at))

    def _definition(self, numbered: Element) -> Element:
        definition = self._definitions.get(attribute(numbered.find("{*}abstractNumId")))
        link = "" if definition is None else attribute(definition.find("{*}numStyleLink"))
        return self._list_styles.get(link, definition) if link else definition

    def _count(
        self, numbered: Element, definition: Element, levels: dict[int, Element], at: int
    ) -> dict[int, int]:
        """Count an item at a level, and return the number of each level."""
        starts = {n: integer(attribute(level.find("{*}start")), 0) for n, level in levels.items()}
        restart = None
        for n, override in _by_level(numbered.iterfind("{*}lvlOverride")):
            if (start := override.find("{*}startOverride")) is not None:
                starts[n] = integer(attribute(start), 1)
                if n == at and (numbered, at) not in self._begun:
                    restart = starts[n]
        self._begun.add((numbered, at))
        counters = self._counters[definition]
        # `lvlRestart` is the deepest level, counted from 1, that makes a level start again.
        lasting = {
            n: number
            for n, number in counters.numbers.items()
            if n > at and n in levels
            if integer(attribute(levels[n].find("{*}lvlRestart")), n) <= at
        }
        counters.advance(at, starts, restart)
        counters.numbers.update(lasting)
        return starts | counters.numbers


def _label(levels: dict[int, Element], at: int, numbers: dict[int, int]) -> str:
    """Fill in a level's pattern, such as "%1.%2". A bullet gives "", unless it is a box."""
    kinds = {n: attribute(level.find("{*}numFmt")) for n, level in levels.items()}
    pattern = attribute(levels[at].find("{*}lvlText"))
    if kinds[at] == "bullet":
        sign = in_unicode(pattern, attribute(levels[at].find("{*}rPr/{*}rFonts"), "ascii"))
        return sign if sign in ("☐", "☑", "☒") else ""
    in_digits = is_on(levels[at].find("{*}isLgl"))

    def filled(place: re.Match[str]) -> str:
        n = int(place[1]) - 1
        if kinds.get(n, "none") in ("none", "bullet"):
            return ""
        return numeral(numbers[n], "1" if in_digits else kinds[n], repeats_letters=True)

    return re.sub(r"%(\d)", filled, pattern)


def _level_of_style(levels: dict[int, Element], styles: list[Element]) -> int:
    """Return the level that is tied to one of these styles, or the first."""
    tied = {attribute(level.find("{*}pStyle")): at for at, level in levels.items()}
    names = (attribute(style, "styleId") for style in styles)
    return next((tied[name] for name in names if name in tied), 0)


def _by_level(elements: Iterator[Element]) -> Iterator[tuple[int, Element]]:
    for element in elements:
        if (at := integer(attribute(element, "ilvl"), 0)) in _LEVELS:
            yield at, element
