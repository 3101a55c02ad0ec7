"""Find a quote in a source: the same words, numbers and symbols, in the same order.

Spacing, punctuation, Markdown's marks and the case of the first letter do not count: `words.py`
strips them from both texts. A quote may leave out footnote marks and the margins at a page break
(`stretches.py`), may skip text at an ellipsis, and may have an editor's brackets. Struck text is
either quoted as struck or left out. A match proves that the words are there, not that they are
fairly chosen.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

from loregate.sources.stretches import LONG_TEXT, stretch_of, with_copied_margins
from loregate.sources.text import (
    MARGIN,
    MARKER,
    PLAIN_SIGNS,
    RAISED_SIGNS,
    SourcePage,
    SourceText,
    lowered,
    raised,
)
from loregate.sources.words import GRAM, STRUCK, Words
from vault.text import one_line

MAX_OMISSION = 5000  # letters that one ellipsis may stand for
OMISSION_PER_LETTER = 100  # of the shorter neighbour: a lone word can be found almost anywhere

_MAX_LETTERS_COMPARED = 2_000_000  # for one part; only a text that repeats itself needs more

MAX_QUOTE = 4000  # characters
MAX_PARTS = 50

_ELLIPSIS = re.compile(r"…|\.\.\.|\. \. \.")
# How people type a power or an index: `10^3`, `10^{-3}`, `10<sup>3</sup>`, `x_{1}`.
_TYPED_POWER = re.compile(r"(?<!\[)\^(?:([-+−]?\d+)|[({]([^(){}]+)[)}])|<sup>([^<]+)</sup>")
_TYPED_INDEX = re.compile(r"(?<=\d)_(\d+)|<sub>([^<]+)</sub>")
_POWER = re.compile(f"[{RAISED_SIGNS}]+")
_ESCAPE = re.compile(r"\\(?=[*^|#~])")
# A link to a page, which the quoter may add. A web address is a part of what is quoted.
_LINK_IN_A_QUOTE = re.compile(
    r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^():\s]*\.md(?:#[^()\s]*)?\)"
)
# An editor's brackets: `[T]he`, `fire[s]`, `[sic]`, `[the kiln]`. None may hold a number.
_BRACKETED = r"\\?\[([^\[\]\d^]{1,60}?)\\?\](?![(\]])"
_BRACKETS = re.compile(rf"(\w{{0,40}}){_BRACKETED}(\w*)")
_NEGATION = re.compile(r"\b(?:not?|never|nor|none|cannot|without|nicht|kein\w*|pas)\b|n['’]t", re.I)


class Passage(NamedTuple):
    """A stretch of a source. `start` and `end` are offsets in its body."""

    page: int
    last_page: int
    start: int
    end: int
    text: str


def find_quote(source: SourceText, quote: str, page: int | None = None) -> Passage | None:
    """Return where a quote stands. With `page`, only a passage that touches that page counts.

    It is tried as written, then as a reader sees it, then with its powers spelt in other ways, and
    then without an editor's brackets.
    """
    if len(quote) > MAX_QUOTE:
        return None
    shown = _LINK_IN_A_QUOTE.sub(lambda link: link[1] or link[2] or "", _ESCAPE.sub("", quote))
    for spelling in dict.fromkeys((quote, shown, *_with_powers_respelt(shown))):
        if found := _find(source, spelling, page):
            return found
    unedited = _BRACKETS.sub(_unedited, shown) if "[" in shown else shown
    if unedited == shown:
        return None
    found = _find(source, unedited, page)
    if found and _touches_brackets(source, found):
        return None
    return found


def parts_of(quote: str) -> list[Words]:
    """Return the words of each part of a quote between its ellipses."""
    return [words for words in map(Words, _ELLIPSIS.split(quote[:MAX_QUOTE])) if words.letters]


def passage(source: SourceText, start: int, end: int) -> Passage:
    """Return a span of a source's body, with its pages and its text as one line."""
    opening, closing = ("~~" if _is_struck(source.body, at) else "" for at in (start, end))
    text = one_line(MARKER.sub("", re.sub(MARGIN, "", source.body[start:end])))
    text = opening + text + closing
    return Passage(_page_at(source, start), _page_at(source, end - 1), start, end, text)


@lru_cache(maxsize=8)
def pages_of(source: SourceText) -> Sequence[SourcePage]:
    """Return a source's pages, which are cached."""
    return source.pages


@lru_cache(maxsize=8)
def page_places(source: SourceText) -> dict[int, list[int]]:
    """Return each page number's places in `pages_of`. A text added by hand may repeat one."""
    places: dict[int, list[int]] = {}
    for index, page in enumerate(pages_of(source)):
        places.setdefault(page.number, []).append(index)
    return places


def _is_struck(body: str, offset: int) -> bool:
    """Return whether an offset lies between the marks of struck text."""
    start = max(offset - MAX_QUOTE, 0)
    if body.find("~~", start, offset) < 0:
        return False
    nearby = STRUCK.finditer(body, start, offset + MAX_QUOTE)
    return any(found.start() < offset < found.end() for found in nearby)


def _page_at(source: SourceText, offset: int) -> int:
    """Return the number of the page that holds an offset of the body."""
    pages = pages_of(source)
    index = bisect_right(pages, offset, key=lambda page: page.start) - 1
    return pages[max(index, 0)].number


