"""Word documents, with tracked changes accepted."""

import re

import mammoth
from bs4 import BeautifulSoup

from loregate.sources.archive import repack, title_and_author, unpack
from loregate.sources.document import Document, Job
from loregate.sources.markdown import parse_html, to_markdown
from loregate.sources.text import Sheet, note_reference

_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh"


def extract(job: Job) -> Document:
    """Return the whole document as one page, without comments, headers or footers."""
    members = {name: _accept_moves(xml) for name, xml in unpack(job.data).items()}
    html = mammoth.convert_to_html(
        repack(members),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    page = parse_html(html)
    _mark_notes(page)
    return Document([Sheet(to_markdown(page))], *title_and_author(members.get("docProps/core.xml")))


def _accept_moves(xml: bytes) -> bytes:
    """Mark moved text as inserted. Mammoth keeps inserted text, but would drop moved text."""
    return re.sub(rb"(</?w:)moveTo\b", rb"\1ins", xml)


def _mark_notes(page: BeautifulSoup) -> None:
    """Turn the links and the list that mammoth makes of notes into Markdown footnotes."""
    for link in page.find_all("a", href=re.compile(r"^#(foot|end)note-ref-")):
        link.extract()
    labels = {}
    for link in page.find_all("a", id=re.compile(r"^(foot|end)note-ref-")):
        label = note_reference(link.get_text().strip("[]"))
        labels[str(link["href"])[1:]] = label
        link.replace_with(label)
    if not labels:
        return
    for note in page.find_all("li", id=list(labels)):
        (note.p or note).insert(0, f"{labels[str(note['id'])]}: ")
        note.name = "div"
        if note.parent:
            note.parent.name = "div"
