"""Find a page's citations: every quotation, and the links that it is attributed to.

The usual form is `[^1]: [[sources/paper.pdf#page=3]] "the exact words"`. Where a link leads is
not known here, so a citation lists each link that it may be meant for.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from vault.pages.link_scanner import LinkScanner
from vault.pages.outline import ITEM, LINK, MARK, NOTE, QUOTE, Block, find_blocks, find_sentences
from vault.pages.page import Citation, Link
from vault.pages.prose import HIDDEN, Span, find_prose
from vault.pages.quotations import MARKS, SPEECH, Quotation, in_marks, unwrapped
from vault.text import LineFinder

IN_NOTE, BY_MARK, IN_PROSE = "footnote", "mark", "prose"  # the values of `Citation.place`

_QUOTED = "\x03"  # written over a quotation, so that its full stops end no sentence
_NEAREST = 8  # how many links on each side of a quotation may be meant
_SIGN_OF_A_CITATION = re.compile(rf"\[\^|\^\[|>|[{MARKS}]")
_NOTE_MARK = re.compile(r"(?<!\\)\[\^([^\[\]\s]+)\]")
_INLINE_NOTE = re.compile(r"\^\[((?:[^\[\]]|\[[^\[\]]{0,200}\]){1,8000})\]")
_BY_REFERENCE = re.compile(r"(?:\[[^\[\]^]{1,200}\])?\[([^\[\]^]{1,200})\](?![:(\[])")
_WEB_LINK_OR_TAG = re.compile(r"\[[^\[\]]{0,500}\]\([^()\n]{0,2000}\)|<[a-z]+ [^<>\n]{0,500}>")
_DASH = r"(?:[—–―]|(?<!\S)(?:--?|~)(?=\s|\x01))"
_CLAUSE_END = re.compile(r";|；|\n[ \t>]*(?:\r?\n|[-*+] )")
# What stands between a quotation and the link after it, or between the link before it and it.
_CITES_AFTER = re.compile(
    rf"[\s.,;*_|]*(?:[(（\[][^()]{{0,60}}|{_DASH}[^.]{{0,60}}"
    rf"|(?:{SPEECH}|see|in|from|per|cf\.|sources?|according to)[\s:*_]*)",
    re.I,
)
_CITES_BEFORE = re.compile(rf"[)*_]*(?:[^.;]{{0,30}}{SPEECH}(?: that)?)?[\s,:：*_|]*", re.I)
_BEFORE_A_CITED_LINK = re.compile(
    r"(?:[(（—–][^()]{0,60}|\b(?:see|in|from|per|to|cf\.|sources?:)\s+|\|\s*)\Z", re.I
)
_BETWEEN_LINKS = re.compile(r"[\s,;&()]*(?:and\s+)?")
_ANNOUNCES = re.compile(rf"(?:[:：]|{SPEECH},?)\Z")
_GOES_ON = re.compile(rf"\s*(?:It|This|The \w+)(?: also)? {SPEECH}", re.I)
# The end of a block quote that says whose it is, and a line below one that says so.
_REFERENCE = f"[{LINK}{MARK}]"
_POINTERS = "see also read in at on to of by for from with and or the is are via per check"
_NO_POINTER = "".join(rf"(?<!\b{word})" for word in _POINTERS.split())
_SIGNATURES = [
    re.compile(pattern, re.M | re.I)
    for pattern in (
        rf"^[ \t>*_]*(?:{_DASH}|(?:sources?|from)[*_]*:|<cite>).{{0,120}}?{_REFERENCE}"
        r".*(?:\n[^>\n]*)*\Z",
        rf"[(（][^(){LINK}]{{0,60}}{LINK}[^()]*[)）][\s.*_{MARK}]*\Z",
        rf"{_DASH}[^—–―{LINK}\n]{{0,60}}{LINK}.{{0,600}}\s*\Z",
        rf"{_DASH}\s*(?-i:[A-Z][\w.]*,? ?){{1,4}}{MARK}+\s*\Z",
        rf"(?:(?<=[.!?。{MARKS}])\s|^[ \t>]*)(?:sources?: )?{LINK}+(?:,? pp?\. ?[\d–-]+)?[\s.]*\Z",
        # After other words a link signs a quotation, but not in a remark such as `see [[this]]`.
        rf"(?<=\w){_NO_POINTER} {LINK}+\s*\Z",
        rf"(?<!{MARK}){MARK}+[\s.*_{MARKS}]*\Z",
    )
]
_SIGNATURE_BELOW = re.compile(
    rf"[\s*_]*(?:(?:{_DASH}|(?:sources?|from)\b|\()[^{LINK}{MARK}]{{0,60}})?{_REFERENCE}+"
    rf"(?:[,)].{{0,60}}|[\s.*_]*)\s*",
    re.I,
)
# The first line of a block quote that says whose it is: a callout's title, or `[[source]]:`.
_QUOTE_TITLE = re.compile(
    rf"[ \t>]*(?:\[!(?:quote|cite)\].*\n?|[^\n{LINK}]{{0,60}}{LINK}+[^\n{LINK}]{{0,30}}:\s*\n)",
    re.I,
)
_QUOTE_PARAGRAPH = re.compile(r"(?:^[ \t>]*[^\s>].*\n?)+", re.M)
_QUOTE_ITEM = re.compile(r"[\s\d.)*_+-]{0,40}")  # before a quotation that begins its paragraph
_QUOTE_PREFIX = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?[ \t>]*")


class Reference(NamedTuple):
    """A link in the text, or a footnote's mark, which stands for the footnote's links."""

    start: int
    end: int
    links: tuple[Link, ...]
    label: str = ""
    place: str = IN_PROSE


class Claim(NamedTuple):
    """A sentence that bears a footnote's mark. Its links, marks and code are overwritten."""

    text: str
    line: int
    links: tuple[Link, ...]


