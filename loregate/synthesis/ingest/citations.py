"""Quotes that are known to be in the source, and the footnotes that cite them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from loregate.sources.closest import closest_passage
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from loregate.synthesis.ingest.places import sub_in_prose
from loregate.synthesis.ingest.subject import Subject
from vault.pages.escape import as_text
from vault.pages.footnotes import find_quotations
from vault.pages.quotations import MARKS, in_marks

MIN_QUOTE_BYTES = 10
MAX_QUOTE = 1000

_REFERENCE = re.compile(r"\[\^?(c\d{1,6}(?:, ?\^?c\d{1,6}){0,20})\]|\[\^([^\[\]\s]{1,100})\]")
_EMPHASIS = re.compile(r"(?<![\\\w*])\*{1,3}([^\s*](?:[^*]{0,200}[^\s*\\])?)\*{1,3}(?![\w*])")
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")
_DEFINITION = re.compile(r"^\[\^([^\[\]\s]+)\]:[^\r\n]*", re.M)


class Quote(NamedTuple):
    text: str  # as a page holds it, its markup escaped
    page: int


def verified(source: SourceText, words: str) -> Quote | None:
    """The very text that goes into the footnote is what is looked for."""
    plain = _ESCAPE.sub("", _EMPHASIS.sub(r"\1", words)).strip()
    text = as_text(plain[1:-1] if re.fullmatch('["“][^"“”]*["”]', plain) else plain)
    if not _reads_as_one_quotation(text):
        text = re.sub(f"[{MARKS}]", "'", text)
    if len(text.encode()) < MIN_QUOTE_BYTES or len(text) > MAX_QUOTE:
        return None
    found = find_quote(source, text)
    return Quote(text, found.page) if found else None


def _reads_as_one_quotation(text: str) -> bool:
    """Whether the marks inside a quote leave it whole when a footnote puts marks around it."""
    written = f'"{text}"'
    found = in_marks(written, written, 0, len(written))
    return [each.words for each in found] == [text]


def why_not(source: SourceText, words: str) -> str:
    if len(words.encode()) < MIN_QUOTE_BYTES or len(words) > MAX_QUOTE:
        return f"The quote `{words[:100]}` is too short or too long. Quote one sentence."
    near = closest_passage(source, words)
    hint = f" The closest passage is: {near.text}" if near else ""
    return f"The source does not say `{words}`.{hint}"


def invented_quotes(text: str, *sources: SourceText) -> Iterator[str]:
    """A problem for each run of words that prose shows as a quote, and no source has."""
    for words in find_quotations(sub_in_prose(_REFERENCE, lambda _: "", text)):
        if not any(find_quote(source, words) for source in sources):
            yield why_not(sources[0], words)


class Footnotes:
    """Numbers the citations of one page, after those that its `body` has."""

    def __init__(self, subject: Subject, body: str = "") -> None:
        self.subject = subject
        self.known = {found[1]: found[0].partition(": ")[2] for found in _DEFINITION.finditer(body)}
        self._labels = {note: label for label, note in self.known.items()}
        self._last = max(map(int, re.findall(r"\[\^([0-9]{1,9})\]", body)), default=0)
        self.added: list[str] = []
        self.problems: list[str] = []

    def cite(self, quote: Quote | None = None) -> str:
        """The reference to put in the text. With no quote, it cites the source as a whole."""
        anchor = f"#page={quote.page}" if quote and self.subject.is_paged else ""
        note = f"[[{self.subject.path}{anchor}]]" + (f' "{quote.text}"' if quote else "")
        if note not in self._labels:
            self._last += 1
            self._labels[note] = str(self._last)
            self.added.append(f"[^{self._last}]: {note}")
        return f"[^{self._labels[note]}]"

    def fill(self, text: str, quotes: Mapping[str, Quote]) -> str:
        """Turn the model's `[^c3]` into this page's numbers."""

        def reference(found: re.Match[str]) -> str:
            if found[2] in self.known:
                return found[0]
            ids = re.findall(r"c\d+", found[1]) if found[1] else [found[2]]
            self.problems += [f"`[^{id}]` is no claim's id." for id in ids if id not in quotes]
            return "".join(self.cite(quotes[id]) for id in ids if id in quotes)

        return sub_in_prose(_REFERENCE, reference, text)


def without_unused(body: str) -> str:
    """Drop the footnotes that nothing refers to any more."""
    used = set(re.findall(r"(?<!^)\[\^([^\[\]\s]+)\]", body, re.M))
    line = re.compile(_DEFINITION.pattern + r"\r?\n?", re.M)
    return line.sub(lambda found: found[0] if found[1] in used else "", body)
