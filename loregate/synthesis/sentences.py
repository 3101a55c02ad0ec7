"""A page's sentences, each with the sources that it cites, and what two of them differ in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loregate.sources.dates import Dated, dated
from loregate.sources.figures import figures_in
from loregate.sources.library import Library
from vault.layout import is_source
from vault.pages.citations import cited_text
from vault.pages.cited_text import CitedText, links_of, references_within
from vault.pages.outline import MARK, NOTE, find_sentences
from vault.pages.page import Link
from vault.pages.quotations import NOTE_MARK
from vault.snapshot import Snapshot
from vault.text import fold, one_line

LINE_START = r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?"  # of a quotation or a list item
_CALLOUT_TITLE = re.compile(r"[ \t>]*\[![\w-]+\].*\n")
_WIKILINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_NEGATIONS = {"not", "no", "non", "never"}
_SHORT_NOT = re.compile(r"(?:(?<=\bcan)|n)['’]t\b|(?<=\bcan)not\b")
_LIMITS = {"only", "except", "unless", "if", "but", "without"}
# A number that names the subject, as in "Room 4 has a kiln", and not as in "Over 4 may come".
_NUMBERED_SUBJECT = re.compile(
    r"\W*(?:(?:the|in|on|at) )?(?!(?:about|after|all|almost|around|at|before|by|every|for|from"
    r"|nearly|only|over|some|the|under|within) )[^\W\d]+ (\d+[a-z]?)(?:\s|, |: |['’]s)"
)


class Sentence(NamedTuple):
    """A sentence with its footnote marks. A heading, a table's row and a code block are one."""

    start: int
    end: int
    text: str
    links: tuple[Link, ...] = ()  # those that it cites or, if it has none, its paragraph does

    @property
    def plain(self) -> str:
        return plain(self.text)

    @property
    def labels(self) -> list[str]:
        """The labels of its footnote marks."""
        return NOTE_MARK.findall(self.text)

    @property
    def is_heading(self) -> bool:
        return bool(re.match(r"#{1,6} ", self.text))


def sentences(content: str, body_start: int = 0) -> list[Sentence]:
    """Return all of a body but its footnotes, as sentences in order."""
    page = cited_text(content, body_start)
    # A model's words have marks whose footnotes are not there yet.
    page.text = NOTE_MARK.sub(lambda mark: MARK * len(mark[0]), page.text)
    found: list[Sentence] = []
    done = body_start
    for block in page.blocks:
        line_start = max(content.rfind("\n", 0, block.start) + 1, done)
        found += _trimmed(content, done, line_start)  # code, which is in no block
        done = block.end
        if block.kind != NOTE:
            # A callout's title has no stop, and would run on into its first sentence.
            title = _CALLOUT_TITLE.match(content, block.start, block.end)
            cut = title.end() if title else block.start
            found += _sentences_of_block(page, block.start, cut)
            found += _sentences_of_block(page, cut, block.end)
    return [*found, *_trimmed(content, done, len(content))]


def plain(text: str) -> str:
    """Return Markdown as one line of words, with no footnote mark or link."""
    words = _WIKILINK.sub(r"\1", NOTE_MARK.sub("", text))
    return one_line(re.sub(r"\\(?=[^\w\s]|_)", "", words))


def sources_of(now: Snapshot, path: str, links: tuple[Link, ...] | list[Link]) -> list[Dated]:
    """Return the sources that these links of a page lead to, each once."""
    library = Library(now)
    targets = (now.resolver.resolve(link, path) for link in links)
    originals = (library.original_of(it) for it in targets if it and is_source(it))
    return [dated(library, original) for original in dict.fromkeys(originals)]


def differ_in_one_point(one: str, other: str, harmless: str) -> bool:
    """Return whether two sentences have the same words, but for one number or a "not".

    `harmless` is a number that makes no difference: the year in which one of them was said.
    """
    # "It does not take cards" has only a "not" more than "It takes cards".
    ours, theirs = (
        {word.removesuffix("s") for word in _words(it) - {"do", "does"}} for it in (one, other)
    )
    difference = ours ^ theirs
    if len(ours & theirs) < 3 or harmless in difference or _number_other_things(one, other):
        return False
    if len(difference) == 1:
        return difference <= _NEGATIONS
    has_two_numbers = len(difference) == 2 and all(map(figures_in, difference))
    return has_two_numbers and figures_in(one) != figures_in(other)


def give_other_figures(one: str, other: str) -> bool:
    """Return whether two sentences share a subject, and each has a number that the other lacks."""
    ours, theirs = figures_in(one), figures_in(other)
    shared = {word for word in _words(one) & _words(other) if len(word) > 3}
    return bool(shared and ours - theirs and theirs - ours) and not _number_other_things(one, other)


def differ_in_detail(one: str, other: str) -> bool:
    """Return whether two sentences give the same figure, and one merely goes on after the other."""
    short, long = sorted(map(_word_list, (one, other)), key=len)
    goes_on = long[: len(short)] == short and (_NEGATIONS | _LIMITS).isdisjoint(long[len(short) :])
    return goes_on and bool(figures_in(one)) and figures_in(one) == figures_in(other)


def sides_with(text: str, claim: str, rival: str) -> bool:
    """Return whether a text repeats what sets a claim apart from its rival, and not the reverse."""
    terms = figures_in if figures_in(claim) - figures_in(rival) else _words
    said = terms(text)

    def share(own: set[object]) -> float:
        return len(own & said) / max(len(own), 1)

    of_claim = share(set(terms(claim) - terms(rival) or terms(claim)))
    return of_claim > max(0.5, share(set(terms(rival) - terms(claim))))


def _number_other_things(one: str, other: str) -> bool:
    """Return whether two sentences have subjects such as "Room 4" and "Room 5"."""
    ours, theirs = (_NUMBERED_SUBJECT.match(fold(it)) for it in (one, other))
    return bool(ours and theirs and ours[1] != theirs[1])


def _word_list(text: str) -> list[str]:
    return _WORD.findall(_SHORT_NOT.sub(" not", fold(text)))


def _words(text: str) -> set[str]:
    return set(_word_list(text))


def _sentences_of_block(page: CitedText, start: int, end: int) -> Iterator[Sentence]:
    marker = re.compile(LINE_START).match(page.content, start, end)
    in_block = links_of(references_within(page.references, start, end))
    for span in find_sentences(page.text, marker.end() if marker else start, end):
        for sentence in _trimmed(page.content, *span):
            own = links_of(references_within(page.references, *span))
            yield sentence._replace(links=own if sentence.labels else (*own, *in_block))


def _trimmed(content: str, start: int, end: int) -> list[Sentence]:
    """Return the text between two offsets as one sentence, or as none if it is blank."""
    text = content[start:end].lstrip()
    start = end - len(text)
    text = text.rstrip()
    return [Sentence(start, start + len(text), text)] if text.strip(">\n ") else []
