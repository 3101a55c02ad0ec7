"""Find a page's citations: every quotation, and the links that it is attributed to.

The usual form is `[^1]: [[sources/paper.pdf#page=3]] "the exact words"`. Where a link leads is
not known here, so a citation lists each link that it may be meant for.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vault.pages.block_quotes import QUOTE_TITLE, SIGNATURE_BELOW, quoted_paragraphs
from vault.pages.cited_text import NEAREST, CitedText, Reference, links_of, references_within
from vault.pages.footnotes import note_citations
from vault.pages.link_scanner import LinkScanner
from vault.pages.outline import ITEM, MARK, NOTE, QUOTE, Block, find_sentences
from vault.pages.page import IN_PROSE, Citation, Link
from vault.pages.prose import find_prose
from vault.pages.prose_citations import (
    label_citations,
    paragraph_citations,
    quotations_in_paragraph,
)
from vault.pages.quotations import SPEECH, Quotation
from vault.text import LineFinder

_ANNOUNCES = re.compile(rf"(?:[:：]|{SPEECH},?)\Z")


class Claim(NamedTuple):
    """A sentence that bears a footnote's mark. Its links, marks and code are overwritten."""

    text: str
    line: int
    links: tuple[Link, ...]


def find_citations(content: str, prose: str, links: list[Link]) -> Iterator[Citation]:
    """Yield each attributed quotation, and each other link in a footnote. `links` are in order."""
    if not links:
        return
    page = CitedText(content, prose, links)
    for note in (*page.notes, *page.inline_notes):
        yield from note_citations(page, note)
    lead_in: Block | None = None
    for index, block in enumerate(page.blocks):
        if lead_in and not _is_introduced(block, lead_in, page.blocks[index - 1]):
            lead_in = None
        if block.kind != NOTE:
            around = [*_introducing(page, lead_in), *_signing(page, index)]
            if block.kind == QUOTE:
                yield from _block_quote_citations(page, index, around)
            else:
                yield from paragraph_citations(page, block.start, block.end, around)
        if _is_lead_in(page, block):
            lead_in = block
    yield from label_citations(page)


def find_quotations(body: str) -> list[str]:
    """Return what a body's prose shows as someone's words, whether or not it says whose."""
    page = cited_text(body, 0)
    words: list[str] = []
    for block in page.blocks:
        if block.kind == QUOTE:
            for quotations, _ in quoted_paragraphs(page.content, page.text, block):
                words += [each.words for each in quotations]
        elif block.kind != NOTE:
            for each in quotations_in_paragraph(page, block.start, block.end):
                if each.is_closed and (each.is_said or not each.is_short):
                    words.append(each.words)
    return words


def find_claims(content: str, body_start: int) -> Iterator[Claim]:
    """Yield the sentences of a page that bear a footnote's mark."""
    page = cited_text(content, body_start)
    for block in page.blocks:
        if block.kind == NOTE or MARK not in page.text[block.start : block.end]:
            continue
        for start, end in find_sentences(page.text, block.start, block.end):
            references = references_within(page.references, start, end)
            if cited := [each for each in references if each.place != IN_PROSE]:
                text = page.text[start:end].lstrip()
                yield Claim(text, page.lines(end - len(text)), links_of(cited))


def cited_text(content: str, body_start: int) -> CitedText:
    """Return a page's blocks, links and footnote marks."""
    prose = find_prose(content, body_start)
    return CitedText(content, prose.text, LinkScanner(content, LineFinder(content)).in_prose(prose))


def _is_lead_in(page: CitedText, block: Block) -> bool:
    """Whether a block ends with a colon or `says`, or is a list item that only gives a link."""
    text = page.text[block.start : block.end]
    if block.kind == ITEM and SIGNATURE_BELOW.fullmatch(text):
        return True
    announces = bool(_ANNOUNCES.search(text.rstrip(f" \t\r\n*_{MARK}")[-30:]))
    return announces and bool(references_within(page.references, block.start, block.end))


def _is_introduced(block: Block, lead_in: Block, previous: Block) -> bool:
    """Whether a block is the one after a lead-in, or a further item or quote of that run."""
    if block.kind == lead_in.kind == ITEM:
        return block.indent > lead_in.indent
    return previous == lead_in or (block.kind == previous.kind and block.kind in (ITEM, QUOTE))


def _introducing(page: CitedText, lead_in: Block | None) -> list[Reference]:
    return (
        references_within(page.references, lead_in.start, lead_in.end)[-NEAREST:] if lead_in else []
    )


def _signing(page: CitedText, index: int) -> list[Reference]:
    """The links of the next block, if it is a line such as `— [[source]]`."""
    block = page.blocks[index]
    for below in page.blocks[index + 1 : index + 2]:
        is_sibling = below.kind == block.kind == ITEM and below.indent <= block.indent
        is_signature = SIGNATURE_BELOW.fullmatch(page.text, below.start, below.end)
        if is_signature and below.kind != NOTE and not is_sibling:
            return references_within(page.references, below.start, below.end)[:NEAREST]
    return []


def _block_quote_citations(
    page: CitedText, index: int, around: list[Reference]
) -> Iterator[Citation]:
    """Yield a block quote's citations. `around` are the links that introduce or sign it."""
    block = page.blocks[index]
    if title := QUOTE_TITLE.match(page.text, block.start, block.end):
        around = [*references_within(page.references, *title.span()), *around]
    unsigned: list[Quotation] = []
    for quotations, signature in quoted_paragraphs(page.content, page.text, block):
        unsigned += quotations
        if signed_by := references_within(page.references, *signature)[:NEAREST]:
            if links_of([*signed_by, *around]):
                meant = signed_by if links_of(signed_by) else around
                yield from (page.citation(each, meant, around, True) for each in unsigned)
            unsigned = []
    own = references_within(page.references, unsigned[0].start, block.end) if unsigned else []
    marks = [each for each in own[:NEAREST] if each.place != IN_PROSE]
    if links_of(meant := [*marks, *around]):
        yield from (page.citation(each, meant, [], True) for each in unsigned)
    elif unsigned:
        yield from _unsigned_citations(page, index, unsigned)


def _unsigned_citations(
    page: CitedText, index: int, quotations: list[Quotation]
) -> Iterator[Citation]:
    """Yield the citations of a block quote that names no source, and so may be a remark."""
    block = page.blocks[index]
    start = max(page.text.rfind("\n", 0, quotations[0].start) + 1, block.start)
    inner = list(paragraph_citations(page, start, block.end, []))
    near = references_within(page.references, start, block.end)[:NEAREST]
    if index:
        near += _introducing(page, page.blocks[index - 1])
    if inner or not links_of(near):
        yield from inner
    else:
        yield from (page.citation(each, near, [], False) for each in quotations)
