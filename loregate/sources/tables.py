"""HTML tables, reduced to what a Markdown table can hold."""

import re
from collections.abc import Iterable

from bs4 import Tag

from loregate.sources.numbering import integer

_CELLS = ["td", "th"]
_ROW_GROUPS = ["thead", "tbody", "tfoot"]
_BLOCK = re.compile("p|h[4-6]|div|section|li|[uod]l|dt|dd|blockquote|br|t[rdh]|table")
_MAX_SPAN = 100


def table_html(rows: Iterable[Iterable[str]]) -> str:
    """Return a table, given the HTML of its cells."""
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def simplify_table(table: Tag) -> None:
    """Make a table one that Markdown can hold, or plain blocks if it only lays out a page."""
    if table.name != "table":  # an outer table has made it part of a cell
        return
    table.extend(table.find_all("tfoot", recursive=False))  # shown last, wherever it is written
    groups = table.find_all(_ROW_GROUPS, recursive=False)
    rows = [row for part in table.find_all(True, recursive=False) for row in _rows(part)]
    grid = [row.find_all(_CELLS, recursive=False) for row in rows]
    cells = [cell for row in grid for cell in row]
    is_layout = table.get("role") == "presentation" or table.find(["h1", "h2", "h3", "pre"])
    if is_layout or len(cells) < 2:
        for part in (table, *groups, *rows, *cells):
            part.name = "div"
        return
    for cell in cells:
        _flatten(cell)
    for group in groups:
        group.unwrap()
    # With anything before it, the first row would not be written as a heading.
    for part in table.find_all(["caption", "colgroup", "col"], recursive=False):
        part.name = "div"
        table.insert_before(part)
    for text in table.find_all(string=True, recursive=False):
        if text.isspace():  # where several meet, they would end the table with a blank line
            text.extract()
    _fill_spans(rows)


def _rows(part: Tag) -> list[Tag]:
    return [part] if part.name == "tr" else list(part.find_all("tr", recursive=False))


def _flatten(cell: Tag) -> None:
    """Turn the blocks inside a cell into running text."""
    for block in list(cell.descendants):
        if isinstance(block, Tag) and _BLOCK.fullmatch(block.name):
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
    return min(max(integer(cell.get(name), 1), 1), _MAX_SPAN)