def find_citations(content: str, prose: str, links: list[Link]) -> Iterator[Citation]:
    """The citations of a page. `links` are the prose's, in order."""
    if links and _SIGN_OF_A_CITATION.search(prose):
        yield from CitedText(content, prose, links).citations()


def find_quotations(text: str) -> list[str]:
    """What a body's prose shows as someone's words, whether or not it says whose."""
    return [each.words for each in read_cited(text).quotations()]


def read_cited(content: str, body_start: int = 0) -> "CitedText":
    prose = find_prose(content, body_start)
    return CitedText(content, prose.text, LinkScanner(content, LineFinder(content)).in_prose(prose))


def page_anchor(citation: Citation, link: Link) -> str:
    """The anchor that a quotation must be found at. A footnote's is for its own quote."""
    return "" if citation.place == BY_MARK or not citation.certain else link.anchor


class CitedText:
    """A page's prose, read for what it quotes and what it cites."""

    def __init__(self, content: str, prose: str, links: Sequence[Link]) -> None:
        self._content, self._lines = content, LineFinder(content)
        self._links = _link_references(content, prose, links)
        text = _overwritten(prose, ((each.start, each.end) for each in self._links), LINK)
        self._note_text = _WEB_LINK_OR_TAG.sub(lambda found: HIDDEN * len(found[0]), text)
        self._blocks = find_blocks(self._note_text)
        self._notes = [block for block in self._blocks if block.kind == NOTE]
        self._inline_notes = [
            Block(NOTE, *found.span(1))
            for block in self._blocks
            if block.kind != NOTE
            for found in _INLINE_NOTE.finditer(self._note_text, block.start, block.end)
        ]
        marks = sorted(self._marks())
        # In the prose, an inline footnote is only a mark.
        self._text = _overwritten(self._note_text, ((it.start, it.end) for it in marks), MARK)
        links_in_prose = (each for each in self._links if self._text[each.start] == LINK)
        self._references = sorted([*links_in_prose, *marks])

    def citations(self) -> Iterator[Citation]:
        """One for each quotation that is attributed, and one for each other link in a footnote."""
        for note in (*self._notes, *self._inline_notes):
            yield from self._of_note(note)
        lead_in: Block | None = None
        for index, block in enumerate(self._blocks):
            if lead_in and not _is_introduced(block, lead_in, self._blocks[index - 1]):
                lead_in = None
            if block.kind != NOTE:
                around = [*self._introducing(lead_in), *self._signing(index)]
                if block.kind == QUOTE:
                    yield from self._of_block_quote(index, around)
                else:
                    yield from self._of_paragraph(block.start, block.end, around)
            if self._is_lead_in(block):
                lead_in = block
        yield from self._of_labels()

    def quotations(self) -> Iterator[Quotation]:
        """What the prose shows as someone's words, whether or not it says whose."""
        for block in self._blocks:
            if block.kind == QUOTE:
                for quotations, _ in self._quoted_paragraphs(self._text, block):
                    yield from quotations
            elif block.kind != NOTE:
                for each in self._in_prose(block.start, block.end):
                    if each.is_closed and (each.is_said or not each.is_short):
                        yield each

    def claims(self) -> Iterator[Claim]:
        """The sentences that bear a footnote's mark."""
        for block in self._blocks:
            if block.kind == NOTE or MARK not in self._text[block.start : block.end]:
                continue
            for start, end in find_sentences(self._text, block.start, block.end):
                references = _within(self._references, start, end)
                if cited := [each for each in references if each.place != IN_PROSE]:
                    text = self._text[start:end].lstrip()
                    yield Claim(text, self._lines(end - len(text)), _links_of(cited))

    # Footnotes

    def _marks(self) -> Iterator[Reference]:
        """The marks in the prose that have a footnote, and the inline footnotes."""
        by_label: dict[str, Reference] = {}
        for note in reversed(self._notes):  # of two with one label, the first is shown
            by_label[note.label.lower()] = self._as_reference(note)
        for found in _NOTE_MARK.finditer(self._note_text):
            reference = by_label.get(found[1].lower())
            if reference and found.end() not in self._note_starts:
                yield reference._replace(start=found.start(), end=found.end())
        for note in self._inline_notes:
            yield self._as_reference(note)._replace(start=note.start - 2, end=note.end + 1)

    @cached_property
    def _note_starts(self) -> set[int]:
        return {note.start - 1 for note in self._notes}

    def _as_reference(self, note: Block) -> Reference:
        quotations, links = self._parts_of(note)
        # A footnote with a quote of its own names that quote's page, and maybe not the prose's.
        place = BY_MARK if quotations else IN_NOTE
        return Reference(note.start, note.end, _links_of(links[:_NEAREST]), note.label, place)

    def _parts_of(self, note: Block) -> tuple[list[Quotation], list[Reference]]:
        """A footnote's quotations, and the links that are outside them."""
        links = _within(self._links, note.start, note.end)
        marked = in_marks(self._content, self._note_text, note.start, note.end)
        if marked and not marked[-1].is_closed and links and links[0].start > marked[-1].start:
            marked[-1] = self._cut(marked[-1], links[0].start)
        set_off = [each for each in self._set_off(note) if not _is_inside(each.start, marked)]
        marked = [each for each in marked if not _is_inside(each.start, set_off)]
        quotations = sorted([*marked, *set_off])
        return quotations, [each for each in links if not _is_inside(each.start, quotations)]

    def _set_off(self, note: Block) -> Iterator[Quotation]:
        """The block quotes in a footnote."""
        deeper = rf"(?:^(?:[ \t]*>){{{note.indent + 1}}}.*\n?|\A[ \t]*>.*\n?)+"
        for found in re.finditer(deeper, self._note_text[note.start : note.end], re.M):
            block = Block(QUOTE, note.start + found.start(), note.start + found.end())
            for quotations, _ in self._quoted_paragraphs(self._note_text, block):
                yield from quotations

    def _of_note(self, note: Block) -> Iterator[Citation]:
        quotations, links = self._parts_of(note)
        if not links:
            return
        kept = [each for each in quotations if _counts_in_a_note(each, len(quotations))]
        runs = _runs(links, kept)
        citations = []
        for quotation in kept:
            owners = self._owners(quotation, runs, links_come_last=kept[0].start < links[0].start)
            clause = self._same_clause(owners, quotation)
            meant = [each._replace(label=note.label, place=IN_NOTE) for each in clause]
            citations.append(self._citation(quotation, meant, owners, True))
        quoted = {citation.link for citation in citations if not citation.also}
        citations += [Citation(note.label, it, None) for it in _links_of(links) if it not in quoted]
        yield from sorted(citations, key=lambda citation: citation.link.span)

    def _owners(
        self, quotation: Quotation, runs: list[list[Reference]], links_come_last: bool
    ) -> list[Reference]:
        """The links of a footnote that a quotation belongs to, the nearest first."""
        index = bisect_left(runs, quotation.start, key=lambda run: run[0].start)
        before = runs[index - 1][: -_NEAREST - 1 : -1] if index else []
        after = runs[index][:_NEAREST] if index < len(runs) else []
        if not (before and after):
            return before or after
        gap_before = self._note_text[max(before[0].end, quotation.start - 200) : quotation.start]
        gap_after = self._note_text[quotation.end : min(after[0].start, quotation.end + 200)]
        if _CLAUSE_END.search(gap_after):
            return before
        is_adjacent = not re.search(r"\w", gap_after)
        if _CLAUSE_END.search(gap_before):
            return after if is_adjacent else before + after
        if links_come_last:
            return after if is_adjacent else after + before
        return before + after if is_adjacent and re.search(r"[(—–]", gap_after) else before

    def _same_clause(self, owners: list[Reference], quotation: Quotation) -> list[Reference]:
        """Less the links that a `;` parts from a nearer one: a, in `[[a]]; [[b]] "words"`."""
        same = []
        nearest: dict[bool, int] = {}  # on each side of the quotation
        for each in owners:
            start = nearest.setdefault(each.start < quotation.start, each.start)
            if not _CLAUSE_END.search(self._note_text, *sorted((start, each.start))):
                same.append(each)
        return same

    # Prose

    def _in_prose(self, start: int, end: int) -> list[Quotation]:
        """The quotations of a paragraph, less titles and terms."""
        found = in_marks(self._content, self._text, start, end)
        if found and not found[-1].is_closed:
            following = _within(self._references, found[-1].start, end)
            found[-1] = self._cut(found[-1], following[0].start if following else end)
        return [self._unmarked(each) for each in found if not (each.is_term or each.is_title)]

    def _of_paragraph(self, start: int, end: int, around: list[Reference]) -> Iterator[Citation]:
        """`around` are the links that introduce the whole paragraph, or sign it."""
        references = _within(self._references, start, end)
        quotations = self._in_prose(start, end) if references or around else []
        if not quotations:
            return
        sentences = self._sentences(start, end, quotations)
        for quotation in quotations:
            first, last = sentences[bisect_left(sentences, (quotation.start + 1, 0)) - 1]
            near = _around(references, quotation)
            own = [each for each in near if first <= each.start < last]
            meant, certain = self._attribution(quotation, own)
            if not meant and not quotation.is_short:
                is_whole = _QUOTE_ITEM.fullmatch(self._text, start, quotation.start)
                earlier = [each for each in near if each.end <= first][-1:]
                if around and is_whole:
                    meant, certain = around, True
                elif earlier and _GOES_ON.match(self._text, first):
                    meant, certain = earlier, True
                else:
                    meant, certain = [*near, *around], False
            nearby = [*own, *around] if certain else []
            if _links_of(meant):
                yield self._citation(quotation, meant, nearby, certain and quotation.is_closed)

    def _sentences(self, start: int, end: int, quotations: list[Quotation]) -> list[Span]:
        """A full stop inside a quotation ends a sentence only as its last sign."""
        spans = ((each.start - start, each.end - start) for each in quotations)
        text = list(_overwritten(self._text[start:end], spans, _QUOTED))
        for each in quotations:
            is_followed_by_a_capital = self._text[each.end : each.end + 3].lstrip()[:1].isupper()
            if each.words.endswith((".", "!", "?")) and is_followed_by_a_capital:
                text[each.end - start - 1] = "."
        return [(start + a, start + b) for a, b in find_sentences("".join(text), 0, len(text))]

    def _attribution(
        self, quotation: Quotation, references: list[Reference]
    ) -> tuple[list[Reference], bool]:
        """Which of its sentence's links a quotation is from, and whether the wording is clear."""
        before = [each for each in references if each.start < quotation.start]
        after = [each for each in references if each.start >= quotation.start]
        meant = self._attached(quotation, after, has_other_links=bool(before))
        if before and _CITES_BEFORE.fullmatch(self._text, before[-1].end, quotation.start):
            meant += before[-1:] if quotation.is_said or not meant else []
        is_cited = bool(meant) or any(self._is_cited(each, quotation) for each in references)
        if not quotation.is_short:
            goes_on = re.match(r" \w", self._text[quotation.end : quotation.end + 2])
            return meant or references, is_cited and not (quotation.is_used_as_a_word and goes_on)
        if quotation.is_announced and (meant or quotation.is_said):
            return meant or references, is_cited
        # Scare quotes are seldom as long as this, or hold a number.
        return meant, bool(re.search(r"\d|\s\S+\s", quotation.words))

    def _attached(
        self, quotation: Quotation, after: list[Reference], has_other_links: bool
    ) -> list[Reference]:
        """The links and marks that come straight after a quotation."""
        attached: list[Reference] = []
        for each in after:
            if each.start < quotation.end:
                attached += [each] if each.place != IN_PROSE else []
                continue
            gap = self._text[attached[-1].end if attached else quotation.end : each.start]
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

    def _is_cited(self, reference: Reference, quotation: Quotation) -> bool:
        """Whether a link in a quotation's sentence is given as its source, not just mentioned."""
        if reference.start < quotation.start:
            return reference.place == IN_PROSE
        lead = self._text[max(reference.start - 70, quotation.end) : reference.start]
        return reference.place != IN_PROSE or bool(_BEFORE_A_CITED_LINK.search(lead))

    def _of_labels(self) -> Iterator[Citation]:
        """A link whose own label is a quotation: `["the exact words"](sources/a.txt)`."""
        for each in self._links:
            written = self._content[each.start : each.end]
            label = written[1:].partition("](")[0] if "](" in written else written.partition("|")[2]
            for quotation in in_marks(label, label, 0, len(label)):
                if quotation.start < 2 and not (quotation.is_short or quotation.is_title):
                    yield self._citation(quotation._replace(start=each.start), [each], [], True)

    # Block quotes

    def _is_lead_in(self, block: Block) -> bool:
        """Whether a block ends with a colon or `says`, or is a list item that only gives a link."""
        text = self._text[block.start : block.end]
        if block.kind == ITEM and _SIGNATURE_BELOW.fullmatch(text):
            return True
        announces = bool(_ANNOUNCES.search(text.rstrip(f" \t\r\n*_{MARK}")[-30:]))
        return announces and bool(_within(self._references, block.start, block.end))

    def _introducing(self, lead_in: Block | None) -> list[Reference]:
        return _within(self._references, lead_in.start, lead_in.end)[-_NEAREST:] if lead_in else []

    def _signing(self, index: int) -> list[Reference]:
        """The links of the next block, if it is a line such as `— [[source]]`."""
        block = self._blocks[index]
        for below in self._blocks[index + 1 : index + 2]:
            is_sibling = below.kind == block.kind == ITEM and below.indent <= block.indent
            is_signature = _SIGNATURE_BELOW.fullmatch(self._text, below.start, below.end)
            if is_signature and below.kind != NOTE and not is_sibling:
                return _within(self._references, below.start, below.end)[:_NEAREST]
        return []

    def _of_block_quote(self, index: int, around: list[Reference]) -> Iterator[Citation]:
        block = self._blocks[index]
        if title := _QUOTE_TITLE.match(self._text, block.start, block.end):
            around = [*_within(self._references, *title.span()), *around]
        unsigned: list[Quotation] = []
        for quotations, signature in self._quoted_paragraphs(self._text, block):
            unsigned += quotations
            if signed_by := _within(self._references, *signature)[:_NEAREST]:
                if _links_of([*signed_by, *around]):
                    meant = signed_by if _links_of(signed_by) else around
                    yield from (self._citation(each, meant, around, True) for each in unsigned)
                unsigned = []
        own = _within(self._references, unsigned[0].start, block.end) if unsigned else []
        marks = [each for each in own[:_NEAREST] if each.place != IN_PROSE]
        if _links_of(meant := [*marks, *around]):
            yield from (self._citation(each, meant, [], True) for each in unsigned)
        elif unsigned:
            yield from self._of_unsigned(index, unsigned)

    def _of_unsigned(self, index: int, quotations: list[Quotation]) -> Iterator[Citation]:
        """A block quote that does not say whose it is may be a remark, with quotations in it."""
        block = self._blocks[index]
        start = max(self._text.rfind("\n", 0, quotations[0].start) + 1, block.start)
        inner = list(self._of_paragraph(start, block.end, []))
        near = _within(self._references, start, block.end)[:_NEAREST]
        near += self._introducing(self._blocks[index - 1]) if index else []
        if inner or not _links_of(near):
            yield from inner
        else:
            yield from (self._citation(each, near, [], False) for each in quotations)

    def _quoted_paragraphs(self, text: str, block: Block) -> Iterator[tuple[list[Quotation], Span]]:
        """What each paragraph of a block quote quotes, and the end of it that says from where."""
        title = _QUOTE_TITLE.match(text, block.start, block.end)
        offset = title.end() if title else block.start
        for found in _QUOTE_PARAGRAPH.finditer(text[offset : block.end]):
            prefix = _QUOTE_PREFIX.match(found[0])
            start, end = offset + found.start(), offset + found.end()
            tail = max(len(found[0]) - 1000, 0)
            signatures = (pattern.search(found[0], tail) for pattern in _SIGNATURES)
            signature = next(filter(None, signatures), None)
            stop = start + signature.start() if signature else end
            start = min(start + len(prefix[0] if prefix else ""), stop)
            yield self._in_block(text, start, stop), (stop, end)

    def _in_block(self, text: str, start: int, end: int) -> list[Quotation]:
        """All of it is quoted, unless it is of the form `"These words," she said`."""
        marked = in_marks(self._content, text, start, end)
        spans = ((each.start - start, each.end - start) for each in marked)
        rest = _overwritten(text[start:end], spans, " ")
        is_reported = marked and len(rest.split()) < 6 and re.search(SPEECH, rest)
        if is_reported or not re.search(r"[^\W_]", rest):
            return [self._unmarked(each._replace(lead="")) for each in marked]
        return [self._unmarked(Quotation(start, end, unwrapped(self._content[start:end])))]

    # Shared

    def _cut(self, quotation: Quotation, end: int) -> Quotation:
        """A quotation that was left open ends at its link."""
        words = unwrapped(self._content[quotation.start + 1 : end])
        return quotation._replace(end=end, words=words)

    def _unmarked(self, quotation: Quotation) -> Quotation:
        """The page's own footnote marks are no part of what it quotes."""
        return quotation._replace(words=_NOTE_MARK.sub("", quotation.words).strip())

    def _citation(
        self, quotation: Quotation, meant: list[Reference], nearby: list[Reference], certain: bool
    ) -> Citation:
        first = next(each for each in meant if each.links)
        link, *also = _links_of(meant)
        others = tuple(each for each in _links_of(nearby) if each != link and each not in also)
        line = self._lines(quotation.start)
        return Citation(
            first.label, link, quotation.words, line, first.place, certain, tuple(also), others
        )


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
        rest = _overwritten(prose, ((each.start, each.end) for each in found), LINK)
        for use in _BY_REFERENCE.finditer(rest):
            if use[1].lower() in defined:
                found.append(Reference(*use.span(), (defined[use[1].lower()],)))
    return sorted(found)


