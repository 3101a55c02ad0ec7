"""Find the citations in a footnote: which of its links each quotation belongs to."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from vault.pages.cited_text import NEAREST, CitedText, Reference, links_of, start_of
from vault.pages.outline import LINK, Block
from vault.pages.page import IN_NOTE, Citation
from vault.pages.quotations import Quotation

_CLAUSE_END = re.compile(r";|；|\n[ \t>]*(?:\r?\n|[-*+] )")


def note_citations(page: CitedText, note: Block) -> Iterator[Citation]:
    """Yield a citation for each quotation in a footnote, and for each of its other links."""
    quotations, links = page.parts_of_note(note)
    if not links:
        return
    kept = [each for each in quotations if _counts_in_a_note(each, len(quotations))]
    runs = _runs(links, kept)
    citations = []
    for quotation in kept:
        owners = _owners(page, quotation, runs, links_come_last=kept[0].start < links[0].start)
        clause = _same_clause(page, owners, quotation)
        meant = [each._replace(label=note.label, place=IN_NOTE) for each in clause]
        citations.append(page.citation(quotation, meant, owners, True))
    quoted = {citation.link for citation in citations if not citation.also}
    citations += [Citation(note.label, it, None) for it in links_of(links) if it not in quoted]
    yield from sorted(citations, key=lambda citation: citation.link.span)


def _owners(
    page: CitedText, quotation: Quotation, runs: list[list[Reference]], links_come_last: bool
) -> list[Reference]:
    """The links of a footnote that a quotation belongs to, the nearest first."""
    index = bisect_left(runs, quotation.start, key=lambda run: run[0].start)
    before = runs[index - 1][: -NEAREST - 1 : -1] if index else []
    after = runs[index][:NEAREST] if index < len(runs) else []
    if not (before and after):
        return before or after
    gap_before = page.note_text[max(before[0].end, quotation.start - 200) : quotation.start]
    gap_after = page.note_text[quotation.end : min(after[0].start, quotation.end + 200)]
    if _CLAUSE_END.search(gap_after):
        return before
    is_adjacent = not re.search(r"\w", gap_after)
    if _CLAUSE_END.search(gap_before):
        return after if is_adjacent else before + after
    if links_come_last:
        return after if is_adjacent else after + before
    return before + after if is_adjacent and re.search(r"[(—–]", gap_after) else before


def _same_clause(page: CitedText, owners: list[Reference], quotation: Quotation) -> list[Reference]:
    """Return the owners less those that a `;` parts from a nearer one: a, in `[[a]]; [[b]] "x"`."""
    same = []
    nearest: dict[bool, int] = {}  # on each side of the quotation
    for each in owners:
        start = nearest.setdefault(each.start < quotation.start, each.start)
        if not _CLAUSE_END.search(page.note_text, *sorted((start, each.start))):
            same.append(each)
    return same


def _counts_in_a_note(quotation: Quotation, total: int) -> bool:
    """Return whether a quotation is no term or title. A link's only one is never a title."""
    follows_its_link = quotation.lead.rstrip(" \t\r\n:").endswith(LINK) or not quotation.lead
    is_title = quotation.is_title and not (total == 1 and follows_its_link)
    return bool(quotation.words) and not (quotation.is_term or is_title)


def _runs(links: list[Reference], quotations: list[Quotation]) -> list[list[Reference]]:
    """The links, in groups that no quotation divides."""
    runs: dict[int, list[Reference]] = {}
    for link in links:
        runs.setdefault(bisect_left(quotations, link.start, key=start_of), []).append(link)
    return list(runs.values())
