"""What a new context gets beside the project's state: its rules, and a list of pages."""

from pathlib import Path

from loregate.rules import claude
from loregate.rules.injection import MAX_INJECTED, line_for, rules_to_inject
from loregate.rules.rulebook import read_rulebook
from loregate.search.hits import list_pages
from loregate.sessions import background
from loregate.sessions.events import Event, Section
from loregate.sessions.session import Session
from vault.git import GitError
from vault.text import one_line
from vault.wiki import Wiki

_HEADING = "The user's rules for this project. Follow them."
_CATALOGUE_LIMIT = 2_000
_LEAST_ROOM = 500
_USUAL_START = 3_500  # leaves room under 4,000 for the frames and our own lines
_FRAME_LENGTH = 70
_MOST_PAGES = 30
_LONGEST_TITLE = 60


def missing_rules(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """Return the committed rules that the session's agent will not read in its memory."""
    if not wiki.settings["hooks"]["rules"]:
        return []
    try:
        book = read_rulebook(wiki, "head")
    except GitError:  # projection reports it
        return []
    memory = None
    if event.agent == "claude":
        folder = claude.launch_folder() or Path(session.origin or event.folder)
        memory = claude.memory_file(claude.config_dir(), folder)
    lines = [line_for(rule) for rule in rules_to_inject(book, session.project, memory)]
    return [Section("\n".join([_HEADING, *lines]), limit=2 * MAX_INJECTED)] if lines else []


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
    room = min(_CATALOGUE_LIMIT, max(_LEAST_ROOM, _USUAL_START - used))
    return [Section("\n".join([head, *lines]), "catalogue", room)]
