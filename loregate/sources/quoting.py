"""Check the quotes in new text against a source, before the text goes into a page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loregate.sources.closest import closest_passage
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from vault.pages.escape import as_text
from vault.pages.footnotes import find_quotations
from vault.pages.prose import sub_in_prose
from vault.pages.quotations import MARKS, in_marks

MIN_QUOTE_BYTES = 10
MAX_QUOTE = 1000
REFERENCE = re.compile(r"\[\^?(c\d{1,6}(?:, ?\^?c\d{1,6}){0,20})\]|\[\^([^\[\]\s]{1,100})\]")
_EMPHASIS = re.compile(r"(?<![\\\w*])\*{1,3}([^\s*](?:[^*]{0,200}[^\s*\\])?)\*{1,3}(?![\w*])")
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")


class Quote(NamedTuple):
    text: str  # as a page holds it, its markup escaped
    page: int


def verified_quote(source: SourceText, words: str) -> Quote | None:
    """The very text that goes into the footnote is what is looked for."""
    plain = _ESCAPE.sub("", _EMPHASIS.sub(r"\1", words)).strip()
    text = as_text(plain[1:-1] if re.fullmatch('["“][^"“”]*["”]', plain) else plain)
    if not _reads_as_one_quotation(text):
        text = re.sub(f"[{MARKS}]", "'", text)
    if len(text.encode()) < MIN_QUOTE_BYTES or len(text) > MAX_QUOTE:
        return None
    found = find_quote(source, text)
    return Quote(text, found.page) if found else None


def quote_problem(source: SourceText, words: str) -> str:
    if len(words.encode()) < MIN_QUOTE_BYTES or len(words) > MAX_QUOTE:
        return f"The quote `{words[:100]}` is too short or too long. Quote one sentence."
    near = closest_passage(source, words)
    hint = f" The closest passage is: {near.text}" if near else ""
    return f"The source does not say `{words}`.{hint}"


def invented_quotes(text: str, *sources: SourceText) -> Iterator[str]:
    """A problem for each run of words that prose shows as a quote, and no source has."""
    for words in find_quotations(sub_in_prose(REFERENCE, lambda _: "", text)):
        if not any(find_quote(source, words) for source in sources):
            yield quote_problem(sources[0], words)


def _reads_as_one_quotation(text: str) -> bool:
    """Whether the marks inside a quote leave it whole when a footnote puts marks around it."""
    written = f'"{text}"'
    found = in_marks(written, written, 0, len(written))
    return [each.words for each in found] == [text]
