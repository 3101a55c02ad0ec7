"""Judge quotes: those that a page cites, and those in new text before it goes into a page.

Only the committed text of a source is read, so every clone gives the same answer.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from loregate.sources.closest import closest_passage
from loregate.sources.library import Library
from loregate.sources.quotes import (
    MAX_PARTS,
    MAX_QUOTE,
    Passage,
    find_quote,
    page_places,
    pages_of,
    parts_of,
    passage,
)
from loregate.sources.text import SourceText, parse_source
from loregate.sources.words import STRUCK
from vault.errors import Problem
from vault.layout import TEXT_SUFFIX, find_text, is_source
from vault.pages.citations import find_quotations
from vault.pages.escape import as_text
from vault.pages.page import MARKS
from vault.pages.prose import sub_in_prose
from vault.pages.quotations import in_marks
from vault.secrets import mask
from vault.snapshot import Snapshot
from vault.text import clipped, fold

_MAX_PASSAGE_SHOWN = 400
_NO_PAGE = -1

_MIN_NEW_QUOTE_BYTES = 10
_MAX_NEW_QUOTE = 1000
# A footnote's mark, or a model's reference to its own list of claims: `[^1]`, `[c1, c2]`.
REFERENCE = re.compile(r"\[\^?(c\d{1,6}(?:, ?\^?c\d{1,6}){0,20})\]|\[\^([^\[\]\s]{1,100})\]")
_EMPHASIS = re.compile(r"(?<![\\\w*])\*{1,3}([^\s*](?:[^*]{0,200}[^\s*\\])?)\*{1,3}(?![\w*])")
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")


class Quote(NamedTuple):
    """A quote that was found in its source."""

    text: str  # as a page holds it, its markup escaped
    page: int


class SourceVerifier:
    """Judges citations of one source. `before` is the wiki before the change being judged."""

    def __init__(self, target: str, now: Snapshot, before: Snapshot) -> None:
        self._target = target
        self._now = Library(now)
        self._before = Library(before)
        self._text = self._now.text(target)

    def problem(self, quote: str | None, anchor: str) -> Problem | None:
        """Return what is wrong with citing the source at this anchor, with or without a quote."""
        text = self._text
        name = self._now.original_of(self._target)
        page = cited_page(anchor)
        if text is None:
            hint = f"Extract its text with `lore ingest {name}`, or drop the quote."
            cause = "quotes a source that has no text"
            return _problem("unverified-quote", cause, hint) if quote else None
        if text.provenance and text.is_tombstone:
            hint = f"{name} went on {text.provenance.removed}. Cite another, or drop the claim."
            return _problem("cites-tombstone", "cites a source that was removed", hint)
        if page is not None and page not in page_places(text):
            hint = f"The last page of {name} is {pages_of(text)[-1].number}."
            if quote:
                hint += f" {_advice(text, name, quote)}"
            return _problem("missing-page", "names a page that its source does not have", hint)
        if quote and (hint := self._why_unverified(text, name, quote, page)):
            where = "in its source" if page is None else f"on page {page} of its source"
            return _problem(
                "unverified-quote", f"{quotes_phrase(quote)}, which is not {where}", hint
            )
        return None

    def _why_unverified(self, text: SourceText, name: str, quote: str, page: int | None) -> str:
        """Return a hint if the quote does not hold, and "" if it does."""
        if not find_quote(text, quote, page):
            title = text.provenance.title if text.provenance else ""
            is_its_title = title and fold(quote.strip(",.")) == fold(title)
            return "" if is_its_title else _advice(text, name, quote)
        if self._text_before and not find_quote(self._text_before, quote):
            return (
                f"It is only in the text of {name} as this same change rewrites it. "
                "If that was extracted again, commit it first, by itself."
            )
        return ""

    @cached_property
    def _text_before(self) -> SourceText | None:
        """The text that this change replaces. Rewriting it must not vouch for a new quote."""
        now, before = self._now.snapshot.files, self._before.snapshot.files
        path = find_text(self._target, now) or ""
        if now[path] == before.get(path):
            return None
        text = self._before.text(path) or self._before.text(path.removesuffix(TEXT_SUFFIX))
        if text is None and (provenance := self._now.provenance(path)):
            for gone in filter(is_source, before.keys() - now.keys()):
                if (old := self._before.provenance(gone)) and old.sha256 == provenance.sha256:
                    text = self._before.text(gone)
        return None if text is None or text.is_tombstone else text


class PageVerifier:
    """Judges quotes of one of the wiki's own pages."""

    def __init__(self, target: str, now: Snapshot) -> None:
        self._target = target
        self._text = parse_source(now.read(target) or b"")

    def problem(self, quote: str, *, is_own: bool = False) -> Problem | None:
        """Return what is wrong with quoting these words from the page.

        A page that quotes itself (`is_own`) has them in that very citation, so it needs them twice.
        """
        text = self._text
        if is_own and (found := find_quote(text, quote)):
            text = SourceText(None, f"{text.body[: found.start]}\n{text.body[found.end :]}")
        if find_quote(text, quote):
            return None
        cause = f"{quotes_phrase(quote)}, which is not in the page that it cites"
        return _problem("unverified-quote", cause, _advice(text, self._target, quote))


