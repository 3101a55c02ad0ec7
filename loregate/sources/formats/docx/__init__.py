"""Word documents, with tracked changes accepted.

Mammoth converts them, after `rewrite.py` has put what it would drop into forms that it keeps.
"""

import re
from collections.abc import Mapping
from html import escape

import mammoth
from bs4 import BeautifulSoup
from lxml import etree

from loregate.sources.archive import described, repack, unpack
from loregate.sources.document import Document, Job
from loregate.sources.formats import format_named, office
from loregate.sources.formats.docx.rewrite import Rewriter
from loregate.sources.formats.office import Element
from loregate.sources.markdown import html_to_markdown, parse_html, to_markdown
from loregate.sources.text import Sheet, margin_of, note_reference

_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh"
_MAIN = "word/document.xml"


def extract(job: Job) -> Document:
    """Return the whole document as one page. Its notes and comments come last."""
    members = dict(unpack(job.data))
    main = next(name for name in members if re.fullmatch(format_named("docx").member, name))
    rewriter = Rewriter(members)
    body = rewriter.rewrite(main)
    members[main] = etree.tostring(body)
    reading = "".join(rewriter.readings[each] for each in body)
    for kind in ("footnote", "endnote"):
        notes = rewriter.rewrite(f"word/{kind}s.xml")
        if shown := _referred_to(body, notes, kind):
            members[f"word/{kind}s.xml"] = etree.tostring(notes)
            reading += "".join(rewriter.readings[note] for note in shown)
    page = parse_html(_convert(members, rewriter) + _comments(members, body, rewriter))
    _mark_notes(page)
    related = office.related_parts(members, main)
    margins = []
    for kind in ("header", "footer"):
        ids = (office.attribute(each, "id") for each in body.iter(f"{{*}}{kind}Reference"))
        parts = dict.fromkeys(related[key] for key in ids if related.get(key) in members)
        html = (_convert_alone(members, part, rewriter.rewrite(part), rewriter) for part in parts)
        margins.append(margin_of(map(html_to_markdown, html)))
    sheet = Sheet(to_markdown(page, rewriter.omissions), margins[0], margins[1])
    document = Document([sheet], losses=rewriter.omissions.losses, plain_reading=[reading])
    return described(document, members.get("docProps/core.xml"))


def _convert(members: Mapping[str, bytes], rewriter: Rewriter) -> str:
    """Return a package of rewritten parts as HTML."""
    html = mammoth.convert_to_html(
        repack(members),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    # Each item's number is in its text already.
    return rewriter.with_fragments(html.replace("<ol>", "<ul>").replace("</ol>", "</ul>"))


def _convert_alone(
    members: Mapping[str, bytes], part: str, root: Element, rewriter: Rewriter
) -> str:
    """Return the content of a part as HTML. Mammoth reads only a body, so it is made into one."""
    document = etree.Element(etree.QName(root, "document"))
    etree.SubElement(document, etree.QName(root, "body")).extend(root)
    package = {_MAIN: etree.tostring(document)}
    if links := members.get(office.relationships_of(part)):
        package[office.relationships_of(_MAIN)] = links
    return _convert(package, rewriter)


def _comments(members: Mapping[str, bytes], body: Element, rewriter: Rewriter) -> str:
    """Return the comments that the body refers to as HTML, each after its author's name."""
    part = "word/comments.xml"
    html = ""
    for comment in _referred_to(body, rewriter.rewrite(part), "comment"):
        author = escape(office.attribute(comment, "author") or "a reader")
        html += f"<p>Comment by {author}:</p>{_convert_alone(members, part, comment, rewriter)}"
    return html


def _referred_to(body: Element, notes: Element, kind: str) -> list[Element]:
    """Return the notes or comments that have a mark in the body. No other is shown."""
    marks = {office.attribute(each, "id") for each in body.iter(f"{{*}}{kind}Reference")}
    return [note for note in notes if office.attribute(note, "id") in marks]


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
