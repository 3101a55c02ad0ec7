"""Search this machine's session records. They are few and short-lived, so they have no index."""

from loregate.search.hits import Hit
from loregate.search.language import Analyzer
from loregate.search.query import Word, parse
from loregate.sessions.record import all_entries, excerpt
from loregate.sessions.session import session_file
from loregate.sessions.unsaved import age, sessions_with_projects
from vault.dates import local_minute
from vault.errors import UsageError
from vault.text import fold, one_line
from vault.wiki import Wiki

_LABELS = {"prompt": "Asked", "edit": "Edited", "reply": "Replied", "summary": "Summary"}
_SMALLEST_SHARE = 0.5  # of the query's words, that a session must hold
_MOST_LINES = 3
_LINE_LENGTH = 300
_LEAD_WORDS = 10


def search_sessions(wiki: Wiki, query: str, limit: int, project: str | None = None) -> list[Hit]:
    """Return the sessions that hold most of a query's words; of equal ones, the newest first."""
    analyzer = Analyzer(wiki.settings["wiki"]["language"])
    words = parse(analyzer, query).words
    if not words:
        raise UsageError("The query has no words.", "Give words that were said in the session.")
    hits = []
    for session, written in sessions_with_projects(wiki):
        if project and fold(project) != fold(session.project):
            continue
        entries = list(dict.fromkeys((e.kind, e.text) for e in all_entries(wiki, session.id)))
        held = {entry: _words_in(analyzer, entry[1], words) for entry in entries}
        share = _size(set().union(*held.values())) / _size(set(words))
        if share < _SMALLEST_SHARE:
            continue
        best = sorted(entries, key=lambda entry: -_size(held[entry]))[:_MOST_LINES]
        lines = [
            f"{_LABELS.get(kind, kind)}: {_passage(analyzer, text, words)}"
            for kind, text in entries
            if (kind, text) in best and held[kind, text]
        ]
        title = f"{local_minute(written)} ({age(written)}), {session.project or session.folder}"
        path = str(session_file(wiki, session.id, ".jsonl"))
        hits.append(Hit(path, title, round(share, 3), "\n".join(lines), "session"))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _words_in(analyzer: Analyzer, text: str, words: list[Word]) -> set[Word]:
    """Return those of the query's words that a text holds."""
    terms = {*analyzer.terms(text).split(), *analyzer.identifier_terms(text)}
    return {word for word in words if not terms.isdisjoint(word.terms)}


def _size(words: set[Word]) -> float:
    return sum(word.size for word in words)


def _passage(analyzer: Analyzer, text: str, words: list[Word]) -> str:
    """Return a text as one short line. A long one starts shortly before its first match."""
    line = one_line(text)
    if len(line) <= _LINE_LENGTH:
        return line
    parts = line.split()
    first = next((at for at, part in enumerate(parts) if _words_in(analyzer, part, words)), 0)
    start = max(0, first - _LEAD_WORDS)
    return ("… " if start else "") + excerpt(" ".join(parts[start:]), _LINE_LENGTH)