def cited_page(anchor: str) -> int | None:
    """Return the 3 of `page=3`, or of Obsidian's `page=3&selection=...`. None for no page."""
    if not re.match(r"\s*page\s*=", anchor, re.IGNORECASE):
        return None
    number = re.match(r"\s*([0-9]{1,9})(?![0-9])", anchor.partition("=")[2])
    return int(number[1]) if number else _NO_PAGE


def quotes_phrase(quote: str) -> str:
    """Return `quotes "..."`, with which a problem's message begins."""
    return f'quotes "{clipped(mask(quote), 80)}"'


def verified_quote(source: SourceText, words: str) -> Quote | None:
    """Return words as a footnote will hold them, if the source has that very text."""
    plain = _ESCAPE.sub("", _EMPHASIS.sub(r"\1", words)).strip()
    if re.fullmatch('["“][^"“”]*["”]', plain):
        plain = plain[1:-1]
    text = as_text(plain)
    if not _reads_as_one_quotation(text):
        text = re.sub(f"[{MARKS}]", "'", text)
    if len(text.encode()) < _MIN_NEW_QUOTE_BYTES or len(text) > _MAX_NEW_QUOTE:
        return None
    found = find_quote(source, text)
    return Quote(text, found.page) if found else None


def quote_problem(source: SourceText, words: str) -> str:
    """Return why `verified_quote` turned these words down."""
    if len(words.encode()) < _MIN_NEW_QUOTE_BYTES or len(words) > _MAX_NEW_QUOTE:
        return f"The quote `{words[:100]}` is too short or too long. Quote one sentence."
    near = closest_passage(source, words)
    hint = f" The closest passage is: {near.text}" if near else ""
    return f"The source does not say `{words}`.{hint}"


def invented_quotes(text: str, *sources: SourceText) -> Iterator[str]:
    """Yield a problem for each run of words that prose shows as a quote, and no source has."""
    for words in find_quotations(sub_in_prose(REFERENCE, lambda _: "", text)):
        if not any(find_quote(source, words) for source in sources):
            yield quote_problem(sources[0], words)


def _advice(text: SourceText, name: str, quote: str) -> str:
    """Return how to mend a quote that was not found."""
    if len(quote) > MAX_QUOTE:
        return f"A quote may have {MAX_QUOTE:,} characters at most. Shorten it."
    if len(parts_of(quote)) > MAX_PARTS:
        return f"A quote may have {MAX_PARTS} parts at most. Use fewer ellipses."
    if found := find_quote(text, quote):
        return f"The quote is on page {found.page} of {name}: write #page={found.page}."
    if found := _without_strikes(text, quote):
        shown = clipped(mask(found.text), _MAX_PASSAGE_SHOWN)
        return f'{name} strikes out some of it. Leave those words out, or mark them too: "{shown}"'
    if near := closest_passage(text, quote):
        where = f"on page {near.page} of {name}" if is_source(name) else f"in {name}"
        return f'The closest passage is {where}: "{clipped(mask(near.text), _MAX_PASSAGE_SHOWN)}"'
    return f"Nothing in {name} is like it. Copy the exact words, or drop the quote."


def _without_strikes(text: SourceText, quote: str) -> Passage | None:
    """Return the passage that a quote would match if nothing in the source were struck out."""
    unstruck = _unstruck(text)
    found = find_quote(unstruck, quote) if unstruck else None
    return passage(text, found.start, found.end) if found else None


@lru_cache(maxsize=8)
def _unstruck(text: SourceText) -> SourceText | None:
    """Return a source without its marks of struck text, if it has any. Many quotes may ask."""
    if not STRUCK.search(text.body):
        return None
    # Spaces stand for the marks, so that the offsets hold.
    plain = re.sub(r"~~|</?(?:s|del|strike)>", lambda mark: " " * len(mark[0]), text.body)
    return text._replace(body=plain)


def _reads_as_one_quotation(text: str) -> bool:
    """Return whether a quote's own marks leave it whole once it is put in marks."""
    written = f'"{text}"'
    found = in_marks(written, written, 0, len(written))
    return [each.words for each in found] == [text]


def _problem(rule: str, cause: str, hint: str) -> Problem:
    """Return a citation's problem. The caller knows its line, and puts its name before `cause`.

    The cause does not name the source, so an old problem stays old when the source is renamed.
    """
    return Problem(0, rule, cause, hint)
