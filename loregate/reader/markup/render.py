"""A text as HTML. Its links are those that the wiki's one parser finds in it."""

import re
from typing import NamedTuple

from markupsafe import Markup, escape

from loregate.reader.markup.highlight import END, START, with_highlight
from loregate.reader.markup.links import Destination, citations_by_link, destination
from loregate.reader.markup.rules import (
    SCHEME,
    SLOT,
    SLOT_END,
    SLOT_START,
    Context,
    Entry,
    Slot,
    parser,
    restructure,
    take_title,
)
from loregate.reader.visit import Visit
from vault.links.resolver import RELATIONS, SOURCE_FIELDS, find_named
from vault.pages.citations import find_citations
from vault.pages.link_scanner import LinkScanner
from vault.pages.page import Link
from vault.pages.parser import MAX_PAGE_BYTES
from vault.pages.prose import find_comments, find_prose
from vault.text import LineFinder

_WEB_ADDRESS = re.compile(r"https?://(?:www\.)?(\S+)")
_LIST_NUMBER = re.compile(rf"^([ >]*+)({START}?)([0-9]{{1,9}})({END}?)([.)] )", re.MULTILINE)
_RESERVED = dict.fromkeys(map(ord, (SLOT_START, SLOT_END, START, END)), "\ufffd")


class Rendered(NamedTuple):
    html: Markup
    title: str = ""  # of a first heading that was taken out, to stand as the page's own
    outline: tuple[Entry, ...] = ()
    verdicts: tuple[str, ...] = ()  # one for each citation


def render(
    visit: Visit,
    path: str,
    text: str,
    *,
    title: str | None = None,
    highlight: tuple[int, int] | None = None,
) -> Rendered:
    """`path` is where the text stands. A first heading goes if it is `title`, or that is empty."""
    text = text.translate(_RESERVED)
    if highlight:
        start, end = highlight
        text = f"{text[:start]}{START}{text[start:end]}{END}{text[end:]}"
        text = _LIST_NUMBER.sub(r"\1\3\5\2\4", text)  # a mark in one would end the list
    if len(text) <= MAX_PAGE_BYTES:
        rendered = _render(visit, path, _without_comments(text), title)
        marked = with_highlight(rendered.html) if highlight else rendered.html
        if marked is not None:
            return rendered._replace(html=marked)
    # Too long to parse, or the highlight begins or ends in something that Markdown does not show.
    exact = Markup('<pre class="exact">{}</pre>').format(text[:MAX_PAGE_BYTES])
    return Rendered(with_highlight(exact) or exact)


def property_value(visit: Visit, path: str, key: str, value: str) -> Markup:
    """Plain text, unless it is a web address, names a file, or has wikilinks."""
    if address := _WEB_ADDRESS.fullmatch(value):
        name = address[1] if len(address[1]) <= 40 else f"{address[1][:39]}…"
        return Slot("", Destination(value, name, "external")).html
    if (field := key.lower()) in RELATIONS + SOURCE_FIELDS and "[[" not in value:
        found = find_named(visit.snapshot.resolver, field, value, path)
        if found and visit.shows(found):
            return Slot("", Destination(visit.link(found), value, "page")).html
    html, position = Markup(), 0
    for link in LinkScanner(value, LineFinder(value)).in_property("", (0, len(value))):
        slot = Slot(value[slice(*link.span)], destination(visit, path, link, None))
        html += escape(value[position : link.span[0]]) + slot.html
        position = link.span[1]
    return html + value[position:]


def _render(visit: Visit, path: str, text: str, title: str | None) -> Rendered:
    text, context = _with_slots(visit, path, text)
    env = {"context": context}
    tokens = parser.parse(text, env)
    heading = "" if title is None else take_title(tokens, title, context)
    outline = restructure(tokens, context)
    html = parser.renderer.render(tokens, parser.options, env)
    # Left only where Markdown saw code or an attribute, though the link scanner saw prose.
    html = SLOT.sub(lambda found: escape(context.slot(found).typed), html)
    verdicts = (slot.leads.verdict.state for slot in context.slots if slot.leads.verdict)
    return Rendered(Markup(html), heading, tuple(outline), tuple(verdicts))


def _without_comments(text: str) -> str:
    if "<!--" not in text and "%%" not in text:
        return text
    edges = [0, *(edge for span in find_comments(text) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _with_slots(visit: Visit, path: str, text: str) -> tuple[str, Context]:
    """Each wikilink, and each address in the wiki, gives way to its number."""
    prose = find_prose(text)
    links = LinkScanner(text, LineFinder(text)).in_prose(prose)
    citations = citations_by_link(visit, path, find_citations(text, prose.text, links))
    context, pieces, position = Context([], {}), [], 0
    for link in sorted(links, key=_replaced):
        start, end = _replaced(link)
        if start < position:
            continue
        number, cited = len(context.slots), citations.get(link)
        leads = destination(visit, path, _unmarked(link), cited)
        context.slots.append(Slot(text[start:end], leads))
        if cited and leads.verdict:
            context.notes.setdefault(cited.label, []).append(leads)
        stand_in = f"{SCHEME}{number}" if link.markdown else f"{SLOT_START}{number}{SLOT_END}"
        pieces += [text[position:start], stand_in]
        position = end
    return "".join([*pieces, text[position:]]), context


def _replaced(link: Link) -> tuple[int, int]:
    return link.target_span if link.markdown else link.span


def _unmarked(link: Link) -> Link:
    return link._replace(target=re.sub(f"[{START}{END}]", "", link.target))