def _with_powers_respelt(quote: str) -> Iterator[str]:
    """Yield a quote with its powers and indices as a stored text has them, and then as TeX does."""
    stored = _TYPED_POWER.sub(lambda power: raised("".join(power.groups(""))), quote)
    stored = _TYPED_INDEX.sub(lambda index: lowered("".join(index.groups(""))), stored)
    yield stored
    plain = str.maketrans(RAISED_SIGNS, PLAIN_SIGNS)
    yield _POWER.sub(lambda power: f"^{{{power[0].translate(plain)}}}", stored)


def _unedited(brackets: re.Match[str]) -> str:
    """Return what the source must have in place of brackets and the word that they touch."""
    before, inside, after = brackets.groups()
    if _NEGATION.search(inside):
        return brackets[0]
    if len(inside) == 1 and after and not before:
        return f"…{inside}{after}"  # a part's first letter may be of either case
    if before.isascii() and before and not after:
        return before if len(inside) <= 3 else brackets[0]  # an ending
    is_in_a_word = (before + after).isascii() and (before or after)
    return brackets[0] if is_in_a_word else f"{before}…{after}"


def _touches_brackets(source: SourceText, found: Passage) -> bool:
    """Return whether the source has brackets in or beside the passage.

    Where the source has brackets of its own, a quote's are a copy and not an editor's.
    """
    body = source.body
    for brackets in re.compile(_BRACKETED).finditer(body, max(found.start - 80, 0), found.end + 80):
        gap = body[brackets.end() : found.start] + body[found.end : brackets.start()]
        if not any(char.isalnum() for char in gap):
            return True
    return False


def _find(source: SourceText, quote: str, page: int | None) -> Passage | None:
    """Return the first passage that matches one spelling of a quote."""
    parts = parts_of(quote)
    if not 0 < len(parts) <= MAX_PARTS:
        return None
    for start_of_text, text in _texts_to_search(source, page):
        for start_in_text, stretch in stretch_of(text).likeliest_first(quote):
            offset = start_of_text + start_in_text
            for words in chain(stretch.readings(), with_copied_margins(stretch.text, parts)):
                for start, end in _matching_spans(words, parts):
                    found = passage(source, offset + start, offset + end)
                    if page is None or found.page <= page <= found.last_page:
                        return found
    return None


def _texts_to_search(source: SourceText, number: int | None) -> Iterator[tuple[int, str]]:
    """Yield each text to search, with its offset in the body.

    The cited page comes alone, which is quick and usually enough, and then with its neighbours.
    """
    pages = pages_of(source)
    if number is None:
        if pages:
            yield 0, source.body
        return
    for index in page_places(source).get(number, []):
        yield pages[index].start, pages[index].text
        first, last = pages[max(index - 1, 0)], pages[min(index + 1, len(pages) - 1)]
        if first is not last:
            yield first.start, source.body[first.start : last.start + len(last.text)]


def _matching_spans(words: Words, parts: Sequence[Words]) -> Iterator[tuple[int, int]]:
    """Yield the span in the text of each run of all the parts, in order."""
    distinct = {part.text.strip(): part for part in parts[1:]}
    later = {text: list(_occurrences(words, part)) for text, part in distinct.items()}
    if not all(later.values()):
        return
    for start in _occurrences(words, parts[0]):
        end = start + len(parts[0].letters)
        for previous, part in pairwise(parts):
            places = later[part.text.strip()]
            index = bisect_left(places, end)
            if index == len(places):
                return
            if places[index] - end > _longest_omission(previous, part):
                break
            end = places[index] + len(part.letters)
        else:
            yield words.text_span(start, end)


def _longest_omission(before: Words, after: Words) -> int:
    """Return how many letters an ellipsis between these two parts may skip."""
    return min(OMISSION_PER_LETTER * min(len(before.letters), len(after.letters)), MAX_OMISSION)


def _occurrences(words: Words, part: Words) -> Iterator[int]:
    """Yield each place in the text's letters where a part stands as the same words."""
    first, rest = part.letters[0], part.letters[1:]
    initials = {first, first.lower(), first.upper()}  # a quote may open a sentence, or join one
    for at in islice(_places_of(words, rest), _MAX_LETTERS_COMPARED // len(part.letters)):
        if words.letters[at - 1] in initials and _same_words(words, part, at - 1):
            yield at - 1


def _places_of(words: Words, wanted: str) -> Iterator[int]:
    """Yield where a run of letters stands, in order, but for the very start of the text."""
    if len(words.letters) < LONG_TEXT or len(wanted) < 2 * GRAM - 1:
        at = 0
        while (at := words.letters.find(wanted, at + 1)) > 0:
            yield at
        return
    # The text's runs may cut the wanted letters in GRAM ways. Of each way, look up the rarest run.
    candidates = []
    for shift in range(GRAM):
        offsets = range(shift, len(wanted) - GRAM + 1, GRAM)
        places = {at: words.grams.get(wanted[at : at + GRAM], []) for at in offsets}
        rarest = min(places, key=lambda at: len(places[at]))
        candidates += [place - rarest for place in places[rarest]]
    yield from (at for at in sorted(candidates) if at > 0 and words.letters.startswith(wanted, at))


def _same_words(words: Words, part: Words, start: int) -> bool:
    """Return whether the text at `start` breaks into words where the part does.

    Equal letters are not enough: `not able` is not `notable`, nor `legal` part of `illegal`.
    """
    end = start + len(part.letters)
    if not (words.is_edge(start) and words.is_edge(end)):
        return False
    if words.struck_within(start, end) != part.struck_within(0, len(part.letters)):
        return False
    return all(
        at - start in part.breaks or words.is_optional_break(at)
        for at in words.breaks_within(start, end)
    ) and all(
        start + at in words.breaks or part.is_optional_break(at)
        for at in part.breaks_within(0, len(part.letters))
    )
