"""Excel workbooks. Each visible sheet is a page, and what is hidden is named and left out.

openpyxl reads the rows. Its `load_workbook` is not used: that refuses a workbook for one odd
style, and makes an object for every cell under a merged range.
"""

import io
import re
from collections.abc import Iterator, Mapping

from lxml import etree
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

from loregate.sources.archive import Element, described, parse, unpack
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
from loregate.sources.formats.office import (
    attribute,
    choose_alternatives,
    graphic_html,
    related_parts,
    words,
)
from loregate.sources.formats.xlsx_cells import CellStyles, is_true, rich_text
from loregate.sources.losses import Omissions
from loregate.sources.markdown import html_to_markdown
from loregate.sources.numbering import integer
from loregate.sources.text import Sheet, margin_of
from vault.text import one_line

_WORKBOOK = re.compile(r"xl/workbook\d*\.xml")
_NAMESPACE = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_STRICT_NAMESPACE = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
# In a running head: a font, a colour, a size, a page number or another field.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[A-Z])')
# What Excel writes above a thread of comments, for programs that know only notes.
_THREAD_NOTICE = re.compile(r"\A\[.*?linkid=870924\s*(?:Comment:)?", re.DOTALL)


def extract(job: Job) -> Document:
    """Return each visible sheet under its name, with its comments and text boxes below it."""
    members = unpack(job.data)
    workbook = _Workbook(members)
    sheets = []
    for entry in job.counting(workbook.root.findall("{*}sheets/{*}sheet")):
        if entry.get("state", "visible") == "visible":
            sheets.append(workbook.read_sheet(entry))
        else:
            workbook.omissions.placeholder("hidden sheet", entry.get("name"))
    return described(as_document(sheets, workbook.omissions), members.get("docProps/core.xml"))


