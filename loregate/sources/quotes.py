"""Find a quote in a source: the same words and numbers, in the same order."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple

from loregate.sources.text import MARGIN, MARKER, SourcePage, SourceText
from loregate.sources.words import GRAM, Words
from vault.text import one_line

MAX_OMISSION = 5000  # letters that one ellipsis may stand for
OMISSION_PER_LETTER = 100  # of the shorter neighbour: a lone word can be found almost anywhere

LONG_TEXT = 20_000  # characters or letters; a shorter text is quicker to scan than to index

_EFFORT = 2_000_000  # letters compared for one part; only a text that repeats itself needs more


def matches(words: Words, parts: Sequence[Words]) -> Iterator[tuple[int, int]]:
    """The span in the text of each run of all the parts, in order."""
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
            if places[index] - end > _reach(previous, part):
                break
            end = places[index] + len(part.letters)
        else:
            yield words.text_span(start, end)


def _reach(before: Words, after: Words) -> int:
    return min(OMISSION_PER_LETTER * min(len(before.letters), len(after.letters)), MAX_OMISSION)


def _occurrences(words: Words, part: Words) -> Iterator[int]:
    first, rest = part.letters[0], part.letters[1:]
    initials = {first, first.lower(), first.upper()}  # a quote may open a sentence, or join one
    for at in islice(_places(words, rest), _EFFORT // len(part.letters)):
        if words.letters[at - 1] in initials and _same_words(words, part, at - 1):
            yield at - 1


def _places(words: Words, wanted: str) -> Iterator[int]:
    """Where a run of letters stands, in order, but for the very start of the text."""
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
    """Equal letters are not enough: `not able` is not `notable`, nor `legal` part of `illegal`."""
    end = start + len(part.letters)
    if not (words.is_edge(start) and words.is_edge(end)):
        return False
    return all(
        at - start in part.breaks or words.is_optional_break(at)
        for at in words.breaks_within(start, end)
    ) and all(
        start + at in words.breaks or part.is_optional_break(at)
        for at in part.breaks_within(0, len(part.letters))
    )


MAX_QUOTE = 4000  # characters
MAX_PARTS = 50

_GUESSES = 20
_SEARCHES_WORTH_AN_INDEX = 16

_ELLIPSIS = re.compile(r"…|\.\.\.|\. \. \.")
# What interrupts a sentence without being part of it. A quote may leave it out, but not alter it.
_LINK_TARGET = r"(?<=\])\([^()\s]{1,2000}\)"
_BLOCKQUOTE = r"^ *+>[ >]*+"
_NOTE_MARK = r"\[\^[\w-]{1,20}\](?!:)|\[\d{1,3}\]"
_ALIASED_TARGET = r"\[\\?\[[^\[\]|\n]{1,500}\|"  # the start of `[[a|b]]`, which shows as b
_ASIDES = (
    re.compile(f"{MARGIN}|{_LINK_TARGET}|{_BLOCKQUOTE}|{_ALIASED_TARGET}", re.MULTILINE),
    re.compile(_NOTE_MARK),
)
_ESCAPE = re.compile(r"\\(?=[*^|#])")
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


def parts_of(quote: str) -> list[Words]:
    return [words for words in map(Words, _ELLIPSIS.split(quote[:MAX_QUOTE])) if words.letters]


def find_quote(source: SourceText, quote: str, page: int | None = None) -> Passage | None:
    """Where the quote stands. With `page`, only a passage that touches that page counts."""
    if len(quote) > MAX_QUOTE:
        return None
    shown = _LINK_IN_A_QUOTE.sub(lambda link: link[1] or link[2] or "", _ESCAPE.sub("", quote))
    for spelling in dict.fromkeys((quote, shown)):
        if found := _find(source, spelling, page):
            return found
    unedited = _BRACKETS.sub(_unedited, shown) if "[" in shown else shown
    found = _find(source, unedited, page) if unedited != shown else None
    return None if found and _touches_brackets(source, found) else found


def _touches_brackets(source: SourceText, found: Passage) -> bool:
    """Where the source has brackets of its own, a quote's are a copy and not an editor's."""
    body = source.body
    for brackets in re.compile(_BRACKETED).finditer(body, max(found.start - 80, 0), found.end + 80):
        gap = body[brackets.end() : found.start] + body[found.end : brackets.start()]
        if not any(char.isalnum() for char in gap):
            return True
    return False


def _unedited(brackets: re.Match[str]) -> str:
    """What the source must have in place of brackets and the word that they touch."""
    before, inside, after = brackets.groups()
    if _NEGATION.search(inside):
        return brackets[0]
    if len(inside) == 1 and after and not before:
        return f"…{inside}{after}"  # a part's first letter may be of either case
    if before.isascii() and before and not after:
        return before if len(inside) <= 3 else brackets[0]  # an ending
    is_in_a_word = (before + after).isascii() and (before or after)
    return brackets[0] if is_in_a_word else f"{before}…{after}"


def _find(source: SourceText, quote: str, page: int | None) -> Passage | None:
    parts = parts_of(quote)
    if not 0 < len(parts) <= MAX_PARTS:
        return None
    for start_of_text, text in _stretches(source, page):
        for start_in_text, stretch in stretch_of(text).likeliest_first(quote):
            offset = start_of_text + start_in_text
            for words in chain(stretch.readings(), _as_copied(stretch.text, parts)):
                for start, end in matches(words, parts):
                    found = passage(source, offset + start, offset + end)
                    if page is None or found.page <= page <= found.last_page:
                        return found
    return None


def passage(source: SourceText, start: int, end: int) -> Passage:
    text = one_line(MARKER.sub("", re.sub(MARGIN, "", source.body[start:end])))
    return Passage(_page_at(source, start), _page_at(source, end - 1), start, end, text)


def _page_at(source: SourceText, offset: int) -> int:
    pages = pages_of(source)
    return pages[max(bisect_right(pages, offset, key=lambda page: page.start) - 1, 0)].number


@lru_cache(maxsize=8)
def pages_of(source: SourceText) -> Sequence[SourcePage]:
    return source.pages


@lru_cache(maxsize=8)
def page_places(source: SourceText) -> dict[int, list[int]]:
    """For each page number, its places in `pages_of`. A text added by hand may repeat one."""
    places: dict[int, list[int]] = {}
    for index, page in enumerate(pages_of(source)):
        places.setdefault(page.number, []).append(index)
    return places


class Stretch:
    """A part of a source's body. It is split into words once, however many quotes are sought."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._searches = 0

    def readings(self) -> Iterator[Words]:
        """Its words as they stand, and then without each kind of aside."""
        yield self._words
        yield from self._without_asides

    def likeliest_first(self, quote: str) -> Iterator[tuple[int, "Stretch"]]:
        """Splitting a book into words is slow, so for a few quotes try near a rare word first."""
        self._searches += 1
        if len(self.text) > LONG_TEXT and self._searches <= _SEARCHES_WORTH_AN_INDEX:
            yield from self._near_a_rare_word(quote)
        yield 0, self

    def _near_a_rare_word(self, quote: str) -> Iterator[tuple[int, "Stretch"]]:
        text, longest = self.text, sorted(re.findall(r"\w{1,12}", quote), key=len)[-3:]
        if counts := {word: count for word in longest if (count := text.count(word))}:
            rarest = min(counts, key=counts.__getitem__)
            for hit in islice(re.finditer(rarest, text), _GUESSES):
                start = text.rfind("\n", 0, max(hit.start() - 2 * len(quote), 0)) + 1
                end = text.find("\n", hit.end() + 2 * len(quote))
                end = len(text) if end < 0 else end
                if end - start < LONG_TEXT:
                    yield start, Stretch(text[start:end])

    @cached_property
    def _words(self) -> Words:
        return Words(MARKER.sub(_blank, self.text))

    @cached_property
    def _without_asides(self) -> list[Words]:
        text, readings = self.text, []
        for aside in _ASIDES:
            text, found = aside.subn(_blank, text)
            if found:
                readings.append(Words(MARKER.sub(_blank, text)))
        return readings


