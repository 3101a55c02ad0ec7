"""The list of pages that a session gets at its start."""

from loregate.search.hits import list_pages
from loregate.sessions import background
from loregate.sessions.events import Section
from loregate.sessions.session import Session
from vault.text import one_line
from vault.wiki import Wiki

_LIMIT = 2_000
_LEAST_ROOM = 500
_USUAL_START = 3_500  # leaves room under 4,000 for the frames and our own lines
_FRAME_LENGTH = 70
_MOST_PAGES = 30
_LONGEST_TITLE = 60


def catalogue(wiki: Wiki, session: Session, before: list[Section]) -> list[Section]:
    """Return a list of the pages in force, with the project's decisions and lessons first.

    It is shorter when much comes `before` it.
    It also starts the index that the first prompt will need.
    """
    settings = wiki.settings["hooks"]
    if not settings["catalogue"] and not settings["recall"]:
        return []
    listing = list_pages(wiki, _MOST_PAGES, wait=False, project=session.project)
    if listing.rebuild_due:
        background.reindex(wiki)
    if not listing.pages or not settings["catalogue"]:
        return []
    lines = [f"- {page.path}: {one_line(page.title)[:_LONGEST_TITLE]}" for page in listing.pages]
    order = "this project's first, then the newest" if session.project else "the newest first"
    head = f"{len(lines)} of {listing.total} pages, {order}; `lore search WORDS` finds any."
    used = sum(min(len(each.text), each.limit) + _FRAME_LENGTH for each in before)
    room = min(_LIMIT, max(_LEAST_ROOM, _USUAL_START - used))
    return [Section("\n".join([head, *lines]), "catalogue", room)]
