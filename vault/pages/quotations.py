"""Find what stands in quotation marks, and tell a quotation from a title or a term."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vault.pages.page import MARK_FAMILIES, MARKS, SINGLE_MARKS
from vault.text import one_line

_MARK = re.compile(rf"(?<!\\)[{MARKS}]|(?<=\\)[\"“”]")
NOTE_MARK = re.compile(r"(?<!\\)\[\^([^\[\]\s]+)\]")
_PARTNERS = {"“": "”", "„": "“", "‚": "‘", "«": "»", "»": "«", "‹": "›", "›": "‹"}
_ELISION = re.compile(r"\d\d(?:s\b|(?![\w%]| \w))|(?:tis|twas|em|til|n|cause)\b", re.I)
# The mark of `5" tile` or `potters' guild` may close a quotation, but need not.
_UNIT_OR_POSSESSIVE = re.compile(r"""(?<=\d)["”] ?[a-z(]|(?<=[\dsn])['’] \w""")
_PARAGRAPH_START = re.compile(r"\n[ \t>]*\r?\n[ \t>]*\Z")
_FIRST_UNSPACED_LETTER = "\u2e80"  # from here on, scripts put no space beside a mark

SPEECH = (
    r"(?:\b(?:says?|said|saying|states?|stated|stating|writes?|wrote|reads?|notes|noted|claims?"
    r"|claimed|reports?|reported|adds|added|argues|argued|concludes|concluded|warns|warned"
    r"|explains|explained|puts it|quotes?|quoted|quoting|sagt|schreibt|heißt es|dit|écrit|dice)\b"
    r"|[说說道称曰])"
)
_SAID = re.compile(rf"{SPEECH}(?: that)?[\s,:：*_]*\Z", re.I)
_AFTER_A_COLON = re.compile(r"[:：][\s*_]*\Z")
_NAMED = re.compile(
    r"\b(?:so-called|known as|(?:en)?titled?|headed|nicknamed|dubbed|(?:we|I) call(?:ed)?(?: \w+)?"
    r"|(?:the|its|see|in|under|,) ?(?:chapter|section|heading)|(?<=, )(?:chapter|section))"
    r"(?: the| an?)?[\s*_]*\Z",
    re.I,
)
_BEFORE_A_TERM = re.compile(
    r"\b(?:the|an?|this|its|their|our|of|on|about|for|term|word|name[ds]?|called|calls? \w+"
    r"|chapter|section|heading)[\s*_]+\Z",
    re.I,
)
_SMALL_WORDS = re.compile(
    "an?|and|as|at|but|by|for|from|in|into|of|on|or|the|to|vs|with|de|du|la|le|der|des|und|von"
)
_MOST_WORDS_OF_A_TERM = 3
_MOST_WORDS_OF_A_TITLE = 14


class Quotation(NamedTuple):
    """Quoted words. `start` and `end` take in the marks."""

    start: int
    end: int
    words: str
    lead: str = ""  # the text just before it
    is_closed: bool = True

    @property
    def is_said(self) -> bool:
        """Whether a verb such as `says` introduces it."""
        return bool(_SAID.search(self.lead))

    @property
    def is_announced(self) -> bool:
        """Whether such a verb, or a colon, introduces it."""
        return self.is_said or bool(_AFTER_A_COLON.search(self.lead))

    @property
    def is_short(self) -> bool:
        """Whether it has so few words that it may be a term."""
        unspaced = sum(char >= _FIRST_UNSPACED_LETTER for char in self.words)
        return len(self.words.split()) + unspaced // 2 <= _MOST_WORDS_OF_A_TERM

    @property
    def is_used_as_a_word(self) -> bool:
        """Whether it follows a word such as `the` or `called`."""
        return bool(_BEFORE_A_TERM.search(self.lead))

    @property
    def is_term(self) -> bool:
        """Whether it names a thing, as in `the "old shed" era`, and reports nobody's words."""
        is_named = _NAMED.search(self.lead) and len(self.words.split()) <= _MOST_WORDS_OF_A_TITLE
        return bool(is_named) or (self.is_short and self.is_used_as_a_word)

    @property
    def is_title(self) -> bool:
        """Whether it has the capitals of `"A History of Kilns"`, and nobody is said to say it."""
        words = re.findall(r"[^\W\d_][\w'’-]*", self.words)
        if not 2 <= len(words) <= _MOST_WORDS_OF_A_TITLE or self.words.isupper() or self.is_said:
            return False
        has_capitals = all(word[0].isupper() or _SMALL_WORDS.fullmatch(word) for word in words)
        return has_capitals and words[0][0].isupper() and words[-1][0].isupper()