_MAX_CACHED_TEXTS = 32
_MAX_CACHED_CHARACTERS = 4_000_000
_cached_stretches: dict[str, Stretch] = {}  # the least recently used comes first


def stretch_of(text: str) -> Stretch:
    """Return the text as a `Stretch`, reusing a recent one.

    A text split into words takes many times its own size, so the cache is bounded by
    characters too. The latest text always stays, however long it is.
    """
    stretch = _cached_stretches.pop(text, None) or Stretch(text)
    characters = len(text)
    for count, earlier in enumerate(reversed(list(_cached_stretches)), start=2):
        characters += len(earlier)
        if count > _MAX_CACHED_TEXTS or characters > _MAX_CACHED_CHARACTERS:
            _cached_stretches.pop(earlier, None)
    _cached_stretches[text] = stretch
    return stretch


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])  # the same length, so that offsets hold


def _stretches(source: SourceText, number: int | None) -> Iterator[tuple[int, str]]:
    """The cited page alone, which is quick and usually enough; then with its neighbours."""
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


def _as_copied(text: str, parts: Sequence[Words]) -> Iterator[Words]:
    """The readings of a copy that took only some of the margins, such as the page number."""
    copied, kept = "".join(part.letters for part in parts), []

    def is_copied(line: str) -> bool:
        return Words(line).letters in copied

    def trimmed(margin: re.Match[str]) -> str:
        """Lines are kept from one end only, so none can drop out of the middle of a footnote."""
        lines = MARKER.sub(_blank, margin[0]).splitlines(keepends=True)
        start = "".join(takewhile(is_copied, lines))
        end = "".join(reversed(list(takewhile(is_copied, reversed(lines)))))
        kept.append(start.strip() or end.strip())
        return start.ljust(len(margin[0])) if start.strip() else end.rjust(len(margin[0]))

    text = re.sub(MARGIN, trimmed, text) if len(text) < LONG_TEXT * 2 else text
    if any(kept):
        yield from Stretch(text).readings()