class _Workbook:
    """What a workbook's sheets share, and the reading of each."""

    def __init__(self, members: Mapping[str, bytes]) -> None:
        main_part = next(filter(_WORKBOOK.fullmatch, members))
        self.root = parse(members[main_part])
        self.omissions = Omissions()
        self._members = members
        self._parts = related_parts(members, main_part)
        self._strings = self._shared_part("sharedstrings").findall("{*}si")
        is_1904 = is_true(attribute(self.root.find("{*}workbookPr"), "date1904"))
        self._styles = CellStyles(self._shared_part("styles"), is_1904)
        self._awaits_calculation = is_true(attribute(self.root.find("{*}calcPr"), "fullCalcOnLoad"))

    def read_sheet(self, entry: Element) -> Sheet:
        """Return the sheet that an entry in the workbook's list stands for."""
        part = self._parts[attribute(entry, "id")]
        grid = Grid(entry.get("name", ""))
        root = self._read_cells(self._members[part], grid)
        below = [*self._comments(part, grid), *self._drawings(part, root)]
        for kind, tag in (("embedded object", "oleObject"), ("form control", "control")):
            for each in root.iter("{*}" + tag):
                name = each.get("progId") or each.get("name", "")
                below.append(self.omissions.placeholder(kind, name).strip())
        return grid.sheet(below)._replace(
            head=_margin(root, "Header"), foot=_margin(root, "Footer")
        )

    def _shared_part(self, name: str) -> Element:
        found = (part for part in self._parts.values() if name in part.lower())
        return parse(self._members.get(next(found, "")))

    def _read_cells(self, xml: bytes, grid: Grid) -> Element:
        """Fill the grid a row at a time, and return the rest of the sheet."""
        file = io.BytesIO(xml.replace(_STRICT_NAMESPACE, _NAMESPACE, 1))
        rows = etree.iterparse(file, tag="{*}row", resolve_entities=False, remove_comments=True)
        reader = WorkSheetParser(None, self._strings, data_only=True)
        unread = []
        for _, row in rows:
            number, cells = reader.parse_row(row)
            if is_true(row.get("hidden")) or row.get("ht") == "0":
                grid.hidden_rows.add(number)
            for element, cell in zip(row, cells, strict=True):
                if self._lacks_result(element):
                    unread.append((number, cell["column"], UNCALCULATED))
                elif cell["value"] == "#VALUE!" and element.get("vm"):  # only old programs show it
                    unread.append((number, cell["column"], "picture or linked value"))
                elif cell["value"] is not None:
                    if element.get("t") == "inlineStr":
                        cell["value"] = element.find("{*}is")
                    shown = self._styles.shown(cell)
                    if shown.markdown.strip():
                        grid.rows[number][cell["column"]] = shown
            row.clear()
        root = rows.root
        choose_alternatives(root)
        grid.hidden_columns.update(_hidden_columns(root))
        for number, column, kind in unread:
            name = f"{address(number, column)} in {grid.name}"
            grid.rows[number][column] = Cell(self.omissions.placeholder(kind, name))
        areas = (range_boundaries(each.get("ref")) for each in root.iter("{*}mergeCell"))
        grid.merge(area for area in areas if None not in area)
        grid.drop_hidden(self.omissions)
        return root

    def _lacks_result(self, cell: Element) -> bool:
        """Return whether a cell is a formula that no spreadsheet program has calculated.

        A library that writes workbooks leaves the result out, or puts 0 and asks for a calculation.
        """
        if len(cell) == 0 or not cell[0].tag.endswith("}f") or cell.get("t") == "inlineStr":
            return False
        result = cell.findtext("{*}v")
        if not result:
            return result is None or cell.get("t") != "str"
        return self._awaits_calculation and result == "0"

    def _comments(self, sheet_part: str, grid: Grid) -> Iterator[str]:
        parts = related_parts(self._members, sheet_part).values()
        for part in dict.fromkeys(part for part in parts if "comment" in part.lower()):
            for comment in parse(self._members.get(part)).iter("{*}comment"):
                place = comment.get("ref").partition(":")[0]
                if grid.shows(*coordinate_to_tuple(place)):
                    text = _THREAD_NOTICE.sub("", rich_text(comment))
                    yield f"Comment on {place}: {one_line(text)}"

    def _drawings(self, sheet_part: str, root: Element) -> Iterator[str]:
        """Yield what lies over the cells: text boxes, diagrams, pictures' descriptions, charts."""
        parts = related_parts(self._members, sheet_part)
        part = parts.get(attribute(root.find("{*}drawing"), "id"), "")
        drawing = parse(self._members.get(part))
        choose_alternatives(drawing)
        related = related_parts(self._members, part)
        contents = {key: self._members.get(name, b"") for key, name in related.items()}
        for element in drawing.iter("{*}p", "{*}pic", "{*}chart", "{*}relIds"):
            if element.tag.endswith("}chart"):  # its figures are in the cells
                titles = parse(contents.get(attribute(element, "id"))).iter("{*}title")
                title = ", ".join(filter(None, map(words, titles)))
                yield f"{escaped(title)}{self.omissions.placeholder('chart', title)}".strip()
            elif element.tag.endswith("}p"):
                yield escaped(words(element))
            else:
                html = graphic_html(element, contents, self.omissions)
                yield html_to_markdown(html, self.omissions)


def _hidden_columns(root: Element) -> Iterator[int]:
    for columns in root.iter("{*}col"):
        if is_true(columns.get("hidden")) or columns.get("width") == "0":
            first, last = (integer(columns.get(end), 0) for end in ("min", "max"))
            yield from range(max(first, 1), min(last, LAST_COLUMN) + 1)


def _margin(root: Element, kind: str) -> str:
    """Return what is printed at the head or the foot of a sheet's pages."""
    names = (f"{{*}}headerFooter/{{*}}{pages}{kind}" for pages in ("first", "odd", "even"))
    texts = (root.findtext(name, "").replace("&&", "\0") for name in names)
    parts = (part for text in texts for part in re.split("&[LCR]", text))
    return margin_of(one_line(_MARGIN_CODE.sub("", part).replace("\0", "&")) for part in parts)
