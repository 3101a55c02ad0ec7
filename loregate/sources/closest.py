"""Find the real passage that a failed quote most resembles, to show it in a hint."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from loregate.sources.quotes import MAX_QUOTE, Passage, passage
from loregate.sources.stretches import LONG_TEXT, stretch_of
from loregate.sources.text import SourceText
from loregate.sources.words import GRAM, Words

_SHORT_GRAM = 4  # the length of the runs of letters that a short text is scanned for
_BUCKET = 8  # votes for places this near one another count together
_MAX_PLACES = 200  # a commoner run of letters says nothing about where the quote is


def closest_passage(source: SourceText, quote: str) -> Passage | None:
    """Return the passage most like the quote, or None if nothing is remotely like it."""
    wanted = Words(quote[:MAX_QUOTE]).letters
    if source.is_tombstone or not wanted:
        return None
    readings = stretch_of(source.body).readings()
    guesses = ((*_likeliest_start(each, wanted), each) for each in readings)
    votes, centre, words = max(guesses, key=lambda guess: guess[0])
    if not votes:
        return None
    low = max(centre - len(wanted) // 2, 0)
    window = words.letters[low : centre + len(wanted) * 3 // 2 + _SHORT_GRAM]
    start, end = _aligned(window, wanted)
    return passage(source, *words.text_span(*_whole_words(words, low + start, low + end)))


def _likeliest_start(words: Words, wanted: str) -> tuple[int, int]:
    """Return the votes for the quote's likeliest start in the text, and that place.

    Each short run of the quote's letters that the text has casts one vote.
    """
    is_indexed = len(words.letters) >= LONG_TEXT and len(wanted) >= 4 * GRAM
    starts = _starts_by_index(words, wanted) if is_indexed else _starts_by_scan(words, wanted)
    votes = Counter(max(start, 0) // _BUCKET for start in starts)
    totals = ((votes[bucket] + votes[bucket + 1], bucket * _BUCKET) for bucket in votes)
    return max(totals, default=(0, 0))


def _starts_by_index(words: Words, wanted: str) -> Iterator[int]:
    """Yield where the quote would start, for each of its runs in a long text's index."""
    runs = [words.grams.get(wanted[at : at + GRAM], []) for at in range(len(wanted) - GRAM + 1)]
    for offset, places in enumerate(runs):
        if len(places) <= _MAX_PLACES:
            yield from (at - offset for at in places)


def _starts_by_scan(words: Words, wanted: str) -> Iterator[int]:
    """Yield where the quote would start, for each of its runs that a short text has."""
    step = max(len(wanted) // 60, 1)  # a sample is enough for a long quote
    for offset in range(0, max(len(wanted) - _SHORT_GRAM, 0) + 1, step):
        gram = wanted[offset : offset + _SHORT_GRAM]
        if words.letters.count(gram) <= _MAX_PLACES:
            at = words.letters.find(gram)
            while at >= 0:
                yield at - offset
                at = words.letters.find(gram, at + 1)


def _aligned(window: str, wanted: str) -> tuple[int, int]:
    """Return the span of `window` that lines up with the wanted letters."""
    matcher = SequenceMatcher(None, window, wanted, autojunk=len(wanted) > 600)
    blocks = matcher.get_matching_blocks()
    solid = [block for block in blocks if block.size >= min(_SHORT_GRAM, len(wanted))]
    if not solid:
        return 0, len(window)
    start = solid[0].a - solid[0].b
    end = solid[-1].a + len(wanted) - solid[-1].b
    return max(start, 0), min(end, len(window))


def _whole_words(words: Words, start: int, end: int) -> tuple[int, int]:
    """Widen a span of letters until it cuts no word."""
    while not words.is_edge(start):
        start -= 1
    while not words.is_edge(end):
        end += 1
    return start, end
