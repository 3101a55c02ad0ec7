"""Turn what recall finds into context for the model, each passage once."""

from loregate.search.hits import Hit
from loregate.search.recall import Recall, passage_key, pointer_key, recall
from loregate.sessions import background, usage
from loregate.sessions.events import Section
from loregate.sessions.session import Session
from vault.text import one_line
from vault.wiki import Wiki

_PASSAGE_LIMIT = 2_300


def recalled_passages(wiki: Wiki, session: Session, prompt: str) -> list[Section]:
    """Return what the wiki has on a prompt that is new to the session, and count the prompt."""
    if not wiki.settings["hooks"]["recall"]:
        return []
    found = recall(wiki, prompt, session.seen, session.project, session.folder)
    context = sections(wiki, session, found)
    usage.count(wiki, lookups=1, hits=int(bool(context)))
    return context


def sections(wiki: Wiki, session: Session, found: Recall) -> list[Section]:
    """Return what was recalled as context, and note that the session has seen it."""
    if found.rebuild_due:
        background.reindex(wiki)
    session.seen += map(passage_key, found.hits)
    context = [
        Section(f"# {_marked_title(hit)}\n{hit.snippet}", hit.path, _PASSAGE_LIMIT)
        for hit in found.hits
    ]
    if found.pointers and wiki.settings["hooks"]["closest"]:
        session.seen += map(pointer_key, found.pointers)
        lines = (f"- {one_line(hit.path)}: {_marked_title(hit)}" for hit in found.pointers)
        context.append(Section("\n".join(lines), "pages that may bear on this"))
    return context


def _marked_title(hit: Hit) -> str:
    return f"{hit.title} ({', '.join(hit.marks)})" if hit.marks else hit.title
