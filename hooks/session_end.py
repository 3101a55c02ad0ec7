"""The session is over. The client hardly waits, so this only leaves the checkpoint."""

from loregate.sessions import record
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.note_end(event)
    record.save_checkpoint(wiki, session)
    return Reply()
