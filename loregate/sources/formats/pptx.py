"""PowerPoint. Each slide is one page, with its speaker's notes."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from pptx import Presentation

from loregate.sources.archive import repack, title_and_author, unpack
from loregate.sources.document import Document, Job
from loregate.sources.markdown import html_to_markdown
from loregate.sources.text import Sheet
from vault.text import one_line


def extract(job: Job) -> Document:
    """Return the slides in order."""
    members = unpack(job.data)
    slides = Presentation(repack(members)).slides
    sheets = []
    for slide in slides:
        sheets.append(_sheet(slide))
        job.progress(len(sheets), len(slides))
    return Document(sheets, *title_and_author(members.get("docProps/core.xml")))


def _sheet(slide: Any) -> Sheet:
    """Return a slide's title, shapes and notes. One with no text counts as unread."""
    title = slide.shapes.title
    blocks = [f"## {one_line(title.text)}"] if title is not None and title.text else []
    blocks += _blocks(shape for shape in slide.shapes if shape != title)
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        blocks += ["### Notes", notes.text]
    body = "\n\n".join(filter(None, blocks))
    return Sheet(body, unread=not body)


def _blocks(shapes: Iterable[Any]) -> Iterator[str]:
    """Yield each shape as Markdown, from top to bottom. A picture gives its description."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _blocks(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield _table([cell.text for cell in row.cells] for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        elif shape.has_text_frame:
            yield _paragraphs(shape.text_frame)
        else:
            yield " ".join(shape.element.xpath(".//p:cNvPr/@descr"))


def _paragraphs(frame: Any) -> str:
    """Return a text box as one line, or as a list if it has several paragraphs."""
    lines = [(each.level, one_line(each.text)) for each in frame.paragraphs]
    lines = [line for line in lines if line[1]]
    if len(lines) == 1:
        return str(lines[0][1])
    return "\n".join(f"{'  ' * level}- {text}" for level, text in lines)


def _chart(chart: Any) -> Iterator[str]:
    """Yield a chart's title, and its data as tables."""
    if chart.has_title:
        yield chart.chart_title.text_frame.text
    try:
        for plot in chart.plots:
            rows = [[series.name, *series.values] for series in plot.series]
            yield _table([["", *plot.categories], *rows])
    except (ValueError, NotImplementedError):
        yield "(a chart whose data could not be read)"


def _table(rows: Iterable[Iterable[object]]) -> str:
    html = ""
    for row in rows:
        cells = "".join(f"<td>{_cell(cell)}</td>" for cell in row)
        html += f"<tr>{cells}</tr>"
    return html_to_markdown(f"<table>{html}</table>")


def _cell(value: object) -> str:
    return "" if value is None else escape(one_line(value))
