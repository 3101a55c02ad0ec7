"""Word documents, with tracked changes accepted.

Mammoth converts them, after `rewrite.py` has put what it would drop into forms that it keeps.
"""

import re
from collections.abc import Iterator, Mapping

import mammoth
from lxml import etree

from loregate.sources.archive import Element, described, repack, unpack
from loregate.sources.document import Document, Job
from loregate.sources.formats import format_named
from loregate.sources.formats.docx.rewrite import Rewriter, open_with, put_text
from loregate.sources.formats.office import attribute, related_parts
from loregate.sources.formulas import local_name
from loregate.sources.markdown import html_to_markdown
from loregate.sources.text import Sheet, margin_of, note_reference

_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh"
_STYLE_PARTS = {"word/styles.xml", "word/numbering.xml"}


def extract(job: Job) -> Document:
    """Return the whole document as one page. Its notes and comments come last."""
    members = unpack(job.data)
    main = next(name for name in members if re.fullmatch(format_named("docx").member, name))
    rewriter = Rewriter(members)
    body = rewriter.rewrite(main).find("{*}body")
    related = related_parts(members, main)
    margins = []
    for kind in ("header", "footer"):
        ids = (attribute(each, "id") for each in body.iter(f"{{*}}{kind}Reference"))
        parts = dict.fromkeys(related[key] for key in ids if related.get(key) in members)
        pieces = (_convert([rewriter.rewrite(part)], {}, rewriter) for part in parts)
        margins.append(margin_of(map(html_to_markdown, pieces)))
    shown = [body, *_notes(body, rewriter)]
    shown += list(_comments(shown, rewriter))
    reading = "".join(rewriter.readings[each] for each in shown)
    styles = {name: members[name] for name in members.keys() & _STYLE_PARTS}
    text = html_to_markdown(_convert(shown, styles, rewriter), rewriter.omissions)
    sheet = Sheet(text, margins[0], margins[1], reading=reading)
    document = Document([sheet], losses=rewriter.omissions.losses)
    return described(document, members.get("docProps/core.xml"))


def _convert(parts: list[Element], styles: Mapping[str, bytes], rewriter: Rewriter) -> str:
    """Return the content of rewritten parts as HTML. Mammoth is given them as one body."""
    document = etree.Element(etree.QName(parts[0], "document"), nsmap=parts[0].nsmap)
    body = etree.SubElement(document, etree.QName(parts[0], "body"))
    for part in parts:
        body.extend(list(part))
    package = repack({"word/document.xml": etree.tostring(document), **styles})
    html = mammoth.convert_to_html(package, style_map=_STYLES).value
    # Each item's number is in its text already.
    return rewriter.with_fragments(html.replace("<ol>", "<ul>").replace("</ol>", "</ul>"))


def _notes(body: Element, rewriter: Rewriter) -> Iterator[Element]:
    """Yield the footnotes and endnotes, and number them and their marks."""
    for number, (mark, note) in enumerate(_marked([body], rewriter, "footnote", "endnote"), 1):
        put_text(mark, note_reference(number))
        open_with(note, f"{note_reference(number)}: ")
        yield note


def _comments(parts: list[Element], rewriter: Rewriter) -> Iterator[Element]:
    for _, comment in _marked(parts, rewriter, "comment"):
        open_with(comment, f"Comment by {attribute(comment, 'author') or 'a reader'}: ")
        yield comment


def _marked(
    parts: list[Element], rewriter: Rewriter, *kinds: str
) -> Iterator[tuple[Element, Element]]:
    """Yield each mark in the parts with its note or comment. One with no mark is not shown."""
    notes = {
        (f"{kind}Reference", attribute(note, "id")): note
        for kind in kinds
        for note in rewriter.rewrite(f"word/{kind}s.xml")
    }
    tags = [f"{{*}}{kind}Reference" for kind in kinds]
    for mark in [mark for part in parts for mark in part.iter(*tags)]:
        note = notes.pop((local_name(mark), attribute(mark, "id")), None)
        put_text(mark, "")
        if note is not None:
            yield mark, note
