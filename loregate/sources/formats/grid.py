"""One sheet of a spreadsheet: the cells that show, written as a Markdown table.

Only cells that hold something are kept, so a sheet's declared size costs nothing. The table is
written directly, since the way through HTML takes ten times as long for each cell.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from loregate.sources.document import Document, Refusal
from loregate.sources.losses import Omissions
from loregate.sources.text import Sheet
from vault.text import one_line

LAST_COLUMN = 16_384
UNCALCULATED = "uncalculated formula"

_HOW_TO_CALCULATE = (
    "Some formulas have no saved result. To store them, open the file in a spreadsheet program, "
    "recalculate all (Ctrl+Shift+F9 in LibreOffice), save it and ingest it again"
)

# A table may have this many empty cells, and as many again as `_EMPTY_PER_FILLED` allows.
_EMPTY_CELLS = 10_000
_EMPTY_PER_FILLED = 50


class Cell(NamedTuple):
    """What a cell shows."""

    markdown: str
    plain: str = ""  # its words as the file has them, for the comparison in `losses.py`


class Grid:
    """The cells of a sheet by row and column, both counted from 1."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: defaultdict[int, dict[int, Cell]] = defaultdict(dict)
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()

    def merge(self, areas: Iterable[tuple[int, int, int, int]]) -> None:
        """Keep only the first cell of each area (left, top, right, bottom), where it shows."""
        numbers = sorted(self.rows)
        for left, top, right, bottom in areas:
            first = self.rows[top].get(left)
            for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                cells = self.rows[number]
                for column in [column for column in cells if left <= column <= right]:
                    del cells[column]
            if first:
                row = _first_shown(top, bottom, self.hidden_rows)
                self.rows[row][_first_shown(left, right, self.hidden_columns)] = first

    def drop_hidden(self, omissions: Omissions) -> None:
        """Take out the hidden rows and columns, and name those that held something."""
        for number in sorted(self.hidden_rows):
            if self.rows.pop(number, None):
                omissions.placeholder("hidden row", f"{number} in {self.name}")
        dropped = set()
        for cells in self.rows.values():
            for column in self.hidden_columns.intersection(cells):
                del cells[column]
                dropped.add(column)
        for column in sorted(dropped):
            omissions.placeholder("hidden column", f"{get_column_letter(column)} in {self.name}")

    def shows(self, row: int, column: int) -> bool:
        return row not in self.hidden_rows and column not in self.hidden_columns

    def sheet(self, below: Iterable[str]) -> Sheet:
        """Return the cells as a page, with these blocks of Markdown below them."""
        reading = "\n".join(cell.plain for cells in self.rows.values() for cell in cells.values())
        return Sheet("\n\n".join(filter(None, [self._markdown(), *below])), reading=reading)

    def _markdown(self) -> str:
        """Return the sheet's name, any lines above its table, and the table."""
        rows = {number: cells for number, cells in sorted(self.rows.items()) if cells}
        blocks = [f"## {escaped(self.name)}"]
        for number, cells in list(rows.items()):
            if len(cells) > 1:
                break
            blocks += [one_line(cell.markdown) for cell in rows.pop(number).values()]
        columns = sorted({column for cells in rows.values() for column in cells})
        filled = sum(map(len, rows.values()))
        if len(rows) * len(columns) > _EMPTY_CELLS + _EMPTY_PER_FILLED * filled:
            blocks += _scattered_cells(rows)
        elif rows:
            lines = [_table_row(cells, columns) for cells in rows.values()]
            lines.insert(1, "|" + " --- |" * len(columns))
            blocks.append("\n".join(lines))
        return "\n\n".join(blocks)


def as_document(sheets: list[Sheet], omissions: Omissions) -> Document:
    """Return a spreadsheet's visible sheets as a document. Refuse one that shows only names."""
    if not any("\n" in sheet.body for sheet in sheets):
        hint = "Unhide what you want stored." if omissions.losses else ""
        raise Refusal("it has no usable text: its visible sheets are empty", hint)
    notes = [_HOW_TO_CALCULATE] if any(UNCALCULATED in loss for loss in omissions.losses) else []
    return Document(sheets, notes=notes, losses=omissions.losses)


def address(row: int, column: int) -> str:
    """Return a cell's name, such as B7."""
    return f"{get_column_letter(column)}{row}"


def escaped(text: str) -> str:
    """Return a cell's text as Markdown, in which `2*3*4` keeps its signs."""
    return text.replace("*", "\\*")


def _first_shown(first: int, last: int, hidden: set[int]) -> int:
    return next((number for number in range(first, last + 1) if number not in hidden), first)


def _table_row(cells: dict[int, Cell], columns: list[int]) -> str:
    texts = (one_line(cells[column].markdown) if column in cells else "" for column in columns)
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"


def _scattered_cells(rows: dict[int, dict[int, Cell]]) -> Iterator[str]:
    """Yield each row as its cells with their names, for a sheet that is nearly all gaps."""
    for row, cells in rows.items():
        named = (f"{address(row, at)}: {cells[at].markdown}" for at in sorted(cells))
        yield one_line("; ".join(named))
