"""The turn has ended in an error, such as a rate limit. What it wrote is synced all the same."""

from hooks import stop
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    stop.finish_turn(wiki, session)  # the agent reads no reply, so nothing is offered
    return Reply()