def in_marks(content: str, prose: str, start: int, end: int) -> list[Quotation]:
    """The outermost quotations between two offsets. Marks count in `prose`, words in `content`."""
    text = prose[start:end]
    marks = [found.start() for found in _MARK.finditer(text)]
    if not marks:
        return []
    pairs = sorted(pair for family in MARK_FAMILIES for pair in _pairs(text, marks, family))
    quotations = []
    covered = 0
    for opening, closing in pairs:
        if opening < covered:
            continue
        covered = min(closing + 1, len(text))
        words = unwrapped(content[start + opening + 1 : start + closing])
        if any(char.isalnum() for char in words):
            lead = text[max(opening - 60, 0) : opening]
            is_closed = closing < len(text)
            quotations.append(Quotation(start + opening, start + covered, words, lead, is_closed))
    return quotations


def unwrapped(text: str) -> str:
    """Wrapped words as one line, without the `>` that begins each line of a block quote."""
    return one_line(re.sub(r"\n[ \t>]*", " ", text))


def cut_open_quotation(content: str, quotation: Quotation, end: int) -> Quotation:
    """Return a quotation that was left open, ended at `end`, where its link begins."""
    words = unwrapped(content[quotation.start + 1 : end])
    return quotation._replace(end=end, words=words)


def without_note_marks(quotation: Quotation) -> Quotation:
    """Return a quotation without the page's footnote marks, which it does not quote."""
    return quotation._replace(words=NOTE_MARK.sub("", quotation.words).strip())


def _pairs(text: str, marks: list[int], family: str) -> Iterator[tuple[int, int]]:
    """Where each outermost pair of one family opens and closes. One left open runs to the end."""
    pairs: list[tuple[int, int]] = []
    opened: list[int] = []
    for at in marks:
        if text[at] not in family or (family == SINGLE_MARKS and _is_apostrophe(text, at)):
            continue
        if _opens(text, at, text[opened[-1]] if opened else ""):
            # A quotation of several paragraphs opens each of them, and closes only the last.
            if opened and _PARAGRAPH_START.search(text, max(at - 40, 0), at):
                pairs.append((opened[0], at - 1))
                opened = []
            opened.append(at)
        elif opened:
            opening = opened.pop()
            if not opened:
                pairs.append((opening, at))
        elif pairs and not text[at - 1].isspace() and not _UNIT_OR_POSSESSIVE.match(text, at):
            pairs[-1] = (pairs[-1][0], at)  # the mark that seemed to close it was a part of it
    yield from pairs
    # A lone apostrophe is too common to open a quotation, unless it comes right after a link.
    if opened and (family != SINGLE_MARKS or not re.search(r"\w", text[: opened[0]])):
        yield opened[0], len(text)


def _is_apostrophe(text: str, at: int) -> bool:
    before, after = text[at - 1 : at], text[at + 1 : at + 2]
    if before.isalnum():
        return after.isalnum() and max(before, after) < _FIRST_UNSPACED_LETTER
    return text[at] != "‚" and bool(_ELISION.match(text, at + 1))


def _opens(text: str, at: int, opened: str) -> bool:
    """Whether a mark opens a quotation. `opened` is the mark of the one that it stands in."""
    mark = text[at]
    if mark in "」｣』〞〟" or mark == _PARTNERS.get(opened):
        return False
    if mark in "„‟‚「｢『〝«‹":
        return True
    before = text[max(at - 4, 0) : at].rstrip("*_\\")[-1:] or " "
    after = text[at + 1 : at + 5].lstrip("*_")[:1] or " "
    follows_a_gap = before.isspace() or before in "([{"
    if after.isspace() or after in ",;:)":
        return follows_a_gap and not opened and mark in '"“' and bool(text[at + 1 : at + 5].strip())
    if opened:
        return follows_a_gap or (mark == opened == "“" and after.isalnum())
    if mark == "’" or (before.isdigit() and mark in "\"”'"):
        return False
    return follows_a_gap or after.isalnum() or before in ":：—–|"
