"""The real passage that a failed quote most resembles."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from loregate.sources.quotes import LONG_TEXT, MAX_QUOTE, Passage, passage, stretch_of
from loregate.sources.text import SourceText
from loregate.sources.words import GRAM, Words

_GRAM = 4
_MAX_PLACES = 200  # a commoner run of letters says nothing about where the quote is


def closest_passage(source: SourceText, quote: str) -> Passage | None:
    """None when nothing in the source is remotely like the quote."""
    wanted = Words(quote[:MAX_QUOTE]).letters
    if source.is_tombstone or not wanted:
        return None
    readings = stretch_of(source.body).readings()
    guesses = ((*_likeliest_start(each, wanted), each) for each in readings)
    votes, centre, words = max(guesses, key=lambda guess: guess[0])
    if not votes:
        return None
    low = max(centre - len(wanted) // 2, 0)
    window = words.letters[low : centre + len(wanted) * 3 // 2 + _GRAM]
    start, end = _aligned(window, wanted)
    return passage(source, *words.text_span(*_whole_words(words, low + start, low + end)))


def _likeliest_start(words: Words, wanted: str) -> tuple[int, int]:
    """Each short run of the quote votes for where the quote would begin: (votes, place)."""
    is_indexed = len(words.letters) >= LONG_TEXT and len(wanted) >= 4 * GRAM
    starts = _starts_by_index(words, wanted) if is_indexed else _starts_by_scan(words, wanted)
    votes = Counter(max(start, 0) // 8 for start in starts)
    return max(((votes[place] + votes[place + 1], place * 8) for place in votes), default=(0, 0))


def _starts_by_index(words: Words, wanted: str) -> Iterator[int]:
    runs = [words.grams.get(wanted[at : at + GRAM], []) for at in range(len(wanted) - GRAM + 1)]
    for offset, places in enumerate(runs):
        if len(places) <= _MAX_PLACES:
            yield from (at - offset for at in places)


def _starts_by_scan(words: Words, wanted: str) -> Iterator[int]:
    for offset in range(0, max(len(wanted) - _GRAM, 0) + 1, max(len(wanted) // 60, 1)):
        gram = wanted[offset : offset + _GRAM]
        if words.letters.count(gram) <= _MAX_PLACES:
            at = words.letters.find(gram)
            while at >= 0:
                yield at - offset
                at = words.letters.find(gram, at + 1)


def _aligned(window: str, wanted: str) -> tuple[int, int]:
    blocks = SequenceMatcher(None, window, wanted, len(wanted) > 600).get_matching_blocks()
    solid = [block for block in blocks if block.size >= min(_GRAM, len(wanted))]
    if not solid:
        return 0, len(window)
    start, end = solid[0].a - solid[0].b, solid[-1].a + len(wanted) - solid[-1].b
    return max(start, 0), min(end, len(window))


def _whole_words(words: Words, start: int, end: int) -> tuple[int, int]:
    while not words.is_edge(start):
        start -= 1
    while not words.is_edge(end):
        end += 1
    return start, end
