"""A summary with no model: the source's most typical sentences, word for word."""

import re
from collections import Counter
from collections.abc import Iterator
from math import log, sqrt
from typing import NamedTuple

from loregate.gate.change import Change
from loregate.search.language import Analyzer
from loregate.sources.text import MARGIN, MARKER, SourceText
from loregate.sources.verify import Quote, verified_quote
from loregate.synthesis.ingest.related import key_terms, probably_affected
from loregate.synthesis.ingest.subject import Footnotes, Subject, summary_page
from loregate.synthesis.page_access import PageNames
from vault.pages.escape import as_text
from vault.sentences import STOPS, sentences_of
from vault.snapshot import Snapshot
from vault.text import one_line

MOST_PASSAGES = 8
_MOST_WEIGHED = 800
_SHORTEST = 40  # bytes
_LONGEST = 450  # bytes
_BLOCK_END = re.compile(r"\n\n|\n(?=[-*+>#|] |\d{1,3}\. )")
_LEAD = re.compile(r"^(?:[-*+>]|#{1,6}|\d{1,3}\.) +")
_MARKUP = re.compile(r"\[\^[\w-]{1,20}\]|\\?\[\d{1,3}\\?\]|(?<=\])\([^()\s]{1,2000}\)")
_NOTICE = (
    "> [!warning] Draft\n> These are verbatim passages, picked by word counts and not by a model."
    " With a model, `lore ingest` replaces them with a summary."
)


class Draft(NamedTuple):
    """Verbatim passages of a source, and the pages that it probably affects."""

    quotes: list[Quote]
    affects: list[str]


def make_draft(now: Snapshot, subject: Subject) -> Draft:
    """Pick a source's passages, and search for the pages that they bear on."""
    quotes = _passages(subject.text, Analyzer(now.settings["wiki"]["language"]))
    return Draft(quotes, probably_affected(now, subject, [quote.text for quote in quotes]))


def draft_page(change: Change, subject: Subject, draft: Draft) -> bytes:
    """Return the summary page that holds a draft."""
    names = PageNames(change.after)
    notes = Footnotes(subject)
    blocks = [f"# {as_text(subject.title)}", _NOTICE, *unread_notice(subject)]
    blocks += [f"> {quote.text}{notes.cite(quote)}" for quote in draft.quotes]
    if affects := [path for path in draft.affects if path in names.now.files]:
        blocks += ["## Probably affects", "\n".join(f"- {names.link(path)}" for path in affects)]
    body = "\n\n".join([*blocks, "\n".join(notes.added)])
    return summary_page(change, subject, "A draft of verbatim passages.", body, draft=True)


def unread_notice(subject: Subject) -> list[str]:
    """Return the paragraph that names a source's unreadable pages, if it has any."""
    pages = subject.text.provenance and subject.text.provenance.unread_pages
    return [f"These pages have no readable text, and are left out: {pages}."] if pages else []


def _passages(source: SourceText, analyzer: Analyzer) -> list[Quote]:
    """Return the best sentence of each stretch of the text, so that the end counts as the start
    does.

    A sentence is the better, the more often its words occur in the other sentences.
    """
    everything = list(dict.fromkeys(_sentences(source)))
    whole = [it for it in everything if _SHORTEST <= len(it.encode()) <= _LONGEST and "|" not in it]
    candidates = whole or [_head(sentence) for sentence in everything]
    candidates = candidates[:: len(candidates) // _MOST_WEIGHED + 1]
    terms = {sentence: key_terms(analyzer, sentence) for sentence in candidates}
    counts = Counter(term for found in terms.values() for term in found)

    def weight(sentence: str) -> float:
        own = terms[sentence]
        typical = sum(log(counts[term]) for term in own) / sqrt(len(own) + 4)
        is_prose = sentence[0].isalpha() and not sentence[0].islower() and sentence[-1] in STOPS
        return typical * (1 if is_prose else 0.5)

    quotes = []
    for number in range(MOST_PASSAGES):
        start, end = (len(candidates) * at // MOST_PASSAGES for at in (number, number + 1))
        best = sorted(candidates[start:end], key=weight, reverse=True)[:3]
        quotes.append(next(filter(None, (verified_quote(source, each) for each in best)), None))
    return [quote for quote in quotes if quote]


def _sentences(source: SourceText) -> Iterator[str]:
    """Yield a source's sentences, without their markup."""
    for page in source.pages:
        for block in _BLOCK_END.split(MARKER.sub("", re.sub(MARGIN, "", page.text))):
            text = _LEAD.sub("", one_line(_MARKUP.sub("", block)))
            yield from sentences_of(text)


def _head(sentence: str) -> str:
    """Return the start of a long sentence, cut between words."""
    start = sentence[: _LONGEST // 3]
    return start if start == sentence else start.rpartition(" ")[0] or start
