"""The session changed folder. The new project's state goes out with the next prompt."""

from loregate.sessions import projects, watch
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    projects.follow_folder(wiki, session, event.folder)
    return Reply(watch=watch.watched_paths(wiki, session))  # a change of folder drops every watch
