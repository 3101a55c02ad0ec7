"""Find the pages that a source bears on, and cut them to fit a question."""

from collections import Counter
from collections.abc import Iterable

from loregate.search.hits import Hit
from loregate.search.language import Analyzer
from loregate.search.query import LONGEST, parse
from loregate.search.search import search
from loregate.synthesis.ingest.notes import pieces
from loregate.synthesis.ingest.subject import Subject, source_material
from loregate.synthesis.models.protocol import Json
from loregate.synthesis.page_access import is_ordinary, is_readable
from loregate.synthesis.sentences import sources_of
from vault.pages.body import body_of
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot

MOST_PAGES = 8
_MOST_TOPICS = 12
_CANDIDATES = 30
_SHARED_WORDS = 4
_SHARED_PART = 0.35  # of the words in a page's best passage


def key_terms(analyzer: Analyzer, text: str) -> set[str]:
    """Return the stems of a short text, without its stop words."""
    return {term.text for term in parse(analyzer, text).terms if term.selects}


def pages_to_update(now: Snapshot, subject: Subject, topics: Iterable[str]) -> list[str]:
    """Return the best ordinary pages for the title and for each of the commonest topics."""
    queries = [subject.title, *(topic for topic, _ in Counter(topics).most_common(_MOST_TOPICS))]
    scores: dict[str, float] = {}
    for query in filter(str.strip, queries):
        hits = search(now.wiki, query[:LONGEST], _CANDIDATES).hits
        for rank, path in enumerate([hit.path for hit in hits if is_ordinary(now, hit.path)][:5]):
            scores[path] = scores.get(path, 0) + 1 / (rank + 1)
    return sorted(scores, key=lambda path: -scores[path])[:MOST_PAGES]


def probably_affected(now: Snapshot, subject: Subject, passages: list[str]) -> list[str]:
    """Return the pages that these passages name, or share many words with.

    With no model to judge, one word in common is not enough.
    """
    analyzer = Analyzer(now.settings["wiki"]["language"])
    texts = [subject.title, *passages]
    wanted = set().union(*(key_terms(analyzer, text) for text in texts))
    hits = search(now.wiki, " ".join(texts)[:LONGEST], _CANDIDATES).hits

    def is_likely(hit: Hit) -> bool:
        title = key_terms(analyzer, hit.title)
        passage = key_terms(analyzer, hit.snippet)
        is_named = bool(title) and title <= wanted
        return is_named or len(passage & wanted) >= max(_SHARED_WORDS, len(passage) * _SHARED_PART)

    pages = (hit for hit in hits if is_readable(now, hit.path) and hit.type != SUMMARY_TYPE)
    return [hit.path for hit in pages if is_likely(hit)][:MOST_PAGES]


def cited_sources(now: Snapshot, paths: list[str]) -> list[Json]:
    """Return the name and date of each source that these pages cite, for a question."""
    cited = (it for path in paths for it in sources_of(now, path, now.page(path).links))
    return [source_material(source) for source in dict.fromkeys(cited)]


def page_excerpts(now: Snapshot, paths: list[str], size: int) -> list[Json]:
    """Return pages for a question, `size` bytes in all.

    Short ones leave their share to long ones.
    """
    bodies = {path: body_of(now.read(path) or b"").strip() for path in paths}
    texts = {}
    for done, path in enumerate(sorted(paths, key=lambda path: len(bodies[path]))):
        texts[path] = next(pieces(bodies[path], size // (len(paths) - done)), "")
        size -= len(texts[path].encode())
    return [
        {"path": path, "title": now.title(path), "text": texts[path]}
        | ({"cut": True} if texts[path] != bodies[path] else {})
        for path in paths
    ]
