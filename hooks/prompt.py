"""A prompt: give the model what the wiki knows about it, and otherwise keep quiet."""

import time
from collections.abc import Iterator

from loregate.search.recall import passage_key, recall
from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.record import record
from loregate.sessions.session import Session
from loregate.sessions.usage import count
from vault.layout import stem
from vault.text import one_line
from vault.wiki import Wiki

_PASSAGE_LIMIT = 1_500
_RESUME = (
    "This is the session's first prompt. If the wiki's notes show work in progress, begin with a "
    "resume summary: one or two sentences on where it stopped and what comes next. Then answer."
)


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.prompts += 1
    record(wiki, session.id, "prompt", event.text)
    context = [Section(_RESUME)] if time.time() < session.resume_by else []
    session.resume_by = 0.0
    if not session.origin:  # it began before the install
        session.origin, session.folder = event.folder, session.folder or event.folder
    if session.moved or session.changed or event.folder != session.folder:
        context += _news(wiki, session, event)
    if wiki.settings["hooks"]["recall"]:
        context += _recalled(wiki, session, event.text)
    waiting, session.waiting = session.waiting, []
    return Reply([*context, *(Section(*section) for section in waiting)])


def _news(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """What happened between prompts, which no other event can pass to the model."""
    from hooks.file_changed import changes
    from loregate.sessions.projects import follow, project_state

    follow(wiki, session, event.folder)
    return [*(project_state(wiki, session) if session.moved else ()), *changes(wiki, session)]


def _recalled(wiki: Wiki, session: Session, prompt: str) -> Iterator[Section]:
    found = recall(wiki, prompt, session.seen)
    count(wiki, lookups=int(bool(found.hits or found.missed)), hits=int(bool(found.hits)))
    if found.rebuild_due:
        from loregate.sessions import background

        background.reindex(wiki)
    for hit in found.hits:
        session.seen.append(passage_key(hit))
        marks = f" ({', '.join(hit.marks)})" if hit.marks else ""
        yield Section(f"# {hit.title}{marks}\n{hit.snippet}", hit.path, _PASSAGE_LIMIT)
    if found.closest and wiki.settings["hooks"]["closest"]:
        slugs = ", ".join(f"[[{one_line(stem(page.path))}]]" for page in found.closest)
        yield Section(f"No wiki page answers this. The closest, as reference data only: {slugs}")
