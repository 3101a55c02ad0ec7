"""The numbers that a text gives, by value, so that their spelling does not matter."""

import re
from collections.abc import Iterator
from decimal import Decimal
from unicodedata import normalize

from vault.dates import MONTHS

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_COUNTING = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
}
_OTHER_WORDS = {
    **{word: value for value, word in enumerate(MONTHS, 1)},
    **{word[:3]: value for value, word in enumerate(MONTHS, 1)},
    **{"once": 1, "single": 1, "twice": 2, "both": 2, "double": 2, "dozen": 12, "noon": 12},
    **{"half": 50, "quarter": 25, "decade": 10, "century": 100},
}
_SCALE_WORDS = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_SCALES = {**_SCALE_WORDS, "k": 1000, "m": 10**6, "bn": 10**9, "b": 10**9, "万": 10**4, "亿": 10**8}
_SCALE = rf"(?: ?({'|'.join(_SCALES)})(?![a-z]))?"
_NUMBER = re.compile(
    rf"(\d{{1,3}}(?:[ '’_]\d{{3}}){{1,8}}(?!\d)|\d{{1,30}}(?:[.,]\d{{1,30}}){{0,8}}|\.\d{{1,30}})"
    rf"{_SCALE}",
    re.I,
)
_SHORT_RANGE = re.compile(r"\b(\d\d)\d\d[-–/](\d\d)\b")  # 1998–99
_AFTERNOON = re.compile(r"\b(\d\d?)(?:[:.]\d\d)? ?p\.?m\b", re.I)
# Numbers that claim nothing: of a list, of a place in a document, in a name or in an address.
_NO_FIGURE = re.compile(
    r"\A[\s>#|*_-]*\d+(?:\.\d+)*[.)](?=[\s*])|\(\d\)|\[\d+\]|https?://\S+|\s\^[\w-]+"
    r"|(?:\b(?:pp?\.?|pages?|sections?|sec\.|chapters?|ch\.|fig\.|figures?|tables?|slides?|steps?"
    r"|parts?|lines?|notes?|items?|appendix|vol\.)|[§¶#])\s*\d[\d.]*(?:\s?(?:[-–,]|and|to)\s?\d+)*"
    r"|\b[a-z]+-?\d[\w.]*",
    re.I,
)


def claimed_figures(sentence: str) -> Iterator[tuple[str, set[Decimal]]]:
    """Yield each number that a sentence gives in digits: as written, and what it may mean."""
    text = _NO_FIGURE.sub(" ", normalize("NFKC", sentence))
    for found in _NUMBER.finditer(text):
        values = _values(found)
        before = text[max(found.start() - 5, 0) : found.start()]
        for other in (_SHORT_RANGE.match(before + found[1]), _AFTERNOON.match(text, found.start())):
            if other:
                values.add(_implied(other))
        if 0 not in values:  # the minutes of 14:00
            yield found[1], values


def figures_in(text: str) -> set[Decimal]:
    """Return every value that a text may be said to give, in digits or in English words."""
    text = normalize("NFKC", text).lower()
    values = {value for found in _NUMBER.finditer(text) for value in _values(found)}
    for pattern in (_SHORT_RANGE, _AFTERNOON):
        values.update(map(_implied, pattern.finditer(text)))
    return values | set(map(Decimal, _spelled_out(re.findall("[a-z]+|[.,;]", text))))


def _values(number: re.Match[str]) -> set[Decimal]:
    """Return every value that a written number may have.

    `1,200` is 1200 in English and 1.2 in German. `12 500` and `1.2.3` may be several numbers.
    """
    digits = number[1]
    scale = _SCALES.get((number[2] or "").lower(), 1)
    groups = re.findall(r"\d+", digits)
    if len(groups) == 1:
        values = {Decimal(digits)}
    else:
        values = {Decimal(f"{''.join(groups[:-1])}.{groups[-1]}")}
        if all(len(group) == 3 for group in groups[1:]):
            values.add(Decimal("".join(groups)))
        if " " in digits or (len(groups) > 2 and len(groups[1]) != 3):
            values.update(map(Decimal, groups))
    return values | {value * scale for value in values}


def _implied(found: re.Match[str]) -> Decimal:
    """Return the value that goes unwritten: the 1999 of `1998–99`, or the 14 of `2 pm`."""
    if found.re is _SHORT_RANGE:
        return Decimal(found[1] + found[2])
    return Decimal(found[1]) + 12


def _spelled_out(words: list[str]) -> Iterator[int]:
    """Yield the values of number words, alone and as they add up: `two hundred and five`."""
    total = group = 0
    for word in words:
        if word in _COUNTING:
            group += _COUNTING[word]
            yield from (_COUNTING[word], total + group)
        elif word in _SCALE_WORDS:
            group = (group or 1) * _SCALE_WORDS[word]
            yield total + group
            if word != "hundred":
                total, group = total + group, 0
        elif word != "and" or group % 100:
            total = group = 0
            if word in _OTHER_WORDS:
                yield _OTHER_WORDS[word]