def _counts_in_a_note(quotation: Quotation, total: int) -> bool:
    """Every quotation does, but for terms and titles. A link's only one is never a title."""
    follows_its_link = quotation.lead.rstrip(" \t\r\n:").endswith(LINK) or not quotation.lead
    is_title = quotation.is_title and not (total == 1 and follows_its_link)
    return bool(quotation.words) and not (quotation.is_term or is_title)


def _is_introduced(block: Block, lead_in: Block, previous: Block) -> bool:
    """Whether a block is the one after a lead-in, or a further item or quote of that run."""
    if block.kind == lead_in.kind == ITEM:
        return block.indent > lead_in.indent
    return previous == lead_in or (block.kind == previous.kind and block.kind in (ITEM, QUOTE))


def _runs(links: list[Reference], quotations: list[Quotation]) -> list[list[Reference]]:
    """The links, in groups that no quotation divides."""
    runs: dict[int, list[Reference]] = {}
    for link in links:
        runs.setdefault(bisect_left(quotations, link.start, key=_start), []).append(link)
    return list(runs.values())


def _start(item: Quotation | Reference) -> int:
    return item.start


def _within(references: list[Reference], start: int, end: int) -> list[Reference]:
    first = bisect_left(references, start, key=_start)
    return references[first : bisect_left(references, end, key=_start)]


def _around(references: list[Reference], quotation: Quotation) -> list[Reference]:
    index = bisect_left(references, quotation.start, key=_start)
    return references[max(index - _NEAREST, 0) : index + _NEAREST]


def _is_inside(offset: int, quotations: list[Quotation]) -> bool:
    index = bisect_left(quotations, offset, key=_start)
    return index > 0 and offset < quotations[index - 1].end


def _links_of(references: Iterable[Reference]) -> tuple[Link, ...]:
    return tuple(dict.fromkeys(link for each in references for link in each.links))


def _overwritten(text: str, spans: Iterable[Span], filler: str) -> str:
    """The text with spans, which come in order, filled in. Offsets stay as they were."""
    pieces, position = [], 0
    for start, end in spans:
        if start >= position:
            pieces += [text[position:start], filler * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])
