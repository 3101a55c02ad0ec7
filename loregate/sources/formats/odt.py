"""OpenDocument text, with tracked changes accepted and without comments."""

from html import escape
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from loregate.sources.archive import title_and_author, unpack
from loregate.sources.document import UNSUPPORTED, Document, Job, Refusal
from loregate.sources.markdown import html_to_markdown
from loregate.sources.text import Sheet, note_reference

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TAGS = {
    "p": "p",
    "title": "p",
    "desc": "p",
    "list": "ul",
    "list-item": "li",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "covered-table-cell": "td",
}
_SPACES = {"s": " ", "tab": " ", "line-break": "<br>"}
_SKIPPED = {"annotation", "tracked-changes", "scripts", "script", "binary-data", "ruby-text"}


def extract(job: Job) -> Document:
    """Return the whole document as one page, with its footnotes at the end."""
    members = unpack(job.data)
    if b"encryption-data" in members.get("META-INF/manifest.xml", b""):
        raise Refusal("it is password-protected", "Save a copy without the password.")
    body = fromstring(members["content.xml"]).find("{*}body/{*}text")
    if body is None:
        raise Refusal(UNSUPPORTED, "Export a spreadsheet or a presentation as PDF.")
    notes: list[str] = []
    html = _as_html(body, notes)
    html += "".join(f"<p>{note_reference(at)}: {note}</p>" for at, note in enumerate(notes, 1))
    return Document([Sheet(html_to_markdown(html))], *title_and_author(members.get("meta.xml")))


def _as_html(element: Element, notes: list[str]) -> str:
    """Return an element as HTML. A footnote leaves its mark, and its text is added to `notes`."""
    name = element.tag.rpartition("}")[2]
    if name in _SKIPPED or name.endswith("-source"):  # an index's templates
        return ""
    if name in _SPACES:
        return _SPACES[name]
    if name == "note":
        paragraphs = element.iterfind("{*}note-body/*")
        notes.append(" ".join(_inner_html(paragraph, notes) for paragraph in paragraphs))
        return note_reference(len(notes))
    level = element.get(_TEXT + "outline-level", "1")
    tag = f"h{min(int(level), 6)}" if name == "h" else _TAGS.get(name)
    inside = _inner_html(element, notes)
    return f"<{tag}>{inside}</{tag}>" if tag else inside


def _inner_html(element: Element, notes: list[str]) -> str:
    children = (_as_html(child, notes) + escape(child.tail or "") for child in element)
    return escape(element.text or "") + "".join(children)
