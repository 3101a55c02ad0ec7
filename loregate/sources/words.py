"""Text reduced to what a quote must repeat: its words, numbers and symbols."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import accumulate

from vault.text import UNSPACED

GRAM = 6  # the length of the runs of letters that a long text is indexed by

_UNSPACED = re.compile(f"[{UNSPACED}]")
# The kind of each character that its Unicode category does not settle.
_KINDS = {
    **dict.fromkeys("-‐‑‒–−﹣－", "-"),
    **dict.fromkeys("'’ʼ", "'"),
    **dict.fromkeys(",:/", ","),
    **dict.fromkeys("%‰‱％&", "$"),
    **dict.fromkeys("*_`\\", "*"),  # Markdown's own marks
    **dict.fromkeys("|^~´│─\ufffd", " "),
    ".": ".",
    "\n": "\n",
    "\xad": "~",
}
# These run over a text's kinds, one character for each of the text's own:
# a letter, 0 digit, c unspaced script, $ symbol, * emphasis, ~ invisible.
_TOKEN = re.compile(r"(?:(?<![a0c.*-])\**+-)?(?:(?<![a0c.])\.)?0++(?:[.,]0++)*|a++|c++|\$")
_JOINING_GAP = re.compile(r"[*~]++|[*]*+[-~][* ]*+\n[\s*]*+|- ")
_CONTRACTION = re.compile(r"(?<=[nN])['’ʼ][tT]\b")
# Between digits these are part of the number. Elsewhere they end a clause.
_NUMBER_MARK = re.compile(r"(?<=\d)[．٫٬](?=\d)|(?<=[０-９])[，：／](?=[０-９])")
# Punctuation and Markdown's marks, where they are operators: `!=`, `!ready`, `~5`, `2^3`, `5 * 3`.
_OPERATOR = re.compile(
    r"(?=[!*/^|~:#-])(?:[!^~/](?==)|(?<=\s)[*|:-](?==)|(?<![^\s(])!(?=[A-Za-z(])"
    r"|(?<![~\w])~(?=\d)|(?<=[\w)])\^(?=[\w({])|(?<=\b[A-Z])#(?!\w)"
    r"|(?:(?<=\d )|(?<=\b[a-z] ))[*/](?=\s(?:\d|[b-z]\b))|(?<=\d)\*(?=\d))"
)
_AS_SYMBOL = dict(zip("!*/^|~:#-", "¬∗∕⌃∣∼∶♯∸", strict=True))
_RAISED = re.compile("([²³¹¼-¾⁰-₟⅐-⅞])")  # folding these would turn 10² into 102
# After a letter they are typed flat, as in H2O or m2, and that changes no number.
_SCRIPT_OF_A_LETTER = re.compile(r"(?<=[^\W\d²³¹⁰-₉])(?:[²³¹⁰⁴-⁹]+|[₀-₉]+)(?![\d²³¹⁰-₉])")
# Hebrew's and Arabic's vowel marks, and the stroke that stretches a word. Few people type them.
_VOWEL_MARKS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]")
# Struck text, within a paragraph: between Markdown's marks, or the tags that a note may use.
STRUCK = re.compile(
    r"(?<![~\\])~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\n))+(?<=\S)~~(?!~)"
    r"|<(s|del|strike)>[^<]*</\1>"
)


class Words:
    """A text's tokens run together in `letters`, with the way back to the text.

    `spans` has each token's place in the text, and `starts` its place in `letters`. A break is a
    place in `letters` between two tokens.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        text = _OPERATOR.sub(lambda sign: _AS_SYMBOL[sign[0]], text)
        if not text.isascii():
            text = _SCRIPT_OF_A_LETTER.sub(
                lambda digits: unicodedata.normalize("NFKC", digits[0]), text
            )
        plain_marks = text if text.isascii() else _NUMBER_MARK.sub(",", text)
        self._kinds = plain_marks.translate(_KIND_TABLE)
        self.spans = [token.span() for token in _TOKEN.finditer(self._kinds)]
        self.tokens = [_fold(text[start:end]) for start, end in self.spans]
        self.letters = "".join(self.tokens)
        self.starts = [0, *accumulate(map(len, self.tokens))]

    @cached_property
    def breaks(self) -> frozenset[int]:
        """Every break, and both ends."""
        return frozenset(self.starts)

    @cached_property
    def grams(self) -> dict[str, list[int]]:
        """`letters` cut into runs of `GRAM`, and where each stands."""
        places = defaultdict(list)
        for at in range(0, len(self.letters), GRAM):
            places[self.letters[at : at + GRAM]].append(at)
        return dict(places)

    def breaks_within(self, start: int, end: int) -> list[int]:
        """Return the breaks strictly between two places."""
        return self.starts[bisect_right(self.starts, start) : bisect_right(self.starts, end - 1)]

    def struck_within(self, start: int, end: int) -> list[int]:
        """Return which of the letters between two places are struck, counted from `start`."""
        if not self._struck:
            return []
        return [at - start for at in range(start, end) if at in self._struck]

    def is_edge(self, at: int) -> bool:
        """Return whether a quote may begin or end here without cutting a word or a number."""
        if at in (0, len(self.letters)):
            return True
        before, after = self._sides(at)
        if "c" in (before, after):
            return True
        if at not in self.breaks:
            return False
        start, end = self._gap(at)
        touching = start == end and "$" not in (before, after)  # the B of B12
        return not touching and not _CONTRACTION.match(self.text, start)

    def is_optional_break(self, at: int) -> bool:
        """Return whether the other text may run the two sides of this break together."""
        before, after = self._sides(at)
        if (before, after) == ("0", "0"):
            return False
        if (before, after) != ("a", "a"):
            return True
        return _JOINING_GAP.fullmatch(self._kinds, *self._gap(at)) is not None

    def text_span(self, start: int, end: int) -> tuple[int, int]:
        """Return where `letters[start:end]` stands in the text."""
        first, last = self.token_at(start), self.token_at(end - 1)
        letters_before = start - self.starts[first]
        letters_after = self.starts[last + 1] - end
        # Folding may have lengthened a token, as with a ligature, so keep the span inside it.
        begin = min(self.spans[first][0] + letters_before, self.spans[first][1] - 1)
        return begin, max(self.spans[last][1] - letters_after, begin + 1)

    def token_at(self, at: int) -> int:
        """Return the index of the token that holds a letter."""
        return bisect_right(self.starts, at) - 1

    @cached_property
    def _struck(self) -> set[int]:
        """The places in `letters` of all struck text."""
        places: set[int] = set()
        for found in STRUCK.finditer(self.text):
            first, last = (bisect_left(self.spans, (at,)) for at in found.span())
            places.update(range(self.starts[first], self.starts[last]))
        return places

    def _sides(self, at: int) -> tuple[str, str]:
        """Return the kinds of the tokens before and after a place."""
        before, after = self.token_at(at - 1), self.token_at(at)
        return self._kinds[self.spans[before][1] - 1], self._kinds[self.spans[after][1] - 1]

    def _gap(self, at: int) -> tuple[int, int]:
        """Return the span of the text between the two tokens at a break."""
        index = self.token_at(at)
        return self.spans[index - 1][1], self.spans[index][0]


class _KindTable(dict[int, str]):
    """A table for `str.translate` that works out each character's kind when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = kind = _kind(chr(code))
        return kind


_KIND_TABLE = _KindTable()


def _kind(char: str) -> str:
    """Return the one character that stands for a character's kind, as `_TOKEN` reads it."""
    category = unicodedata.category(char)
    if char in _KINDS:
        return _KINDS[char]
    if category == "Cf" or "\ufe00" <= char <= "\ufe0f":
        return "~"
    if category[0] in "LM" or category == "Nl":
        return "c" if _UNSPACED.match(char) else "a"
    return {"Nd": "0", "No": "0", "Sm": "$", "Sc": "$", "So": "$"}.get(category, " ")


def _fold(token: str) -> str:
    """Return a token without Markdown's marks, and in one Unicode form."""
    if token.isascii():
        return token.replace("*", "").replace("\\", "").replace("_", "").replace("`", "")
    pieces = _RAISED.split(_VOWEL_MARKS.sub("", token) or token)
    pieces[::2] = (unicodedata.normalize("NFKC", piece) for piece in pieces[::2])
    return re.sub(r"[*_`\\]", "", re.sub("[‐‑‒–−]", "-", "".join(pieces)))
