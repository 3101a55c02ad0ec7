"""The session changed folder. The new project's state goes out with the next prompt."""

from loregate.sessions.events import Event, Reply
from loregate.sessions.projects import follow, watched
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    follow(wiki, session, event.folder)
    return Reply(watch=watched(wiki, session))  # a change of folder drops every watch
