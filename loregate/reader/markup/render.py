"""A text as HTML. Its links are those that the wiki's one parser finds in it."""

import re
from functools import cached_property
from textwrap import dedent
from typing import NamedTuple

from markupsafe import Markup

from loregate.reader.markup.highlight import END, START, unmarked, with_highlight
from loregate.reader.markup.links import (
    NOWHERE,
    Destination,
    check_code,
    citations_by_link,
    destination,
)
from loregate.reader.markup.parser import Heading, ParsedText
from loregate.reader.markup.raw_html import svg_address
from loregate.reader.markup.slots import SLOT_END, SLOT_START, Slot, TextLinks
from loregate.reader.markup.typesetting import Typesetter
from loregate.reader.visit import Visit
from loregate.search.reading import load
from vault import layout
from vault.errors import LoreError
from vault.pages.body import body_start
from vault.pages.citations import find_citations
from vault.pages.code_citations import ADDRESS, find_code_citations
from vault.pages.dialects import logseq_as_markdown
from vault.pages.link_scanner import LinkScanner
from vault.pages.page import LOGSEQ, OBSIDIAN, TAG
from vault.pages.parser import MAX_PAGE_BYTES, link_scanner
from vault.pages.prose import Prose, Span, find_comments, find_prose
from vault.text import LineFinder, text_of
from vault.user_json import parse_object

MAX_EMBED_DEPTH = 4
MAX_EMBEDS = 200

_WRAPPED_LINE = 50  # characters; a shorter line was ended on purpose
_TOO_MUCH = "this page embeds too much to show it all"
_SVG = re.compile(r"<svg\s(?:(?!<svg\s).)*?</svg>", re.DOTALL)
_ID = re.compile(r'(<[^<>]*?) id="[^"]*"')
_MARGIN = re.compile(r"^[ \t>*+\d.)-]*")
_LIST_NUMBER = re.compile(rf"^([ >]*+)({START}?)([0-9]{{1,9}})({END}?)([.)] )", re.MULTILINE)
# The characters of our own marks, which a text must not be able to bring along.
_RESERVED = dict.fromkeys(map(ord, (SLOT_START, SLOT_END, START, END)), "\ufffd")


class Rendered(NamedTuple):
    """A text's HTML, and what a view shows beside it."""

    html: Markup
    title: str = ""  # of a first heading that was taken out, to stand as the page's own
    outline: tuple[Heading, ...] = ()
    verdicts: tuple[str, ...] = ()  # one for each citation
    title_id: str = ""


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
        view = _View(visit, path)
        parsed = view.parse(path, text)
        heading = None if title is None else parsed.take_title(title)
        html = parsed.html(parsed.tokens, view.embed)
        marked = with_highlight(html) if highlight else html
        if marked is not None:
            verdicts = [slot.destination.verdict for slot in parsed.links.slots]
            states = tuple(verdict.state for verdict in verdicts if verdict)
            words, name = (heading.text, heading.id) if heading else ("", "")
            return Rendered(marked, words, tuple(parsed.outline), states, name)
    # Too long to parse, or the highlight begins or ends in something that Markdown does not show.
    exact = Markup('<pre class="exact">{}</pre>').format(text[:MAX_PAGE_BYTES])
    return Rendered(with_highlight(exact) or exact)


def render_page(visit: Visit, path: str) -> Rendered:
    """Return a page's text as HTML, without its front matter and its first heading."""
    text = load(visit.access, path).text
    return render(visit, path, text[body_start(text) :], title="")


