"""Compare a document's extracted text with a plain reading of the original, and name what is lost.

A format makes the plain reading with as little code as it can, and with none of its converter's.
Order, spacing, hyphenation, letter case and punctuation do not count, and neither do added words.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from loregate.sources.text import Sheet
from vault.display import count
from vault.text import UNSPACED, clipped, few, one_line

# A run of letters, a run of digits, or one character of a script that has no spaces.
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+|\d+|[^\W_]")

MOST_NAMED = 20  # parts, pages or files, in one loss

_CONTEXT = 5  # words that must stand together, to show that one of them is there
_MAX_SEARCHED = 500  # lost words on a page; past that, counting alone decides
_FEWEST_HIDDEN = 10  # words; fewer are the labels of icons and the like
_EXAMPLES = 3
_EXAMPLE_LENGTH = 60


class Omissions:
    """The parts of one document that cannot be stored as text, such as embedded objects."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = {}
        self._hidden_words = 0

    def placeholder(self, kind: str, name: str = "") -> str:
        """Count a part, and return what stands in its place, so that no quote reads across it."""
        self._names.setdefault(kind, []).append(name)
        return f" [{kind} not stored] "

    def object_placeholder(self, program: str) -> str:
        """Do the same for an object that another program shows, such as "Equation.3"."""
        is_equation = re.search("equation|math", program, re.IGNORECASE)
        return self.placeholder("equation" if is_equation else "embedded object", program)

    def count_hidden(self, text: str) -> None:
        """Count text that the document hides. It is never repeated: it may be meant for a model."""
        self._hidden_words += len(_words(text))

    @property
    def losses(self) -> list[str]:
        """A phrase for each kind of part, with the first few names."""
        phrases = []
        for kind, names in self._names.items():
            examples = few(list(dict.fromkeys(filter(None, names))), MOST_NAMED)
            phrase = count(len(names), kind)
            phrases.append(f"{phrase} ({examples})" if examples else phrase)
        if self._hidden_words >= _FEWEST_HIDDEN:
            phrases.append(f"{self._hidden_words} words of hidden text")
        return phrases


def lost_text(sheets: Sequence[Sheet]) -> list[str]:
    """Return a phrase that names the words which the sheets lack, or nothing if they lack none.

    Each sheet has its plain `reading`, with a paragraph or less on each line.
    """
    lost = []
    for page, sheet in enumerate(sheets, 1):
        reading, stored = sheet.reading, f"{sheet.head}\n{sheet.body}\n{sheet.foot}"
        if any(_lost_lines(reading, stored)):
            from vault.secrets import mask  # slow to import, and few documents get here

            # Masked first, since an example that is cut short could hide a secret from the mask.
            lost += [(page, *line) for line in _lost_lines(mask(reading), mask(stored))]
    if not lost:
        return []
    examples = []
    for page, line, _ in lost[:_EXAMPLES]:
        short = clipped(line, _EXAMPLE_LENGTH)
        examples.append(f'"{short}" (page {page})' if len(sheets) > 1 else f'"{short}"')
    total = sum(words for _, _, words in lost)
    others = " and elsewhere" if len(lost) > _EXAMPLES else ""
    return [f"{count(total, 'word')} in {', '.join(examples)}{others}"]


def _lost_lines(reading: str, stored: str) -> Iterator[tuple[str, int]]:
    """Yield each line of the reading that has lost words, and how many.

    A word is lost if the stored text has it less often, and nowhere beside its neighbours. The
    second test finds the line, and excuses a word that was only split or joined.
    """
    scarce = _scarce_words(reading, stored)
    if not scarce:
        return
    letters = "".join(_words(stored))
    found_at = searched = 0
    for line in reading.splitlines():
        words = _words(line)
        if not any(scarce[word] > 0 for word in words):
            continue
        # Most lines are there whole, and then one search does for all their words.
        place = letters.find("".join(words), found_at) if searched < _MAX_SEARCHED else -1
        if place >= 0:
            found_at = place
            continue
        lost = 0
        for index, word in enumerate(words):
            if scarce[word] <= 0:
                continue
            place = _find(letters, words, index, found_at) if searched < _MAX_SEARCHED else -1
            if place >= 0:
                found_at = place
            else:
                scarce[word] -= 1
                searched += 1
                lost += 1
        if lost:
            yield one_line(line), lost


def _scarce_words(reading: str, stored: str) -> Counter[str]:
    """Return the words that the stored text has less often than the reading."""
    # Finding words is slow, so what both have between spaces is cancelled out first.
    surplus = Counter(reading.split())
    surplus.subtract(Counter(stored.split()))
    only_read, only_stored = (" ".join(part.elements()) for part in (surplus, -surplus))
    return Counter(_words(only_read)) - Counter(_words(only_stored))


def _find(letters: str, words: Sequence[str], index: int, likely_from: int) -> int:
    """Return where a word stands in `letters` beside some of its neighbours, or -1."""
    last_start = max(len(words) - _CONTEXT, 0)
    starts = range(max(index - _CONTEXT + 1, 0), min(index, last_start) + 1)
    # Without its `is`, "this is it" would still seem to hold "is it".
    hides_in_previous = index > 0 and words[index - 1].endswith(words[index])
    if hides_in_previous and starts[-1] == index:
        starts = starts[:-1]
    for search_from in (likely_from, 0):
        for start in starts:
            place = letters.find("".join(words[start : start + _CONTEXT]), search_from)
            if place >= 0:
                return place
    return -1


def _words(text: str) -> list[str]:
    return _WORD.findall(normalize("NFKD", text).casefold())
