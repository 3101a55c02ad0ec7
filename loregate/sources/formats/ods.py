"""OpenDocument spreadsheets, whose cells hold the very text that they show."""

from collections.abc import Iterator
from itertools import product

from loregate.sources.archive import Element, described, unpack
from loregate.sources.document import Document, Job
from loregate.sources.formats.grid import (
    LAST_COLUMN,
    UNCALCULATED,
    Cell,
    Grid,
    address,
    as_document,
    escaped,
)
from loregate.sources.formats.odt import HtmlWriter, open_package
from loregate.sources.formats.odt_styles import Look, setting
from loregate.sources.markdown import html_to_markdown
from loregate.sources.numbering import integer
from loregate.sources.text import struck

_ROWS = ".//table:table-row[not(ancestor::table:table-cell or ancestor::table:shapes)]"
_CELLS_AND_GAPS = "table:table-cell | table:covered-table-cell"


def extract(job: Job) -> Document:
    """Return each visible sheet under its name, with its comments and drawings below it."""
    members = unpack(job.data)
    package = open_package(members)
    writer = HtmlWriter(package, members)
    sheets = []
    for table in job.counting(package.body.get_elements("table:table")):
        grid = Grid(setting(table, "table:name"))
        if writer.styles.hides("table", setting(table, "table:style-name")):
            writer.omissions.placeholder("hidden sheet", grid.name)
        else:
            below = _read_cells(writer, table, grid)
            sheets.append(grid.sheet(below))
    return described(as_document(sheets, writer.omissions), members.get("meta.xml"))


def _read_cells(writer: HtmlWriter, table: Element, grid: Grid) -> list[str]:
    """Fill the grid, and return the comments and drawings that go below it."""
    column_styles: dict[int, str] = {}
    for column, numbers in _numbered(table.get_elements(".//table:table-column"), "columns"):
        numbers = numbers[:LAST_COLUMN]
        column_styles |= dict.fromkeys(numbers, setting(column, "table:default-cell-style-name"))
        if _is_hidden(column):
            grid.hidden_columns.update(numbers)
    below = []
    for row, rows in _numbered(table.get_elements(_ROWS), "rows"):
        for cell, columns in _numbered(row.get_elements(_CELLS_AND_GAPS), "columns"):
            if cell.tag != "table:table-cell":  # it lies under a merged one
                continue
            place = address(rows[0], columns[0])
            style = setting(cell, "table:style-name") or column_styles.get(columns[0], "")
            shown = _take_text(writer, cell, style, f"{place} in {grid.name}")
            if shown.markdown.strip():
                for number, column in product(rows, columns):
                    grid.rows[number][column] = shown
                if _is_hidden(row):
                    grid.hidden_rows.update(rows)
            if cell.children and not _is_hidden(row) and grid.shows(rows[0], columns[0]):
                text = _over_cells(writer, cell)
                below.append(text and f"At {place}:\n\n{text}")
    grid.drop_hidden(writer.omissions)
    shapes = table.get_elements("table:shapes")
    return below + [_over_cells(writer, each) for each in shapes]


def _over_cells(writer: HtmlWriter, holder: Element) -> str:
    """Return comments and text boxes. A chart is named, since its figures are in the cells."""
    charts = ""
    for frame in holder.get_elements(".//draw:frame[draw:object]"):
        charts += writer.omissions.placeholder("embedded chart", setting(frame, "draw:name"))
        frame.delete()
    return f"{html_to_markdown(writer.page(holder), writer.omissions)}{charts}".strip()


def _take_text(writer: HtmlWriter, cell: Element, style: str, name: str) -> Cell:
    """Return what a cell shows, and leave in it only its comment and its drawings."""
    paragraphs = cell.get_elements("text:p | text:h")
    if not paragraphs:  # so no spreadsheet program wrote it
        kinds = ("value", "date-value", "time-value", "boolean-value", "string-value")
        value = setting(cell, *(f"office:{kind}" for kind in kinds))
        if not value and setting(cell, "table:formula"):
            return Cell(writer.omissions.placeholder(UNCALCULATED, name))
        return Cell(escaped(value))
    plain = " ".join(map(str, cell.xpath("(text:p | text:h)//text()")))
    if any(paragraph.children for paragraph in paragraphs):
        markdown = html_to_markdown(" ".join(map(writer.page, paragraphs)))
    else:
        markdown = escaped(plain)
    for paragraph in paragraphs:
        cell.delete(paragraph)
    is_struck = writer.styles.look("table-cell", style, Look()).struck
    return Cell(struck(markdown) if is_struck else markdown, plain)


def _numbered(elements: list[Element], kind: str) -> Iterator[tuple[Element, range]]:
    """Yield each row, column or cell with the numbers that it stands for, since it may repeat."""
    number = 1
    for element in elements:
        count = max(integer(setting(element, f"table:number-{kind}-repeated"), 1), 1)
        yield element, range(number, number + count)
        number += count


def _is_hidden(row_or_column: Element) -> bool:
    return setting(row_or_column, "table:visibility") in ("collapse", "filter")