class _View:
    """One text and the pages that it embeds, which share the limits on a view's work."""

    def __init__(self, visit: Visit, path: str) -> None:
        self._visit = visit
        self._typesetter = Typesetter()
        self._parsed: dict[str, ParsedText] = {}
        self._within = [(path, "")]  # the page and the place of each embed that is being written
        self._embeds_left = MAX_EMBEDS
        self._characters_left = MAX_PAGE_BYTES  # to read, and to write as HTML

    def parse(self, path: str, text: str) -> ParsedText:
        """Parse a text, with its links resolved as from the page at `path`."""
        if "<!--" in text or "%%" in text:
            text = _replaced(text, dict.fromkeys(find_comments(text), ""))
        with_slots, links = _with_slots(self._visit, path, text, self._typesetter)
        parsed = ParsedText(with_slots, links, self._typesetter)
        for words in parsed.tokens:
            if "\n" in words.content and words.children and self._breaks_lines(path, words.content):
                for word in words.children:
                    if word.type == "softbreak":
                        word.type = "hardbreak"
        return parsed

    def _breaks_lines(self, path: str, paragraph: str) -> bool:
        """Whether a paragraph's line ends show. In a page they do, as in Obsidian."""
        if not layout.is_source(path):
            return not self._has_strict_line_breaks
        return not (path.lower().endswith(".pdf") or _is_wrapped(paragraph))

    @cached_property
    def _has_strict_line_breaks(self) -> bool:
        file = self._visit.wiki.root / ".obsidian/app.json"
        try:
            return bool(parse_object(text_of(file.read_bytes()), file, "").get("strictLineBreaks"))
        except (OSError, LoreError):
            return False

    def embed(self, target: Destination) -> Markup:
        """Return a page, a section or a block below a link to it; or the link, and why no more."""
        link = Slot("", target).html
        try:
            html = self._embedded(target)
        except _NotEmbedded as why:
            return Markup('{} <span class="not-embedded">({})</span>').format(link, str(why))
        frame = Markup('<div class="embed"><div class="embed-title">{}</div>{}</div>')
        return frame.format(link, Markup(_ID.sub(r"\1", str(html))))  # ids are its own page's

    def _embedded(self, target: Destination) -> Markup:
        place = (target.path, target.element)
        if place in self._within:
            raise _NotEmbedded("it embeds itself")
        if len(self._within) > MAX_EMBED_DEPTH:
            raise _NotEmbedded("embedded too deeply to show")
        if self._embeds_left == 0 or self._characters_left < 0:
            raise _NotEmbedded(_TOO_MUCH)
        self._embeds_left -= 1
        parsed = self._page(target.path)
        tokens = parsed.part(target.element) if target.element else parsed.tokens
        if target.element and not tokens:
            raise _NotEmbedded("the page has no such section or block")
        self._within.append(place)
        html = parsed.html(tokens, self.embed, home=self._visit.link(target.path))
        self._within.pop()
        self._characters_left -= len(html)
        return html

    def _page(self, path: str) -> ParsedText:
        """Read and parse a page once, as its own view would: masked, and only if it is visible."""
        if path not in self._parsed:
            try:
                text = load(self._visit.access, path).text
            except LoreError:
                raise _NotEmbedded("it cannot be read") from None
            self._characters_left -= len(text)
            if self._characters_left < 0:
                raise _NotEmbedded(_TOO_MUCH)
            self._parsed[path] = self.parse(path, text[body_start(text) :].translate(_RESERVED))
        return self._parsed[path]


class _NotEmbedded(Exception):
    """Why an embed is shown as a link."""


def _is_wrapped(paragraph: str) -> bool:
    """Whether lines end at a margin: all are long but the last, and a sentence runs over one."""
    lines = paragraph.split("\n")
    runs_on = any(line.lstrip()[:1].islower() for line in lines[1:])
    return runs_on and all(len(line) >= _WRAPPED_LINE for line in lines[:-1])


