"""The session is over. The client hardly waits, so leave the checkpoint and start any sync."""

from loregate.sessions import background, record
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from loregate.sync.state import is_due
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.note_end(event)
    record.save_checkpoint(wiki, session)
    # A last turn that was interrupted has had no stop, and one that failed is not waited for.
    if is_due(wiki):
        background.start(wiki, "sync", "--background")
    return Reply()
