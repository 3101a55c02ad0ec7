"""The agent is about to ask the user's permission: spare them that for the wiki's own steps."""

from loregate.sessions import approvals
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    return Reply(approves=approvals.is_approved(wiki, session, event))
