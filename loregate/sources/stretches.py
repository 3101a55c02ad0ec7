"""A stretch of a source as words, in each way that a quote may read it.

A quote may leave out what interrupts a sentence, such as a footnote's mark or a page's margin.
Every reading keeps the text's length, so an offset in one holds in the source too.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile

from loregate.sources.text import MARGIN, MARKER, PLAIN_SIGNS, RAISED_SIGNS
from loregate.sources.words import STRUCK, Words

LONG_TEXT = 20_000  # characters or letters; a shorter text is quicker to scan than to index

_MAX_PLACES_TRIED = 20  # of a rare word, before the whole text is split into words
_SEARCHES_WORTH_AN_INDEX = 16

# What interrupts a sentence without being part of it. A quote may leave it out, but not alter it.
_LINK_TARGET = r"(?<=\])\([^()\s]{1,2000}\)"
_BLOCKQUOTE = r"^ *+>[ >]*+"
_NOTE_MARK = r"\[\^[\w-]{1,20}\](?!:)|\[\d{1,3}\]"
# After a word or a stop. After a number, a bracket or a short name such as `cm`, it is a power.
_RAISED_NOTE_MARK = (
    r"(?=[²³¹⁰⁴-⁹^])(?:(?<=[^\W\d²³¹⁰-₉]{4})|(?<=[^\d²³¹⁰-₉][.,;:!?”’\"]))"
    r"(?:[²³¹⁰⁴-⁹][²³¹⁰⁴-⁹⁻]*(?:,[²³¹⁰⁴-⁹]+)*|\^\(\d[\d,–\- ]*\))"
)
_ALIASED_TARGET = r"\[\\?\[[^\[\]|\n]{1,500}\|"  # the start of `[[a|b]]`, which shows as b
_FORMULA = r"\$(?P<kept>[^\s$](?:[^$\n]*[^\s$])?)\$(?!\d)"  # its dollar signs are not shown
_EMPHASIS_OF_EQUALS = r"\*(?==[^*\n]{0,200}[^\s*]\*(?!\w))"  # `pi *= 3.14*` is no `*=`
_ASIDES = (
    re.compile(f"{MARGIN}|{_LINK_TARGET}|{_BLOCKQUOTE}|{_ALIASED_TARGET}", re.MULTILINE),
    re.compile(f"{_FORMULA}|{_EMPHASIS_OF_EQUALS}"),
    STRUCK,
    re.compile(f"{_NOTE_MARK}|{_RAISED_NOTE_MARK}"),
)
# Raised text that a copy from a PDF puts on the line. Beside a number that would change the number.
_FLAT_WHEN_COPIED = re.compile(
    rf"(?=[{RAISED_SIGNS}^])(?<![\d\[{RAISED_SIGNS}])(?<!\d[.,])"
    rf"(?:[{RAISED_SIGNS}]++(?![.,]?\d)|\^\([^()\n]+\)|\^\w+)"
)
_FLAT = str.maketrans(RAISED_SIGNS, PLAIN_SIGNS, "^()")

_MAX_CACHED_TEXTS = 32
_MAX_CACHED_CHARACTERS = 4_000_000
_cached_stretches: dict[str, "Stretch"] = {}  # the least recently used comes first


class Stretch:
    """A part of a source's body. It is split into words once, however many quotes are sought."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._searches = 0

    def readings(self) -> Iterator[Words]:
        """Yield its words as they stand, then without each kind of aside, then flattened."""
        yield self._words
        yield from self._without_asides
        yield from self._flattened

    def likeliest_first(self, quote: str) -> Iterator[tuple[int, "Stretch"]]:
        """Yield the stretches to search, each with its offset, and the whole last.

        Splitting a book into words is slow, so for a few quotes try near a rare word first.
        """
        self._searches += 1
        is_worth_it = len(self.text) > LONG_TEXT and self._searches <= _SEARCHES_WORTH_AN_INDEX
        # A few lines cannot tell whether they lie inside struck text.
        if is_worth_it and not self._has_struck_lines:
            yield from self._near_a_rare_word(quote)
        yield 0, self

    def _near_a_rare_word(self, quote: str) -> Iterator[tuple[int, "Stretch"]]:
        """Yield the lines around the first places of the rarest of the quote's long words."""
        text = self.text
        longest = sorted(re.findall(r"\w{1,12}", quote), key=len)[-3:]
        counts = {word: text.count(word) for word in longest}
        present = [word for word in counts if counts[word]]
        if not present:
            return
        rarest = min(present, key=lambda word: counts[word])
        for hit in islice(re.finditer(rarest, text), _MAX_PLACES_TRIED):
            start = text.rfind("\n", 0, max(hit.start() - 2 * len(quote), 0)) + 1
            end = text.find("\n", hit.end() + 2 * len(quote))
            if end < 0:
                end = len(text)
            if end - start < LONG_TEXT:
                yield start, Stretch(text[start:end])

    @cached_property
    def _has_struck_lines(self) -> bool:
        """Whether some struck text runs over the end of a line."""
        if not any(mark in self.text for mark in ("~~", "</s>", "</del>", "</strike>")):
            return False
        return any("\n" in found[0] for found in STRUCK.finditer(self.text))

    @cached_property
    def _words(self) -> Words:
        return Words(MARKER.sub(_blank, self.text))

    @cached_property
    def _flattened(self) -> list[Words]:
        """Its words with raised text on the line, as in `m2`: with the margins, and without."""
        flat, found = _FLAT_WHEN_COPIED.subn(_on_the_line, self.text)
        texts = dict.fromkeys((flat, _ASIDES[0].sub(_blank, flat))) if found else {}
        return [Words(MARKER.sub(_blank, text)) for text in texts]

    @cached_property
    def _without_asides(self) -> list[Words]:
        """Its words without the first kind of aside, then also without the second, and so on."""
        text = self.text
        readings = []
        for aside in _ASIDES:
            text, found = aside.subn(_blank, text)
            if found:
                readings.append(Words(MARKER.sub(_blank, text)))
        return readings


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


def with_copied_margins(text: str, parts: Sequence[Words]) -> Iterator[Words]:
    """Yield the readings for a quote that took some of the margins, like a page number."""
    if len(text) >= LONG_TEXT * 2:
        return
    copied = "".join(part.letters for part in parts)
    kept = []

    def is_copied(line: str) -> bool:
        return Words(line).letters in copied

    def trimmed(margin: re.Match[str]) -> str:
        """Keep the copied lines at one end only, so none can drop from a footnote's middle."""
        lines = MARKER.sub(_blank, margin[0]).splitlines(keepends=True)
        start = "".join(takewhile(is_copied, lines))
        end = "".join(reversed(list(takewhile(is_copied, reversed(lines)))))
        kept.append(start.strip() or end.strip())
        return start.ljust(len(margin[0])) if start.strip() else end.rjust(len(margin[0]))

    text = re.sub(MARGIN, trimmed, text)
    if any(kept):
        yield from Stretch(text).readings()


def _on_the_line(match: re.Match[str]) -> str:
    """Return raised text without its marks. Soft hyphens keep its length, so offsets hold."""
    return match[0].translate(_FLAT).ljust(len(match[0]), "\xad")


def _blank(match: re.Match[str]) -> str:
    """Return spaces for a match, but for its group `kept`. The length stays, so offsets hold."""
    return (match.groupdict().get("kept") or "").center(len(match[0]))
