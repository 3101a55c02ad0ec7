"""HTML to Markdown. Every format with structure comes through here, so all look alike."""

import re
import warnings
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from loregate.sources.text import note_reference, raised
from loregate.sources.urls import storable
from vault.text import one_line

_CELLS = ["td", "th"]
_ROW_GROUPS = ["thead", "tbody", "tfoot"]
_BLOCKS = "p h4 h5 h6 div section li ul ol dl dt dd blockquote br tr td th table"
_MAX_SPAN = 100

_LONG_LIST = 500
_UNSEEN = ("head", "script", "style", "template", "svg", "iframe", "object", "rt", "rp")


def html_to_markdown(html: str) -> str:
    """Return a piece of HTML as Markdown."""
    return to_markdown(parse_html(html))


def parse_html(html: str) -> BeautifulSoup:
    """Parse HTML or XHTML, however badly it is formed."""
    # XHTML's `<title/>` or `<script/>` would swallow the rest of the page as HTML.
    html = re.sub(r"<(title|script|style|a|iframe|textarea)\b([^<>]*)/>", r"<\1\2></\1>", html)
    with warnings.catch_warnings(action="ignore"):
        return BeautifulSoup(re.sub(r"\A\s*<\?xml[^>]*>", "", html), "lxml")


def to_markdown(root: Tag) -> str:
    """Return an element as Markdown: its text and its links to the web, and no script."""
    for element in root.find_all(_UNSEEN):
        discard(element)
    for table in root.find_all("table"):
        _simplify_table(table)
    for numbered in root.find_all("ol"):
        _number_if_long(numbered)
    text = _Converter(
        heading_style="atx", bullets="-", table_infer_header=True, escape_underscores=False
    ).convert_soup(root)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def discard(element: Tag) -> None:
    """Drop an element's content.

    Emptied where it stands: taking it out would search its parent's children each time.
    """
    element.clear()
    element.name = "span"


class _Converter(MarkdownConverter):
    """Markdownify's converter, with our forms of links, pictures, superscripts and cells."""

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
        return f" {alt} " if alt else ""

    def convert_video(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not re.fullmatch(r"[-+−]?[0-9]+", text):
            return text
        return note_reference(text) if el.find("a") else raised(text)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        cell = one_line(text).replace("|", "\\|")
        return super().convert_td(el, cell, parent_tags)  # type: ignore[misc]

    convert_th = convert_td


def _number_if_long(numbered: Tag) -> None:
    """Write a long list's numbers into its items.

    For each item the converter counts all those before it, which is quadratic.
    """
    items = numbered.find_all("li", recursive=False)
    start = str(numbered.get("start", ""))
    if len(items) > _LONG_LIST:
        for number, item in enumerate(items, int(start) if start.isdecimal() else 1):
            item.name = "div"
            item.insert(0, f"{number}. ")


def _simplify_table(table: Tag) -> None:
    """Make a table one that Markdown can hold, or plain blocks if it only lays out a page."""
    if table.name != "table":  # an outer table has made it part of a cell
        return
    groups = table.find_all(_ROW_GROUPS, recursive=False)
    rows = [row for part in table.find_all(True, recursive=False) for row in _rows(part)]
    grid = [row.find_all(_CELLS, recursive=False) for row in rows]
    cells = [cell for row in grid for cell in row]
    if len(cells) < 2 or table.find(["h1", "h2", "h3", "pre"]):  # it only lays out the page
        for part in (table, *groups, *rows, *cells):
            part.name = "div"
        return
    for cell in cells:
        _flatten(cell)
    for group in groups:
        group.unwrap()
    _fill_spans(rows)


def _rows(part: Tag) -> list[Tag]:
    return [part] if part.name == "tr" else list(part.find_all("tr", recursive=False))


def _flatten(cell: Tag) -> None:
    """Turn the blocks inside a cell into running text."""
    for block in cell.find_all(_BLOCKS.split()):
        block.name = "span"
        block.insert(0, " ")
        block.append(" ")


def _fill_spans(rows: list[Tag]) -> None:
    """Put an empty cell under each merged one, or later values would slide a column left."""
    covered: set[tuple[int, int]] = set()
    widths = []
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(_CELLS, recursive=False):
            while (number, column) in covered:
                cell.insert_before(Tag(name="td"))
                column += 1
            across, down = _span(cell, "colspan"), _span(cell, "rowspan")
            covered.update((number + y, column + x) for y in range(1, down) for x in range(across))
            column += across
        widths.append(column)
    for _ in range(max(widths) - widths[0]):  # Markdown hides what is wider than the first row
        rows[0].append(Tag(name="td"))


def _span(cell: Tag, name: str) -> int:
    """Return a cell's `colspan` or `rowspan`, within bounds."""
    value = str(cell.get(name, ""))
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() and len(value) < 6 else 1
