"""The session is over. The client hardly waits, so this only leaves the checkpoint."""

from loregate.sessions.events import Event, Reply
from loregate.sessions.record import save_checkpoint
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.ended, session.folder = event.cause or "other", session.folder or event.folder
    if wiki.settings["hooks"]["checkpoint"]:
        save_checkpoint(wiki, session)
    return Reply()
