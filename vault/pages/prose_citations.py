"""Find the citations in running text: which link, if any, a quotation is attributed to."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from vault.pages.block_quotes import DASH
from vault.pages.cited_text import (
    NEAREST,
    CitedText,
    Reference,
    links_of,
    references_within,
    start_of,
)
from vault.pages.outline import find_sentences
from vault.pages.page import IN_PROSE, Citation
from vault.pages.prose import Span, overwritten
from vault.pages.quotations import (
    SPEECH,
    Quotation,
    cut_open_quotation,
    in_marks,
    without_note_marks,
)

_QUOTED = "\x03"  # written over a quotation, so that its full stops end no sentence
# What stands between a quotation and the link after it, or between the link before it and it.
_CITES_AFTER = re.compile(
    rf"[\s.,;*_|]*(?:[(（\[][^()]{{0,60}}|{DASH}[^.]{{0,60}}"
    rf"|(?:{SPEECH}|see|in|from|per|cf\.|sources?|according to)[\s:*_]*)",
    re.I,
)
_CITES_BEFORE = re.compile(rf"[)*_]*(?:[^.;]{{0,30}}{SPEECH}(?: that)?)?[\s,:：*_|]*", re.I)
_BEFORE_A_CITED_LINK = re.compile(
    r"(?:[(（—–][^()]{0,60}|\b(?:see|in|from|per|to|cf\.|sources?:)\s+|\|\s*)\Z", re.I
)
_BETWEEN_LINKS = re.compile(r"[\s,;&()]*(?:and\s+)?")
_GOES_ON = re.compile(rf"\s*(?:It|This|The \w+)(?: also)? {SPEECH}", re.I)
_QUOTE_ITEM = re.compile(r"[\s\d.)*_+-]{0,40}")  # before a quotation that begins its paragraph


def paragraph_citations(
    page: CitedText, start: int, end: int, around: list[Reference]
) -> Iterator[Citation]:
    """Yield a paragraph's citations. `around` are the links that introduce or sign it."""
    references = references_within(page.references, start, end)
    quotations = quotations_in_paragraph(page, start, end) if references or around else []
    if not quotations:
        return
    sentences = _sentences(page, start, end, quotations)
    for quotation in quotations:
        first, last = sentences[bisect_left(sentences, (quotation.start + 1, 0)) - 1]
        near = _around(references, quotation)
        own = [each for each in near if first <= each.start < last]
        meant, certain = _attribution(page, quotation, own)
        if not meant and not quotation.is_short:
            is_whole = _QUOTE_ITEM.fullmatch(page.text, start, quotation.start)
            earlier = [each for each in near if each.end <= first][-1:]
            if around and is_whole:
                meant = around
                certain = True
            elif earlier and _GOES_ON.match(page.text, first):
                meant = earlier
                certain = True
            else:
                meant = [*near, *around]
                certain = False
        nearby = [*own, *around] if certain else []
        if links_of(meant):
            yield page.citation(quotation, meant, nearby, certain and quotation.is_closed)


def quotations_in_paragraph(page: CitedText, start: int, end: int) -> list[Quotation]:
    """The quotations of a paragraph, less titles and terms."""
    found = in_marks(page.content, page.text, start, end)
    if found and not found[-1].is_closed:
        following = references_within(page.references, found[-1].start, end)
        found[-1] = cut_open_quotation(
            page.content, found[-1], following[0].start if following else end
        )
    return [without_note_marks(each) for each in found if not (each.is_term or each.is_title)]


def label_citations(page: CitedText) -> Iterator[Citation]:
    """Yield the links whose own label is a quotation: `["the exact words"](sources/a.txt)`."""
    for each in page.links:
        written = page.content[each.start : each.end]
        label = written[1:].partition("](")[0] if "](" in written else written.partition("|")[2]
        for quotation in in_marks(label, label, 0, len(label)):
            if quotation.start < 2 and not (quotation.is_short or quotation.is_title):
                yield page.citation(quotation._replace(start=each.start), [each], [], True)


def _sentences(page: CitedText, start: int, end: int, quotations: list[Quotation]) -> list[Span]:
    """Return a paragraph's sentences. A full stop in a quotation ends one only as its last sign."""
    spans = ((each.start - start, each.end - start) for each in quotations)
    text = list(overwritten(page.text[start:end], spans, _QUOTED))
    for each in quotations:
        is_followed_by_a_capital = page.text[each.end : each.end + 3].lstrip()[:1].isupper()
        if each.words.endswith((".", "!", "?")) and is_followed_by_a_capital:
            text[each.end - start - 1] = "."
    return [(start + a, start + b) for a, b in find_sentences("".join(text), 0, len(text))]


def _attribution(
    page: CitedText, quotation: Quotation, references: list[Reference]
) -> tuple[list[Reference], bool]:
    """Which of its sentence's links a quotation is from, and whether the wording is clear."""
    before = [each for each in references if each.start < quotation.start]
    after = [each for each in references if each.start >= quotation.start]
    meant = _attached(page, quotation, after, has_other_links=bool(before))
    is_introduced = before and _CITES_BEFORE.fullmatch(page.text, before[-1].end, quotation.start)
    if is_introduced and (quotation.is_said or not meant):
        meant.append(before[-1])
    is_cited = bool(meant) or any(_is_cited(page, each, quotation) for each in references)
    if not quotation.is_short:
        goes_on = re.match(r" \w", page.text[quotation.end : quotation.end + 2])
        return meant or references, is_cited and not (quotation.is_used_as_a_word and goes_on)
    if quotation.is_announced and (meant or quotation.is_said):
        return meant or references, is_cited
    # Scare quotes are seldom as long as this, or hold a number.
    return meant, bool(re.search(r"\d|\s\S+\s", quotation.words))


def _attached(
    page: CitedText, quotation: Quotation, after: list[Reference], has_other_links: bool
) -> list[Reference]:
    """The links and marks that come straight after a quotation."""
    attached: list[Reference] = []
    for each in after:
        if each.start < quotation.end:
            if each.place != IN_PROSE:
                attached.append(each)
            continue
        gap = page.text[attached[-1].end if attached else quotation.end : each.start]
        if attached:
            belongs = bool(_BETWEEN_LINKS.fullmatch(gap))
        elif re.search(r"\w|[(（—–―-]", gap):
            belongs = bool(_CITES_AFTER.fullmatch(gap))
        else:  # in `A says "this", B says "that"`, B is not attached
            belongs = each.place != IN_PROSE or not has_other_links or "," not in gap
        if not belongs:
            break
        attached.append(each)
    return attached


def _is_cited(page: CitedText, reference: Reference, quotation: Quotation) -> bool:
    """Whether a link in a quotation's sentence is given as its source, not just mentioned."""
    if reference.start < quotation.start:
        return reference.place == IN_PROSE
    lead = page.text[max(reference.start - 70, quotation.end) : reference.start]
    return reference.place != IN_PROSE or bool(_BEFORE_A_CITED_LINK.search(lead))


def _around(references: list[Reference], quotation: Quotation) -> list[Reference]:
    index = bisect_left(references, quotation.start, key=start_of)
    return references[max(index - NEAREST, 0) : index + NEAREST]
