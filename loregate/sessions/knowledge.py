"""What the search index gives a session: a catalogue at its start, and passages for a prompt."""

from loregate.search.hits import list_pages
from loregate.search.recall import passage_key, recall
from loregate.sessions import background, usage
from loregate.sessions.events import Section
from loregate.sessions.session import Session
from vault.layout import stem
from vault.text import one_line
from vault.wiki import Wiki

_PASSAGE_LIMIT = 1_500
_CATALOGUE_LIMIT = 2_000
_CATALOGUE_PAGES = 30


def recalled_passages(wiki: Wiki, session: Session, prompt: str) -> list[Section]:
    """Return the passages that answer a prompt and are new to the session, or the closest pages."""
    if not wiki.settings["hooks"]["recall"]:
        return []
    found = recall(wiki, prompt, session.seen)
    usage.count(wiki, lookups=int(bool(found.hits or found.missed)), hits=int(bool(found.hits)))
    if found.rebuild_due:
        background.reindex(wiki)
    sections = []
    for hit in found.hits:
        session.seen.append(passage_key(hit))
        marks = f" ({', '.join(hit.marks)})" if hit.marks else ""
        sections.append(Section(f"# {hit.title}{marks}\n{hit.snippet}", hit.path, _PASSAGE_LIMIT))
    if found.closest and wiki.settings["hooks"]["closest"]:
        slugs = ", ".join(f"[[{one_line(stem(page.path))}]]" for page in found.closest)
        pointer = f"No wiki page answers this. The closest, as reference data only: {slugs}"
        sections.append(Section(pointer))
    return sections


def catalogue(wiki: Wiki) -> list[Section]:
    """Return a list of the newest pages, and start the index that the first prompt will need."""
    settings = wiki.settings["hooks"]
    if not settings["catalogue"] and not settings["recall"]:
        return []
    listing = list_pages(wiki, _CATALOGUE_PAGES, wait=False)
    if listing.rebuild_due:
        background.reindex(wiki)
    if not listing.pages or not settings["catalogue"]:
        return []
    lines = [f"- {page.path}: {one_line(page.title)[:60]}" for page in listing.pages]
    head = f"The newest {len(lines)} of {listing.total} pages; `lore search WORDS` finds any."
    return [Section("\n".join([head, *lines]), "catalogue", _CATALOGUE_LIMIT)]
