"""A text as HTML. Its links are those that the wiki's one parser finds in it."""

import re
from textwrap import dedent
from typing import NamedTuple

from markupsafe import Markup, escape

from loregate.reader.markup.highlight import END, START, with_highlight
from loregate.reader.markup.links import Destination, check_code, citations_by_link, destination
from loregate.reader.markup.parser import (
    SLOT_END,
    SLOT_SCHEME,
    SLOT_START,
    Heading,
    Slot,
    TextLinks,
    to_html,
)
from loregate.reader.visit import Visit
from vault.links.resolver import RELATIONS, SOURCE_FIELDS, find_named
from vault.pages.citations import find_citations
from vault.pages.code_citations import ADDRESS, find_code_citations
from vault.pages.link_scanner import LinkScanner
from vault.pages.page import Link
from vault.pages.parser import MAX_PAGE_BYTES
from vault.pages.prose import find_comments, find_prose
from vault.text import LineFinder

_WEB_ADDRESS = re.compile(r"https?://(?:www\.)?(\S+)")
_LIST_NUMBER = re.compile(rf"^([ >]*+)({START}?)([0-9]{{1,9}})({END}?)([.)] )", re.MULTILINE)
# The characters of our own marks, which a text must not be able to bring along.
_RESERVED = dict.fromkeys(map(ord, (SLOT_START, SLOT_END, START, END)), "\ufffd")


class Rendered(NamedTuple):
    """A text's HTML, and what a view shows beside it."""

    html: Markup
    title: str = ""  # of a first heading that was taken out, to stand as the page's own
    outline: tuple[Heading, ...] = ()
    verdicts: tuple[str, ...] = ()  # one for each citation


def render(
    visit: Visit,
    path: str,
    text: str,
    *,
    title: str | None = None,
    highlight: tuple[int, int] | None = None,
) -> Rendered:
    """Return `text` as HTML, with its links resolved as from the page at `path`.

    A first heading is taken out if it says `title`, or `title` is empty. `highlight` is the start
    and the end of a quote to mark.
    """
    text = text.translate(_RESERVED)
    if highlight:
        start, end = highlight
        text = f"{text[:start]}{START}{text[start:end]}{END}{text[end:]}"
        # A mark in the number of a list's item would end the list, so it moves behind the number.
        text = _LIST_NUMBER.sub(r"\1\3\5\2\4", text)
    if len(text) <= MAX_PAGE_BYTES:
        with_slots, links = _with_slots(visit, path, _without_comments(text))
        html, heading, outline = to_html(with_slots, links, title)
        marked = with_highlight(html) if highlight else html
        if marked is not None:
            verdicts = [slot.destination.verdict for slot in links.slots]
            states = tuple(verdict.state for verdict in verdicts if verdict)
            return Rendered(marked, heading, tuple(outline), states)
    # Too long to parse, or the highlight begins or ends in something that Markdown does not show.
    exact = Markup('<pre class="exact">{}</pre>').format(text[:MAX_PAGE_BYTES])
    return Rendered(with_highlight(exact) or exact)


def property_value(visit: Visit, path: str, key: str, value: str) -> Markup:
    """Return a property's value as HTML: a web address, a file's name or a wikilink is a link."""
    if address := _WEB_ADDRESS.fullmatch(value):
        name = address[1] if len(address[1]) <= 40 else f"{address[1][:39]}…"
        return Slot("", Destination(value, name, "external")).html
    field = key.lower()
    if field in RELATIONS + SOURCE_FIELDS and "[[" not in value:
        found = find_named(visit.snapshot.resolver, field, value, path)
        if found and visit.shows(found):
            return Slot("", Destination(visit.link(found), value, "page")).html
    html = Markup()
    position = 0
    for link in LinkScanner(value, LineFinder(value)).in_property("", (0, len(value))):
        start, end = link.span
        slot = Slot(value[start:end], destination(visit, path, link, None))
        html += escape(value[position:start]) + slot.html
        position = end
    return html + value[position:]


def _without_comments(text: str) -> str:
    if "<!--" not in text and "%%" not in text:
        return text
    pieces = []
    position = 0
    for start, end in find_comments(text):
        pieces.append(text[position:start])
        position = end
    return "".join([*pieces, text[position:]])


def _with_slots(visit: Visit, path: str, text: str) -> tuple[str, TextLinks]:
    """Return the text with a numbered slot for each link into the wiki, and those links."""
    links = TextLinks()
    text = _with_code_slots(visit, text, links)
    prose = find_prose(text)
    found = LinkScanner(text, LineFinder(text)).in_prose(prose)
    citations = citations_by_link(visit, path, find_citations(text, prose.text, found))
    pieces = []
    position = 0
    for link in sorted(found, key=_slot_span):
        start, end = _slot_span(link)
        if start < position:  # it lies within the link before
            continue
        number = len(links.slots)
        citation = citations.get(link)
        target = destination(visit, path, _unmarked(link), citation)
        links.slots.append(Slot(text[start:end], target))
        if citation and target.verdict:
            links.cited_by_footnote.setdefault(citation.label, []).append(target)
        slot = f"{SLOT_SCHEME}{number}" if link.markdown else f"{SLOT_START}{number}{SLOT_END}"
        pieces += [text[position:start], slot]
        position = end
    return "".join([*pieces, text[position:]]), links


def _with_code_slots(visit: Visit, text: str, links: TextLinks) -> str:
    """Return the text with a slot for the address and the quote of each citation of code."""
    if not ADDRESS.search(text):
        return text
    shown: dict[tuple[int, int], Destination] = {}
    for citation in find_code_citations(text, find_prose(text).code_addresses):
        path, quote = (re.sub(f"[{START}{END}]", "", it) for it in (citation.path, citation.quote))
        verdict = check_code(visit, citation._replace(path=path, quote=quote))
        address = Destination("", citation.address, "code")
        if citation.quote_span[0] == citation.quote_span[1]:
            shown[citation.address_span] = address._replace(verdict=verdict)
        else:
            shown[citation.address_span] = address
            shown[citation.quote_span] = Destination("", dedent(citation.quote), "code", verdict)
    pieces = []
    position = 0
    for (start, end), part in shown.items():
        pieces += [text[position:start], f"{SLOT_START}{len(links.slots)}{SLOT_END}"]
        links.slots.append(Slot(text[start:end], part))
        position = end
    return "".join([*pieces, text[position:]])


def _slot_span(link: Link) -> tuple[int, int]:
    """Return what a slot replaces: a Markdown link's address, or a whole wikilink."""
    return link.target_span if link.markdown else link.span


def _unmarked(link: Link) -> Link:
    """Return a link without the marks of a highlight that begins or ends in its target."""
    return link._replace(target=re.sub(f"[{START}{END}]", "", link.target))
