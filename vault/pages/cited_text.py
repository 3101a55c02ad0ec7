"""Index a page's prose for its citations: its blocks, its footnotes, and its links and marks."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from vault.pages.block_quotes import quoted_paragraphs
from vault.pages.outline import LINK, MARK, NOTE, QUOTE, Block, find_blocks
from vault.pages.page import BY_MARK, IN_NOTE, IN_PROSE, Citation, Link
from vault.pages.prose import HIDDEN, overwritten
from vault.pages.quotations import (
    NOTE_MARK,
    Quotation,
    cut_open_quotation,
    in_marks,
)
from vault.text import LineFinder

NEAREST = 8  # how many links on each side of a quotation may be meant
_INLINE_NOTE = re.compile(r"\^\[((?:[^\[\]]|\[[^\[\]]{0,200}\]){1,8000})\]")
_BY_REFERENCE = re.compile(r"(?:\[[^\[\]^]{1,200}\])?\[([^\[\]^]{1,200})\](?![:(\[])")
_WEB_LINK_OR_TAG = re.compile(r"\[[^\[\]]{0,500}\]\([^()\n]{0,2000}\)|<[a-z]+ [^<>\n]{0,500}>")


class Reference(NamedTuple):
    """A link in the text, or a footnote's mark, which stands for the footnote's links."""

    start: int
    end: int
    links: tuple[Link, ...]
    label: str = ""
    place: str = IN_PROSE


class CitedText:
    """A page's prose, prepared for finding its citations. Offsets are the same in every text.

    `content` is the page as written. `note_text` has each link overwritten with `LINK`. `text`
    also has each footnote's mark, and each inline footnote, overwritten with `MARK`.
    """

    def __init__(self, content: str, prose: str, links: Sequence[Link]) -> None:
        self.content = content
        self.lines = LineFinder(content)
        self.links = _link_references(content, prose, links)
        text = overwritten(prose, ((each.start, each.end) for each in self.links), LINK)
        self.note_text = _WEB_LINK_OR_TAG.sub(lambda found: HIDDEN * len(found[0]), text)
        self.blocks = find_blocks(self.note_text)
        self.notes = [block for block in self.blocks if block.kind == NOTE]
        self.inline_notes = [
            Block(NOTE, *found.span(1))
            for block in self.blocks
            if block.kind != NOTE
            for found in _INLINE_NOTE.finditer(self.note_text, block.start, block.end)
        ]
        marks = sorted(self._marks())
        # In the prose, an inline footnote is only a mark.
        self.text = overwritten(self.note_text, ((it.start, it.end) for it in marks), MARK)
        links_in_prose = (each for each in self.links if self.text[each.start] == LINK)
        self.references = sorted([*links_in_prose, *marks])

    def parts_of_note(self, note: Block) -> tuple[list[Quotation], list[Reference]]:
        """A footnote's quotations, and the links that are outside them."""
        links = references_within(self.links, note.start, note.end)
        marked = in_marks(self.content, self.note_text, note.start, note.end)
        if marked and not marked[-1].is_closed and links and links[0].start > marked[-1].start:
            marked[-1] = cut_open_quotation(self.content, marked[-1], links[0].start)
        set_off = [each for each in self._set_off(note) if not _is_inside(each.start, marked)]
        marked = [each for each in marked if not _is_inside(each.start, set_off)]
        quotations = sorted([*marked, *set_off])
        return quotations, [each for each in links if not _is_inside(each.start, quotations)]

    def citation(
        self, quotation: Quotation, meant: list[Reference], nearby: list[Reference], certain: bool
    ) -> Citation:
        """Return the citation of a quotation. At least one of `meant` must have a link."""
        first = next(each for each in meant if each.links)
        link, *also = links_of(meant)
        others = tuple(each for each in links_of(nearby) if each != link and each not in also)
        line = self.lines(quotation.start)
        return Citation(
            first.label, link, quotation.words, line, first.place, certain, tuple(also), others
        )

    def _marks(self) -> Iterator[Reference]:
        """The marks in the prose that have a footnote, and the inline footnotes."""
        by_label: dict[str, Reference] = {}
        for note in reversed(self.notes):  # of two with one label, the first is shown
            by_label[note.label.lower()] = self._as_reference(note)
        for found in NOTE_MARK.finditer(self.note_text):
            reference = by_label.get(found[1].lower())
            if reference and found.end() not in self._note_starts:
                yield reference._replace(start=found.start(), end=found.end())
        for note in self.inline_notes:
            yield self._as_reference(note)._replace(start=note.start - 2, end=note.end + 1)

    @cached_property
    def _note_starts(self) -> set[int]:
        return {note.start - 1 for note in self.notes}

    def _as_reference(self, note: Block) -> Reference:
        quotations, links = self.parts_of_note(note)
        # A footnote with a quote of its own names that quote's page, and maybe not the prose's.
        place = BY_MARK if quotations else IN_NOTE
        return Reference(note.start, note.end, links_of(links[:NEAREST]), note.label, place)

    def _set_off(self, note: Block) -> Iterator[Quotation]:
        """The block quotes in a footnote."""
        deeper = rf"(?:^(?:[ \t]*>){{{note.indent + 1}}}.*\n?|\A[ \t]*>.*\n?)+"
        for found in re.finditer(deeper, self.note_text[note.start : note.end], re.M):
            block = Block(QUOTE, note.start + found.start(), note.start + found.end())
            for quotations, _ in quoted_paragraphs(self.content, self.note_text, block):
                yield from quotations


def references_within(references: list[Reference], start: int, end: int) -> list[Reference]:
    """Return the references that start between two offsets."""
    first = bisect_left(references, start, key=start_of)
    return references[first : bisect_left(references, end, key=start_of)]


def links_of(references: Iterable[Reference]) -> tuple[Link, ...]:
    """Return the links of the references, each once."""
    return tuple(dict.fromkeys(link for each in references for link in each.links))


def start_of(item: Quotation | Reference) -> int:
    """Return where an item starts, as a key for bisecting."""
    return item.start


def _link_references(content: str, prose: str, links: Sequence[Link]) -> list[Reference]:
    """The links, and each use such as `[text][id]` of one that is defined as `[id]: path`."""
    found: list[Reference] = []
    defined = {}
    for link in links:
        if not found or link.span[0] >= found[-1].end:  # not an image in another link's label
            found.append(Reference(*link.span, (link,)))
        if definition := re.match(r" *\[([^\[\]]+)\]:", content[slice(*link.span)]):
            defined[definition[1].lower()] = link
    if defined:
        rest = overwritten(prose, ((each.start, each.end) for each in found), LINK)
        for use in _BY_REFERENCE.finditer(rest):
            if use[1].lower() in defined:
                found.append(Reference(*use.span(), (defined[use[1].lower()],)))
    return sorted(found)


def _is_inside(offset: int, quotations: list[Quotation]) -> bool:
    index = bisect_left(quotations, offset, key=start_of)
    return index > 0 and offset < quotations[index - 1].end
