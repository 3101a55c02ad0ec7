"""Where the parts of a quote stand among a text's words."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from vault.sources.words import GRAM, Words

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
