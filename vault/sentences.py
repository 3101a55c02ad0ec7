"""Find where the sentences of a text end."""

from collections.abc import Iterator
from itertools import pairwise

STOPS = ".!?。！？।؟"  # what ends a sentence

_CLOSERS = ("*", "_", ")", "]")
# A footnote's mark may follow a stop at once. `vault.pages.outline` writes \x02 over each.
_AFTER_A_STOP = (*_CLOSERS, "[^", "\x02")
_ABBREVIATIONS = {"pp", "cf", "al", "ch", "vs", "dr", "mr", "ms", "mrs", "fig", "vol", "sec"}


def sentences_of(text: str) -> list[str]:
    """Split a text at the end of each sentence and line."""
    cuts = [0, *sentence_ends(text, 0, len(text)), len(text)]
    parts = (part for start, end in pairwise(cuts) for part in text[start:end].split("\n"))
    return [part.strip() for part in parts if part.strip()]


def sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    """Yield the offset after each sentence that a stop ends, between two offsets."""
    for at in sorted(at for stop in STOPS for at in _offsets_of(stop, text, start, end)):
        following = text[at + 1 : min(at + 3, end)]
        is_set_off = following[:1].isspace() or following.startswith(_AFTER_A_STOP)
        if text[at].isascii() and not is_set_off:  # as in 1.5; "。" needs no space after it
            continue
        if text[at] == "." and _is_abbreviation(text, at):
            continue
        after = at + 1
        while text.startswith(_CLOSERS, after, end):
            after += 1
        yield after


def _offsets_of(sign: str, text: str, start: int, end: int) -> Iterator[int]:
    """Yield each offset of a sign. Compiling a pattern would cost every prompt 0.4 ms."""
    while (at := text.find(sign, start, end)) >= 0:
        yield at
        start = at + 1


def _is_abbreviation(text: str, dot: int) -> bool:
    """Return whether the full stop at an offset is that of "Dr.", "e.g.", "J." or "No. 5"."""
    start = dot
    while start and (text[start - 1].isalnum() or text[start - 1] in "'’"):
        start -= 1
    word = text[start:dot].lower()
    if word == "no":
        return text[dot + 2 : dot + 3].isdigit()
    return word in _ABBREVIATIONS or (len(word) == 1 and word.islower())
