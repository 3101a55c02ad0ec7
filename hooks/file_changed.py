"""A watched file changed. A note of it goes out with the next prompt."""

from loregate.sessions import watch
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    watch.note_changes(wiki, session, event)
    return Reply()