def _with_slots(
    visit: Visit, path: str, text: str, typesetter: Typesetter
) -> tuple[str, TextLinks]:
    """Return the text with a numbered slot for each formula and link, and what the slots hold."""

    def locate(address: str) -> Destination:
        as_link = f"[](<{address}>)"
        found = LinkScanner(as_link, LineFinder(as_link)).in_property("", (0, len(as_link)))
        return destination(visit, path, found[0], None) if found else NOWHERE

    tag_url = None if layout.is_source(path) else lambda tag: visit.url("pages", tag=tag)
    links = TextLinks(locate, tag_url)
    dialect = OBSIDIAN if layout.is_source(path) else visit.snapshot.dialect
    if dialect == LOGSEQ:
        text = logseq_as_markdown(text)
    text = _with_code_slots(visit, text, links)
    prose = find_prose(text, 0, dialect)
    found = link_scanner(text, LineFinder(text), dialect).in_prose(prose)
    citing = [link for link in found if not link.form]
    citations = citations_by_link(visit, path, find_citations(text, prose.text, citing))
    slots = _formula_slots(text, prose, typesetter, links) | _svg_slots(text, prose, links)
    for link in found:
        start, end = link.target_span if link.markdown else link.span
        target = destination(
            visit, path, link._replace(target=unmarked(link.target)), citations.get(link)
        )
        if link.form == TAG and not target.url and link.span == link.target_span:
            continue  # a tag with no page of its own is only a tag
        # A wildcard stands for each of its matches.
        matches = [link._replace(target=f"/{it}") for it in visit.snapshot.resolver.matches(link)]
        places = (destination(visit, path, match, None) for match in matches)
        targets = [place for place in places if place.url] or [target]
        each = (Slot.of_link(text[start:end], link, place) for place in targets)
        slots[start, end] = " ".join(links.add(slot, is_address=link.markdown) for slot in each)
    return _replaced(text, slots), links


def _formula_slots(
    text: str, prose: Prose, typesetter: Typesetter, links: TextLinks
) -> dict[Span, str]:
    """Return the slot of each formula that the checks see, so that both agree on what is one."""
    slots = {}
    lines = LineFinder(text)
    for start, end in prose.formulas:
        typed = unmarked(text[start:end])
        width = 2 if typed.startswith("$$") else 1
        tex = typed[width:-width]
        if lines(start) in prose.table_lines:
            tex = tex.replace("\\|", "|")
        if "\n" in tex:  # in a quotation or a callout, each line begins with its signs
            margin = _MARGIN.findall(text[lines.starts[lines(start) - 1] : start])[0]
            tex = re.sub(rf"\n(?:[ \t]*>){{0,{margin.count('>')}}}", "\n", tex)
        formula = typesetter.formula(tex, is_block=width == 2)
        slot = links.add(Slot(typed, NOWHERE, formula))
        # A quote that begins or ends in a formula takes in all of it.
        before, after = (mark if mark in text[start:end] else "" for mark in (START, END))
        slots[start, end] = before + slot + after
    return slots


def _svg_slots(text: str, prose: Prose, links: TextLinks) -> dict[Span, str]:
    """Return the slot of each `<svg>` element that can be shown as a picture."""
    slots = {}
    for found in _SVG.finditer(prose.text):
        typed = text[found.start() : found.end()]
        if address := svg_address(typed):
            picture = Destination(address, "Drawing", "image")
            slots[found.span()] = links.add(Slot(typed, picture, embed=True))
    return slots


def _with_code_slots(visit: Visit, text: str, links: TextLinks) -> str:
    """Return the text with a slot for the address and the quote of each citation of code."""
    if not ADDRESS.search(text):
        return text
    shown: dict[Span, Destination] = {}
    for citation in find_code_citations(text, find_prose(text).code_addresses):
        path, quote = unmarked(citation.path), unmarked(citation.quote)
        verdict = check_code(visit, citation._replace(path=path, quote=quote))
        address = Destination("", citation.address, "code")
        if citation.quote_span[0] == citation.quote_span[1]:
            shown[citation.address_span] = address._replace(verdict=verdict)
        else:
            shown[citation.address_span] = address
            shown[citation.quote_span] = Destination("", dedent(citation.quote), "code", verdict)
    slots = {span: links.add(Slot(text[slice(*span)], part)) for span, part in shown.items()}
    return _replaced(text, slots)


def _replaced(text: str, replacements: dict[Span, str]) -> str:
    """Return a text with spans replaced, but for one that lies within another."""
    pieces = []
    position = 0
    for (start, end), replacement in sorted(replacements.items()):
        if start >= position:
            pieces += [text[position:start], replacement]
            position = end
    return "".join([*pieces, text[position:]])
